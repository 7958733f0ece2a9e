package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
)

// trial is the machine with something changed, for one run.
type trial struct {
	first, second string // drivers to call directly, in this order; without any, the loader is asked
	loader        string
	preload       string
	set, alsoSet  string // NAME=value
	register      string // a library to register, as the only one, in a new vendors folder
	unset         string // names, parted by blanks
	scratch       string // a variable to point at an empty folder
	kernel        bool
}

// cheapQueries need no context. A trial asks them all, or a fault in one of them would seem mended.
func cheapQueries() []*query.Query {
	return query.Where(func(q *query.Query) bool { return q.Source <= query.DeviceSource })
}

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
	if t.preload != "" {
		options.Preload = append([]string{t.preload}, options.Preload...)
	}
	options.Loader = cmp.Or(t.loader, options.Loader)
	options.System = options.System.Without(strings.Fields(t.unset)...)
	for _, setting := range []string{t.set, t.alsoSet} {
		if name, value, found := strings.Cut(setting, "="); found {
			options.System = options.System.With(name, value)
		}
	}
	if t.scratch != "" || t.register != "" {
		folder, err := os.MkdirTemp("", "clinfo")
		if err != nil {
			return couldNotRun
		}
		defer os.RemoveAll(folder)
		if t.register != "" && os.WriteFile(filepath.Join(folder, "trial.icd"), []byte(t.register+"\n"), 0o644) != nil {
			return couldNotRun
		}
		options.System = options.System.With(cmp.Or(t.scratch, icd.VendorsVariable), asFolder(folder))
	}
	return x.attempt(ctx, options, probe.Plan{Queries: cheapQueries()}, t.kernel)
}

// attempt is ask for a run that only tests an idea. After a trouble of our own, it is no evidence.
func (x *examiner) attempt(ctx context.Context, options probe.Options, plan probe.Plan, withKernel bool) *run {
	made := x.ask(ctx, options, plan, withKernel)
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
