package doctor

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// run is one probing of some drivers.
type run struct {
	*probe.Outcome
	output string
	// files gives each platform's library with links followed, since one file has many names.
	files map[string]string
}

var nothing = &run{Outcome: &probe.Outcome{Report: &report.Report{}}}

func ask(options probe.Options, plan probe.Plan) *run {
	options.NoFallback = true
	r := &run{Outcome: probe.Run(options, plan), files: map[string]string{}}
	r.output = r.Finish()
	for _, p := range r.Report.Platforms {
		r.files[p.Library] = options.System.Resolve(p.Library)
	}
	return r
}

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

func (t trial) run(options probe.Options) *run {
	options.Together, options.Preload = slices.DeleteFunc([]string{t.first, t.second}, func(name string) bool { return name == "" }), t.preload
	if t.loader != "" {
		options.Loader = t.loader
	}
	options.System = options.System.Without(strings.Fields(t.unset)...)
	if name, value, found := strings.Cut(t.set, "="); found {
		options.System = options.System.With(name, value)
	}
	if t.scratch != "" {
		folder, err := os.MkdirTemp("", "clinfo")
		if err != nil {
			return nothing
		}
		defer os.RemoveAll(folder)
		options.System = options.System.With(t.scratch, folder)
	}
	return ask(options, probe.Plan{Queries: identity, RunKernel: t.kernel})
}

func (e *evidence) runTrials(options probe.Options, trials []trial) {
	const atOnce = 16
	runs, slots := make([]*run, len(trials)), make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i, t := range trials {
		running.Go(func() {
			slots <- struct{}{}
			runs[i] = t.run(options)
			<-slots
		})
	}
	running.Wait()
	for i, t := range trials {
		e.trials[t] = runs[i]
	}
}

func (r *run) count() int { return len(r.Report.Devices()) }

// usable counts the devices that ran the kernel, and those that have no compiler to try it with.
func (r *run) usable() int {
	return len(slices.DeleteFunc(r.Report.Devices(), func(d report.Located) bool { return r.KernelRuns[d.ID()] != nil }))
}

func (r *run) comesFrom(library string, d *driver) bool {
	return library != "" && (library == d.Library || library == d.object.File || r.files[library] == d.realFile && d.realFile != "" ||
		slices.ContainsFunc(d.alone.Report.Platforms, func(p *report.Platform) bool { return p.Library == library }))
}

func (r *run) devicesOf(d *driver) []report.Located {
	return slices.DeleteFunc(r.Report.Devices(), func(device report.Located) bool { return !r.comesFrom(device.Platform.Library, d) })
}

// state returns what became of a driver, which is empty where the run did not get to it.
func (r *run) state(d *driver) report.Driver {
	for _, other := range r.Report.Origin.Drivers {
		if r.comesFrom(other.Library, d) {
			return other
		}
	}
	return report.Driver{}
}

func (r *run) incident(matches func(probe.Incident) bool) *probe.Incident {
	if at := slices.IndexFunc(r.Incidents, matches); at >= 0 {
		return &r.Incidents[at]
	}
	return nil
}

// fault returns the first crash or hang, or nil.
func (r *run) fault() *probe.Incident {
	return r.incident(func(i probe.Incident) bool { return i.Failure.IsFault() })
}

// loaderFault returns why the loader gave no list of platforms, or nil.
func (r *run) loaderFault() *probe.Incident {
	return r.incident(func(i probe.Incident) bool { return i.InLoader })
}

// offers reports whether a device is that GPU: by its address or, where it states none, its vendor.
func (r *run) offers(gpu host.GPU) bool {
	return slices.ContainsFunc(r.Report.Devices(), func(d report.Located) bool {
		if !d.Device.Is(query.TypeGPU) || d.Device.Is(query.TypeCPU) { // a simulator claims every type
			return false
		}
		vendor, _ := d.Answer(query.VendorID).Number()
		address, located := d.Device.PCIAddress()
		if gpu.Vendor == 0 {
			return !located
		}
		// Some drivers leave the domain at 0.
		address.HasDomain = address.Domain != 0
		return vendor == uint64(gpu.Vendor) && (!located || strings.HasSuffix(gpu.Address, display.PCI(address)))
	})
}

// gain counts the devices that the run has and another lacks.
func (r *run) gain(over *run) int {
	key := func(d report.Located) string {
		return d.Answer(query.PlatformName).TextOrEmpty() + display.Name(d.Device)
	}
	had, gained := map[string]int{}, 0
	for _, d := range over.Report.Devices() {
		had[key(d)]++
	}
	for _, d := range r.Report.Devices() {
		if had[key(d)]--; had[key(d)] < 0 {
			gained++
		}
	}
	return gained
}

// offering is "2 devices (a, b)".
func (r *run) offering() string {
	names := display.Map(r.Report.Devices(), func(d report.Located) string { return display.Name(d.Device) })
	return display.Plural(len(names), "device") + " (" + display.Several(slices.Compact(names), 4) + ")"
}
