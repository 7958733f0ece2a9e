package supervise

import (
	"os"
	"syscall"
)

// macOS has no signal for a parent's death. The worker watches its pipe instead.
func diesWithParent() *syscall.SysProcAttr { return nil }

func killTree(process *os.Process) { _ = process.Kill() }

func killHolders(os.FileInfo) {}

func stuckState(int) Stuck { return Stuck{} }

func ownCommands() []ownCommand { return byFileName() }
