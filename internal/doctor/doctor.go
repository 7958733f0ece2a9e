// Package doctor says why a device is missing or broken, and how to fix it. It
// gathers evidence, and then applies rules that are pure functions of it.
package doctor

import (
	"context"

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
type rule func(*assessment)

var rules = []rule{
	// The loader, and what steers it.
	loaderMissing, vendorsForm, vendorsVariable, otherFolder, ignoredVariables, gpusOfOthers, hidingVariables, oldLoader, reenteredLoader,
	// The registrations and their libraries.
	malformedRegistrations, shadowedLoader, strayLibraries, driverNotPassedIn, unloadableLibraries, registeredTwice, unregisteredDrivers,
	// The hardware, and the way to it.
	sandbox, wslWithoutNVIDIA, nvidiaMismatch, deviceNodes, amdRefused, intelTooOld,
	// The drivers at work.
	belowMinimums, missingLinker, unwritableCache, lateDependencies, mixedIntelLibraries, tightLimits, faults, rusticlDisabled,
	clashes, clashWithCXX, unexplainedFault, failingDrivers, failingKernels, failingQueries, rusticlOnTheCPU,
	// What is left.
	noDriver, gpusNotOffered, wslGPU, cardsOfferedTwice, disabledFeatures, idleDrivers, noDevice,
	// Why an application may fail all the same.
	condaLoader, emptyPlatforms, cpuPlatformFirst, weakGPUs, unversionedLoader,
}

// Examine looks at a machine. It changes nothing but the caches that drivers keep.
// progress is told what is under way.
func Examine(ctx context.Context, options probe.Options, progress func(string)) *Diagnosis {
	progress("asking each driver, alone and together")
	x := &examiner{options: options}
	return x.conclude(ctx, x.gather(ctx), progress)
}

func (x *examiner) conclude(ctx context.Context, e *evidence, progress func(string)) *Diagnosis {
	if troubles := e.troubles(); len(troubles) > 0 {
		return inconclusive(e, troubles)
	}
	return diagnose(e, x.findings(ctx, e, progress))
}

// findings applies the rules, and makes the trials that they ask for.
func (x *examiner) findings(ctx context.Context, e *evidence, progress func(string)) []Finding {
	const rounds = 4 // a rule may ask for a trial in the light of another
	for round := 0; ; round++ {
		e.renumberDevices()
		a := assess(e)
		if len(a.wanted) == 0 || round == rounds {
			return a.findings
		}
		progress("trying fixes")
		x.tryAll(ctx, a.wanted, e)
	}
}
