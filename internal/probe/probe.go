// Package probe asks the machine's drivers, through worker processes that it
// supervises, and turns their answers into a report.
package probe

import (
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// DefaultTimeout bounds one driver call.
const DefaultTimeout = 20 * time.Second

const manyDevices = 100

// Options says how drivers are reached.
type Options struct {
	System  host.System // its environment is the workers'
	Timeout time.Duration
	Loader  string // instead of the system's
	Isolate bool   // call each driver directly, in a worker of its own
	// Together, if not empty, are the only drivers. They are called directly,
	// and opened in this order in one worker.
	Together []string
	Preload  string // a library to load before anything else
	// NoFallback leaves the report empty where the loader fails, instead of isolating.
	NoFallback bool
	// Waiting is told what a slow call is, and "" when it has ended.
	Waiting func(what string)
}

// Breadth says which queries are put to a platform or device.
type Breadth uint8

const (
	// Plausible asks what a driver may well answer, and drops the refusals of guesses.
	Plausible Breadth = iota
	// Promised asks only what the object's own version and extensions provide.
	Promised
	// Everything ignores gates, and drops the refusals of guesses.
	Everything
	// EverythingWithRefusals ignores gates and drops nothing.
	EverythingWithRefusals
)

// DeviceID is a device's number with its platform's.
type DeviceID struct{ Platform, Device int }

// Filter picks devices by their answers.
type Filter struct {
	Queries []*query.Query // asked of every device first
	Keep    func(report.Located) bool
}

// Plan says what is asked. Nothing else is, but for what gates depend on.
type Plan struct {
	Queries      []*query.Query
	Breadth      Breadth
	Only         []DeviceID // if not empty, other devices are asked nothing
	Filter       *Filter    // if set, other devices are asked no more than it needs
	Offline      bool       // list AMD's offline devices
	NullPlatform bool       // ask the NULL platform as one more
	NullCalls    bool
	NameDropped  bool // find out why registrations gave no platform
	RunKernel    bool
	// NoGuessAfterFailure keeps a failed version or extension list from opening gates, and a failed
	// loader from adding drivers, so that a fault cannot yield an answer that a healthy run would lack.
	NoGuessAfterFailure bool
}

// Outcome is a report, and what else was seen while making it.
type Outcome struct {
	Report    *report.Report
	Incidents []Incident
	// KernelRuns holds, by "P:D", the result of running a kernel: nil where it worked.
	KernelRuns map[string]*Incident
	workers    []*process
}

// Finish waits until the workers, which have been killed, are gone. It returns
// what the drivers printed.
func (o *Outcome) Finish() (output string) {
	for _, w := range o.workers {
		w.awaitEnd()
		output += w.output.String()
	}
	return output
}

type prober struct {
	Options
	plan Plan
	Outcome
	spawning    sync.Mutex // guards workers and unstartable
	unstartable error

	rules       icd.Loader
	loader      *session // nil where drivers are called directly
	platforms   []*platform
	drivers     []*driver
	separated   bool
	loaderFault *Incident // why the loader was bypassed, if it crashed or hung
}

// Run makes a report. It returns whatever the drivers do. Call Finish on the
// result before the program ends.
func Run(options Options, plan Plan) *Outcome {
	p := &prober{Options: options, plan: plan}
	p.Report = &report.Report{Origin: report.Origin{Time: time.Now().UTC().Truncate(time.Second)}}
	p.KernelRuns = map[string]*Incident{}

	p.open()
	p.askLoader()
	devices := p.listDevices()
	if len(devices) > manyDevices {
		debug.SetGCPercent(40) // the answers then outweigh the program
	}
	if filter := plan.Filter; filter != nil {
		p.ask(devices, filter.Queries, false)
		devices = slices.DeleteFunc(devices, func(d *device) bool { return !filter.Keep(d.located()) })
	}
	p.ask(devices, plan.Queries, plan.RunKernel)
	p.askOffline()
	p.tryNullCalls()
	p.explainDropped()

	for _, w := range p.workers {
		w.kill()
	}
	p.sumUp()
	return &p.Outcome
}
