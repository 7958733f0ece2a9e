// Package kernel builds a user's kernel file on devices, and holds its kernels to their limits.
package kernel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file, in bytes.
const MaxSize = 16 << 20

// Program is a kernel file.
type Program struct {
	Path    string // as the user knows it
	IsSPIRV bool
	content []byte
}

// Read reads OpenCL C or SPIR-V.
func Read(path string, in io.Reader) (*Program, error) {
	content, err := io.ReadAll(io.LimitReader(in, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > MaxSize {
		return nil, errors.New("the file is larger than the limit of 16 MiB")
	}
	if bytes.HasPrefix(content, []byte("\x03\x02\x23\x07")) || bytes.HasPrefix(content, []byte("\x07\x23\x02\x03")) {
		return &Program{Path: path, IsSPIRV: true, content: content}, checkWhole(content)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	switch {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("the file is empty")
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("the file holds NUL bytes: it is neither OpenCL C nor SPIR-V, or is UTF-16 without a byte-order mark")
	}
	return &Program{Path: path, content: text}, nil
}

// checkWhole refuses a SPIR-V module that is cut short, since some drivers build that without a word.
func checkWhole(module []byte) error {
	const headerSize, function, functionEnd = 20, 54, 56
	var order binary.ByteOrder = binary.LittleEndian
	if module[0] == 0x07 {
		order = binary.BigEndian
	}
	counts := map[uint32]int{}
	at := headerSize
	for at+4 <= len(module) && order.Uint32(module[at:])>>16 > 0 {
		first := order.Uint32(module[at:]) // an instruction's length in words, and its code
		counts[first&0xFFFF]++
		at += 4 * int(first>>16)
	}
	if at != len(module) || counts[function] == 0 || counts[function] != counts[functionEnd] {
		return errors.New("the SPIR-V module is cut short or damaged, or has no function")
	}
	return nil
}

// sourceMark names the source after the macros. A log with this name has the user's
// line numbers. One with the driver's own name, as Oclgrind's has, counts the added lines too.
const sourceMark = "clinfo-source"

// source puts a line for each macro before the text, and returns how many lines it has added.
func (p *Program) source(macros []string) (text []byte, added int) {
	if p.IsSPIRV || len(macros) == 0 {
		return p.content, 0
	}
	var start []byte
	for _, macro := range macros {
		name, value, hasValue := strings.Cut(strings.ReplaceAll(macro, "\n", " "), "=")
		if !hasValue {
			value = "1"
		}
		start = fmt.Appendf(start, "#define %s %s\n", name, value)
	}
	start = fmt.Appendf(start, "#line 1 %q\n", sourceMark)
	return append(start, p.content...), len(macros) + 1
}
