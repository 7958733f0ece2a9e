package doctor

import (
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

func failingKernels(a *assessment) {
	for _, device := range a.view.Report.Devices() {
		failed := a.view.KernelRuns[device.ID()]
		d := a.driverOfDevice(device)
		isExplained := d != nil && a.explainedDrivers[d] && a.hasError()
		if failed != nil && !isExplained && !failed.Failure.IsFault() && failed.Failure.Kind != report.Skipped {
			a.add(a.kernelFinding(device, failed))
		}
	}
}

func (a *assessment) kernelFinding(device report.Located, failed *probe.Incident) Finding {
	const invalidBuildOptions = -43
	name := display.Name(device.Device)
	f := Finding{
		ID: "kernel-fails", Severity: Error, Title: name + " is listed, but cannot run a kernel", Evidence: describe(failed), Log: failed.Log,
		Fix: likely("See whether another program holds the device or its memory. If none does, a newer driver may help."),
	}
	switch {
	case isBusy(device, failed.Failure):
		f.ID, f.Title = "device-busy", name+" is busy: another program holds it"
		f.Severity = a.errorIfNoneWorks(Warning)
		f.Fix = likely("Wait until that program ends, or use another device. A GPU in exclusive-process mode serves one program at a time.")
	case failed.Failure.Is(invalidBuildOptions):
		f.Title = name + " is listed, but cannot build a kernel"
		f.Fix = likely("The test build has no options, so they come from a variable such as POCL_EXTRA_BUILD_FLAGS. Mend or unset it.")
	case failed.Failure.Call == "clBuildProgram":
		f.Title = name + " is listed, but cannot build a kernel"
		f.Fix = likely("Install what the log misses: for Mesa, that is usually libclc for this GPU.")
	case failed.Failure.Kind == report.Malformed && failed.Failure.Call == "clEnqueueReadBuffer":
		f.ID, f.Title = "kernel-wrong-result", name+" computes a wrong result"
		f.Fix = likely("Do not trust this device. Undo any overclocking, and update the driver.")
	}
	return f
}

// isBusy knows the standard's code for a device that is taken, and the one that NVIDIA's driver gives.
func isBusy(device report.Located, failure report.Failure) bool {
	isNVIDIAsCode := vendorOf(device) == host.NVIDIA && failure.Is(query.InvalidDevice)
	return failure.Call == "clCreateContext" && (failure.Is(query.DeviceNotAvailable) || isNVIDIAsCode)
}

func failingQueries(a *assessment) {
	for _, d := range a.unexplained() {
		var evidence []string
		for _, i := range d.alone.Incidents {
			if i.Query != "" && len(evidence) < 5 {
				evidence = append(evidence, i.Describe())
			}
		}
		if evidence != nil {
			a.add(Finding{
				ID: "query-fails", Severity: Note, Title: d.name() + " does not answer all that it should", Evidence: evidence,
				Fix: likely("Most applications do not mind. A newer driver may answer."),
			})
		}
	}
}
