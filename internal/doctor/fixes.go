package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/icd"
)

func likely(text string, commands ...string) Fix { return Fix{Text: text, Commands: commands} }

// worked marks a fix as tried: "with X=y, rusticl offers 1 device (llvmpipe)".
func (f Fix) worked(change, who string, fixed *run) Fix {
	if fixed.count() > 0 && fixed.fault() == nil {
		f.Tried, f.Result = true, fmt.Sprintf("%s, %s offers %s", change, who, fixed.offering())
	}
	return f
}

// quote makes a word safe to paste into a POSIX shell.
func quote(word string) string {
	unsafe := func(r rune) bool {
		return !strings.ContainsRune("/._-+,:=@", r) && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}
	if word != "" && !strings.ContainsFunc(word, unsafe) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (e *evidence) onWindows() bool { return e.system.OS == "windows" }

func (e *evidence) export(setting string) string {
	name, value, _ := strings.Cut(setting, "=")
	if e.onWindows() {
		return `set "` + setting + `"`
	}
	return "export " + name + "=" + quote(value)
}

func (e *evidence) unset(names ...string) string {
	if e.onWindows() {
		return `set "` + strings.Join(names, `=" & set "`) + `="`
	}
	return "unset " + strings.Join(names, " ")
}

// install returns the command for this distribution or, where that is unknown, one for each.
func (e *evidence) install(p packages) []string {
	if e.system.OS != "linux" {
		return nil
	}
	var commands []string
	for _, way := range []struct{ id, name, command, pkg string }{
		{"ubuntu", "", "sudo apt install ", p.ubuntu}, {"debian", "Debian", "sudo apt install ", p.debian},
		{"fedora", "Fedora", "sudo dnf install ", p.fedora}, {"arch", "Arch", "sudo pacman -S ", p.arch},
	} {
		switch here := slices.Contains(e.system.Like, way.id); {
		case here && way.pkg != "":
			return []string{way.command + way.pkg}
		case here && way.id == "ubuntu" && p == nvidia.packages:
			return []string{"sudo ubuntu-drivers install"}
		case here:
			return nil
		case way.pkg != "" && way.name != "":
			commands = append(commands, way.command+way.pkg+"  # "+way.name)
		}
	}
	return commands
}

func isFile(source string) bool { return filepath.IsAbs(source) }

// register returns the commands that make a registration, in place of an old one if source names that.
func (e *evidence) register(source, library string) []string {
	switch {
	case e.onWindows():
		return []string{fmt.Sprintf(`reg add %s /v "%s" /t REG_DWORD /d 0 /f`, icd.VendorsKey, library)}
	case !isFile(source):
		return nil
	}
	return []string{fmt.Sprintf("echo %s | sudo tee %s", quote(library), quote(source))}
}

// unregister returns the commands that set a registration aside.
func (e *evidence) unregister(d *driver) []string {
	switch {
	case d.Source == icd.VendorsKey:
		return []string{fmt.Sprintf(`reg delete %s /v "%s" /f`, icd.VendorsKey, d.Library)}
	case !isFile(d.Source):
		return nil
	}
	return []string{fmt.Sprintf("sudo mv %s %s", quote(d.Source), quote(d.Source+setAside))}
}

// setAside ends the name of a registration that was turned off on purpose.
const setAside = ".disabled"
