package doctor

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// filters are the variables that can hide devices.
var filters = []string{
	"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", "POCL_DEVICES", icd.LayersVariable,
}

// steering lists the variables that replace the loader's folder, and are set.
func (e *evidence) steering() []string {
	return slices.DeleteFunc([]string{icd.VendorsVariable, icd.VendorPathVariable}, func(name string) bool {
		return !e.isSet(name) || !slices.Contains(e.loader.Obeys, name) || e.variables[name] == "" && e.loader.Kind != icd.Khronos
	})
}

func vendorsVariable(in *inquiry) {
	names := in.steering()
	if len(names) == 0 || in.loader.failure != nil {
		return
	}
	masked := in.unread[in.loader.Folder]
	if len(masked)+len(in.drivers) == 0 {
		return // there would be no driver without it either
	}
	// A value that is no folder is taken for a file, so a mistyped one looks like a broken driver.
	leadsNowhere := !slices.ContainsFunc(in.drivers, func(d *driver) bool {
		return d.Source != "$"+icd.VendorsVariable && d.Flaw != icd.NotAFile || d.object.IsLibrary
	})
	without := notRun
	if len(masked) > 0 {
		without = in.try(trial{unset: strings.Join(names, " ")})
	}
	if !leadsNowhere && without.gain(in.view) == 0 {
		return
	}
	f := Finding{
		ID: "vendors-variable", Severity: in.narrowing(), Title: names[0] + " hides the drivers in " + in.loader.Folder,
		Evidence: display.Map(names, in.setting),
		Fix:      likely("Unless that is intended, unset it.", in.unset(names...)).worked("without it", theLoader, without),
	}
	if len(masked) > 0 {
		f.Evidence = append(f.Evidence, in.loader.Folder+" holds "+sources(masked))
	}
	switch {
	case leadsNowhere:
		f.Title, f.Fix.Text = names[0]+" leads to no driver", "Unset it, or point it at a folder of .icd files."
		for _, d := range in.drivers {
			in.explainedDrivers[d] = true
		}
	case in.view.usable() == 0:
		// The drivers that it names are at fault, and this is only a way round them.
		f.Severity = Warning
		in.add(f)
		return
	case in.variables[names[0]] == icd.SystemFolder:
		f.Severity = Note // that is the fix for a loader with a folder of its own
	}
	in.restores(without, f)
}

func ignoredVariables(in *inquiry) {
	for _, name := range icd.Variables {
		if in.variables[name] == "" || slices.Contains(in.loader.Obeys, name) || in.loader.failure != nil {
			continue
		}
		f := Finding{
			ID: "variable-ignored", Severity: Note, Title: "This loader ignores " + name + ", so applications with another may see other devices",
			Evidence: []string{in.setting(name), in.loader.file + " does not read it"},
			Fix:      likely("Every loader reads .icd files; register drivers that way."),
		}
		for _, library := range filepath.SplitList(in.variables[name]) {
			if name != icd.FilenamesVariable || library == "" {
				continue
			}
			if alone := in.try(trial{first: library}); alone.gain(in.view) > 0 {
				f.Severity, f.Fix.Commands = in.narrowing(), append(f.Fix.Commands, in.register(in.newRegistration(library), library)...)
				f.Fix = f.Fix.worked("opened directly", filepath.Base(library), alone)
			}
		}
		in.add(f)
	}
}

func (e *evidence) newRegistration(library string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(library), "lib"), ".")
	return filepath.Join(e.loader.folder, cmp.Or(familyOf(library).file, name)+".icd")
}

func hidingVariables(in *inquiry) {
	set := slices.DeleteFunc(slices.Clone(filters), func(name string) bool { return !in.isSet(name) })
	look := func(names ...string) {
		without := in.try(trial{unset: strings.Join(names, " ")})
		if without.count() <= in.view.count() {
			return
		}
		in.faultExplained = in.faultExplained || without.fault() == nil
		in.restores(without, Finding{
			ID: "devices-hidden", Severity: in.narrowing(), Title: strings.Join(names, " with ") + " hides " + display.Plural(without.count()-in.view.count(), "device"),
			Evidence: append(display.Map(names, in.setting), "with it, the loader offers "+display.Plural(in.view.count(), "device")),
			Fix:      likely("Unless a scheduler or you set it on purpose, unset it.", in.unset(names...)).worked("without it", theLoader, without),
		})
	}
	for _, name := range set {
		look(name)
	}
	if !in.found("devices-hidden") && len(set) > 1 { // each may hide what the other does
		look(set...)
	}
}

