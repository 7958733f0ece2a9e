package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
)

func gpuName(gpu host.GPU) string { return gpu.Name + " at " + gpu.Address }

// lose adds a finding that explains a GPU, and with it the idleness of its
// driver. GPUs with one cause share one finding.
func (in *inquiry) lose(gpu host.GPU, f Finding) {
	in.explainedGPUs[gpu.Address] = true
	if d := in.driverFor(gpu); d != nil && d.alone.fault() == nil && d.alone.count() == 0 {
		in.explainedDrivers[d] = true
	}
	f.Evidence = append(f.Evidence, "no driver offers "+gpuName(gpu))
	at := slices.IndexFunc(in.findings, func(other Finding) bool { return other.ID == f.ID && other.Title == f.Title })
	if at < 0 {
		in.add(f)
		return
	}
	for _, line := range f.Evidence {
		if !slices.Contains(in.findings[at].Evidence, line) {
			in.findings[at].Evidence = append(in.findings[at].Evidence, line)
		}
	}
}

// isWanted reports whether a driver is registered that would offer the GPU.
func (e *evidence) isWanted(gpu host.GPU) bool {
	enabled := galliumNames[gpu.Driver] != "" && strings.Contains(e.variables["RUSTICL_ENABLE"], galliumNames[gpu.Driver]) && e.driverOf(rusticl) != nil
	return e.driverFor(gpu) != nil || enabled || gpu.Driver == "mali" && slices.ContainsFunc(e.drivers, func(d *driver) bool { return d.family == arm })
}

func sandbox(in *inquiry) {
	lost := in.lostGPUs()
	if !in.system.In(host.Flatpak, host.Snap) || len(lost) == 0 && in.view.usable() > 0 {
		return
	}
	f := Finding{
		ID: "sandbox", Severity: in.narrowing(), Title: "This " + string(in.system.Inside[0]) + " sandbox has its own loader and drivers, and lacks the host's",
		Evidence: []string{"its loader offers " + display.Plural(in.view.count(), "device")},
		Fix:      likely("Run the application outside the sandbox, or add the sandbox's own OpenCL extension for your GPU."),
	}
	in.add(f)
	for _, gpu := range lost {
		in.lose(gpu, f)
	}
}

func wslWithoutNVIDIA(in *inquiry) {
	if !in.system.In(host.WSL) || !in.wslCUDA || in.view.offers(host.GPU{Vendor: host.NVIDIA}) {
		return
	}
	in.add(Finding{
		ID: "wsl-no-nvidia", Severity: in.whileOneWorks(Note), Title: "WSL passes NVIDIA's CUDA in, but no OpenCL driver",
		Evidence: []string{"/usr/lib/wsl/lib has libcuda.so, and no driver offers an NVIDIA device"},
		Fix:      likely("Run OpenCL programs on Windows itself, or use PoCL on the CPU.", in.install(pocl.packages)...),
	})
}

func nvidiaMismatch(in *inquiry) {
	d := in.driverOf(nvidia)
	if d == nil || in.nvidia.Version == "" {
		return
	}
	_, version, _ := strings.Cut(filepath.Base(d.realFile), ".so.")
	for _, gpu := range in.lostGPUs() {
		if nvidia.isFor(gpu) && strings.Contains(version, ".") && version != in.nvidia.Version {
			in.lose(gpu, Finding{
				ID: "nvidia-version-mismatch", Severity: Error, Title: "NVIDIA's kernel module and library differ in version",
				Evidence: []string{"the loaded module is " + in.nvidia.Version, "the library is " + d.realFile},
				Fix:      likely("Restart, so that the updated module is loaded. If they still differ, install one version of both.", "sudo reboot"),
			})
		}
	}
}

func deviceNodes(in *inquiry) {
	for _, gpu := range in.lostGPUs() {
		if !in.isWanted(gpu) {
			continue
		}
		nodes := slices.DeleteFunc(slices.Clone(gpu.Nodes), func(node host.Node) bool {
			return node.Access == host.Opens || node.Path == host.KFDNode && in.driverOf(rocm) == nil
		})
		switch {
		case gpu.Driver == "" || gpu.Driver == "nouveau" && in.driverOf(nvidia) != nil:
			in.lose(gpu, Finding{
				ID: "kernel-driver-missing", Severity: in.nodeSeverity(gpu), Title: "The vendor's kernel driver is not bound to a GPU",
				Evidence: []string{gpu.Address + " has " + cmp.Or(gpu.Driver, "no kernel driver")},
				Fix:      likely("The kernel's log tells why; missing firmware, or Secure Boot refusing a module, is usual.", "sudo dmesg | grep -i -e firmware -e "+quote(gpu.Address)),
			})
		case len(nodes) == 0:
		case nodes[0].Access == host.Denied:
			in.lose(gpu, in.deniedNode(nodes[0]))
		case nodes[0].Path == host.UVMNode:
			in.lose(gpu, in.missingUVM(nodes[0]))
		case !in.isLeftOutOfContainer(gpu):
			in.lose(gpu, in.missingNode(gpu, nodes))
		}
	}
}

