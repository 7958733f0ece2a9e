package doctor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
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
func (in *inquiry) symptom(d *driver) []string {
	switch failed := in.failedKernels(d); {
	case d.alone.fault() != nil:
		return describe(d.alone.fault())
	case d.alone.state(d).Detail != "":
		return []string{d.alone.state(d).Detail}
	case len(failed) > 0:
		return describe(failed[0])
	}
	return []string{d.name() + " offers no device"}
}

func (in *inquiry) failedKernels(d *driver) (failed []*probe.Incident) {
	for _, device := range in.view.devicesOf(d) {
		if incident := in.view.KernelRuns[device.ID()]; incident != nil {
			failed = append(failed, incident)
		}
	}
	return failed
}

// Intel's driver, its compiler and its memory manager must be of one release.
func mixedIntelLibraries(in *inquiry) {
	d := in.driverOf(intelGPU)
	if d == nil || in.explainedDrivers[d] || d.alone.fault() == nil {
		return
	}
	isLocal := func(file string) bool { return strings.HasPrefix(file, "/usr/local/") }
	for _, part := range []string{"libigdgmm.", "libigc.", "libigdfcl."} {
		if file := d.dependency(part); file != "" && isLocal(file) != isLocal(d.object.File) {
			in.blame(d, Finding{
				ID: "mixed-libraries", Severity: Error, Title: d.name() + " fails with parts from two installations",
				Evidence: append(in.symptom(d), d.object.File+" takes "+file), Log: d.alone.fault().Output,
				Fix: likely("Keep one installation: remove the parts under /usr/local, or install all of them from one release."),
			})
			return
		}
	}
}

func faultFinding(name string, fault *probe.Incident, setAside []string) Finding {
	f := Finding{
		ID: "driver-crashes", Severity: Error, Title: name + " crashes", Evidence: describe(fault), Log: fault.Output,
		Fix: likely("Update or reinstall it, and report this to its makers. Setting it aside keeps it from taking applications down.", setAside...),
	}
	if fault.Kind == probe.TooSlow {
		f.ID, f.Title = "driver-slow", name+" answers too slowly to be examined"
		f.Fix = likely("Try a longer --timeout. See also whether the machine or its GPU is very busy.")
	} else if fault.Failure.Kind == report.TimedOut {
		f.ID, f.Title = "driver-hangs", name+" hangs"
		f.Fix.Text = "Look for a GPU fault in the kernel's log, and restart the machine. If it hangs again, update the driver or set it aside."
	}
	return f
}

// faults finds the drivers that crash or hang by themselves.
func faults(in *inquiry) {
	for _, d := range in.unexplained() {
		fault := d.alone.fault()
		// Only the loader's run builds kernels, so a crash there is tried again alone.
		if inView := in.view.incident(func(i probe.Incident) bool { return i.Failure.IsFault() && in.view.comesFrom(i.Library, d) }); fault == nil && inView != nil {
			if fault = inView; inView.Failure.Kind == report.Crashed && len(in.drivers) > 1 {
				fault = in.try(trial{first: d.Library, kernel: true}).fault()
			}
		}
		if fault != nil {
			in.faultExplained = true
			in.blame(d, faultFinding(d.name(), fault, in.unregister(d)))
		}
	}
}

