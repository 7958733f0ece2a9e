package doctor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/apps"
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/watch"
)

// examine probes as the program would, and undoes its differences from the system one at a time until the loss is mended.
func (u *usage) examine(ctx context.Context, progress func(string)) {
	if len(u.Loaders) == 0 {
		u.loaderNotFound()
		return
	}
	u.view = u.ask(ctx, u.setting)
	if !u.view.wasMade() || u.twoLLVMs() || u.endedInADriver(ctx) {
		return
	}
	if u.isWorse(u.view) {
		isExplained := u.harmfulVariable(ctx) || u.harmfulLibrary(ctx) || u.ownLoader(ctx)
		if !isExplained {
			u.applyUsualRules(ctx, progress)
		}
		return
	}
	u.unexplainedDrivers()
	u.refusals()
}

// isWorse reports whether a run lacks something that the system has.
func (u *usage) isWorse(r *run) bool {
	system := u.evidence.view
	return !r.wasMade() || (system.gain(r) > 0 && r.usable() < system.usable()) || r.usable() < min(system.usable(), 1) || (r.fault() != nil && system.fault() == nil)
}

func (u *usage) isMended(r *run) bool {
	return r.fault() == nil && r.usable() > 0 && (r.usable() > u.view.usable() || u.view.fault() != nil)
}

func (u *usage) add(f Finding) {
	if f.Severity == "" {
		f.Severity = Error
		if u.view.usable() > 0 && u.view.fault() == nil {
			f.Severity = Warning
		}
	}
	u.findings = append(u.findings, f)
}

// starting is the fix of starting the application with some settings in front.
func (u *usage) starting(text, settings string, mended *run) Fix {
	return likely(text, settings+" "+u.app.commandLine(u.app.Command)).worked("with "+settings, "its loader", mended)
}

func (u *usage) loaderNotFound() {
	if u.loader.failure != nil {
		return // the system's own finding says so
	}
	const folder = `"$HOME/.local/lib/opencl"`
	sought := filepath.Base(u.NotFound[len(u.NotFound)-1])
	f := Finding{
		ID: "no-unversioned-loader", Title: u.name() + " looks only for " + strings.Join(u.NotFound, " and ") + ", and the system has " + filepath.Base(u.loader.file),
		Evidence: []string{"the loader is " + u.loader.file},
		Fix: likely("Give it a link of that name.", "mkdir -p "+folder+" && ln -sf "+quote(u.loader.file)+" "+folder+"/"+quote(sought),
			libraryPath+"="+folder+"${"+libraryPath+":+:$"+libraryPath+"} "+u.app.commandLine(u.app.Command)),
	}
	if filepath.IsAbs(u.NotFound[len(u.NotFound)-1]) || sought == "libOpenCL.so.1" {
		f.ID = "app-setting"
		f.Title = u.name() + " does not find the loader where it looks: " + strings.Join(u.NotFound, ", ")
		f.Fix = likely("Give it the loader's path, in its own settings or on " + libraryPath + ".")
	} else if install := u.install(u.developmentPackages()); len(install) > 0 {
		f.Evidence = append(f.Evidence, "this would make the link for all users: "+install[0])
	}
	u.add(f)
}

// hasCrashed also takes the statuses that a shell gives for a child that SIGILL, SIGABRT, SIGBUS or SIGSEGV ended.
func (u *usage) hasCrashed() bool {
	t := u.app.Trace
	return slices.Contains([]string{"SIGILL", "SIGABRT", "SIGBUS", "SIGSEGV"}, t.Signal) || slices.Contains([]int{128 + 4, 128 + 6, 128 + 7, 128 + 11}, t.Status)
}

// twoLLVMs needs a fault to explain, since two copies often live together in peace.
func (u *usage) twoLLVMs() bool {
	endedWhileLoading := slices.ContainsFunc(u.Drivers, func(d watch.Driver) bool { return d.Fate == watch.EndedWhileLoading })
	isShown := (u.view.fault() != nil && u.evidence.view.fault() == nil) || (endedWhileLoading && !u.app.Trace.WasInterrupted)
	if !isShown && !u.hasCrashed() {
		return false
	}
	for _, held := range u.setting.libraries {
		for _, d := range u.drivers {
			own := d.dependency("libLLVM")
			isSecond := strings.HasPrefix(filepath.Base(held.Name), "libLLVM") && own != "" && filepath.Base(own) != filepath.Base(held.Name)
			wasLoaded := slices.ContainsFunc(u.Drivers, func(seen watch.Driver) bool { return seen.Name == d.Library && seen.Fate != watch.Failed })
			if isSecond && wasLoaded {
				f := Finding{
					ID: "llvm-clash", Severity: Error, Title: u.name() + " and " + d.name() + " bring two LLVMs into one process", Log: u.view.output,
					Evidence: []string{filepath.Base(held.By) + " loads " + held.File, d.name() + " loads " + own, u.name() + " " + describeEnd(u.app.Trace)},
					Fix:      u.withoutDriver(d, "Use builds of both that share one LLVM."),
				}
				if !isShown {
					f.Severity = Warning
					f.Title += ", which may be why it crashed"
				}
				u.add(f)
				return true
			}
		}
	}
	return false
}

