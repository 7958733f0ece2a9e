package worker

import (
	"bufio"
	"encoding/gob"
	"os"
	"runtime"
	"sync"

	"github.com/clinfo/clinfo/internal/opencl"
)

// maxThreads bounds the lanes in flight, so that on a machine with hundreds of
// devices no build runs out of time merely by waiting for a core.
const maxThreads = 16

// Some drivers, and macOS, want the main thread, and only init can claim it.
func init() {
	if IsWorker() {
		runtime.LockOSThread()
	}
}

// IsWorker reports whether this process was started as a worker.
func IsWorker() bool { return len(os.Args) == 4 && os.Args[1] == Argument }

// Serve runs batches until the parent ends the process, or goes away.
func Serve() {
	requests, records := inheritedPipe(os.Args[2]), inheritedPipe(os.Args[3])
	opencl.DieOfFaults()

	// Reading apart from working notices a dead parent even while a driver hangs.
	batches := make(chan Batch)
	go func() {
		decoder := gob.NewDecoder(requests)
		for {
			var batch Batch
			if decoder.Decode(&batch) != nil {
				die()
			}
			batches <- batch
		}
	}()

	buffer := bufio.NewWriter(records)
	out := &sender{buffer: buffer, encoder: gob.NewEncoder(buffer)}
	var m machine
	for batch := range batches {
		m.runBatch(batch, out)
	}
}

// die skips the drivers' exit handlers, which may crash or hang.
func die() {
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Kill()
	}
	os.Exit(1)
}

func (m *machine) runBatch(batch Batch, out *sender) {
	lanes := make(chan int, len(batch.Lanes))
	for lane := range batch.Lanes {
		lanes <- lane
	}
	close(lanes)
	work := func() {
		for lane := range lanes {
			announce := func(call string) { out.send(Record{Lane: lane, Calling: call}, true) }
			for i, step := range batch.Lanes[lane] {
				reply := m.run(step, announce)
				// The next announcement carries this reply along, which halves the writes.
				out.send(Record{Lane: lane, Reply: &reply}, i == len(batch.Lanes[lane])-1)
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(len(batch.Lanes), maxThreads) - 1 {
		helpers.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			work()
		})
	}
	work()
	helpers.Wait()
}

type sender struct {
	sync.Mutex
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func (s *sender) send(record Record, flush bool) {
	s.Lock()
	defer s.Unlock()
	if s.encoder.Encode(&record) != nil || flush && s.buffer.Flush() != nil {
		die()
	}
}
