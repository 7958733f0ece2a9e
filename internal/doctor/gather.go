package doctor

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
)

const systemCXX = "libstdc++.so.6"

type gatherer struct {
	*evidence
	host.System
	linker host.Linker
}

func (x *examiner) gather(ctx context.Context) *evidence {
	s := x.options.System
	e := &evidence{system: s.Identify(), limits: host.Limits(), variables: map[string]string{}, trials: map[trial]*run{}}
	g := gatherer{evidence: e, System: s, linker: s.Linker()}
	x.turns.prepare(s, e.limits)

	var runs sync.WaitGroup
	runs.Go(func() {
		everything := query.Where(func(q *query.Query) bool { return q.Source != query.ContextSource })
		g.view = x.ask(ctx, x.options, probe.Plan{Queries: everything, NameDropped: true}, true)
	})
	if len(host.Tight(e.limits)) > 0 {
		// Where that run already hits the limit, reading the drivers' files may end this process too.
		runs.Wait()
		if len(g.view.troubles) > 0 {
			return e
		}
	}
	g.findLoader(ctx, x.options)
	g.findInstalled()
	cxx := g.Without(libraryPath).Linker().Find(systemCXX, host.Library{})
	for _, registration := range g.loader.Discover(s).Registrations {
		d := g.inspect(registration)
		g.drivers = append(g.drivers, d)
		if registration.Library != "" {
			runs.Go(func() { x.askAlone(ctx, d, cxx) })
		}
	}
	x.turns.registered.Store(new(display.Map(g.drivers, func(d *driver) string { return d.Library })))
	g.readEnvironment()
	g.findUnread()
	runs.Wait()
	// These come last, since NVIDIA's driver makes its nodes and loads its module on first use.
	g.gpus = s.GPUs()
	g.nvidia = s.NVIDIAModule()
	g.readIntelReleases()
	return e
}

// askAlone asks a driver by itself, and after the C++ runtime. A GPU's driver is
// started the second time only if it has a device to lose.
func (x *examiner) askAlone(ctx context.Context, d *driver, cxx string) {
	alone := x.options
	alone.Together = []string{d.Library}
	afterCXX := func() { d.afterCXX = x.try(ctx, trial{first: d.Library, preload: cxx}) }
	holdsGPU := len(x.turns.gpuDrivers(alone.Together)) > 0
	var beside sync.WaitGroup
	if cxx != "" && !holdsGPU {
		beside.Go(afterCXX)
	}
	d.alone = x.ask(ctx, alone, probe.Plan{Queries: cheapQueries()}, false)
	if cxx != "" && holdsGPU && d.alone.count() > 0 && d.alone.fault() == nil {
		afterCXX()
	}
	beside.Wait()
}

// readIntelReleases takes the release from the library's file, since a driver without a device cannot be asked.
func (g gatherer) readIntelReleases() {
	const largestLibrary = 128 << 20
	hasOlderGPU := slices.ContainsFunc(g.gpus, func(gpu host.GPU) bool { return intelGeneration(gpu) > 7 })
	for _, d := range g.drivers {
		if d.family == intelGPU && d.alone.count() == 0 && hasOlderGPU {
			contents, _ := g.ReadFile(d.object.File, largestLibrary)
			if found := regexp.MustCompile(`\x00([2-9]\d\.[0-5]\d)\.\d{5,6}(?:\.\d+)?\x00`).FindStringSubmatch(contents); found != nil {
				d.release = found[1]
			}
		}
	}
}

func (g gatherer) readEnvironment() {
	for _, entry := range g.Env {
		if name, value, _ := strings.Cut(entry, "="); IsRelated(name) {
			g.variables[name] = value
		}
	}
	g.wslGPU = g.Exists(host.WSLNode)
	if prefix := g.Getenv("CONDA_PREFIX"); prefix != "" {
		g.condaFolder = prefix + icd.SystemFolder
		if own := prefix + "/lib/libOpenCL.so.1"; g.Exists(own) && !g.SameFile(own, g.loader.file) {
			g.condaLoader = own
		}
	}
	g.wslCUDA = len(g.Glob("/usr/lib/wsl/lib/libcuda.so*")) > 0
	g.poclCache = cmp.Or(g.Getenv("POCL_CACHE_DIR"), filepath.Join(cmp.Or(g.Getenv("XDG_CACHE_HOME"), filepath.Join(g.Getenv("HOME"), ".cache")), "pocl"))
}

