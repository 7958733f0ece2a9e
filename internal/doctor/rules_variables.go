package doctor

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/report"
)

// The variables that can hide devices. With the first kind, people and schedulers choose GPUs.
var (
	gpuFilters = []string{"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"}
	filters    = slices.Concat(gpuFilters, []string{"POCL_DEVICES", icd.LayersVariable})
)

// folderVariables lists the variables that replace the loader's folder, and are set.
func (e *evidence) folderVariables() []string {
	return slices.DeleteFunc([]string{icd.VendorsVariable, icd.VendorPathVariable}, func(name string) bool {
		return !e.isSet(name) || !slices.Contains(e.loader.Obeys, name) || e.variables[name] == "" && e.loader.Kind != icd.Khronos
	})
}

// vendorsForm finds a value of $OCL_ICD_VENDORS that means the right drivers, in a form that this loader does not take.
func vendorsForm(a *assessment) {
	value := a.variables[icd.VendorsVariable]
	if value == "" || !slices.Contains(a.loader.Obeys, icd.VendorsVariable) || a.view.loaderFault() != nil {
		return
	}
	isShort := len(a.drivers) == 0 || slices.ContainsFunc(a.drivers, func(d *driver) bool { return len(a.view.devicesOf(d)) < max(d.alone.count(), 1) })
	var title, folder string
	switch list := filepath.SplitList(value); {
	case !isShort:
		return
	case len(list) > 1 && !a.loader.vendorsIsFolder:
		title = icd.VendorsVariable + " takes one folder, not a list"
		folder = cmp.Or(list...)
	case a.loader.Kind == icd.OCLICD:
		return
	case strings.HasSuffix(value, ".icd"):
		title = "This loader takes only a folder in " + icd.VendorsVariable + ", not a file"
		folder = value
	case a.loader.vendorsIsFolder && !strings.HasSuffix(value, "/"):
		title = "This loader needs a slash at the end of " + icd.VendorsVariable
		folder = value
	default:
		return
	}
	if strings.HasSuffix(folder, ".icd") {
		folder = filepath.Dir(folder)
		if folder == "." {
			folder = a.loader.Folder
		}
	}
	setting := vendorsSetting(folder)
	mended := a.try(trial{set: setting})
	if mended.gain(a.view) == 0 {
		return
	}
	for _, d := range a.drivers {
		if d.Source == "$"+icd.VendorsVariable || d.Source == value {
			a.explainedDrivers[d] = true // the value itself was taken for a driver
		}
	}
	a.explainRestored(mended, Finding{
		ID: "vendors-variable", Severity: a.errorIfNoneWorks(Warning), Title: title, Evidence: []string{a.setting(icd.VendorsVariable), "the loader is " + a.loader.file},
		Fix: likely("Name one folder, with a slash at its end.", a.export(setting)).worked("with "+setting, theLoader, mended),
	})
}

func vendorsVariable(a *assessment) {
	names := a.folderVariables()
	if len(names) == 0 || a.loader.failure != nil || a.found("vendors-variable") {
		return
	}
	masked := a.unread[a.loader.Folder]
	if len(masked)+len(a.drivers) == 0 {
		return // there would be no driver without it either
	}
	// A value that is no folder is taken for a file, so a mistyped one looks like a broken driver.
	leadsNowhere := !slices.ContainsFunc(a.drivers, func(d *driver) bool {
		return d.Source != "$"+icd.VendorsVariable && d.Flaw != icd.NotAFile || d.object.IsLibrary
	})
	without := notRun
	if len(masked) > 0 {
		without = a.try(trial{unset: strings.Join(names, " ")})
	}
	if !leadsNowhere && without.gain(a.view) == 0 {
		return
	}
	f := Finding{
		ID: "vendors-variable", Severity: a.errorIfNoneWorks(Warning), Title: names[0] + " hides the drivers in " + a.loader.Folder,
		Evidence: display.Map(names, a.setting),
		Fix:      likely("Unless that is intended, unset it.", a.unset(names...)).worked("without it", theLoader, without),
	}
	if len(masked) > 0 {
		f.Evidence = append(f.Evidence, a.loader.Folder+" holds "+sources(masked))
	}
	switch {
	case leadsNowhere:
		f.Title, f.Fix.Text = names[0]+" leads to no driver", "Unset it, or point it at a folder of .icd files."
		for _, d := range a.drivers {
			a.explainedDrivers[d] = true
		}
	case a.view.usable() == 0:
		// The drivers that it names are at fault, and this is only a way round them.
		f.Severity = Warning
		a.add(f)
		return
	case filepath.Clean(a.variables[names[0]]) == icd.SystemFolder:
		f.Severity = Note // that is the fix for a loader with a folder of its own
	}
	a.explainRestored(without, f)
}

