package probe

import (
	"strings"
	"time"

	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

const noticeAfter = 2 * time.Second

// fault is the end of a worker.
type fault struct {
	report.Failure
	lane     int    // the lane to blame, or -1 where several or none were in a call
	output   string // the end of what the worker printed
	activity string // what a hung worker was doing
}

// exchange is one batch on its way through a worker.
type exchange struct {
	lanes    [][]worker.Step
	timeout  time.Duration
	reply    func(lane int, reply *worker.Reply)
	slowCall func(lane int, call string) // with "" once none is slow

	left    []int // steps without a reply, by lane
	calls   map[int]*pendingCall
	silence time.Duration
}

type pendingCall struct {
	name string
	age  time.Duration
}

// run returns nil once every step has its reply. After a fault the worker is dead.
func (w *process) run(x *exchange) *fault {
	steps := 0
	x.calls = map[int]*pendingCall{}
	for _, lane := range x.lanes {
		x.left = append(x.left, len(lane))
		steps += len(lane)
	}
	// A worker that does not read must not block the parent. If sending fails, it has died.
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_ = w.encoder.Encode(worker.Batch{Lanes: x.lanes})
	}()
	defer x.slowCall(0, "")

	// Time is counted in ticks, so that time spent suspended by Ctrl-Z is not.
	tick := min(max(x.timeout/20, time.Millisecond), 100*time.Millisecond)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	exited, drained := w.exited, (<-chan time.Time)(nil)
	for steps > 0 {
		select {
		case record, open := <-w.records:
			if !open || !x.accept(record) {
				return w.crashed(x)
			}
			if record.Reply != nil {
				w.platforms += len(record.Reply.Platforms)
				steps--
			}
		case <-exited:
			exited, drained = nil, time.After(drainTime)
		case <-drained:
			return w.crashed(x)
		case <-ticker.C:
			if late, isLate := x.age(tick); isLate && exited != nil {
				return w.hung(x, late)
			}
		}
	}
	<-sent
	return nil
}

// accept refuses a record that only a worker with damaged memory would send.
func (x *exchange) accept(record worker.Record) bool {
	if record.Lane < 0 || record.Lane >= len(x.lanes) || x.left[record.Lane] == 0 {
		return false
	}
	x.silence = 0
	if record.Reply == nil {
		x.calls[record.Lane] = &pendingCall{name: record.Calling}
		return true
	}
	delete(x.calls, record.Lane)
	x.left[record.Lane]--
	x.reply(record.Lane, record.Reply)
	return true
}

// age returns the name of a call that has run out of time, which is empty where
// the worker has gone silent between calls.
func (x *exchange) age(tick time.Duration) (string, bool) {
	x.silence += tick
	oldest, oldestLane := &pendingCall{}, 0
	for lane, call := range x.calls {
		if call.age += tick; call.age > oldest.age || call.age == oldest.age && lane < oldestLane {
			oldest, oldestLane = call, lane
		}
	}
	if oldest.age > noticeAfter {
		x.slowCall(oldestLane, oldest.name)
	}
	// A worker takes time to start, however short the limit on calls is.
	return oldest.name, oldest.age > x.timeout || x.silence > max(x.timeout, noticeAfter)
}

func (x *exchange) blame(kind report.FailureKind) *fault {
	f := &fault{Failure: report.Failure{Kind: kind}, lane: -1}
	if len(x.calls) == 1 {
		for lane, call := range x.calls {
			f.lane, f.Call = lane, call.name
		}
	}
	return f
}

func (w *process) crashed(x *exchange) *fault {
	f := x.blame(report.Crashed)
	f.Detail = "the worker stopped making sense"
	died := await(w.exited, reapTime)
	w.kill()
	await(w.drained, drainTime)
	f.output = w.output.String()
	if died {
		f.Detail = causeOfDeath(w.command.ProcessState, f.output)
	}
	// What follows is the dump of Go's runtime on Windows, and none of the driver's words.
	f.output, _, _ = strings.Cut(f.output, "Exception 0x")
	return f
}

func (w *process) hung(x *exchange, call string) *fault {
	f := x.blame(report.TimedOut)
	f.Call, f.Detail, f.activity = call, "no answer in "+x.timeout.String(), stuckState(w.command.Process.Pid)
	w.kill()
	return f
}
