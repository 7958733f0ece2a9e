package doctor

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/wire"
)

// run is one probing of some drivers.
type run struct {
	Report    *report.Report
	Incidents []probe.Incident
	// KernelRuns holds, by "P:D", the result of running a kernel: nil where it worked.
	KernelRuns   map[string]*probe.Incident
	drivers      []probe.Driver
	troubles     []*probe.Trouble
	output       string
	isRenumbered bool // its incidents name devices by the loader's numbers
	// files gives each platform's library with links followed, since one file has many names.
	files map[string]string
}

// These stand for runs that have no result. They offer no device, but that is no evidence of anything.
var (
	notRun      = &run{Report: &report.Report{}} // not yet, or there was no reason to
	couldNotRun = &run{Report: &report.Report{}} // for a trouble of our own
)

func (r *run) wasMade() bool { return r != notRun && r != couldNotRun }

func ask(ctx context.Context, options probe.Options, plan probe.Plan, withKernel bool) *run {
	options.NoFallback = true
	machine, err := probe.Open(ctx, options)
	if trouble, isOurs := errors.AsType[*probe.Trouble](err); isOurs {
		return &run{Report: trouble.Report(), troubles: []*probe.Trouble{trouble}}
	} else if err != nil {
		return couldNotRun
	}
	r := &run{KernelRuns: map[string]*probe.Incident{}, files: map[string]string{}}
	if withKernel {
		plan.Queries = append(slices.Clip(plan.Queries), query.CompilerAvailable)
		plan.Extra = &probe.Extra{
			Job:   wire.RunKernel{},
			Wants: func(d report.Located) bool { return !d.Facts().NoCompiler },
			Done:  func(d report.Located, outcome probe.Outcome) { r.KernelRuns[d.ID()] = outcome.Failed },
		}
	}
	r.Report = machine.Report(ctx, plan)
	machine.Close()
	r.Incidents = machine.Incidents()
	r.drivers = machine.Drivers()
	r.troubles = machine.Troubles()
	r.output = machine.Output()
	for _, p := range r.Report.Platforms {
		r.files[p.Library] = options.System.Resolve(p.Library)
	}
	return r
}

func (r *run) count() int { return len(r.Report.Devices()) }

// usable counts the devices that ran the kernel, and those that have no compiler to try it with.
func (r *run) usable() int {
	return len(slices.DeleteFunc(r.Report.Devices(), func(d report.Located) bool { return r.KernelRuns[d.ID()] != nil }))
}

func (r *run) comesFrom(library string, d *driver) bool {
	return library != "" && (library == d.Library || library == d.object.File || (r.files[library] == d.realFile && d.realFile != "") ||
		slices.ContainsFunc(d.alone.Report.Platforms, func(p *report.Platform) bool { return p.Library == library }))
}

func (r *run) devicesOf(d *driver) []report.Located {
	return slices.DeleteFunc(r.Report.Devices(), func(device report.Located) bool { return !r.comesFrom(device.Platform.Library, d) })
}

func (r *run) platformsOf(d *driver) int {
	return len(slices.DeleteFunc(r.Report.RealPlatforms(), func(p *report.Platform) bool { return !r.comesFrom(p.Library, d) }))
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

// opening returns what came of opening a driver.
func (r *run) opening(d *driver) probe.Driver {
	for _, other := range r.drivers {
		if r.comesFrom(cmp.Or(other.File, other.Library), d) {
			return other
		}
	}
	return probe.Driver{}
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

func (r *run) offers(gpu host.GPU) bool {
	return slices.ContainsFunc(r.Report.Devices(), func(d report.Located) bool { return isCard(d, gpu) })
}

func vendorOf(d report.Located) host.Vendor {
	vendor, _ := d.Answer(query.VendorID).Number()
	if vendor > math.MaxUint16 {
		return 0 // one of Khronos's ids, which are no PCI vendors
	}
	return host.Vendor(vendor)
}

// isCard reports whether a device is that GPU: by its address or, where it states none, its vendor.
func isCard(d report.Located, gpu host.GPU) bool {
	address, isLocated := d.Device.PCIAddress()
	if !isGPU(d) {
		return false
	}
	if gpu.Vendor == 0 {
		return !isLocated
	}
	address.HasDomain = address.Domain != 0 // some drivers leave it at 0
	return vendorOf(d) == gpu.Vendor && (!isLocated || strings.HasSuffix(gpu.Address, display.PCI(address)))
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

func (r *run) summary() string {
	if r.count() == 0 {
		return "no device"
	}
	return r.offering()
}