// A container sees all of the host's GPUs in sysfs, whichever it was given.
func (in *inquiry) isLeftOutOfContainer(gpu host.GPU) bool {
	hasOwnNode := len(gpu.Nodes) > 0 && gpu.Nodes[0].Access != host.Absent && gpu.Nodes[0].Path != "/dev/nvidiactl"
	hasAnother := slices.ContainsFunc(in.gpus, func(other host.GPU) bool { return other.Vendor == gpu.Vendor && in.view.offers(other) })
	return in.system.In(host.Container) && !hasOwnNode && (hasAnother || !in.isWanted(gpu) && in.view.usable() > 0)
}

func (in *inquiry) nodeSeverity(gpu host.GPU) Severity {
	if in.system.In(host.Container) || slices.ContainsFunc(in.gpus, func(other host.GPU) bool { return other.Vendor == gpu.Vendor && in.view.offers(other) }) {
		return in.narrowing()
	}
	return Error
}

func describeNode(node host.Node) string {
	if node.Access != host.Denied {
		return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", node.Path, node.Access, node.Error), ": ")
	}
	return fmt.Sprintf("%s %s (mode %04o, group %s)", node.Path, node.Access, uint32(node.Mode), cmp.Or(node.Group.Name, strconv.Itoa(node.Group.ID)))
}

func (in *inquiry) deniedNode(node host.Node) Finding {
	const groupMayUse = 0o060
	group := node.Group
	f := Finding{ID: "node-permission", Severity: Error, Title: "This user may not open the GPU's device node", Evidence: []string{describeNode(node)}}
	switch byGroup := !group.Held && node.Mode&groupMayUse == groupMayUse; {
	case in.system.In(host.Container) && byGroup:
		f.ID, f.Title = "container-group", "The container's user is not in the host's group that owns the GPU's node"
		f.Fix = likely("Start the container with that group, by its number.", fmt.Sprintf("docker run --group-add %d ...", group.ID))
	case in.system.In(host.Container):
		f.Fix = likely("Pass the node in as a device, and not as a volume.", "docker run --device "+node.Path+" ...")
	case byGroup && group.UserIsIn:
		f.Evidence = append(f.Evidence, "the user joined "+group.Name+" after this login")
		f.Fix = likely("Log out and in again or, for one shell:", "newgrp "+quote(group.Name))
	case byGroup && group.Name != "" && group.Name != "root":
		f.Fix = likely("Join the group, then log out and in again.", "sudo usermod -aG "+quote(group.Name)+` "$USER"`)
	default:
		rule := fmt.Sprintf(`KERNEL=="%s", GROUP="render", MODE="0660"`, filepath.Base(node.Path))
		f.Fix = likely("Give the node to the render group and join that, then log in again.",
			"echo "+quote(rule)+" | sudo tee -a /etc/udev/rules.d/70-opencl.rules", "sudo udevadm trigger", `sudo usermod -aG render "$USER"`)
	}
	return f
}

func (in *inquiry) missingUVM(node host.Node) Finding {
	f := Finding{
		ID: "nvidia-uvm", Severity: Error, Title: "NVIDIA's nvidia_uvm module is not ready", Evidence: []string{describeNode(node)},
		Fix: likely("Load it and make its node. With nvidia-modprobe installed setuid, the driver does so by itself.", "sudo nvidia-modprobe -u -c 0"),
	}
	switch {
	case !in.nvidia.UVMLoaded:
		f.Evidence = append(f.Evidence, "nvidia_uvm is not in /proc/modules")
	case node.Access == host.Failing:
		f.Fix = likely("It goes stale after a suspend. End the programs that use the GPU, and reload it.", "sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm")
	}
	return f
}

