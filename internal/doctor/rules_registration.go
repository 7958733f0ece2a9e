package doctor

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
)

// severityOfLoss is that of a driver that does not load: an error where it is known
// to have a device, or where nothing else has one. While a GPU works, another one is no error.
func (a *assessment) severityOfLoss(d *driver, mended *run) Severity {
	siblingWorks := slices.ContainsFunc(a.drivers, func(other *driver) bool { return other.family == d.family && len(a.view.devicesOf(other)) > 0 })
	switch {
	case d.family.onCPU && !siblingWorks:
		return Error
	case mended.gain(a.view) > 0 || slices.ContainsFunc(a.lostGPUs(), d.family.isFor):
		return a.mildIfAGPUWorks(Error, Warning)
	}
	return a.errorIfNoneWorks(Warning)
}

func malformedRegistrations(a *assessment) {
	for _, d := range a.unexplained() {
		if d.Flaw == icd.Sound {
			continue
		}
		fix := likely("Write the library's name as one plain line.", a.register(d.Source, d.Library)...).worked("registered so", d.name(), d.alone)
		switch {
		case d.Flaw == icd.NotDWORD:
			fix.Text = "Register it as a DWORD of 0, from an administrator's prompt."
		case d.Flaw == icd.Forbidden:
			fix = a.openUp(d)
		case d.Library == "":
			fix = likely("Reinstall the driver that it belongs to, or set it aside.", a.unregister(d)...)
		}
		a.explainDriver(d, Finding{
			ID: "registration-malformed", Severity: a.severityOfLoss(d, d.alone), Title: "The loader cannot use " + d.registration(),
			Evidence: []string{"it " + string(d.Flaw)}, Fix: fix,
		})
	}
}

func (e *evidence) openUp(d *driver) Fix {
	if e.onWindows() {
		return likely("Let this user read " + d.barrier + ", in its security settings.")
	}
	return likely("Let everyone read "+d.barrier+", unless it is private.", "sudo chmod a+rX "+quote(d.barrier))
}

// registration tells apart the drivers that one key or variable names.
func (d *driver) registration() string {
	if isFile(d.Source) {
		return d.Source
	}
	return d.Library + " in " + d.Source
}

func unloadableLibraries(a *assessment) {
	for _, d := range a.unexplained() {
		words := loadError(d.alone, d)
		if d.Source == "$"+icd.FilenamesVariable && words != "" && d.object.File == "" && a.view.usable() > 0 {
			// oneAPI names all its drivers there, whether they are installed or not.
			a.explainDriver(d, Finding{
				ID: "library-missing", Severity: Note, Title: icd.FilenamesVariable + " names libraries that are not installed, which the loader skips", Evidence: []string{d.Library},
			})
			continue
		}
		f := Finding{Evidence: []string{d.Source + " names " + d.Library, words}, Fix: likely("Reinstall the driver, or set it aside.", a.unregister(d)...)}
		mended := notRun
		switch {
		case d.alone.opening(d).IsNoICD:
			f.ID, f.Title, f.Evidence[1] = "not-a-driver", d.name()+" is not an OpenCL driver that a loader can use", d.alone.state(d).Detail
			f.Fix.Text = "Install the vendor's ICD build of it, or link applications to it directly. Meanwhile, set it aside."
		case words == "":
			continue
		case strings.HasPrefix(words, d.Library+":") && strings.HasSuffix(words, "Permission denied"):
			f.ID, f.Title, f.Fix = "library-unloadable", "This user may not read the library of "+d.name(), a.openUp(d)
		case d.object.BuiltFor != "" || strings.Contains(words, d.Library+": wrong ELF class"):
			f.ID, f.Title = "library-wrong-architecture", d.name()+" is built for another architecture"
			f.Evidence = append(f.Evidence, strings.TrimSuffix("this program is "+a.system.Architecture+"; the library, "+d.object.BuiltFor, "; the library, "))
			f.Fix = likely("Programs of that architecture may need it. Install the "+a.system.Architecture+" build beside it.", a.install(d.family.packages)...)
		case strings.Contains(words, "version `"):
			f, mended = a.oldRuntime(d, words)
		case len(d.missing()) > 0:
			f, mended = a.missingDependencies(d, f)
		case d.object.File == "" && (filepath.Base(d.Library) != d.Library || strings.HasPrefix(words, d.Library+":")):
			f, mended = a.missingLibrary(d, f)
		default:
			f.ID, f.Title = "library-unloadable", d.name()+" cannot be loaded"
		}
		f.Severity = a.severityOfLoss(d, mended)
		a.explainDriver(d, f)
	}
}

func (a *assessment) missingLibrary(d *driver, f Finding) (Finding, *run) {
	f.ID, f.Title = "library-missing", d.registration()+" names a library that is not there"
	moved := d.elsewhere[filepath.Base(d.Library)]
	mended := notRun
	if moved != "" {
		mended = a.try(trial{first: moved})
	}
	if registeredAlready := mended.count() > 0 && mended.gain(a.view) == 0; moved == "" || registeredAlready {
		f.Fix = likely("If the driver was removed, set its registration aside; otherwise reinstall it.", a.unregister(d)...)
		return f, notRun
	}
	f.Evidence = append(f.Evidence, "there is "+moved)
	f.Fix = likely("Register the library where it is.", a.register(d.Source, moved)...).worked("from there", d.name(), mended)
	return f, mended
}

