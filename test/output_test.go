package test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clinfo/clinfo/internal/fakecl"
	"github.com/clinfo/clinfo/internal/testkit"
)

func withOneGPU(t *testing.T) *testkit.Machine {
	m := testkit.NewMachine(t)
	m.Fake("gpu", dressed(fakecl.NVIDIA, 1))
	return m
}

func TestOutputToADescriptorKeepsTheLog(t *testing.T) {
	m := withOneGPU(t)
	testkit.Must(t, os.Symlink("/dev/stderr", filepath.Join(m.Dir, "link")))
	for _, ending := range []string{"/dev/stderr 2>>log", "/dev/fd/2 2>>log", "/proc/self/fd/7 7>>log", "link 2>>log", "/dev/./stdout >>log"} {
		log := testkit.WriteFile(t, filepath.Join(m.Dir, "log"), "earlier\n")
		m.Capture(m.Command("sh", "-c", `"$0" -l -o `+ending, testkit.Program(t))).Exits(0)
		testkit.Contains(t, testkit.ReadFile(t, log), "earlier\nPlatform #0")
	}
	testkit.Contains(t, m.Run("-l", "-o", "/dev/fd/4").Exits(2).Stderr, "bad file descriptor")
}

func TestOutputRespectsWhatIsThere(t *testing.T) {
	m := withOneGPU(t)
	testkit.Must(t, os.Symlink("target", filepath.Join(m.Dir, "dangling")))
	m.Run("-l", "-o", "dangling").Exits(0)
	target := filepath.Join(m.Dir, "target")
	testkit.Contains(t, testkit.ReadFile(t, target), "H100")

	if os.Geteuid() == 0 {
		testkit.Must(t, os.Chown(target, 1234, 5678))
		m.Run("-l", "-o", target).Exits(0)
		info, err := os.Stat(target)
		testkit.Must(t, err)
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 1234 || owner.Gid != 5678 {
			t.Errorf("it now belongs to %d:%d", owner.Uid, owner.Gid)
		}
	}

	testkit.Must(t, os.Chmod(target, 0o444))
	testkit.Contains(t, m.Run("--json", "-o", target).Exits(2).Stderr, "read-only")
	testkit.Contains(t, testkit.ReadFile(t, target), "Platform #0")
}

func TestASignalLeavesNoTemporaryFile(t *testing.T) {
	m := testkit.NewMachine(t)
	m.Fake("gpus", fakecl.Driver{Report: fakecl.NVIDIA.Report(1), Copies: 639}) // so that writing takes a while
	temporaries := func() []string {
		found, _ := filepath.Glob(filepath.Join(m.Dir, ".clinfo-*"))
		return found
	}
	for _, ending := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		command := m.Command(testkit.Program(t), "--format=html", "-o", "page")
		testkit.Must(t, command.Start())
		testkit.Eventually(t, "the file is being written", func() bool { return len(temporaries()) > 0 })
		testkit.Must(t, command.Process.Signal(ending))
		_ = command.Wait()
		if command.ProcessState.Sys().(syscall.WaitStatus).Signal() != ending || len(temporaries()) > 0 {
			t.Errorf("it ended with %v, and left %v", command.ProcessState, temporaries())
		}
	}
}

func TestRedactCoversWhatDriversPrint(t *testing.T) {
	for _, words := range []string{"user\tuser7", "\x1b[31muser7\x1b[0m", strings.Repeat("x", 182) + " /srv/people/user7/lib"} {
		m := testkit.NewMachine(t)
		m.Env = append(m.Env, "USER=user7", "HOME=/srv/people/user7", "WORDS="+words)
		m.Fake("gpu", dressed(fakecl.NVIDIA, 1,
			fakecl.Fault{Call: "clGetDeviceIDs", Action: "say", Argument: "WORDS"}, fakecl.Fault{Call: "clGetDeviceIDs", Action: "abort"}))
		for _, arguments := range [][]string{{"--format=snapshot", "--verbose"}, {"doctor"}} {
			result := m.Run(append(arguments, "--redact")...)
			testkit.Contains(t, result.Stdout, "after printing")
			testkit.Lacks(t, result.Stdout+result.Stderr, "user7", "/srv/people")
		}
	}
}

func TestDiffRedactsAfterComparing(t *testing.T) {
	m := testkit.NewMachine(t)
	for _, user := range []string{"first", "second"} {
		as := fakecl.NVIDIA
		as.Driver = "built in /home/" + user
		m.Fake("gpu", dressed(as, 1))
		m.Run("--format=snapshot", "-o", user[:1]).Exits(0)
	}
	for _, format := range []string{"text", "json", "markdown"} {
		result := m.Run("diff", "f", "s", "--redact", "--format", format).Exits(1)
		testkit.Contains(t, result.Stdout, "/home/USER")
		testkit.Lacks(t, result.Stdout, "/home/first", "/home/second")
	}
}