func strayLibraryPath(in *inquiry) {
	if in.variables[libraryPath] == "" {
		return
	}
	for _, d := range in.unexplained() {
		if d.Flaw != icd.Sound || d.alone.fault() == nil && loadError(d.alone, d) == "" && (d.alone.count() > 0 || d.family.vendor == 0) {
			continue
		}
		without := in.try(trial{first: d.Library, unset: libraryPath})
		if without.fault() != nil || without.count() == 0 {
			continue
		}
		evidence := append([]string{in.setting(libraryPath)}, in.symptom(d)...)
		for _, file := range slices.Sorted(maps.Values(d.dependencies)) {
			if slices.Contains(filepath.SplitList(in.variables[libraryPath]), filepath.Dir(file)) {
				evidence = append(evidence, "it takes "+file+" from there")
			}
		}
		in.blame(d, Finding{
			ID: "mixed-libraries", Severity: Error, Title: libraryPath + " gives " + d.name() + " libraries that do not match it", Evidence: evidence,
			Fix: likely("Take the stale folder off the path.", in.unset(libraryPath)).worked("without it", d.name(), without),
		})
	}
}

func unwritableCache(in *inquiry) {
	const variable = "POCL_CACHE_DIR"
	for _, d := range in.unexplained() {
		failsToBuild := slices.ContainsFunc(in.view.devicesOf(d), func(device report.Located) bool { return in.view.KernelRuns[device.ID()] != nil })
		if d.family != pocl || d.alone.count() > 0 && !failsToBuild {
			continue
		}
		if fresh := in.try(trial{first: d.Library, scratch: variable, kernel: true}); fresh.usable() > 0 {
			in.blame(d, Finding{
				ID: "cache-unwritable", Severity: Error, Title: "PoCL cannot use its cache folder",
				Evidence: append(in.symptom(d), "its cache is "+in.poclCache),
				Fix: likely("Make that folder writable, or give PoCL another.", `export `+variable+`="$(mktemp -d)"`).
					worked("with "+variable+" set to an empty folder", d.name(), fresh),
			})
		}
	}
}

func rusticlDisabled(in *inquiry) {
	var wanted []string
	for _, gpu := range in.lostGPUs() {
		if name := galliumNames[gpu.Driver]; name != "" && !slices.Contains(wanted, name) {
			wanted = append(wanted, name)
		}
	}
	if len(wanted) > 0 {
		in.enableRusticl(strings.Join(wanted, ","), in.narrowing())
	}
}

// rusticl's device on the CPU is a last resort, and no reason for alarm beside a real one or a real fault.
func rusticlOnTheCPU(in *inquiry) {
	severity := in.whileOneWorks(Note)
	if in.hasError() {
		severity = Note
	}
	if d := in.driverOf(rusticl); d != nil && d.alone.count() == 0 {
		in.enableRusticl("llvmpipe", severity)
	}
}

func (in *inquiry) enableRusticl(names string, severity Severity) {
	const variable = "RUSTICL_ENABLE"
	d, setting := in.driverOf(rusticl), variable+"="+names
	if d == nil || in.explainedDrivers[d] {
		return
	}
	enabled := in.try(trial{first: d.Library, set: setting})
	if enabled.gain(d.alone) == 0 {
		return
	}
	f := Finding{
		ID: "rusticl-disabled", Severity: severity, Title: "rusticl is not switched on", Evidence: []string{variable + " is not set"},
		Fix: likely("Set it where the application starts: for a service, in its unit.", in.export(setting)).worked("with "+setting, d.name(), enabled),
	}
	if in.isSet(variable) {
		f.Title, f.Evidence = in.setting(variable)+" does not switch on rusticl's "+names, []string{in.setting(variable)}
	}
	in.explainedDrivers[d] = true
	in.restores(enabled, f)
}

func disabledFeatures(in *inquiry) {
	const variable = "RUSTICL_FEATURES"
	d := in.driverOf(rusticl)
	withFP64 := func(r *run) int {
		return len(slices.DeleteFunc(r.Report.Devices(), func(device report.Located) bool {
			supported, _ := device.Device.Supports(query.DoubleFPConfig)
			return !supported
		}))
	}
	if d == nil || d.alone.fault() != nil || withFP64(d.alone) == d.alone.count() {
		return
	}
	setting := variable + "=" + strings.TrimPrefix(in.variables[variable]+",fp64", ",")
	if gained := withFP64(in.try(trial{first: d.Library, set: setting})) - withFP64(d.alone); gained > 0 {
		in.add(Finding{
			ID: "feature-disabled", Severity: Note, Title: "rusticl keeps double precision switched off", Evidence: []string{variable + " does not name fp64"},
			Fix: Fix{
				Text: "If an application needs fp64, set it in that application's environment.", Commands: []string{in.export(setting)},
				Tried: true, Result: "with " + setting + ", rusticl offers fp64 on " + display.Plural(gained, "more device"),
			},
		})
	}
}
