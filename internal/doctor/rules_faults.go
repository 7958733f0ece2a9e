package doctor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/report"
)

var stuckWords = map[string]string{"R": "spinning", "S": "asleep", "D": "stuck in the kernel"}

func describe(i *probe.Incident) []string {
	activity := stuckWords[i.Stuck.State]
	if activity == "" {
		return []string{i.Describe()}
	}
	if i.Stuck.Place != "" {
		activity += " at " + i.Stuck.Place
	}
	return []string{i.Describe(), "the process was " + activity}
}

// symptom says how a driver fails.
func (a *assessment) symptom(d *driver) []string {
	switch failed := a.failedKernels(d); {
	case d.alone.fault() != nil:
		return describe(d.alone.fault())
	case d.alone.state(d).Detail != "":
		return []string{d.alone.state(d).Detail}
	case len(failed) > 0:
		return describe(failed[0])
	}
	return []string{d.name() + " offers no device"}
}

func (a *assessment) failedKernels(d *driver) (failed []*probe.Incident) {
	for _, device := range a.view.devicesOf(d) {
		if incident := a.view.KernelRuns[device.ID()]; incident != nil {
			failed = append(failed, incident)
		}
	}
	return failed
}

// Intel's driver, its compiler and its memory manager must be of one release.
func mixedIntelLibraries(a *assessment) {
	d := a.driverOf(intelGPU)
	if d == nil || a.explainedDrivers[d] || d.alone.fault() == nil {
		return
	}
	isLocal := func(file string) bool { return strings.HasPrefix(file, "/usr/local/") }
	for _, part := range []string{"libigdgmm.", "libigc.", "libigdfcl."} {
		if file := d.dependency(part); file != "" && isLocal(file) != isLocal(d.object.File) {
			a.explainDriver(d, Finding{
				ID: "mixed-libraries", Severity: Error, Title: d.name() + " fails with parts from two installations",
				Evidence: append(a.symptom(d), d.object.File+" takes "+file), Log: d.alone.fault().Output,
				Fix: likely("Keep one installation: remove the parts under /usr/local, or install all of them from one release."),
			})
			return
		}
	}
}

// faults finds the drivers that crash or hang by themselves.
func faults(a *assessment) {
	for _, d := range a.unexplained() {
		fault := d.alone.fault()
		// Only the loader's run builds kernels, so a fault there is tried again alone.
		inView := a.view.incident(func(i probe.Incident) bool { return i.Failure.IsFault() && a.view.comesFrom(i.Library, d) })
		if fault == nil && inView != nil {
			fault = a.try(trial{first: d.Library, kernel: true}).fault()
		}
		if fault != nil && !a.explainedDrivers[d] {
			a.faultExplained = true
			a.explainDriver(d, a.faultFinding(d, fault))
		}
	}
}

func (a *assessment) faultFinding(d *driver, fault *probe.Incident) Finding {
	f := Finding{Severity: Error, Evidence: describe(fault), Log: fault.Output}
	isStarting := fault.Device == "" && fault.Query == ""
	switch {
	case fault.Kind == probe.TooSlow:
		f.ID, f.Title = "driver-slow", d.name()+" answers too slowly to be examined"
		f.Fix = likely("Try a longer --timeout. See also whether the machine or its GPU is very busy.")
	case fault.Failure.Kind == report.TimedOut && d.family == nvidia && isStarting && a.system.OS == "linux":
		f.ID, f.Title = "driver-hangs", d.name()+" does not start in time"
		f.Fix = likely("Without persistence mode it starts each GPU anew, which is slow with many. Try a longer --timeout first.", "clinfo doctor --timeout 120s")
		if !a.system.In(host.Container, host.Job) {
			f.Fix.Commands = append(f.Fix.Commands, "sudo nvidia-smi --persistence-mode=1")
		}
	case fault.Failure.Kind == report.TimedOut:
		f.ID, f.Title = "driver-hangs", d.name()+" hangs"
		f.Fix = a.onTheHost(likely("Look for a GPU fault in the system's log, and restart the machine. If it hangs again, update the driver."))
		f.Fix.Text = "Try a longer --timeout first. " + f.Fix.Text
	case fault.Remarks&probe.DidNotRecur != 0:
		f.ID, f.Title = "driver-crashes", d.name()+" crashes now and then"
		f.Fix = likely("Update it, and report this to its makers.")
	default:
		f.ID, f.Title = "driver-crashes", d.name()+" crashes"
		f.Fix = likely("Update or reinstall it, and report this to its makers. Setting it aside keeps it from taking applications down.", a.unregister(d)...)
	}
	return f
}

