package doctor

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
)

// gpusOfOthers sets aside the GPUs that a scheduler has kept from this job. To reach for them would harm other users.
func gpusOfOthers(a *assessment) {
	if !a.system.In(host.Job) {
		return
	}
	chosen := slices.DeleteFunc(slices.Clone(gpuFilters), func(name string) bool { return !a.isSet(name) })
	isWithheld := func(node host.Node) bool { return node.Access == host.Withheld }
	hasGPU := slices.ContainsFunc(a.view.Report.Devices(), isGPU)
	namesNone := slices.ContainsFunc(chosen, func(name string) bool { return slices.Contains([]string{"", "-1", "NoDevFiles"}, a.variables[name]) })
	// A job that was given a GPU, and finds none, has a real fault to explain.
	lost := a.lostGPUs()
	others := slices.DeleteFunc(slices.Clone(lost), func(gpu host.GPU) bool {
		return !slices.ContainsFunc(gpu.Nodes, isWithheld) && !namesNone && (!hasGPU || len(chosen) == 0)
	})
	if hasGPU || len(others) < len(lost) {
		for _, gpu := range others {
			a.explainedGPUs[gpu.Address] = true
		}
		return
	}
	for _, gpu := range others {
		a.explainGPU(gpu, Finding{
			ID: "gpu-not-given", Severity: a.errorIfNoneWorks(Note), Title: "No GPU was given to this job",
			Evidence: display.Map(chosen, a.setting), Fix: likely("Ask the scheduler for one when you submit the job: in Slurm, with --gpus=1."),
		})
	}
}

// A container sees all of the host's GPUs in sysfs, whichever it was given.
func (a *assessment) isLeftOutOfContainer(gpu host.GPU) bool {
	hasOwnNode := len(gpu.Nodes) > 0 && gpu.Nodes[0].Access != host.Absent && gpu.Nodes[0].Access != host.Withheld && gpu.Nodes[0].Path != "/dev/nvidiactl"
	isUnwanted := !a.isWanted(gpu) && a.view.usable() > 0
	return a.system.In(host.Container) && !hasOwnNode && (a.offersSiblingOf(gpu) || isUnwanted)
}

// nvidiaInContainer is the fix for a container that lacks NVIDIA's registration. The library comes from the host.
func (e *evidence) nvidiaInContainer() Fix {
	fix := e.passingIn(host.NVIDIA)
	fix.Text += " Install no driver in it; the image needs only nvidia.icd."
	folder := cmp.Or(e.loader.folder, icd.SystemFolder)
	fix.Commands = append(fix.Commands, "mkdir -p "+quote(folder)+" && echo libnvidia-opencl.so.1 > "+quote(filepath.Join(folder, "nvidia.icd")))
	return fix
}

// NVIDIA's images hold the registration, and the library comes only with a GPU.
func driverNotPassedIn(a *assessment) {
	for _, d := range a.unexplained() {
		if d.family == nvidia && a.system.In(host.Container) && d.object.File == "" && loadError(d.alone, d) != "" && d.elsewhere[filepath.Base(d.Library)] == "" {
			a.explainDriver(d, Finding{
				ID: "library-missing", Severity: a.errorIfNoneWorks(Note), Title: "The image registers NVIDIA's driver, but the container was not given it",
				Evidence: []string{d.Source + " names " + d.Library, loadError(d.alone, d)}, Fix: a.passingIn(host.NVIDIA),
			})
		}
	}
}

func sandbox(a *assessment) {
	lost := a.lostGPUs()
	if !a.system.In(host.Flatpak, host.Snap) || (len(lost) == 0 && a.view.usable() > 0) {
		return
	}
	f := Finding{
		ID: "sandbox", Severity: a.errorIfNoneWorks(Warning), Title: "This " + string(a.system.Inside[0]) + " sandbox has its own loader and drivers, and lacks the host's",
		Evidence: []string{"its loader offers " + display.Plural(a.view.count(), "device")},
		Fix:      likely("Run the application outside the sandbox, or add the sandbox's own OpenCL extension for your GPU."),
	}
	a.add(f)
	for _, gpu := range lost {
		a.explainGPU(gpu, f)
	}
}

func wslWithoutNVIDIA(a *assessment) {
	if !a.system.In(host.WSL) || !a.wslCUDA || a.view.offers(host.GPU{Vendor: host.NVIDIA}) {
		return
	}
	f := Finding{
		ID: "wsl-no-nvidia", Severity: a.errorIfNoneWorks(Note), Title: "WSL passes NVIDIA's CUDA in, but no OpenCL driver",
		Evidence: []string{"/usr/lib/wsl/lib has libcuda.so, and no driver offers an NVIDIA device"},
		Fix:      likely("To use that GPU, run OpenCL programs on Windows itself."),
	}
	if a.view.usable() == 0 {
		f.Fix = a.installing("Run OpenCL programs on Windows itself, or use PoCL on the CPU.", poclPackages)
	}
	a.add(f)
}

const wslDrivers = "WSL passes Windows' GPU in as /dev/dxg. Intel's GPU driver and AMD's ROCm for WSL can use it; NVIDIA has no OpenCL there."

func wslGPU(a *assessment) {
	if a.wslGPU && !a.wslCUDA && a.view.usable() > 0 && !slices.ContainsFunc(a.view.Report.Devices(), isGPU) {
		a.add(Finding{
			ID: "gpu-not-offered", Severity: Note, Title: "No driver offers WSL's GPU; Intel's and AMD's drivers can",
			Evidence: []string{"there is " + host.WSLNode}, Fix: likely(wslDrivers),
		})
	}
}