func ignoredVariables(a *assessment) {
	for _, name := range icd.Variables {
		if a.variables[name] == "" || slices.Contains(a.loader.Obeys, name) || a.loader.failure != nil {
			continue
		}
		f := Finding{
			ID: "variable-ignored", Severity: Note, Title: "This loader ignores " + name + ", so applications with another may see other devices",
			Evidence: []string{a.setting(name), a.loader.file + " does not read it"},
			Fix:      likely("Every loader reads .icd files; register drivers that way."),
		}
		if a.system.Elevated && name == icd.FilenamesVariable {
			f.Title = "The loader ignores " + name + " in a program that runs as administrator"
			f.Fix = likely("Run it from a prompt that is not elevated.")
			a.add(f)
			continue
		}
		for _, library := range filepath.SplitList(a.variables[name]) {
			if name != icd.FilenamesVariable || library == "" {
				continue
			}
			if alone := a.try(trial{first: library}); alone.gain(a.view) > 0 {
				f.Severity, f.Fix.Commands = a.errorIfNoneWorks(Warning), append(f.Fix.Commands, a.register(a.newRegistration(library), library)...)
				f.Fix = f.Fix.worked("opened directly", filepath.Base(library), alone)
			}
		}
		a.add(f)
	}
}

func (e *evidence) newRegistration(library string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(library), "lib"), ".")
	return filepath.Join(e.loader.folder, cmp.Or(familyOf(library).file, name)+".icd")
}

func hidingVariables(a *assessment) {
	// In a job, the GPUs that these hide are other users'.
	set := slices.DeleteFunc(slices.Clone(filters), func(name string) bool {
		return !a.isSet(name) || (a.system.In(host.Job) && slices.Contains(gpuFilters, name))
	})
	look := func(names ...string) {
		without := a.try(trial{unset: strings.Join(names, " ")})
		if without.count() <= a.view.count() {
			return
		}
		a.faultExplained = a.faultExplained || without.fault() == nil
		severity := a.errorIfNoneWorks(Warning)
		if slices.Contains(gpuFilters, names[0]) {
			severity = a.mildIfAGPUWorks(severity, Note)
		}
		a.explainRestored(without, Finding{
			ID: "devices-hidden", Severity: severity, Title: strings.Join(names, " with ") + " hides " + display.Plural(without.count()-a.view.count(), "device"),
			Evidence: append(display.Map(names, a.setting), "with it, the loader offers "+display.Plural(a.view.count(), "device")),
			Fix:      likely("Unless a scheduler or you set it on purpose, unset it.", a.unset(names...)).worked("without it", theLoader, without),
		})
	}
	for _, name := range set {
		look(name)
	}
	if !a.found("devices-hidden") && len(set) > 1 { // each may hide what the other does
		look(set...)
	}
}

// strayLibraries finds a variable that gives a driver libraries which break it.
func strayLibraries(a *assessment) {
	for _, d := range a.unexplained() {
		words := loadError(d.alone, d)
		lacksItsGPU := d.alone.count() == 0 && d.family.vendor != 0
		if d.Flaw != icd.Sound || (d.alone.fault() == nil && words == "" && !lacksItsGPU) {
			continue
		}
		for _, variable := range []string{preloadVariable, libraryPath} {
			if a.variables[variable] == "" || a.explainedDrivers[d] {
				continue
			}
			without := a.try(trial{first: d.Library, unset: variable})
			loadsNow := words != "" && without.wasMade() && without.opening(d).State != report.DriverDropped
			if without.fault() == nil && (without.count() > 0 || loadsNow) {
				a.explainDriver(d, a.strayFinding(d, variable, without))
			}
		}
	}
}

func (a *assessment) strayFinding(d *driver, variable string, without *run) Finding {
	f := Finding{
		ID: "mixed-libraries", Severity: Error, Title: variable + " gives " + d.name() + " libraries that do not match it",
		Evidence: append([]string{a.setting(variable)}, a.symptom(d)...), Fix: likely("Take the stale folder off the path.", a.unset(variable)),
	}
	if without.count() == 0 {
		f.Severity = Note // it has no device either way
	}
	if variable == preloadVariable {
		f.Fix.Text = "Take that library out of it."
		if strings.Contains(loadError(d.alone, d), "version `") {
			f.ID = "runtime-too-old"
			f.Title = variable + " holds a library that is too old for " + d.name()
		}
	} else {
		for _, file := range slices.Sorted(maps.Values(d.dependencies)) {
			if slices.Contains(filepath.SplitList(a.variables[libraryPath]), filepath.Dir(file)) {
				f.Evidence = append(f.Evidence, "it takes "+file+" from there")
			}
		}
	}
	f.Fix = f.Fix.worked("without it", d.name(), without)
	return f
}