func (a *assessment) missingDependencies(d *driver, f Finding) (Finding, *run) {
	missing := d.missing()
	f.ID, f.Title = "dependency-missing", d.name()+" needs "+strings.Join(missing, ", ")+", which cannot be found"
	folders := map[string]bool{}
	for _, name := range missing {
		if d.elsewhere[name] == "" {
			f.Fix = likely("Install the package that has it.", a.findPackage(name)...)
			return f, notRun
		}
		folders[filepath.Dir(d.elsewhere[name])] = true
		f.Evidence = append(f.Evidence, d.elsewhere[name]+" is off the library path")
	}
	setting := libraryPath + "=" + strings.Join(append(slices.Sorted(maps.Keys(folders)), filepath.SplitList(a.variables[libraryPath])...), ":")
	mended := a.try(trial{first: d.Library, set: setting})
	f.Fix = likely("Put its folder on the library path.", a.export(setting)).worked("with "+setting, d.name(), mended)
	return f, mended
}

func lateDependencies(a *assessment) {
	for _, d := range a.unexplained() {
		broken := slices.ContainsFunc(a.lostGPUs(), d.family.isFor) || len(a.failedKernels(d)) > 0 || d.alone.fault() != nil
		severity := Error
		if d.alone.count() == 0 && d.alone.fault() == nil {
			severity = a.mildIfAGPUWorks(Error, Warning)
		}
		if len(d.late) > 0 && broken && a.system.OS == "linux" && !a.isNixOS() {
			a.explainDriver(d, Finding{
				ID: "dependency-missing", Severity: severity, Title: d.name() + " opens " + strings.Join(d.late, ", and ") + " late, which cannot be found",
				Evidence: a.symptom(d), Fix: a.installing("Install the missing parts of the driver.", d.family.packages),
			})
		}
	}
}

func registeredTwice(a *assessment) {
	for i, d := range a.drivers {
		at := slices.IndexFunc(a.drivers[:i], func(earlier *driver) bool {
			return earlier.Flaw == icd.Sound && earlier.realFile == d.realFile && d.realFile != ""
		})
		if at >= 0 && !a.explainedDrivers[d] {
			a.explainedDrivers[d] = true
			if a.view.platformsOf(d) <= d.alone.platformsOf(d) {
				continue // Khronos's loaders skip a library that they hold already
			}
			a.add(Finding{
				ID: "registered-twice", Severity: Warning, Title: d.name() + " is registered twice, so applications may see its devices twice",
				Evidence: []string{a.drivers[at].Source + " and " + d.Source + " both lead to " + d.realFile},
				Fix:      likely("Keep one of the two registrations.", a.unregister(d)...),
			})
		}
	}
}

func unregisteredDrivers(a *assessment) {
	unknowable := slices.ContainsFunc(a.drivers, func(d *driver) bool { return d.Flaw == icd.Forbidden })
	if unknowable || a.loader.Kind == icd.Standalone || a.view.loaderFault() != nil && a.loader.failure == nil {
		return
	}
	covered := map[*family]bool{}
	for _, d := range a.drivers {
		covered[d.family] = true
	}
	for _, registrations := range a.unread {
		for _, r := range registrations {
			covered[familyOf(r.Library)] = true
		}
	}
	for _, r := range a.misnamed {
		alone := a.try(trial{first: r.Library})
		covered[familyOf(r.Library)] = covered[familyOf(r.Library)] || alone.count() > 0
		if alone.gain(a.view) == 0 || strings.HasSuffix(r.Source, setAside) && a.view.usable() > 0 {
			continue
		}
		proper := filepath.Join(filepath.Dir(r.Source), strings.Split(filepath.Base(r.Source), ".")[0]+".icd")
		a.explainRestored(alone, Finding{
			ID: "registration-misnamed", Severity: a.errorIfNoneWorks(Warning), Title: r.Source + " does not end in .icd, so the loader passes it over",
			Evidence: []string{"it names " + r.Library},
			Fix:      likely("Unless that is intended, rename it.", "sudo mv -i "+quote(r.Source)+" "+quote(proper)).worked("registered", filepath.Base(r.Library), alone),
		})
	}
	for _, library := range a.installed {
		f := familyOf(library)
		if covered[f] {
			continue
		}
		alone := a.try(trial{first: library})
		if covered[f] = alone.gain(a.view) > 0; !covered[f] {
			continue
		}
		commands := a.register(a.newRegistration(library), library)
		if len(commands) > 0 && !a.onWindows() && len(a.drivers) == 0 {
			commands = slices.Insert(commands, 0, "sudo mkdir -p "+quote(a.loader.folder))
		}
		evidence := []string{"there is " + library + ", and nothing in " + strings.Join(a.loader.places, " or ") + " names it"}
		if f == nvidia && a.system.In(host.Container) {
			evidence = append(evidence, "older container toolkits pass the library in without its registration")
		}
		a.explainRestored(alone, Finding{
			ID: "driver-unregistered", Severity: a.errorIfNoneWorks(Warning), Title: f.name + " is installed but not registered",
			Evidence: evidence, Fix: likely("Register it.", commands...).worked("registered", f.name, alone),
		})
	}
}
