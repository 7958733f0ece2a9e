package doctor

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
)

// lossOf is the severity of a driver that does not load: an error where it is
// known to have a device, or where nothing else has one.
func (in *inquiry) lossOf(d *driver, mended *run) Severity {
	sibling := slices.ContainsFunc(in.drivers, func(other *driver) bool { return other.family == d.family && len(in.view.devicesOf(other)) > 0 })
	if mended.gain(in.view) > 0 || d.family.onCPU && !sibling || slices.ContainsFunc(in.lostGPUs(), d.family.isFor) {
		return Error
	}
	return in.narrowing()
}

func malformedRegistrations(in *inquiry) {
	for _, d := range in.unexplained() {
		if d.Flaw == icd.Sound {
			continue
		}
		fix := likely("Write the library's name as one plain line.", in.register(d.Source, d.Library)...).worked("registered so", d.name(), d.alone)
		switch {
		case d.Flaw == icd.NotDWORD:
			fix.Text = "Register it as a DWORD of 0, from an administrator's prompt."
		case d.Flaw == icd.Forbidden:
			fix = d.openUp()
		case d.Library == "":
			fix = likely("Reinstall the driver that it belongs to, or set it aside.", in.unregister(d)...)
		}
		in.blame(d, Finding{
			ID: "registration-malformed", Severity: in.lossOf(d, d.alone), Title: "The loader cannot use " + d.registration(),
			Evidence: []string{"it " + string(d.Flaw)}, Fix: fix,
		})
	}
}

func (d *driver) openUp() Fix {
	return likely("Let everyone read "+d.barrier+", unless it is private.", "sudo chmod a+rX "+quote(d.barrier))
}

// registration tells apart the drivers that one key or variable names.
func (d *driver) registration() string {
	if isFile(d.Source) {
		return d.Source
	}
	return d.Library + " in " + d.Source
}

func unloadableLibraries(in *inquiry) {
	for _, d := range in.unexplained() {
		words := loadError(d.alone, d)
		f := Finding{Evidence: []string{d.Source + " names " + d.Library, words}, Fix: likely("Reinstall the driver, or set it aside.", in.unregister(d)...)}
		mended := notRun
		switch {
		case d.alone.opening(d).IsNoICD:
			f.ID, f.Title, f.Evidence[1] = "not-a-driver", d.name()+" is not an OpenCL driver that a loader can use", d.alone.state(d).Detail
			f.Fix.Text = "Install the vendor's ICD build of it, or link applications to it directly. Meanwhile, set it aside."
		case words == "":
			continue
		case strings.HasPrefix(words, d.Library+":") && strings.HasSuffix(words, "Permission denied"):
			f.ID, f.Title, f.Fix = "library-unloadable", "This user may not read the library of "+d.name(), d.openUp()
		case d.object.BuiltFor != "" || strings.Contains(words, d.Library+": wrong ELF class"):
			f.ID, f.Title = "library-wrong-architecture", d.name()+" is built for another architecture"
			f.Evidence = append(f.Evidence, strings.TrimSuffix("this program is "+in.system.Architecture+"; the library, "+d.object.BuiltFor, "; the library, "))
			f.Fix = likely("Programs of that architecture may need it. Install the "+in.system.Architecture+" build beside it.", in.install(d.family.packages)...)
		case strings.Contains(words, "version `"):
			f, mended = in.oldRuntime(d, words)
		case len(d.missing()) > 0:
			f, mended = in.missingDependencies(d, f)
		case d.object.File == "" && (filepath.Base(d.Library) != d.Library || strings.HasPrefix(words, d.Library+":")):
			f, mended = in.missingLibrary(d, f)
		default:
			f.ID, f.Title = "library-unloadable", d.name()+" cannot be loaded"
		}
		f.Severity = in.lossOf(d, mended)
		in.blame(d, f)
	}
}

func (in *inquiry) missingLibrary(d *driver, f Finding) (Finding, *run) {
	f.ID, f.Title = "library-missing", d.registration()+" names a library that is not there"
	moved := d.elsewhere[filepath.Base(d.Library)]
	mended := notRun
	if moved != "" {
		mended = in.try(trial{first: moved})
	}
	if registeredAlready := mended.count() > 0 && mended.gain(in.view) == 0; moved == "" || registeredAlready {
		f.Fix = likely("If the driver was removed, set its registration aside; otherwise reinstall it.", in.unregister(d)...)
		return f, notRun
	}
	f.Evidence = append(f.Evidence, "there is "+moved)
	f.Fix = likely("Register the library where it is.", in.register(d.Source, moved)...).worked("from there", d.name(), mended)
	return f, mended
}

