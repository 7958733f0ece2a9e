package watch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/clinfo/clinfo/internal/host"
)

const filePrefix = "trace."

// Run runs a command to its end, with our standard input, and its output on standard error.
// Of a process's variables it keeps those that isKept accepts.
func Run(command, environment []string, isKept func(name string) bool) (*Trace, error) {
	// Signals are caught from before the folder exists until it is gone.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	folder, err := os.MkdirTemp("", "clinfo-trace")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for the trace: %w", err)
	}
	defer removeAll(folder)
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	stopReading := readStarts(folder, isKept)

	child := exec.Command(command[0], command[1:]...)
	child.Env = append(slices.Clip(environment), "LD_DEBUG=libs,files", "LD_DEBUG_OUTPUT="+filepath.Join(folder, strings.TrimSuffix(filePrefix, ".")))
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := child.Start(); err != nil {
		stopReading()
		return nil, fmt.Errorf("cannot start %s: %w", command[0], cmp.Or(errors.Unwrap(err), err))
	}
	trace := &Trace{}
	ending := await(child, signals)
	starts := stopReading()
	if ending != nil && ending != os.Interrupt {
		return nil, fmt.Errorf("ended by %s", unix.SignalName(ending.(syscall.Signal)))
	}
	trace.WasInterrupted = ending != nil
	trace.Status = child.ProcessState.ExitCode()
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		trace.Signal = unix.SignalName(status.Signal())
	}
	if info, err := os.Stat(child.Path); err == nil {
		trace.IsPrivileged = info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0
	}
	return trace, trace.read(folder, starts)
}

// removeAll tries again, since a process that the application left behind may still add a file.
func removeAll(folder string) {
	for range 5 {
		if os.RemoveAll(folder) == nil {
			return
		}
	}
}

// await passes signals on, and returns the last. The third kills.
func await(child *exec.Cmd, signals <-chan os.Signal) (last os.Signal) {
	ended := make(chan struct{})
	go func() {
		_ = child.Wait()
		close(ended)
	}()
	for count := 1; ; count++ {
		select {
		case <-ended:
			select {
			case last = <-signals: // Ctrl-C reaches both at once
			default:
			}
			return last
		case last = <-signals:
			hasItAlready := last == os.Interrupt && term.IsTerminal(int(os.Stderr.Fd()))
			if count >= 3 {
				_ = child.Process.Kill()
			} else if !hasItAlready {
				_ = child.Process.Signal(last)
			}
		}
	}
}

func (t *Trace) read(folder string, starts map[string]start) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(folder, entry.Name()))
		if err != nil {
			continue // another user's, as after sudo
		}
		began := starts[strings.TrimPrefix(entry.Name(), filePrefix)]
		readTrace(file, func(use Use) { t.add(use, began) })
		file.Close()
	}
	for _, began := range starts {
		t.ClearsEnvironment = t.ClearsEnvironment || began.clearsEnvironment
	}
	return err
}

func (t *Trace) add(use Use, began start) {
	const mostNames, mostUses = 64, 8
	t.Programs++
	if name := filepath.Base(use.Program); len(t.Names) < mostNames && !slices.Contains(t.Names, name) {
		t.Names = append(t.Names, name)
	}
	if len(use.Loaders)+len(use.NotFound) == 0 {
		return
	}
	if len(began.arguments) > 0 && began.arguments[0] == use.Program {
		use.Arguments, use.Variables = began.arguments, began.variables
		if here, _ := os.Readlink("/proc/self/cwd"); began.folder != here {
			use.Folder = began.folder
			use.Variables = host.WithAbsolutePaths(use.Variables, began.folder)
		}
	}
	for _, libraries := range [][]Library{use.Loaders, use.Held} {
		for i := range libraries {
			if !filepath.IsAbs(libraries[i].File) {
				libraries[i].File = filepath.Join(began.folder, libraries[i].File)
			}
		}
	}
	isSame := func(other Use) bool {
		sameVariables := slices.Equal(other.Variables, use.Variables) || use.Variables == nil
		return other.Program == use.Program && slices.Equal(other.Loaders, use.Loaders) && slices.Equal(other.Drivers, use.Drivers) && sameVariables
	}
	if len(t.Uses) < mostUses && !slices.ContainsFunc(t.Uses, isSame) {
		t.Uses = append(t.Uses, use)
	}
}
