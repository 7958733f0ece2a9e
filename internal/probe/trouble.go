package probe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/supervise"
	"github.com/clinfo/clinfo/internal/wire"
)

// TroubleKind sorts the troubles.
type TroubleKind uint8

// The kinds of trouble.
const (
	NoWorker     TroubleKind = iota // a worker did not start
	WorkerFailed                    // its own code panicked, or Go's runtime gave up
	WorkerKilled                    // by something outside
	Shortage                        // a driver failed in a way that a limit explains
)

// Trouble is a failure of this program or its surroundings, which says nothing about a driver.
type Trouble struct {
	Kind         TroubleKind
	NothingAsked bool         // no worker ever started
	Library      string       // what was being asked
	Detail       string       // what was seen
	Limits       []host.Limit // that may be the cause
}

func (t *Trouble) Error() string {
	var what string
	switch {
	case t.NothingAsked:
		what = "cannot start a worker process, so no driver was asked"
	case t.Kind == NoWorker:
		what = "cannot start another worker process, so some answers are missing"
	case t.Kind == WorkerFailed:
		what = "clinfo's own worker failed, so some answers are missing"
	case t.Kind == WorkerKilled:
		what = "a worker was killed, as happens when memory runs out, so some answers are missing"
	default:
		what = cmp.Or(t.Library, "a driver") + " could not be asked in full"
	}
	what += ": " + t.Detail
	if len(t.Limits) > 0 {
		what += "; " + display.Join(t.Limits, ", and ", host.Limit.String) + ", which may be too little for it"
	}
	return display.Escape(what)
}

func (t *Trouble) failure() *report.Failure {
	switch {
	case t.Kind == NoWorker:
		return skipped("no worker process")
	case len(t.Limits) > 0:
		return skipped("a limit on the process was reached")
	case t.Kind == WorkerKilled:
		return skipped("the worker was killed")
	}
	return skipped("clinfo's worker failed")
}

func (t *Trouble) problem() report.Problem {
	return report.Problem{Kind: report.ProblemCrash, Message: t.Error()}
}

// Report is that of a machine which could not be opened. Nothing is known of its platforms.
func (t *Trouble) Report() *report.Report {
	return &report.Report{
		Origin:        report.Origin{Time: time.Now().UTC().Truncate(time.Second)},
		PlatformCount: report.Answer{Failure: t.failure()},
		Problems:      []report.Problem{t.problem()},
	}
}

// noteTrouble keeps one trouble of each kind for each library, since the rest only repeat it.
func (m *Machine) noteTrouble(trouble *Trouble) {
	repeats := func(t *Trouble) bool {
		return t.Kind == trouble.Kind && (t.Kind != Shortage || t.Library == trouble.Library)
	}
	if !slices.ContainsFunc(m.troubles, repeats) {
		m.troubles = append(m.troubles, trouble)
	}
}

// isCramped reports whether a limit leaves room for one worker at most.
func (m *Machine) isCramped() bool { return host.IsCramped(m.limits()) }

// suspectLimitsIfEmpty speaks for drivers that hit a limit and then offer nothing, without an error.
func (m *Machine) suspectLimitsIfEmpty() {
	hasListed := func(p *platform) bool { return p.DeviceCount.Value != query.Number(0) }
	if len(m.troubles) > 0 || len(m.options.Together) > 0 || len(m.platforms) == 0 || slices.ContainsFunc(m.platforms, hasListed) {
		return
	}
	if tight := host.Tight(m.limits()); len(tight) > 0 {
		m.noteTrouble(&Trouble{Kind: Shortage, Detail: "it offers no device", Limits: tight})
	}
}

// troubleBehind returns nil where a failure is the driver's. Reading the limits
// takes time, so it is done only for failures that one could explain.
func troubleBehind(r result, limits func() []host.Limit) *Trouble {
	if r.fault != nil {
		return troubleBehindFault(r, limits)
	}
	said := r.Err.Detail + r.Err.Log
	var suspects []host.Limit
	switch {
	case r.Err.Reason == wire.Bug:
		return &Trouble{Kind: WorkerFailed, Detail: r.Err.Detail}
	case r.failure.Is(query.OutOfHostMemory):
		suspects = limitsBehind("out of memory", limits())
	case r.failure.Is(query.OutOfResources) || r.Err.Call == "clBuildProgram":
		suspects = limitsBehind(said, limits())
	case r.Err.Reason == wire.Unloadable && namesShortage(said):
		suspects = limitsBehind(said, limits())
	}
	if len(suspects) == 0 {
		return nil
	}
	detail := r.incident("").what()
	if r.Err.Reason == wire.Unloadable {
		detail = r.Err.Detail
	}
	return &Trouble{Kind: Shortage, Detail: detail, Limits: suspects}
}

func troubleBehindFault(r result, limits func() []host.Limit) *Trouble {
	complaint := supervise.GoComplaint(r.output)
	switch r.fault.Cause {
	case supervise.NotStarted:
		detail := cmp.Or(complaint, lastLine(r.output), r.fault.Death, "it does not answer")
		if r.fault.Err != nil {
			detail = r.fault.Err.Error()
		}
		return &Trouble{Kind: NoWorker, Detail: display.Shorten(detail, longestQuote), Limits: limitsBehind(detail, limits())}
	case supervise.GoFailed:
		return &Trouble{Kind: WorkerFailed, Detail: display.Shorten(complaint, longestQuote), Limits: limitsBehind(complaint, limits())}
	case supervise.Killed:
		return &Trouble{Kind: WorkerKilled, Detail: "SIGKILL during " + cmp.Or(r.fault.Call, "a call")}
	case supervise.Crashed, supervise.Hung:
		if suspects := limitsBehind(r.output, limits()); len(suspects) > 0 {
			return &Trouble{Kind: Shortage, Detail: r.incident("").what(), Limits: suspects}
		}
	}
	return nil
}

// The words in which glibc, the C++ runtime, LLVM and Go tell of a shortage. A
// thread needs address space for its stack, so the last ones may mean memory too.
var (
	lackOfMemory  = []string{"cannot allocate memory", "out of memory", "bad_alloc", "failed to map segment", "cannot map zero-fill", "allocation of"}
	lackOfFiles   = []string{"too many open files"}
	lackOfThreads = []string{"resource temporarily unavailable", "pthread_create", "failed to create new os thread"}
)

func mentions(text string, phrases ...[]string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(slices.Concat(phrases...), func(phrase string) bool { return strings.Contains(text, phrase) })
}

func namesShortage(text string) bool { return mentions(text, lackOfMemory, lackOfFiles, lackOfThreads) }

// limitsBehind picks the limits that fit what was said or, where that names no
// shortage, all tight ones. A GPU's driver may reserve any amount of address
// space, so a limit on memory need not be tight if a lack of it was named.
func limitsBehind(said string, limits []host.Limit) []host.Limit {
	fitting := slices.DeleteFunc(slices.Clone(limits), func(limit host.Limit) bool {
		switch limit.Resource {
		case host.AddressSpace, host.DataSegment:
			return !mentions(said, lackOfMemory, lackOfThreads)
		case host.OpenFiles:
			return !limit.Tight || !mentions(said, lackOfFiles)
		}
		return !limit.Tight || !mentions(said, lackOfThreads)
	})
	if len(fitting) > 0 {
		return fitting
	}
	return host.Tight(limits)
}
