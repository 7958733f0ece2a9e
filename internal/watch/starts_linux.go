package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// start is how a process's latest program was started.
type start struct {
	arguments, variables []string
	folder               string
	clearsEnvironment    bool
}

// readStarts reads each process's arguments and variables at the moment that glibc opens its
// trace, which it does at every exec. The result ends that, and gives them by process number.
func readStarts(folder string, isKept func(string) bool) (stop func() map[string]start) {
	starts := map[string]start{}
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return func() map[string]start { return starts }
	}
	watched, err := unix.InotifyAddWatch(events, folder, unix.IN_OPEN)
	done := make(chan struct{})
	// A short program lives for a millisecond, so this waits in the kernel and not in Go's poller.
	go func() {
		defer close(done)
		buffer := make([]byte, 64<<10)
		for isWatching := err == nil; isWatching; {
			size, err := unix.Read(events, buffer)
			if err != nil {
				isWatching = errors.Is(err, unix.EINTR)
				continue
			}
			for event := buffer[:size]; len(event) >= unix.SizeofInotifyEvent; {
				mask, end := binary.NativeEndian.Uint32(event[4:]), unix.SizeofInotifyEvent+int(binary.NativeEndian.Uint32(event[12:]))
				if pid, isTrace := strings.CutPrefix(unix.ByteSliceToString(event[unix.SizeofInotifyEvent:end]), filePrefix); isTrace {
					starts[pid] = readStart(pid, isKept)
				}
				isWatching = isWatching && mask&unix.IN_IGNORED == 0
				event = event[end:]
			}
		}
	}()
	return func() map[string]start {
		_, _ = unix.InotifyRmWatch(events, uint32(watched)) // which sends IN_IGNORED
		<-done
		_ = unix.Close(events)
		return starts
	}
}

// readStart returns nothing for a process that is gone.
func readStart(pid string, isKept func(string) bool) start {
	const longestCommand = 2 << 10
	environment, _ := os.ReadFile("/proc/" + pid + "/environ")
	command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	if len(environment) == 0 || len(command) == 0 {
		return start{}
	}
	s := start{variables: []string{}}
	s.arguments = strings.Split(strings.TrimSuffix(string(command[:min(len(command), longestCommand)]), "\x00"), "\x00")
	if len(command) > longestCommand {
		s.arguments = []string{s.arguments[0], "..."}
	}
	s.folder, _ = os.Readlink("/proc/" + pid + "/cwd")
	s.clearsEnvironment = filepath.Base(s.arguments[0]) == "env" && (slices.Contains(s.arguments, "-i") || slices.Contains(s.arguments, "-"))
	for entry := range bytes.SplitSeq(environment, []byte{0}) {
		if name, _, _ := bytes.Cut(entry, []byte("=")); isKept(string(name)) {
			s.variables = append(s.variables, string(entry))
		}
	}
	slices.Sort(s.variables)
	return s
}