// unexplainedFault takes a crash or hang in the loader's run that no driver shows alone, and no pair.
func unexplainedFault(a *assessment) {
	fault := cmp.Or(a.view.loaderFault(), a.view.fault())
	if fault == nil || a.faultExplained {
		return
	}
	a.faultExplained = true
	f := Finding{
		ID: "loader-fails", Severity: Error, Title: "The loader fails, though no driver does alone", Evidence: describe(fault), Log: fault.Output,
		Fix: a.otherLoader(likely("Reinstall the loader, or try another with --loader.")),
	}
	if !fault.InLoader {
		f.ID = "driver-crashes"
		f.Title = filepath.Base(cmp.Or(fault.Library, "A driver")) + " crashes under the loader, but was not seen to alone"
		if fault.Failure.Kind == report.TimedOut {
			f.ID = "driver-hangs"
			f.Title = strings.Replace(f.Title, " crashes ", " hangs ", 1)
		}
		f.Fix = likely("Run doctor again. If it recurs, try without layers, or another loader with --loader.")
	}
	a.add(f)
}

// failingDrivers takes the drivers that offer too little, and that no closer cause explains.
func failingDrivers(a *assessment) {
	for _, d := range a.unexplained() {
		unlisted := d.alone.incident(func(i probe.Incident) bool { return i.Failure.Call == "clGetDeviceIDs" })
		opening := d.alone.opening(d)
		f := Finding{ID: "driver-fails", Severity: a.severityOfLoss(d, notRun), Log: d.alone.output, Fix: a.installing("Update or reinstall it.", d.family.packages)}
		switch {
		case opening.MayLackHardware && !slices.ContainsFunc(a.lostGPUs(), d.family.isFor):
			continue
		case unlisted != nil:
			f.Title, f.Evidence = d.name()+" cannot list its devices", describe(unlisted)
		case opening.State == report.DriverDropped:
			f.Title, f.Evidence = d.name()+" cannot list its platforms", a.symptom(d)
		case a.view.loaderFault() == nil && len(a.view.devicesOf(d)) < d.alone.count():
			f = a.leftOut(d)
		case d.family.onCPU && d.alone.count() == 0 && len(a.view.devicesOf(d)) == 0:
			f.Severity = a.errorIfNoneWorks(Note)
			f.Title, f.Evidence = d.name()+" offers no device, though it usually runs on any CPU", a.symptom(d)
			if d.family == pocl {
				f.Fix = likely("See that it can write to " + a.poclCache + ", and that no POCL_ variable restricts it. POCL_DEBUG=all makes it say more.")
			}
		default:
			continue
		}
		a.explainDriver(d, f)
	}
}

// leftOut explains a driver that works alone, but that the loader passes over. A trial tells
// whether the loader refuses the driver itself, or only how it is registered.
func (a *assessment) leftOut(d *driver) Finding {
	f := Finding{
		ID: "driver-dropped", Severity: a.mildIfAGPUWorks(Error, Warning), Title: "The loader leaves out " + d.name(),
		Evidence: slices.DeleteFunc([]string{"alone, it offers " + d.alone.offering(), a.view.state(d).Detail}, func(line string) bool { return line == "" }),
	}
	if plain := a.try(trial{register: d.Library}); len(plain.devicesOf(d)) >= d.alone.count() {
		f.Evidence = append(f.Evidence, "the loader takes it from a folder of its own, named in one plain line")
		f.Fix = likely("Write its registration as one plain line, in the folder that this loader reads.", a.register(d.Source, d.Library)...)
	} else {
		f.Fix = a.otherLoader(likely("Try another loader with --loader, and tell the driver's makers."))
	}
	return f
}
