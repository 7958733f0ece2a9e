// Package doctor says why a device is missing or broken, and how to fix it. It
// gathers evidence, and then applies rules that are pure functions of it.
package doctor

import (
	"cmp"
	"context"
	"slices"

	"github.com/clinfo/clinfo/internal/probe"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error" // a device is lost or broken, or none is usable
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one cause.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	Evidence []string `json:"evidence"`
	Log      string   `json:"log,omitempty"` // what a driver printed, or a build's log
	Fix      Fix      `json:"fix"`
}

// Fix is what to do about a finding. It is empty where nothing needs to be done.
type Fix struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"`
	Tried    bool     `json:"tried"`            // in a worker, where it worked; otherwise it is only likely
	Result   string   `json:"result,omitempty"` // of trying it
}

// A rule looks for one cause. Rules run from root causes to consequences, and
// pass over what an earlier one has explained.
type rule func(*inquiry)

var rules = []rule{
	loaderMissing, vendorsVariable, otherFolder, ignoredVariables, hidingVariables, shadowedLoader, reenteredLoader,
	malformedRegistrations, strayLibraryPath, unloadableLibraries, registeredTwice, unregisteredDrivers,
	sandbox, wslWithoutNVIDIA, nvidiaMismatch, deviceNodes, amdRefused, intelTooOld,
	unwritableCache, lateDependencies, mixedIntelLibraries, tightLimits, faults, rusticlDisabled,
	clashes, clashWithCXX, droppedDrivers, failingKernels, failingQueries, rusticlOnTheCPU,
	noDriver, gpusNotOffered, cardsOfferedTwice, disabledFeatures, idleDrivers, unversionedLoader, noDevice,
}

// Examine looks at a machine. It changes nothing but the caches that drivers keep.
// progress is told what is under way.
func Examine(ctx context.Context, options probe.Options, progress func(string)) *Diagnosis {
	progress("asking each driver, alone and together")
	x := &examiner{options: options}
	return x.conclude(ctx, x.gather(ctx), progress)
}

func (x *examiner) conclude(ctx context.Context, e *evidence, progress func(string)) *Diagnosis {
	const rounds = 4 // a rule may ask for a trial in the light of another
	for round := 0; ; round++ {
		if troubles := e.troubles(); len(troubles) > 0 {
			return inconclusive(e, troubles)
		}
		in := judge(e)
		if len(in.wanted) == 0 || round == rounds {
			return diagnose(e, in.findings)
		}
		progress("trying fixes")
		x.tryAll(ctx, in.wanted, e)
	}
}

// inquiry is one pass of the rules over the evidence.
type inquiry struct {
	*evidence
	findings []Finding
	wanted   []trial // that rules asked for, and that have not been run

	explainedDrivers map[*driver]bool
	explainedGPUs    map[string]bool // by address
	faultExplained   bool            // a crash or hang in the loader's run
}

func judge(e *evidence) *inquiry {
	in := &inquiry{evidence: e, explainedDrivers: map[*driver]bool{}, explainedGPUs: map[string]bool{}}
	for _, apply := range rules {
		apply(in)
	}
	order := []Severity{Error, Warning, Note}
	slices.SortStableFunc(in.findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return in
}

func (in *inquiry) add(f Finding) { in.findings = append(in.findings, f) }

func (in *inquiry) found(id string) bool {
	return slices.ContainsFunc(in.findings, func(f Finding) bool { return f.ID == id })
}

func (in *inquiry) hasError() bool {
	return slices.ContainsFunc(in.findings, func(f Finding) bool { return f.Severity == Error })
}

// try returns a trial's run. Until it has been made, that is one which found nothing.
func (in *inquiry) try(t trial) *run {
	if made, found := in.trials[t]; found {
		return made
	}
	if !slices.Contains(in.wanted, t) {
		in.wanted = append(in.wanted, t)
	}
	return notRun
}

// blame adds a finding that explains a driver, and with it the GPUs that it is for.
func (in *inquiry) blame(d *driver, f Finding) {
	in.add(f)
	in.explainedDrivers[d] = true
	in.faultExplained = in.faultExplained || d.alone.fault() != nil
	for _, gpu := range in.gpus {
		in.explainedGPUs[gpu.Address] = in.explainedGPUs[gpu.Address] || d.family.isFor(gpu)
	}
}

// unexplained lists the drivers that no finding is about yet.
func (in *inquiry) unexplained() []*driver {
	return slices.DeleteFunc(slices.Clone(in.drivers), func(d *driver) bool { return in.explainedDrivers[d] })
}

// narrowing is the severity of what merely narrows the choice, if a device works.
func (in *inquiry) narrowing() Severity { return in.whileOneWorks(Warning) }

func (in *inquiry) whileOneWorks(mild Severity) Severity {
	if in.view.usable() == 0 {
		return Error
	}
	return mild
}

// restores adds a finding whose fix a trial has shown to bring back devices,
// which explains their drivers and GPUs too.
func (in *inquiry) restores(fixed *run, f Finding) {
	in.add(f)
	for _, gpu := range in.gpus {
		in.explainedGPUs[gpu.Address] = in.explainedGPUs[gpu.Address] || fixed.offers(gpu)
	}
	for _, d := range in.drivers {
		in.explainedDrivers[d] = in.explainedDrivers[d] || len(fixed.devicesOf(d)) > len(in.view.devicesOf(d))
	}
}
