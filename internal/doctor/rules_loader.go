package doctor

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/report"
)

const theLoader = "the loader"

func loaderMissing(a *assessment) {
	if a.loader.failure == nil {
		return
	}
	fix := likely("Install an OpenCL loader.", a.install(loaderPackages)...)
	title := "The OpenCL loader cannot be opened, so no application finds a device"
	switch {
	case a.loader.chosen:
		fix = likely("Give --loader the path of a libOpenCL.")
	case a.onWindows():
		fix = likely("Install your GPU vendor's display driver, which brings OpenCL.dll.")
	case a.isNixOS():
		title = "NixOS has no loader for all programs, so only those that bring their own find a device"
		fix = likely("Give --loader the libOpenCL.so.1 of the package ocl-icd, or put its folder on " + libraryPath + ".")
	case len(a.loader.others) > 1:
		last := a.loader.others[len(a.loader.others)-1]
		fix = likely("Remove "+a.loader.others[0]+", which hides another loader.").worked("through "+last, "it", a.try(trial{loader: last}))
	}
	a.faultExplained = true
	a.add(Finding{
		ID: "loader-missing", Severity: Error, Title: title,
		Evidence: []string{a.loader.failure.Call + ": " + a.loader.failure.Detail}, Fix: fix,
	})
}

func sources(registrations []icd.Registration) string {
	return display.Several(display.Map(registrations, func(r icd.Registration) string { return filepath.Base(r.Source) }), 6)
}

func shadowedLoader(a *assessment) {
	if a.loader.failure != nil || a.loader.chosen {
		return
	}
	hasCloserCause := a.hasError() || a.found("loader-reads-other-folder") || a.found("vendors-variable")
	for _, other := range a.loader.others {
		through := a.try(trial{loader: other})
		f := Finding{
			ID: "loader-shadowed", Evidence: []string{a.loader.file + " is found first", other + " comes later in the search"},
			Fix: likely("Take "+filepath.Dir(a.loader.file)+" off the library path ("+libraryPath+", or /etc/ld.so.conf.d), or put the other first.",
				a.export(a.firstOnLibraryPath(other))).worked("opened instead", other, through),
		}
		level := a.view.Report.LoaderLevel
		switch {
		case through.count() > a.view.count() && !hasCloserCause && a.view.loaderFault() == nil:
			f.Severity, f.Title = a.errorIfNoneWorks(Warning), "A copy of libOpenCL hides one that finds more devices"
			a.explainRestored(through, f)
		case level != 0 && level < through.Report.LoaderLevel:
			f.Severity, f.Title = Warning, "An old libOpenCL hides a newer one, so applications may miss functions"
			f.Evidence = append(f.Evidence, fmt.Sprintf("the first has the functions of OpenCL %s, the other those of %s", level.MajorMinor(), through.Report.LoaderLevel.MajorMinor()))
			a.add(f)
		default:
			continue
		}
		return
	}
}

func otherFolder(a *assessment) {
	if a.view.loaderFault() != nil || len(a.folderVariables()) > 0 || !slices.Contains(a.loader.Obeys, icd.VendorsVariable) {
		return
	}
	for _, folder := range slices.Sorted(maps.Keys(a.unread)) {
		if folder == a.condaFolder && a.view.usable() > 0 {
			continue // those are for the environment's own loader
		}
		setting := vendorsSetting(folder)
		through := a.try(trial{set: setting})
		if through.gain(a.view) == 0 {
			continue
		}
		fix := likely("Point the loader at that folder.", a.export(setting))
		if a.view.gain(through) > 0 {
			fix.Text += " To keep both sets of drivers, copy its .icd files into " + a.loader.Folder + " instead."
		}
		a.explainRestored(through, Finding{
			ID: "loader-reads-other-folder", Severity: a.errorIfNoneWorks(Warning), Title: "The loader does not read " + folder,
			Evidence: []string{a.loader.file + " reads " + a.loader.Folder, folder + " holds " + sources(a.unread[folder])},
			Fix:      fix.worked("with "+setting, theLoader, through),
		})
	}
}

func reenteredLoader(a *assessment) {
	hang := a.view.loaderFault()
	if hang == nil || hang.Failure.Kind != report.TimedOut || a.faultExplained {
		return
	}
	for _, d := range a.drivers {
		if d.dependency("libOpenCL.so") == "" || d.alone.fault() != nil {
			continue
		}
		fix := a.otherLoader(likely("Use another loader: Khronos's or ocl-icd, whichever this one is not."))
		a.faultExplained = true
		a.explainDriver(d, Finding{
			ID: "loader-reentered", Severity: Error, Title: "The loader hangs while it starts, probably because " + d.name() + " calls back into it",
			Evidence: append(describe(hang), d.object.File+" links to libOpenCL itself, and does not hang alone"), Fix: fix,
		})
		return
	}
}

// oldLoader finds a cl_khr_icd 2 driver that works alone, under a loader that cannot call one.
func oldLoader(a *assessment) {
	for _, d := range a.unexplained() {
		if !a.loader.LacksICD2 || !d.alone.opening(d).IsICD2 || d.alone.count() == 0 || d.alone.fault() != nil {
			continue
		}
		// Some such drivers also fill the old table. Only the loader with this one alone can tell.
		if a.view.fault() == nil && len(a.view.devicesOf(d)) >= d.alone.count() {
			continue
		}
		if through := a.try(trial{register: d.Library}); !through.wasMade() || (through.fault() == nil && len(through.devicesOf(d)) > 0) {
			continue
		}
		a.faultExplained = true
		a.explainDriver(d, Finding{
			ID: "loader-too-old", Severity: Error, Title: "The loader is too old for " + d.name(),
			Evidence: []string{"alone, it offers " + d.alone.offering(), "it follows cl_khr_icd 2, which " + a.loader.file + " does not know"},
			Fix:      a.otherLoader(likely("Use a newer loader: ocl-icd 2.3.4 or later, or Khronos's of July 2025 or later.")),
		})
	}
}

// otherLoader returns the fix of putting an installed loader first, if a trial shows that it helps.
func (a *assessment) otherLoader(otherwise Fix) Fix {
	for _, other := range a.loader.others {
		fix := likely("Use "+other+" instead.", a.export(a.firstOnLibraryPath(other))).worked("opened instead", other, a.try(trial{loader: other}))
		if fix.Tried {
			return fix
		}
	}
	return otherwise
}

func (e *evidence) firstOnLibraryPath(file string) string {
	return libraryPath + "=" + strings.TrimSuffix(filepath.Dir(file)+":"+e.variables[libraryPath], ":")
}