func (in *inquiry) missingNode(gpu host.GPU, nodes []host.Node) Finding {
	f := Finding{
		ID: "node-missing", Severity: in.nodeSeverity(gpu), Title: "The GPU has no device node that opens", Evidence: display.Map(nodes, describeNode),
		Fix: likely("The kernel's log tells why.", "sudo dmesg | grep -i "+quote(gpu.Driver)),
	}
	if in.system.In(host.Container) {
		flags := "--gpus all"
		if gpu.Vendor != host.NVIDIA {
			flags = display.Join(nodes, " ", func(node host.Node) string { return "--device " + node.Path })
		}
		f.Fix = likely("Pass the GPU into the container.", "docker run "+flags+" ...")
	}
	return f
}

func amdRefused(in *inquiry) {
	for _, gpu := range in.lostGPUs() {
		if gpu.Driver == "amdgpu" && !gpu.InKFD && in.driverOf(rocm) != nil && !in.isLeftOutOfContainer(gpu) {
			in.lose(gpu, Finding{
				ID: "amd-gpu-refused", Severity: in.nodeSeverity(gpu), Title: "AMD's compute driver in the kernel has not taken a GPU",
				Evidence: []string{gpu.Address + " is bound to amdgpu, but is not in /sys/class/kfd/kfd/topology/nodes"},
				Fix:      likely("The kernel's log tells why. A GFX8 card needs a slot with PCIe atomics; for older ones, use rusticl.", "sudo dmesg | grep -i kfd"),
			})
		}
	}
}

// intelGeneration returns the generation of an older GPU, by its PCI id, or 0.
func intelGeneration(model uint16) int {
	switch model {
	case 0x0A84, 0x1A84, 0x1A85, 0x5A84, 0x5A85, 0x3184, 0x3185, 0x87C0, 0x87CA:
		return 9
	}
	return map[uint16]int{
		0x01: 7, 0x04: 7, 0x0A: 7, 0x0C: 7, 0x0D: 7, 0x0F: 7,
		0x16: 8, 0x22: 8, 0x19: 9, 0x59: 9, 0x3E: 9, 0x9B: 9, 0x8A: 11, 0x45: 11, 0x4E: 11,
	}[model>>8]
}

func intelTooOld(in *inquiry) {
	d := in.driverOf(intelGPU)
	hasLegacy := slices.ContainsFunc(in.drivers, func(d *driver) bool { return strings.Contains(d.Library, "legacy1") })
	for _, gpu := range in.lostGPUs() {
		generation := intelGeneration(gpu.Model)
		if d == nil || !intelGPU.isFor(gpu) || generation == 0 || generation > 7 && (hasLegacy || len(d.late) > 0) || in.isLeftOutOfContainer(gpu) {
			continue
		}
		f := Finding{
			ID: "intel-gpu-too-old", Severity: in.nodeSeverity(gpu), Title: "The GPU is too old for Intel's driver",
			Evidence: []string{fmt.Sprintf("its id, %04x, is of Gen%d, which releases after 24.35 leave to libigdrcl_legacy1.so", gpu.Model, generation)},
			Fix:      likely("Install the legacy driver beside it: intel-opencl-icd-legacy1 from Intel's release 24.35, or your distribution's.", in.install(packages{ubuntu: "intel-opencl-icd-legacy"})...),
		}
		if generation == 7 {
			f.Severity, f.Evidence = in.narrowing(), []string{fmt.Sprintf("its id, %04x, is of Gen7 or older, and the driver starts at Gen8", gpu.Model)}
			f.Fix = likely("Use PoCL on the CPU.", in.install(pocl.packages)...)
		}
		in.lose(gpu, f)
	}
}

func gpusNotOffered(in *inquiry) {
	for _, gpu := range in.lostGPUs() {
		if in.isLeftOutOfContainer(gpu) {
			continue
		}
		f := Finding{
			ID: "gpu-not-offered", Severity: Note, Title: "A GPU has no OpenCL driver: " + gpu.Name,
			Fix: likely("If you want to use it, install "+familyFor(gpu).name+".", in.install(familyFor(gpu).packages)...),
		}
		if d := in.driverFor(gpu); d != nil {
			f.Severity, f.Title, f.Log = in.narrowing(), d.name()+" does not offer "+gpu.Name, d.alone.output
			f.Fix = likely("See whether this release of the driver supports the GPU, and what the kernel's log says.", "sudo dmesg | grep -i "+quote(gpu.Driver))
		} else if !in.hasError() {
			f.Severity = in.whileOneWorks(Note)
		}
		in.lose(gpu, f)
	}
}
