package probe

import (
	"bufio"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/clinfo/clinfo/internal/worker"
)

const (
	keptOutput = 64 << 10
	// drainTime is how long a dead worker's pipes may stay open, held by a
	// driver's own child, before they count as empty.
	drainTime = 100 * time.Millisecond
	// reapTime is how long a killed worker may take to go. One stuck in the kernel never does.
	reapTime = 2 * time.Second
)

// process is one worker.
type process struct {
	command    *exec.Cmd
	requests   *os.File
	encoder    *gob.Encoder
	records    chan worker.Record // closed when the worker's end is
	exited     chan struct{}
	drained    chan struct{} // closed when its output has ended
	output     tail
	outputPipe os.FileInfo
	platforms  int // how many it has listed
	killed     time.Time
}

func startWorker(environment []string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var readers, writers [3]*os.File
	const requests, records, output = 0, 1, 2
	for i := range readers {
		if readers[i], writers[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	command := &exec.Cmd{Path: self, Args: []string{os.Args[0], worker.Argument}, Env: environment, Stdout: writers[output], Stderr: writers[output]}
	err = startContained(command, readers[requests], writers[records])
	for _, childsEnd := range []*os.File{readers[requests], writers[records], writers[output]} {
		childsEnd.Close()
	}
	if err != nil {
		return nil, err
	}
	w := &process{
		command: command, requests: writers[requests], encoder: gob.NewEncoder(writers[requests]),
		records: make(chan worker.Record, 64), exited: make(chan struct{}), drained: make(chan struct{}),
	}
	w.outputPipe, _ = readers[output].Stat()
	go w.receive(readers[records])
	go func() {
		defer close(w.drained)
		defer readers[output].Close()
		_, _ = io.Copy(&w.output, readers[output])
	}()
	go func() {
		defer close(w.exited)
		_ = command.Wait()
	}()
	return w, nil
}

func (w *process) receive(pipe *os.File) {
	defer pipe.Close()
	defer close(w.records)
	decoder := gob.NewDecoder(bufio.NewReader(pipe))
	for {
		var record worker.Record
		if decoder.Decode(&record) != nil {
			return
		}
		w.records <- record
	}
}

// kill ends the worker without letting its drivers tidy up, since they crash
// and hang there too.
func (w *process) kill() {
	if !w.killed.IsZero() {
		return
	}
	w.killed = time.Now()
	select {
	case <-w.exited:
		if !await(w.drained, time.Millisecond) {
			killHolders(w.outputPipe)
		}
	default:
		killTree(w.command.Process)
	}
	w.requests.Close()
}

func (w *process) awaitEnd() { await(w.exited, time.Until(w.killed.Add(reapTime))) }

func await(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// tail keeps the end of what is written to it, where a dying driver's last words are.
type tail struct {
	sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	t.data = append(t.data, p...)
	if excess := len(t.data) - keptOutput; excess > 0 {
		t.data = t.data[:copy(t.data, t.data[excess:])]
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.Lock()
	defer t.Unlock()
	return string(t.data)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
