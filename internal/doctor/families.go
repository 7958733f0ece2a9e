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

var (
	nvidia = &family{
		name: "NVIDIA's driver", file: "nvidia", prefixes: []string{"libnvidia-opencl.", "nvopencl"},
		places: []string{"libnvidia-opencl.so.1", "nvopencl64.dll"}, vendor: host.NVIDIA,
		packages: nvidiaPackages,
	}
	rocm = &family{
		name: "AMD's driver", file: "amdocl64", prefixes: []string{"libamdocl", "amdocl"},
		places: []string{"libamdocl64.so", "/opt/rocm*/lib/libamdocl64.so", "/opt/rocm*/opencl/lib/libamdocl64.so", "amdocl64.dll"}, vendor: host.AMD,
		late:     [][]string{{"libamd_comgr.so.2", "libamd_comgr.so.3"}},
		packages: rocmPackages,
	}
	intelGPU = &family{
		name: "Intel's GPU driver", file: "intel", prefixes: []string{"libigdrcl", "igdrcl"},
		places: []string{"/usr/lib/*/intel-opencl/libigdrcl*.so", "/usr/lib*/intel-opencl/libigdrcl*.so", "/usr/local/lib*/intel-opencl/libigdrcl*.so", "igdrcl64.dll"},
		vendor: host.Intel, late: [][]string{{"libigc.so.1", "libigc.so.2"}, {"libigdfcl.so.1", "libigdfcl.so.2"}},
		packages: intelPackages,
	}
	rusticl = &family{name: "rusticl", file: "rusticl", prefixes: []string{"libRusticlOpenCL."}, places: []string{"libRusticlOpenCL.so.1"}, isMesa: true, packages: mesaPackages}
	pocl    = &family{
		name: "PoCL", file: "pocl", prefixes: []string{"libpocl.", "pocl."}, places: []string{"libpocl.so.2"}, onCPU: true,
		packages: poclPackages,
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

// familyFor returns the driver to install for a GPU, or nil where none supports it.
func familyFor(gpu host.GPU) *family {
	switch {
	case intelGeneration(gpu) == 7:
		return nil
	case gpu.Driver == "mali":
		return arm
	case gpu.Vendor == 0 || gpu.Driver == "radeon" || gpu.Driver == "nouveau":
		return rusticl
	}
	if at := slices.IndexFunc(families, func(f *family) bool { return f.isFor(gpu) }); at >= 0 {
		return families[at]
	}
	return rusticl
}
