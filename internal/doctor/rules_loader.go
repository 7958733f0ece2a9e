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

func loaderMissing(in *inquiry) {
	if in.loader.failure == nil {
		return
	}
	fix := likely("Install an OpenCL loader.", in.install(debianLike("ocl-icd-libopencl1", "ocl-icd", "ocl-icd"))...)
	switch {
	case in.loader.chosen:
		fix = likely("Give --loader the path of a libOpenCL.")
	case in.onWindows():
		fix = likely("Install your GPU vendor's display driver, which brings OpenCL.dll.")
	case len(in.loader.others) > 1:
		last := in.loader.others[len(in.loader.others)-1]
		fix = likely("Remove "+in.loader.others[0]+", which hides another loader.").worked("through "+last, "it", in.try(trial{loader: last}))
	}
	in.faultExplained = true
	in.add(Finding{
		ID: "loader-missing", Severity: Error, Title: "The OpenCL loader cannot be opened, so no application finds a device",
		Evidence: []string{in.loader.failure.Call + ": " + in.loader.failure.Detail}, Fix: fix,
	})
}

func sources(registrations []icd.Registration) string {
	return display.Several(display.Map(registrations, func(r icd.Registration) string { return filepath.Base(r.Source) }), 6)
}

func shadowedLoader(in *inquiry) {
	if in.loader.failure != nil || in.loader.chosen {
		return
	}
	for _, other := range in.loader.others {
		through := in.try(trial{loader: other})
		f := Finding{
			ID: "loader-shadowed", Evidence: []string{in.loader.file + " is found first", other + " comes later in the search"},
			Fix: likely("Take "+filepath.Dir(in.loader.file)+" off the library path ("+libraryPath+", or /etc/ld.so.conf.d), or put the other first.",
				in.export(libraryPath+"="+strings.TrimSuffix(filepath.Dir(other)+":"+in.variables[libraryPath], ":"))).worked("opened instead", other, through),
		}
		level := in.view.Report.LoaderLevel
		switch {
		case through.count() > in.view.count() && !in.found("loader-reads-other-folder") && in.view.loaderFault() == nil:
			f.Severity, f.Title = in.narrowing(), "A copy of libOpenCL hides one that finds more devices"
			in.restores(through, f)
		case level != 0 && level < through.Report.LoaderLevel:
			f.Severity, f.Title = Warning, "An old libOpenCL hides a newer one, so applications may miss functions"
			f.Evidence = append(f.Evidence, fmt.Sprintf("the first has the functions of OpenCL %s, the other those of %s", level.MajorMinor(), through.Report.LoaderLevel.MajorMinor()))
			in.add(f)
		default:
			continue
		}
		return
	}
}

func otherFolder(in *inquiry) {
	if in.view.loaderFault() != nil || len(in.steering()) > 0 || !slices.Contains(in.loader.Obeys, icd.VendorsVariable) {
		return
	}
	for _, folder := range slices.Sorted(maps.Keys(in.unread)) {
		setting := icd.VendorsVariable + "=" + folder
		through := in.try(trial{set: setting})
		if through.gain(in.view) == 0 {
			continue
		}
		fix := likely("Point the loader at that folder.", in.export(setting))
		if in.view.gain(through) > 0 {
			fix.Text += " To keep both sets of drivers, copy its .icd files into " + in.loader.Folder + " instead."
		}
		in.restores(through, Finding{
			ID: "loader-reads-other-folder", Severity: in.narrowing(), Title: "The loader does not read " + folder,
			Evidence: []string{in.loader.file + " reads " + in.loader.Folder, folder + " holds " + sources(in.unread[folder])},
			Fix:      fix.worked("with "+setting, theLoader, through),
		})
	}
}

func reenteredLoader(in *inquiry) {
	hang := in.view.loaderFault()
	if hang == nil || hang.Failure.Kind != report.TimedOut || in.faultExplained {
		return
	}
	for _, d := range in.drivers {
		if d.dependency("libOpenCL.so") == "" || d.alone.fault() != nil {
			continue
		}
		fix := likely("Use another loader, or set the driver aside.", in.unregister(d)...)
		for _, other := range in.loader.others {
			if instead := likely("Use "+other+" instead.", in.export(libraryPath+"="+filepath.Dir(other))).worked("opened instead", other, in.try(trial{loader: other})); instead.Tried {
				fix = instead
			}
		}
		in.faultExplained = true
		in.blame(d, Finding{
			ID: "loader-reentered", Severity: Error, Title: "The loader hangs while it starts, probably because " + d.name() + " calls back into it",
			Evidence: append(describe(hang), d.object.File+" links to libOpenCL itself, and does not hang alone"), Fix: fix,
		})
		return
	}
}

func unversionedLoader(in *inquiry) {
	if in.loader.linkable || in.loader.chosen || in.view.usable() == 0 {
		return
	}
	in.add(Finding{
		ID: "no-unversioned-loader", Severity: Note, Title: "There is no libOpenCL.so, which a few applications open instead of libOpenCL.so.1",
		Fix:      likely("Only if an application says that OpenCL is missing:", in.install(packages{"ocl-icd-opencl-dev", "ocl-icd-opencl-dev", "ocl-icd-devel", ""})...),
		Evidence: []string{"the library path has only " + in.loader.file},
	})
}
