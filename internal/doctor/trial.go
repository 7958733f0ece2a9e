package doctor

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// trial is the machine with something changed, for one run.
type trial struct {
	first, second string // drivers to call directly, in this order; without any, the loader is asked
	loader        string
	preload       string
	set           string // NAME=value
	unset         string // names, parted by blanks
	scratch       string // a variable to point at an empty folder
	kernel        bool
}

var identity = slices.Concat(report.AddressQueries, []*query.Query{
	query.PlatformName, query.DeviceName, query.DeviceType, query.VendorID, query.DeviceExtensions, query.DoubleFPConfig,
})

// examiner makes the runs of one examination.
type examiner struct {
	options probe.Options
	turns   turns
}

func (x *examiner) ask(ctx context.Context, options probe.Options, plan probe.Plan, withKernel bool) *run {
	defer x.turns.take(options.Together)()
	return ask(ctx, options, plan, withKernel)
}

func (x *examiner) try(ctx context.Context, t trial) *run {
	options := x.options
	options.Together = slices.DeleteFunc([]string{t.first, t.second}, func(name string) bool { return name == "" })
	options.Preload = t.preload
	options.Loader = cmp.Or(t.loader, options.Loader)
	options.System = options.System.Without(strings.Fields(t.unset)...)
	if name, value, found := strings.Cut(t.set, "="); found {
		options.System = options.System.With(name, value)
	}
	if t.scratch != "" {
		folder, err := os.MkdirTemp("", "clinfo")
		if err != nil {
			return couldNotRun
		}
		defer os.RemoveAll(folder)
		options.System = options.System.With(t.scratch, folder)
	}
	made := x.ask(ctx, options, probe.Plan{Queries: identity}, t.kernel)
	if len(made.troubles) > 0 {
		return couldNotRun
	}
	return made
}

// tryAll adds the runs of the trials to the evidence.
func (x *examiner) tryAll(ctx context.Context, trials []trial, e *evidence) {
	runs := make([]*run, len(trials))
	var running sync.WaitGroup
	for i, t := range trials {
		running.Go(func() { runs[i] = x.try(ctx, t) })
	}
	running.Wait()
	for i, t := range trials {
		e.trials[t] = runs[i]
	}
}
