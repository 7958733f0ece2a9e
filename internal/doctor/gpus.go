package doctor

import (
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/host"
)

func gpuName(gpu host.GPU) string { return gpu.Name + " at " + gpu.Address }

// galliumNames gives rusticl's name for the GPUs of each kernel driver.
var galliumNames = map[string]string{
	"amdgpu": "radeonsi", "radeon": "r600", "i915": "iris", "xe": "iris", "nouveau": "nouveau",
	"panfrost": "panfrost", "panthor": "panfrost", "msm": "freedreno", "v3d": "v3d", "asahi": "asahi",
}

// managementChips are ATI's display chips on server boards: the ES1000, the Rage XL and the Radeon 7000.
var managementChips = []uint16{0x515e, 0x515f, 0x5969, 0x4752, 0x5159}

// notForOpenCL says why nobody expects a device of a GPU, or returns "".
func notForOpenCL(gpu host.GPU) string {
	hasVendorsDriver := slices.ContainsFunc(families, func(f *family) bool { return f.isFor(gpu) })
	switch {
	case strings.Contains(gpu.Driver, "vfio") || gpu.Driver == "pci-stub" || gpu.Driver == "pciback" || gpu.IsVirtualFunction:
		return "set aside for a guest"
	case gpu.Vendor == host.AMD && slices.Contains(managementChips, gpu.Model):
		return "a server's management chip"
	case !hasVendorsDriver && galliumNames[gpu.Driver] == "" && gpu.Driver != "mali":
		return "a display only"
	}
	return ""
}

// intelGeneration returns the generation of an older Intel GPU, by its PCI id, or 0. Those before Gen7 count as that.
func intelGeneration(gpu host.GPU) int {
	if gpu.Vendor != host.Intel {
		return 0
	}
	switch gpu.Model {
	case 0x0A84, 0x1A84, 0x1A85, 0x5A84, 0x5A85, 0x3184, 0x3185, 0x87C0, 0x87CA:
		return 9
	}
	return map[uint16]int{
		0x00: 7, 0x01: 7, 0x04: 7, 0x0A: 7, 0x0C: 7, 0x0D: 7, 0x0F: 7, 0x29: 7, 0x2A: 7, 0x2E: 7,
		0x16: 8, 0x22: 8, 0x19: 9, 0x59: 9, 0x3E: 9, 0x9B: 9, 0x8A: 11, 0x45: 11, 0x4E: 11,
	}[gpu.Model>>8]
}

// lastIntelReleaseForGen8 also supports Gen9 and Gen11. Releases have one width, so they compare as texts.
const lastIntelReleaseForGen8 = "24.35"
