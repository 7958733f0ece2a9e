// Package kernel builds a user's kernel file on devices, and holds its kernels to their limits.
package kernel

import (
	"bytes"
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
		return &Program{Path: path, IsSPIRV: true, content: content}, nil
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

// source puts a line for each macro before the text. No #line follows them, since Oclgrind's log would ignore it.
func (p *Program) source(macros []string) []byte {
	if p.IsSPIRV {
		return p.content
	}
	var start []byte
	for _, macro := range macros {
		name, value, hasValue := strings.Cut(strings.ReplaceAll(macro, "\n", " "), "=")
		if !hasValue {
			value = "1"
		}
		start = fmt.Appendf(start, "#define %s %s\n", name, value)
	}
	return append(start, p.content...)
}