// droppedDrivers takes what the loader's run shows, and no closer cause explains.
func droppedDrivers(in *inquiry) {
	if fault := cmp.Or(in.view.loaderFault(), in.view.fault()); fault != nil && !in.faultExplained {
		in.faultExplained = true
		if !fault.InLoader {
			in.add(faultFinding(filepath.Base(cmp.Or(fault.Library, "A driver")), fault, nil))
			return
		}
		in.add(Finding{
			ID: "loader-fails", Severity: Error, Title: "The loader fails, though no driver does alone", Evidence: describe(fault), Log: fault.Output,
			Fix: likely("Reinstall the loader, or try another with --loader."),
		})
	}
	for _, d := range in.unexplained() {
		unlisted := d.alone.incident(func(i probe.Incident) bool { return i.Failure.Call == "clGetDeviceIDs" })
		f := Finding{ID: "driver-fails", Severity: in.lossOf(d, notRun), Log: d.alone.output, Fix: likely("Update or reinstall it.", in.install(d.family.packages)...)}
		switch {
		case unlisted != nil:
			f.Title, f.Evidence = d.name()+" cannot list its devices", describe(unlisted)
		case d.alone.state(d).State == report.DriverDropped:
			f.Title, f.Evidence = d.name()+" cannot list its platforms", in.symptom(d)
		case in.view.loaderFault() == nil && len(in.view.devicesOf(d)) < d.alone.count():
			f.ID, f.Severity, f.Title = "driver-dropped", Error, "The loader leaves out "+d.name()
			f.Evidence = slices.DeleteFunc([]string{"alone, it offers " + d.alone.offering(), in.view.state(d).Detail}, func(line string) bool { return line == "" })
		case d.family.onCPU && d.alone.count() == 0 && len(in.view.devicesOf(d)) == 0:
			f.Severity, f.Title, f.Evidence = in.whileOneWorks(Note), d.name()+" offers no device, though it usually runs on any CPU", in.symptom(d)
			if d.family == pocl {
				f.Fix = likely("See that it can write to " + in.poclCache + ", and that no POCL_ variable restricts it. POCL_DEBUG=all makes it say more.")
			}
		default:
			continue
		}
		in.blame(d, f)
	}
}

func failingKernels(in *inquiry) {
	const invalidBuildOptions = -43
	for _, device := range in.view.Report.Devices() {
		failed := in.view.KernelRuns[device.ID()]
		explained := slices.ContainsFunc(in.drivers, func(d *driver) bool { return in.explainedDrivers[d] && in.view.comesFrom(device.Platform.Library, d) })
		if failed == nil || explained && in.hasError() || failed.Failure.IsFault() || failed.Failure.Kind == report.Skipped {
			continue
		}
		f := Finding{
			ID: "kernel-fails", Severity: Error, Title: display.Name(device.Device) + " is listed, but cannot run a kernel", Evidence: describe(failed), Log: failed.Log,
			Fix: likely("Update or reinstall the driver. See also whether another program holds the device or its memory."),
		}
		switch {
		case failed.Failure.Is(invalidBuildOptions):
			f.Title = display.Name(device.Device) + " is listed, but cannot build a kernel"
			f.Fix = likely("The test build has no options, so they come from a variable such as POCL_EXTRA_BUILD_FLAGS. Mend or unset it.")
		case failed.Failure.Call == "clBuildProgram":
			f.Title = display.Name(device.Device) + " is listed, but cannot build a kernel"
			f.Fix = likely("Install what the log misses: for Mesa, that is usually libclc for this GPU. Otherwise reinstall the driver.")
		case failed.Failure.Kind == report.Malformed && failed.Failure.Call == "clEnqueueReadBuffer":
			f.ID, f.Title = "kernel-wrong-result", display.Name(device.Device)+" computes a wrong result"
			f.Fix = likely("Do not trust this device. Undo any overclocking, and update the driver.")
		}
		// Identical cards fail alike.
		if at := slices.IndexFunc(in.findings, func(other Finding) bool { return other.Title == f.Title }); at >= 0 {
			in.findings[at].Evidence = append(in.findings[at].Evidence, f.Evidence...)
		} else {
			in.add(f)
		}
	}
}

func failingQueries(in *inquiry) {
	for _, d := range in.unexplained() {
		var evidence []string
		for _, i := range d.alone.Incidents {
			if i.Query != "" && len(evidence) < 5 {
				evidence = append(evidence, i.Describe())
			}
		}
		if evidence != nil {
			in.add(Finding{
				ID: "query-fails", Severity: Note, Title: d.name() + " does not answer all that it should", Evidence: evidence,
				Fix: likely("Most applications do not mind. A newer driver may answer."),
			})
		}
	}
}