// withoutDriver is the fix of showing the application another driver only, if there is one that works.
func (u *usage) withoutDriver(d *driver, otherwise string) Fix {
	for _, device := range slices.Concat(u.workingGPUs(), u.evidence.view.Report.Devices()) {
		other := u.driverOfDevice(device)
		if other == nil || other == d || other.dependency("libLLVM") != "" {
			continue
		}
		if fix, _ := u.settingsForOnly("", other); len(fix.Commands) > 0 {
			settings := strings.TrimPrefix(fix.Commands[0], "export ")
			return likely(otherwise+" Meanwhile, show it only "+other.name()+".", settings+" "+u.app.commandLine(u.app.Command))
		}
	}
	return likely(otherwise)
}

func (u *usage) endedInADriver(ctx context.Context) bool {
	at := slices.IndexFunc(u.Drivers, func(d watch.Driver) bool { return d.Fate == watch.EndedWhileLoading })
	if at < 0 || u.app.Trace.WasInterrupted {
		return false
	}
	seen := u.Drivers[at]
	if u.isWorse(u.view) && (u.harmfulVariable(ctx) || u.harmfulLibrary(ctx)) {
		return true
	}
	f := Finding{
		ID: "app-crashes-in-driver", Severity: Error, Title: u.name() + " ends while it loads " + filepath.Base(seen.File),
		Evidence: []string{seen.File + " was being loaded", u.app.commandLine(u.app.Command) + " " + describeEnd(u.app.Trace)},
	}
	var d *driver
	if at := slices.IndexFunc(u.drivers, func(d *driver) bool { return d.Library == seen.Name }); at >= 0 {
		d = u.drivers[at]
	}
	f.Fix = u.withoutDriver(d, "Report it to the makers of both.")
	if d != nil && d.alone.fault() == nil {
		f.Evidence = append(f.Evidence, d.name()+" loads well by itself")
	}
	u.add(f)
	return true
}

// applyUsualRules examines the whole machine as the program has it, where no single difference explains the loss.
func (u *usage) applyUsualRules(ctx context.Context, progress func(string)) {
	x := &examiner{options: u.options(u.setting)}
	if e := x.gather(ctx); len(e.troubles()) == 0 {
		for _, f := range x.findings(ctx, e, progress) {
			if f.Severity == Note {
				continue
			}
			f.Title = "In " + u.name() + ": " + f.Title
			if !f.Fix.Tried || (u.needsLibraryPath() && strings.Contains(strings.Join(f.Fix.Commands, " "), libraryPath)) {
				// The system's drivers work, so they are not to be touched for this one program.
				f.Fix = likely("This comes of the application's own loader, libraries or variables. Compare those above with the system's.")
			}
			u.add(f)
		}
	}
	if len(u.findings) == 0 {
		u.add(Finding{ID: "app-setting", Title: u.name() + " sees less than the system offers, for its own loader, libraries and variables together", Evidence: []string{"it can see " + u.view.summary()}})
	}
}

// unexplainedDrivers speaks where the trace shows less than probing as the program does.
func (u *usage) unexplainedDrivers() {
	if len(u.Drivers) == 0 && u.view.count() > 0 {
		u.add(Finding{
			ID: "app-not-seen", Severity: Note, Title: u.name() + " has a loader, but opened no driver: it never asked for a platform, or had a variable that could not be seen",
			Evidence: []string{"a variable that a program sets for itself, or has only for a moment, cannot be read"},
		})
		u.view = notRun
	}
	for _, seen := range u.Drivers {
		worksHere := func(d *driver) bool { return d.Library == seen.Name && len(u.view.devicesOf(d)) > 0 }
		if seen.Fate == watch.Failed && slices.ContainsFunc(u.drivers, worksHere) {
			u.add(Finding{ID: "app-setting", Title: filepath.Base(seen.Name) + " does not load in " + u.name() + ", though it does here", Evidence: []string{cmp.Or(seen.Why, "no reason was given")}})
		}
	}
}

func (u *usage) refusesAll() bool {
	mayBeTaken := func(d report.Located) bool { return u.rules.Judge(d).Outcome != apps.Refused }
	return u.rules != nil && u.view.count() > 0 && !slices.ContainsFunc(u.view.Report.Devices(), mayBeTaken)
}

func (u *usage) refusals() {
	if !u.refusesAll() {
		return
	}
	u.add(Finding{
		ID: "app-refuses", Severity: Error, Title: "By the rules of " + u.rules.Title() + ", it refuses every device",
		Evidence: display.Map(u.view.Report.Devices(), func(d report.Located) string { return display.Device(d) + ": " + u.rules.Describe(u.rules.Judge(d)) }),
	})
}
