package doctor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// evidence is all that the rules may know.
type evidence struct {
	system      host.Identity
	limits      []host.Limit
	variables   map[string]string // the OpenCL-related ones that are set
	gpus        []host.GPU
	nvidia      host.NVIDIAModule
	wslGPU      bool   // Windows passes its GPUs in
	condaLoader string // the active environment's own, if it has one that is not the system's
	condaFolder string // where that environment keeps registrations
	wslCUDA     bool   // Windows passes NVIDIA's CUDA library in
	poclCache   string

	loader  loader
	drivers []*driver // that the loader reads
	// unread holds, by folder, the registrations in the usual places that the loader passes over.
	unread map[string][]icd.Registration
	// misnamed are files in the loader's folder that name a library, but lack the suffix.
	misnamed []icd.Registration
	// installed are the libraries of known drivers, registered or not.
	installed []string

	view   *run // through the loader, as applications see it
	trials map[trial]*run
}

type loader struct {
	icd.Loader
	file    string
	failure *report.Failure // to open it
	trouble *probe.Trouble  // that kept us from trying
	chosen  bool            // by --loader
	places  []string        // where it looks for registrations
	folder  string          // the one of them that a new registration belongs in
	others  []string        // copies that it shadows
	layers  []string
	// vendorsIsFolder is set where $OCL_ICD_VENDORS names a folder that exists.
	vendorsIsFolder bool
	// linkable is set where libOpenCL.so, without a version, is found too.
	linkable bool
}

// driver is a registration, with what its library is and does.
type driver struct {
	icd.Registration
	object       host.Library // its File is empty where the library was not found
	family       *family
	realFile     string            // with links followed
	barrier      string            // what to open up, should this user be denied the registration or the library
	dependencies map[string]string // as host.Linker gives them
	// elsewhere holds, for its own library and each missing dependency, a file of that name off the search path.
	elsewhere map[string]string
	late      []string // libraries that it opens late, and that are missing
	release   string   // of Intel's GPU driver, such as "22.43", where that matters and is known
	alone     *run
	afterCXX  *run // with the system's libstdc++ loaded first
}

// name is how findings call a driver.
func (d *driver) name() string {
	return cmp.Or(d.family.name, strings.TrimSuffix(filepath.Base(cmp.Or(d.Library, d.Source)), ".icd"))
}

func loadError(r *run, d *driver) string { return r.opening(d).LoadError }

func (d *driver) missing() []string {
	var names []string
	for name, file := range d.dependencies {
		if file == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// dependency returns the file of the first dependency, by name, that starts with the prefix.
func (d *driver) dependency(prefix string) string {
	var files []string
	for name, file := range d.dependencies {
		if strings.HasPrefix(name, prefix) && file != "" {
			files = append(files, file)
		}
	}
	if files == nil {
		return ""
	}
	return slices.Min(files)
}

// relatedVariables are the only ones that are ever shown, by the start of their names.
var relatedVariables = []string{
	"OCL_ICD_", "OPENCL_", "POCL_", "RUSTICL_", "OCLGRIND_", "CLVK_", "ROC_ENABLE_PRE_VEGA", "HSA_OVERRIDE_GFX_VERSION",
	"NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES", "NEOReadDebugKeys", libraryPath, preloadVariable,
}

const (
	libraryPath     = "LD_LIBRARY_PATH"
	preloadVariable = "LD_PRELOAD"
)

// IsRelated reports whether a variable bears on OpenCL. No other is ever shown, or read from an application.
func IsRelated(variable string) bool {
	return slices.Contains(filters, variable) || slices.ContainsFunc(relatedVariables, func(start string) bool { return strings.HasPrefix(variable, start) })
}

func (e *evidence) setting(name string) string { return name + "=" + e.variables[name] }

func (e *evidence) isSet(name string) bool {
	_, set := e.variables[name]
	return set
}

// isGPU leaves out a simulator, which claims every type.
func isGPU(d report.Located) bool { return d.Device.Is(query.TypeGPU) && !d.Device.Is(query.TypeCPU) }

func (e *evidence) workingGPUs() []report.Located {
	return slices.DeleteFunc(e.view.Report.Devices(), func(d report.Located) bool { return !isGPU(d) || e.view.KernelRuns[d.ID()] != nil })
}

// mayBeOffered reports whether some device is that GPU, or could be: a driver
// may state an address that is none of the machine's, as NVIDIA's does in some clouds.
func (e *evidence) mayBeOffered(gpu host.GPU) bool {
	runs := append([]*run{e.view}, display.Map(e.drivers, func(d *driver) *run { return d.alone })...)
	isUnplaced := func(d report.Located) bool {
		return gpu.Vendor != 0 && isGPU(d) && vendorOf(d) == gpu.Vendor && !slices.ContainsFunc(e.gpus, func(other host.GPU) bool { return isCard(d, other) })
	}
	return slices.ContainsFunc(runs, func(r *run) bool { return r.offers(gpu) || slices.ContainsFunc(r.Report.Devices(), isUnplaced) })
}

// offersSiblingOf reports whether the loader offers another GPU of the same vendor.
func (e *evidence) offersSiblingOf(gpu host.GPU) bool {
	return slices.ContainsFunc(e.gpus, func(other host.GPU) bool { return other.Vendor == gpu.Vendor && e.view.offers(other) })
}

// driverFor returns a registered driver of the GPU's own vendor, or nil.
func (e *evidence) driverFor(gpu host.GPU) *driver {
	if at := slices.IndexFunc(e.drivers, func(d *driver) bool { return d.family.isFor(gpu) }); at >= 0 {
		return e.drivers[at]
	}
	return nil
}

func (e *evidence) driverOf(f *family) *driver {
	if at := slices.IndexFunc(e.drivers, func(d *driver) bool { return d.family == f }); at >= 0 {
		return e.drivers[at]
	}
	return nil
}
