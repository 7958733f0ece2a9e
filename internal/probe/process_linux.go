package probe

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// killTree also ends the children that drivers have forked.
func killTree(process *os.Process) {
	forked := descendants(process.Pid)
	_ = process.Kill()
	for _, pid := range forked {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// killHolders ends the children of a worker that has died. Only the pipe that they print to still ties them to it.
func killHolders(pipe os.FileInfo) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if output, err := os.Stat(fmt.Sprintf("/proc/%d/fd/1", pid)); err == nil && os.SameFile(output, pipe) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func descendants(pid int) []int {
	var found []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // a glob would list each thread's folder too, which costs milliseconds
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				found = append(append(found, child), descendants(child)...)
			}
		}
	}
	return found
}

// stuckState tells what a hung worker's main thread is doing.
func stuckState(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) == 0 {
		return ""
	}
	state := map[string]string{"R": "spinning", "S": "asleep", "D": "stuck in the kernel"}[fields[0]]
	if place, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", pid)); len(place) > 1 && state != "" {
		state += " at " + string(place)
	}
	return state
}
