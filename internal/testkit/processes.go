package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Eventually waits until something holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// IsLoaded reports whether any process has the library mapped.
func IsLoaded(library string) bool {
	maps, _ := filepath.Glob("/proc/[0-9]*/maps")
	for _, path := range maps {
		if mapped, _ := os.ReadFile(path); strings.Contains(string(mapped), library) {
			return true
		}
	}
	return false
}

// PeakMB runs a command, and returns the most memory that the parent held. The kernel's own account
// at exit would include the workers, so this watches it while it runs.
func PeakMB(t testing.TB, command *exec.Cmd) (peak float64) {
	Must(t, command.Start())
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			_ = command.Wait()
			return peak * 1024 / 1e6
		}
		_, _ = fmt.Sscan(rest, &peak)
		time.Sleep(time.Millisecond)
	}
}