func (in *inquiry) missingDependencies(d *driver, f Finding) (Finding, *run) {
	missing := d.missing()
	f.ID, f.Title = "dependency-missing", d.name()+" needs "+strings.Join(missing, ", ")+", which cannot be found"
	folders := map[string]bool{}
	for _, name := range missing {
		if d.elsewhere[name] == "" {
			f.Fix = likely("Install the package that has it.", in.findPackage(name)...)
			return f, notRun
		}
		folders[filepath.Dir(d.elsewhere[name])] = true
		f.Evidence = append(f.Evidence, d.elsewhere[name]+" is off the library path")
	}
	setting := libraryPath + "=" + strings.Join(append(slices.Sorted(maps.Keys(folders)), filepath.SplitList(in.variables[libraryPath])...), ":")
	mended := in.try(trial{first: d.Library, set: setting})
	f.Fix = likely("Put its folder on the library path.", in.export(setting)).worked("with "+setting, d.name(), mended)
	return f, mended
}

func (e *evidence) findPackage(library string) []string {
	for id, command := range map[string]string{"debian": "apt-file search ", "fedora": "dnf provides ", "arch": "pacman -F "} {
		if slices.Contains(e.system.Like, id) {
			return []string{command + quote(library)}
		}
	}
	return nil
}

func lateDependencies(in *inquiry) {
	for _, d := range in.unexplained() {
		broken := slices.ContainsFunc(in.lostGPUs(), d.family.isFor) || len(in.failedKernels(d)) > 0 || d.alone.fault() != nil
		if len(d.late) > 0 && broken {
			in.blame(d, Finding{
				ID: "dependency-missing", Severity: Error, Title: d.name() + " opens " + strings.Join(d.late, ", and ") + " late, which cannot be found",
				Evidence: in.symptom(d), Fix: likely("Install the driver with all its parts.", in.install(d.family.packages)...),
			})
		}
	}
}

func registeredTwice(in *inquiry) {
	for i, d := range in.drivers {
		at := slices.IndexFunc(in.drivers[:i], func(earlier *driver) bool {
			return earlier.Flaw == icd.Sound && earlier.realFile == d.realFile && d.realFile != ""
		})
		if at >= 0 && !in.explainedDrivers[d] {
			in.explainedDrivers[d] = true
			in.add(Finding{
				ID: "registered-twice", Severity: Warning, Title: d.name() + " is registered twice, so applications may see its devices twice",
				Evidence: []string{in.drivers[at].Source + " and " + d.Source + " both lead to " + d.realFile},
				Fix:      likely("Set one aside.", in.unregister(d)...),
			})
		}
	}
}

func unregisteredDrivers(in *inquiry) {
	unknowable := slices.ContainsFunc(in.drivers, func(d *driver) bool { return d.Flaw == icd.Forbidden })
	if unknowable || in.loader.Kind == icd.Standalone || in.view.loaderFault() != nil && in.loader.failure == nil {
		return
	}
	covered := map[*family]bool{}
	for _, d := range in.drivers {
		covered[d.family] = true
	}
	for _, registrations := range in.unread {
		for _, r := range registrations {
			covered[familyOf(r.Library)] = true
		}
	}
	for _, r := range in.misnamed {
		alone := in.try(trial{first: r.Library})
		covered[familyOf(r.Library)] = covered[familyOf(r.Library)] || alone.count() > 0
		if alone.gain(in.view) == 0 || strings.HasSuffix(r.Source, setAside) && in.view.usable() > 0 {
			continue
		}
		proper := filepath.Join(filepath.Dir(r.Source), strings.Split(filepath.Base(r.Source), ".")[0]+".icd")
		in.restores(alone, Finding{
			ID: "registration-misnamed", Severity: in.narrowing(), Title: r.Source + " does not end in .icd, so the loader passes it over",
			Evidence: []string{"it names " + r.Library},
			Fix:      likely("Unless that is intended, rename it.", "sudo mv -i "+quote(r.Source)+" "+quote(proper)).worked("registered", filepath.Base(r.Library), alone),
		})
	}
	for _, library := range in.installed {
		f := familyOf(library)
		if covered[f] {
			continue
		}
		alone := in.try(trial{first: library})
		if covered[f] = alone.gain(in.view) > 0; !covered[f] {
			continue
		}
		commands := in.register(in.newRegistration(library), library)
		if !in.onWindows() && len(in.drivers) == 0 {
			commands = slices.Insert(commands, 0, "sudo mkdir -p "+quote(in.loader.folder))
		}
		evidence := []string{"there is " + library + ", and nothing in " + strings.Join(in.loader.places, " or ") + " names it"}
		if f == nvidia && in.system.In(host.Container) {
			evidence = append(evidence, "older container toolkits pass the library in without its registration")
		}
		in.restores(alone, Finding{
			ID: "driver-unregistered", Severity: in.narrowing(), Title: f.name + " is installed but not registered",
			Evidence: evidence, Fix: likely("Register it.", commands...).worked("registered", f.name, alone),
		})
	}
}
