package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/host"
)

// family is a driver that is known by name.
type family struct {
	name     string
	file     string   // of its registration
	prefixes []string // of its library's name
	// places are where it is installed: a name for the linker, a pattern of paths, or a DLL in the driver store.
	places   []string
	vendor   host.Vendor // whose GPUs alone it drives, or 0
	onCPU    bool        // it has a device on every machine
	isMesa   bool        // it drives whatever GPU has a node in /dev/dri
	late     [][]string  // libraries that it opens late, each under any of its names
	packages packages
}

// packages names one thing in each distribution. An empty name is not confirmed.
type packages struct{ debian, ubuntu, fedora, arch string }

func debianLike(debian, fedora, arch string) packages { return packages{debian, debian, fedora, arch} }

var (
	nvidia = &family{
		name: "NVIDIA's driver", file: "nvidia", prefixes: []string{"libnvidia-opencl.", "nvopencl"},
		places: []string{"libnvidia-opencl.so.1", "nvopencl64.dll"}, vendor: host.NVIDIA,
		// Ubuntu's package has the driver's version in its name, and Fedora has none of its own.
		packages: packages{debian: "nvidia-opencl-icd", arch: "opencl-nvidia"},
	}
	rocm = &family{
		name: "AMD's driver", file: "amdocl64", prefixes: []string{"libamdocl", "amdocl"},
		places: []string{"libamdocl64.so", "/opt/rocm*/lib/libamdocl64.so", "/opt/rocm*/opencl/lib/libamdocl64.so", "amdocl64.dll"}, vendor: host.AMD,
		late:     [][]string{{"libamd_comgr.so.2", "libamd_comgr.so.3"}},
		packages: debianLike("rocm-opencl-icd", "rocm-opencl", "rocm-opencl-runtime"),
	}
	intelGPU = &family{
		name: "Intel's GPU driver", file: "intel", prefixes: []string{"libigdrcl", "igdrcl"},
		places: []string{"/usr/lib/*/intel-opencl/libigdrcl*.so", "/usr/lib*/intel-opencl/libigdrcl*.so", "/usr/local/lib*/intel-opencl/libigdrcl*.so", "igdrcl64.dll"},
		vendor: host.Intel, late: [][]string{{"libigc.so.1", "libigc.so.2"}, {"libigdfcl.so.1", "libigdfcl.so.2"}},
		packages: debianLike("intel-opencl-icd", "intel-compute-runtime", "intel-compute-runtime"),
	}
	mesaPackages = debianLike("mesa-opencl-icd", "mesa-libOpenCL", "opencl-mesa")
	rusticl      = &family{name: "rusticl", file: "rusticl", prefixes: []string{"libRusticlOpenCL."}, places: []string{"libRusticlOpenCL.so.1"}, isMesa: true, packages: mesaPackages}
	pocl         = &family{
		name: "PoCL", file: "pocl", prefixes: []string{"libpocl.", "pocl."}, places: []string{"libpocl.so.2"}, onCPU: true,
		packages: debianLike("pocl-opencl-icd", "pocl", "pocl"),
	}
	arm     = &family{name: "Arm's driver", file: "mali", prefixes: []string{"libMaliOpenCL.", "libmali"}, places: []string{"libMaliOpenCL.so.1"}}
	unknown = &family{}

	families = []*family{
		nvidia, rocm, intelGPU, rusticl, pocl, arm,
		{name: "Clover", file: "mesa", prefixes: []string{"libMesaOpenCL."}, places: []string{"libMesaOpenCL.so.1"}, isMesa: true, packages: mesaPackages},
		{name: "Intel's CPU driver", file: "intel64", prefixes: []string{"libintelocl.", "intelocl"}, places: []string{"/opt/intel/oneapi/compiler/latest/lib/libintelocl.so"}, onCPU: true},

		// A simulator is left unregistered on purpose, so it has no places.
		{name: "Oclgrind", prefixes: []string{"liboclgrind"}, onCPU: true},
	}
)

func familyOf(library string) *family {
	for _, f := range families {
		if slices.ContainsFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(filepath.Base(library), prefix) }) {
			return f
		}
	}
	return unknown
}

func (f *family) isFor(gpu host.GPU) bool { return f.vendor != 0 && f.vendor == gpu.Vendor }

// familyFor returns the driver to install for a GPU.
func familyFor(gpu host.GPU) *family {
	if at := slices.IndexFunc(families, func(f *family) bool { return f.isFor(gpu) }); at >= 0 && gpu.Driver != "radeon" && gpu.Driver != "nouveau" {
		return families[at]
	}
	return rusticl
}

// galliumNames gives rusticl's name for the GPUs of each kernel driver.
var galliumNames = map[string]string{
	"amdgpu": "radeonsi", "radeon": "r600", "i915": "iris", "xe": "iris", "nouveau": "nouveau",
	"panfrost": "panfrost", "panthor": "panfrost", "msm": "freedreno", "v3d": "v3d", "asahi": "asahi",
}

// computes leaves out a server's or a virtual machine's display, and a card kept for a guest.
func computes(gpu host.GPU) bool {
	known := slices.ContainsFunc(families, func(f *family) bool { return f.isFor(gpu) }) || galliumNames[gpu.Driver] != "" || gpu.Driver == "mali"
	return known && gpu.Driver != "vfio-pci"
}
