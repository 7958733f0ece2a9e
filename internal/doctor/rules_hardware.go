package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/host"
)

// isWanted reports whether a driver is registered that would offer the GPU.
func (e *evidence) isWanted(gpu host.GPU) bool {
	name := galliumNames[gpu.Driver]
	isEnabledInRusticl := name != "" && strings.Contains(e.variables["RUSTICL_ENABLE"], name) && e.driverOf(rusticl) != nil
	hasArmsDriver := gpu.Driver == "mali" && e.driverOf(arm) != nil
	return e.driverFor(gpu) != nil || isEnabledInRusticl || hasArmsDriver
}

// severityOfLostGPU is an error unless the loss may well be intended.
func (e *evidence) severityOfLostGPU(gpu host.GPU) Severity {
	switch {
	case e.system.In(host.Container):
		return e.mildIfAGPUWorks(e.errorIfNoneWorks(Warning), Note)
	case e.offersSiblingOf(gpu):
		return e.errorIfNoneWorks(Warning)
	}
	return Error
}

func nvidiaMismatch(a *assessment) {
	d := a.driverOf(nvidia)
	if d == nil || a.nvidia.Version == "" {
		return
	}
	_, version, _ := strings.Cut(filepath.Base(d.realFile), ".so.")
	fix := a.onTheHost(likely("Restart, so that the updated module is loaded. If they still differ, install one version of both.", "sudo reboot"))
	if a.system.In(host.Container) {
		fix = likely("Take NVIDIA's driver out of the image, so that the container gets the host's library. If it has none, run doctor on the host.")
	}
	for _, gpu := range a.lostGPUs() {
		if nvidia.isFor(gpu) && strings.Contains(version, ".") && version != a.nvidia.Version {
			a.explainGPU(gpu, Finding{
				ID: "nvidia-version-mismatch", Severity: Error, Title: "NVIDIA's kernel module and library differ in version",
				Evidence: []string{"the loaded module is " + a.nvidia.Version, "the library is " + d.realFile}, Fix: fix,
			})
		}
	}
}

func amdRefused(a *assessment) {
	for _, gpu := range a.lostGPUs() {
		if gpu.Driver != "amdgpu" || gpu.InKFD || a.driverOf(rocm) == nil || a.isLeftOutOfContainer(gpu) {
			continue
		}
		f := Finding{
			ID: "amd-gpu-refused", Severity: a.severityOfLostGPU(gpu), Title: "AMD's compute driver in the kernel has not taken a GPU",
			Evidence: []string{gpu.Address + " is bound to amdgpu, but is not in /sys/class/kfd/kfd/topology/nodes"},
			Fix:      a.onTheHost(likely("The kernel's log tells why. A GFX8 card needs a slot with PCIe atomics; for older ones, use rusticl.", "sudo dmesg | grep -i kfd")),
		}
		if a.offersSiblingOf(gpu) {
			f.Severity = a.errorIfNoneWorks(Note) // usually the processor's own graphics, beside the card that was bought for the work
		}
		a.explainGPU(gpu, f)
	}
}

func intelTooOld(a *assessment) {
	d := a.driverOf(intelGPU)
	hasLegacy := slices.ContainsFunc(a.drivers, func(d *driver) bool { return strings.Contains(d.Library, "legacy1") })
	for _, gpu := range a.lostGPUs() {
		generation := intelGeneration(gpu)
		if generation == 0 || a.isLeftOutOfContainer(gpu) {
			continue
		}
		f := Finding{ID: "intel-gpu-too-old", Title: "The GPU is too old for Intel's driver"}
		switch {
		case generation == 7:
			f.Evidence = []string{fmt.Sprintf("its id, %04x, is of Gen7 or older, and the driver starts at Gen8", gpu.Model)}
			f.Severity = a.mildIfAGPUWorks(a.errorIfNoneWorks(Warning), Note)
			if d == nil {
				f.Severity = a.errorIfNoneWorks(Note)
			}
			if a.view.usable() == 0 {
				f.Fix = a.installing("Use PoCL on the CPU.", poclPackages)
			}
		case d != nil && !hasLegacy && d.release > lastIntelReleaseForGen8:
			f.Severity = a.severityOfLostGPU(gpu)
			f.Evidence = []string{
				fmt.Sprintf("its id, %04x, is of Gen%d, which releases after %s leave to libigdrcl_legacy1.so", gpu.Model, generation, lastIntelReleaseForGen8),
				"the driver is of release " + d.release,
			}
			f.Fix = a.installing("Install Intel's legacy driver beside it: your distribution's, or intel-opencl-icd-legacy1 from Intel's release " + lastIntelReleaseForGen8 + ".")
		default:
			continue
		}
		a.explainGPU(gpu, f)
	}
}

// driverToInstall names what would offer a GPU.
func driverToInstall(gpu host.GPU) (name string, p packages) {
	if intelGeneration(gpu) > 7 {
		return intelGPU.name + " (release " + lastIntelReleaseForGen8 + " or older, or its legacy build)", olderIntelPackages
	}
	if f := familyFor(gpu); f != nil {
		return f.name, f.packages
	}
	return pocl.name, pocl.packages
}

func gpusNotOffered(a *assessment) {
	for _, gpu := range a.lostGPUs() {
		if a.isLeftOutOfContainer(gpu) {
			continue
		}
		name, wanted := driverToInstall(gpu)
		f := Finding{
			ID: "gpu-not-offered", Severity: Note, Title: "A GPU has no OpenCL driver: " + gpu.Name,
			Fix: a.installing("If you want to use it, install "+name+".", wanted),
		}
		if !a.hasError() {
			f.Severity = a.errorIfNoneWorks(Note)
		}
		switch d := a.driverFor(gpu); {
		case d != nil:
			f.Title = d.name() + " does not offer " + gpu.Name
			f.Severity = a.errorIfNoneWorks(Warning)
			f.Log = d.alone.output
			f.Fix = likely("See whether this release of the driver supports the GPU.")
			if a.offersSiblingOf(gpu) && gpu.Vendor != host.NVIDIA {
				f.Severity = a.errorIfNoneWorks(Note) // these drivers support only some of their vendor's GPUs
			} else if !a.system.In(host.Container, host.Job) {
				f.Fix = likely("See whether this release of the driver supports the GPU, and what the kernel's log says.", "sudo dmesg | grep -i "+quote(gpu.Driver))
			}
		case familyFor(gpu) == rusticl && a.driverOf(rusticl) != nil:
			f.Fix = likely("This release of rusticl does not offer it. A newer Mesa may.")
		case familyFor(gpu) == nvidia && a.system.In(host.Container):
			f.Fix = a.nvidiaInContainer()
		}
		a.explainGPU(gpu, f)
	}
}
