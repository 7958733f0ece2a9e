//go:build unix

package probe

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// startContained leaves the worker in the caller's process group, so that
// killing the group ends everything.
func startContained(command *exec.Cmd, requests, records *os.File) error {
	command.ExtraFiles = []*os.File{requests, records}
	command.Args = append(command.Args, "3", "4")
	command.SysProcAttr = diesWithParent()
	return command.Start()
}

func causeOfDeath(state *os.ProcessState, _ string) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exit(%d)", state.ExitCode())
}
