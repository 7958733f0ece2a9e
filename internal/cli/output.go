package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/clinfo/clinfo/internal/display"
)

// output is where a command's result goes.
type output struct{ path string }

func (o *output) addFlag(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "", "write to `FILE`, which is replaced in one step")
}

// /dev/stdout must not be replaced, since it may lead to a log that is being appended to.
func (o output) isStandard() bool {
	return o.path == "" || o.path == "-" || o.path == "/dev/stdout" || o.path == "/dev/fd/1"
}

func (o output) style() display.Style {
	return display.Style{Colour: o.isStandard() && takesEscapes(os.Stdout)}
}

func (o output) width() int {
	if !o.isStandard() {
		return 0
	}
	return terminalWidth(os.Stdout)
}

func (o output) write(fill func(*bufio.Writer)) error {
	if o.isStandard() {
		// A reader that has had enough is no failure, and the warnings are still due.
		signal.Ignore(syscall.SIGPIPE)
		if err := printTo(os.Stdout, fill); err != nil && !isClosedPipe(err) {
			return fmt.Errorf("cannot write the output: %w", cause(err))
		}
		return nil
	}
	if err := replaceFile(o.path, fill); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.path, cause(err))
	}
	return nil
}

func isClosedPipe(err error) bool {
	const pipeIsBeingClosed, pipeHasEnded = syscall.Errno(232), syscall.Errno(109)
	return errors.Is(err, syscall.EPIPE) || os.PathSeparator == '\\' && (errors.Is(err, pipeIsBeingClosed) || errors.Is(err, pipeHasEnded))
}

// cause drops the operation and the path, which the message has in better form.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func printTo(file *os.File, fill func(*bufio.Writer)) error {
	w := bufio.NewWriterSize(file, 64<<10)
	fill(w)
	return w.Flush()
}

// replaceFile writes beside the file and renames, so that a reader sees all of the old or all of the new.
func replaceFile(path string, fill func(*bufio.Writer)) error {
	existing, err := os.Stat(path)
	if err == nil && !existing.Mode().IsRegular() {
		// A device or a pipe must stay what it is.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(printTo(file, fill), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// Collectors skip a name with a dot in front, or with another ending.
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".clinfo-%016x.tmp", rand.Uint64()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	if existing != nil {
		_ = file.Chmod(existing.Mode().Perm()) // some file systems have no modes
	}
	if err := cmp.Or(printTo(file, fill), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
