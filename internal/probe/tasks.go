package probe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

type platform struct {
	*report.Platform
	session *session
	index   int    // its number in that session's workers
	handle  uint64 // in the first of them
	strikes strikes
	byCall  map[string]*strikes
	lost    *report.Failure // why it can be asked nothing more
}

type device struct {
	*report.Device
	on      *platform
	offline bool
	strikes strikes
	// contextFailure spares a device a second context after the first crashed or hung.
	contextFailure *report.Failure
}

func (d *device) located() report.Located {
	return report.Located{Platform: d.on.Platform, Device: d.Device}
}

type strikes struct{ crashes, hangs int }

// Giving up bounds the time that a bad driver can take. A crash costs a restart
// and a hang a whole time-out, hence the two scales.
var (
	deviceLimit   = strikes{crashes: 6, hangs: 3}
	callLimit     = strikes{crashes: 16, hangs: 3} // one query, on the devices of a platform
	platformLimit = strikes{crashes: 48, hangs: 5}
)

func (s *strikes) add(f *report.Failure) {
	if f.Kind == report.TimedOut {
		s.hangs++
	} else {
		s.crashes++
	}
}

func (s *strikes) reach(limit strikes) bool {
	return s != nil && (s.crashes >= limit.crashes || s.hangs >= limit.hangs)
}

// task is a step with its owner.
type task struct {
	step    worker.Step
	on      *platform
	device  *device // nil for a platform's step
	subject string  // the name of the query, or of the work
	// done gets the reply and, if the step failed, the failure. It says whether
	// a failure that is no fault deserves a warning.
	done func(reply *worker.Reply, failure *report.Failure) (warn bool)
	// firstCrash is kept while a step that crashed is tried once more.
	firstCrash *Incident
}

func (t *task) needsContext() bool {
	return slices.Contains([]worker.Op{worker.KernelInfo, worker.ImageFormats, worker.RunKernel}, t.step.Op)
}

// excuse returns why the step must not be run, or nil.
func (t *task) excuse() *report.Failure {
	skipped := func(detail string) *report.Failure { return &report.Failure{Kind: report.Skipped, Detail: detail} }
	switch {
	case t.on.lost != nil:
		return t.on.lost
	case t.device != nil && t.device.contextFailure != nil && t.needsContext():
		return t.device.contextFailure
	case t.on.strikes.reach(platformLimit):
		return skipped("the driver kept failing")
	case t.on.byCall[t.subject].reach(callLimit):
		return skipped("it failed on other devices")
	case t.device != nil && t.device.strikes.reach(deviceLimit):
		return skipped("the device kept failing")
	}
	return nil
}

// addressed returns the step with the numbers that the platform's worker knows.
func (t *task) addressed() worker.Step {
	step := t.step
	step.Platform = t.on.index
	if d := t.device; d != nil {
		step.Device, step.Offline, step.Devices = d.Number, d.offline, len(d.on.Devices)
		if d.offline {
			step.Devices = len(d.on.Offline)
		}
	}
	return step
}

func (t *task) incident(r result) Incident {
	incident := newIncident(cmp.Or(t.on.Library, t.on.session.name), r)
	incident.Query = t.subject
	if t.device != nil {
		incident.Device = t.device.located().ID()
	}
	return incident
}

// runInOrder runs one platform's tasks one at a time, so that blame is exact.
func (p *prober) runInOrder(tasks []*task) {
	for len(tasks) > 0 {
		first := tasks[0]
		if excuse := first.excuse(); excuse != nil {
			first.done(&worker.Reply{}, excuse)
			tasks = tasks[1:]
			continue
		}
		ready := slices.IndexFunc(tasks, func(t *task) bool { return t.excuse() != nil })
		if ready < 0 {
			ready = len(tasks)
		}
		lanes := [][]*task{tasks[:ready]}
		f := p.runLanes(first.on.session, lanes)
		tasks = tasks[ready-len(lanes[0]):]
		if f != nil && !p.secondChance(tasks[0], f) {
			p.settle(tasks[0], result{fault: f})
			tasks = tasks[1:]
		}
	}
}

// abandon gives up a session that could not be restarted. A driver that stays
// broken, as after a GPU has hung, must not take the others with it.
func (p *prober) abandon(s *session, f *fault) {
	if s.broken = true; s.shared() {
		p.separate()
	}
	var lost []string
	for _, on := range p.platforms {
		if on.session == s {
			on.lost = &report.Failure{Kind: report.Skipped, Detail: notRestarted}
			lost = append(lost, on.Library)
		}
	}
	incident := newIncident(s.name, result{fault: f})
	if lost = slices.DeleteFunc(slices.Compact(lost), func(library string) bool { return library == "" }); len(lost) == 1 {
		incident.Library, incident.Advice = lost[0], "the driver does not start again, so nothing more was asked of it"
	}
	p.Incidents = append(p.Incidents, incident)
}

// runLanes takes each task off its lane as its reply comes. Where no worker can be had, the tasks stay.
func (p *prober) runLanes(s *session, lanes [][]*task) *fault {
	if f := p.revive(s); f != nil {
		p.abandon(s, f)
		return nil
	}
	x := &exchange{lanes: make([][]worker.Step, len(lanes)), timeout: p.Timeout}
	for i, lane := range lanes {
		for _, t := range lane {
			x.lanes[i] = append(x.lanes[i], t.addressed())
		}
	}
	x.reply = func(lane int, reply *worker.Reply) {
		p.settle(lanes[lane][0], result{Reply: *reply})
		lanes[lane] = lanes[lane][1:]
	}
	x.slowCall = func(lane int, call string) {
		library := ""
		if call != "" {
			library = lanes[lane][0].on.Library
		}
		p.waitingFor(library, call)
	}
	return s.worker.run(x)
}

// secondChance has a step that crashed run once more, with its driver alone. The
// crash may have come from a thread that an earlier call, or another driver, started.
func (p *prober) secondChance(t *task, f *fault) bool {
	if f.Kind != report.Crashed || t.firstCrash != nil {
		return false
	}
	incident := t.incident(result{fault: f})
	incident.Advice = "it did not recur, so a thread of the driver's own may be at fault"
	if s := t.on.session; s.shared() {
		incident.Library = ""
		incident.Advice = fmt.Sprintf("it did not recur, so a thread of any of these may be at fault: %s", display.Several(s.libraries, 8))
		p.separate()
	}
	t.firstCrash = &incident
	return true
}

// settle hands a task its result, and keeps count of faults.
func (p *prober) settle(t *task, r result) {
	failure := r.failure()
	warn := t.done(&r.Reply, failure)
	if t.firstCrash != nil && !failure.IsFault() {
		p.Incidents = append(p.Incidents, *t.firstCrash)
	}
	if failure == nil || !warn && !failure.IsFault() {
		return
	}
	incident := t.incident(r)
	if failure.IsFault() {
		t.strike(failure)
		if t.excuse() != nil && failure.Call != "clCreateContext" {
			incident.Advice = "after so many faults, some answers were not asked for"
		}
	}
	p.Incidents = append(p.Incidents, incident)
}

func (t *task) strike(failure *report.Failure) {
	if t.on.byCall[t.subject] == nil {
		t.on.byCall[t.subject] = &strikes{}
	}
	t.on.byCall[t.subject].add(failure)
	t.on.strikes.add(failure)
	if t.device != nil {
		t.device.strikes.add(failure)
		if failure.Call == "clCreateContext" {
			t.device.contextFailure = failure
		}
	}
}