func (g gatherer) findLoader(ctx context.Context, options probe.Options) {
	l := &g.loader
	var err error
	l.file, l.failure, err = probe.FindLoader(ctx, options)
	l.trouble, _ = errors.AsType[*probe.Trouble](err)
	l.Loader, l.chosen = icd.Identify(g.System, l.file), options.Loader != ""
	l.places, l.folder = l.Discover(g.System).Places, l.Folder
	for _, name := range []string{icd.VendorPathVariable, icd.VendorsVariable} {
		if folder, set := l.Variable(g.System, name); set && g.IsDir(folder) {
			l.folder = folder
		}
	}
	l.vendorsIsFolder = g.IsDir(g.Getenv(icd.VendorsVariable))
	l.others = slices.DeleteFunc(g.linker.Copies("libOpenCL.so.1"), func(file string) bool { return g.SameFile(file, l.file) })
	l.linkable = runtime.GOOS != "linux" || g.system.IsLike("nixos") || len(g.linker.Copies("libOpenCL.so")) > 0
	l.layers = append(g.Glob(cmp.Or(g.Getenv("OPENCL_LAYER_PATH"), "/etc/OpenCL/layers")+"/*.lay"), filepath.SplitList(g.Getenv(icd.LayersVariable))...)
}

func (g gatherer) findInstalled() {
	windows := g.Getenv("SystemRoot")
	for _, f := range families {
		for _, place := range f.places {
			found := g.Glob(place)
			if strings.HasSuffix(place, ".dll") && windows != "" {
				found = g.Glob(filepath.Join(windows, "System32", "DriverStore", "FileRepository", "*", place))
			} else if filepath.Base(place) == place {
				found = g.linker.Copies(place)
			}
			for _, file := range found {
				if !slices.ContainsFunc(g.installed, func(seen string) bool { return g.SameFile(seen, file) }) {
					g.installed = append(g.installed, file)
				}
			}
		}
	}
}

func (g gatherer) findUnread() {
	g.unread = map[string][]icd.Registration{}
	folders := []string{icd.SystemFolder, g.loader.Folder, "/usr/local" + icd.SystemFolder, "/run/opengl-driver" + icd.SystemFolder}
	if g.condaFolder != "" {
		folders = append(folders, g.condaFolder)
	}
	for _, folder := range folders {
		unread := slices.DeleteFunc(g.loader.ReadFolder(g.System, folder), func(r icd.Registration) bool {
			return slices.ContainsFunc(g.drivers, func(d *driver) bool {
				return d.Library == r.Library || g.SameFile(d.object.File, g.linker.Find(r.Library, host.Library{}))
			})
		})
		if len(unread) > 0 {
			g.unread[folder] = unread
		}
	}
	paths, _ := g.List(g.loader.folder)
	for _, path := range paths {
		if r := g.loader.ReadFile(g.System, path); !strings.HasSuffix(path, ".icd") && strings.Contains(r.Library, ".so") {
			g.misnamed = append(g.misnamed, r)
		}
	}
}

func (g gatherer) inspect(registration icd.Registration) *driver {
	d := &driver{Registration: registration, family: familyOf(registration.Library), alone: notRun, afterCXX: notRun, elsewhere: map[string]string{}}
	if registration.Library == "" {
		d.barrier = g.Barrier(registration.Source)
		return d
	}
	d.object = g.ReadLibrary(g.linker.Find(registration.Library, host.Library{}))
	d.barrier = g.Barrier(cmp.Or(d.object.File, registration.Library))
	d.realFile, d.dependencies = g.Resolve(d.object.File), g.linker.Dependencies(d.object)
	for _, choices := range d.family.late {
		if !slices.ContainsFunc(choices, func(name string) bool { return g.linker.Find(name, d.object) != "" }) {
			d.late = append(d.late, strings.Join(choices, " or "))
		}
	}
	near := filepath.Dir(cmp.Or(d.object.File, registration.Library))
	for _, name := range append(d.missing(), filepath.Base(registration.Library)) {
		candidates := g.linker.Copies(name)
		for _, folder := range []string{near, near + "/../lib", near + "/../../lib", "/opt/rocm*/lib", "/opt/rocm*/opencl/lib", "/usr/local/lib"} {
			candidates = append(candidates, g.Glob(filepath.Join(folder, name))...)
		}
		candidates = append(candidates, g.installed...)
		if at := slices.IndexFunc(candidates, func(file string) bool { return filepath.Base(file) == name && filepath.IsAbs(file) }); at >= 0 {
			d.elsewhere[name] = candidates[at]
		}
	}
	// An update may have changed the version in its name.
	if at := slices.IndexFunc(g.installed, func(file string) bool { return familyOf(file) == d.family }); at >= 0 {
		name := filepath.Base(registration.Library)
		d.elsewhere[name] = cmp.Or(d.elsewhere[name], g.installed[at])
	}
	return d
}
