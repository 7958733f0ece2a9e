package doctor

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/clinfo/clinfo/internal/report"
)

// clashes looks for the pair behind a driver that works alone but not through the loader.
func clashes(a *assessment) {
	startFails := a.view.loaderFault() != nil && !a.faultExplained
	for _, victim := range a.unexplained() {
		kernel := len(a.failedKernels(victim)) > 0
		isLost := a.view.loaderFault() == nil && len(a.view.devicesOf(victim)) < victim.alone.count()
		fault := a.view.fault()
		crashed := fault != nil && !fault.InLoader && fault.Failure.Kind == report.Crashed && (fault.Library == "" || a.view.comesFrom(fault.Library, victim))
		if !startFails && !isLost && !kernel && !crashed {
			continue
		}
		kernel = kernel || crashed
		for _, other := range a.unexplained() {
			if other == victim || a.explainedDrivers[victim] || other.realFile == victim.realFile {
				continue
			}
			alone := victim.alone
			if kernel {
				alone = a.try(trial{first: victim.Library, kernel: true})
			}
			both := a.try(trial{first: other.Library, second: victim.Library, kernel: kernel})
			if both.wasMade() && alone.wasMade() && ((both.fault() != nil && alone.fault() == nil) || both.usableOf(victim) < alone.usable()) {
				a.faultExplained, startFails = true, false
				a.explainDriver(victim, a.clash(other, victim, both))
			}
		}
	}
}

func (r *run) usableOf(d *driver) (count int) {
	for _, device := range r.devicesOf(d) {
		if r.KernelRuns[device.ID()] == nil {
			count++
		}
	}
	return count
}

func (a *assessment) clash(first, second *driver, both *run) Finding {
	pair := first.name() + " and " + second.name()
	if first.name() == second.name() {
		pair = first.object.File + " and " + second.object.File
	}
	symptom := "it loses a device"
	if fault := both.fault(); fault != nil {
		symptom = fault.Describe()
	}
	words := loadError(both, second)
	f := Finding{
		ID: "drivers-clash", Severity: Error, Title: pair + " do not work in one process", Log: both.output,
		Evidence: []string{second.object.File + " works alone", "after " + first.object.File + ", " + cmp.Or(words, symptom)},
		Fix:      likely("Both are sound. Other releases of them may get along."),
	}
	if fix, only := a.settingsForOnly("Give an application only the driver that it needs, which hides all others from it.", second); fix.Text != "" {
		f.Fix = fix.worked("with "+strings.TrimSpace(only.set+" "+only.alsoSet), theLoader, a.try(only))
	}
	llvm := [2]string{first.dependency("libLLVM"), second.dependency("libLLVM")}
	switch {
	case strings.Contains(words, "version `"):
		runtime, _ := a.oldRuntime(second, words)
		f.ID, f.Title = runtime.ID, runtime.Title+", which "+first.name()+" loads first"
		if runtime.Fix.Tried {
			f.Fix = runtime.Fix
		}
	case first.object.SOName != "" && first.object.SOName == second.object.SOName:
		f.ID, f.Evidence = "soname-clash", append(f.Evidence, "both call themselves "+first.object.SOName+", so the second one's parts bind to the first")
	case strings.Contains(both.output, "registered more than once") || strings.Contains(both.output, "CommandLine Error"):
		f.ID, f.Evidence = "llvm-clash", append(f.Evidence, "both register LLVM's options")
	case llvm[0] != "" && llvm[1] != "" && llvm[0] != llvm[1]:
		f.ID, f.Evidence = "llvm-clash", append(f.Evidence, "one uses "+llvm[0]+", the other "+llvm[1])
	}
	return f
}

// oldRuntime explains a load error of the form "version `X' not found".
func (a *assessment) oldRuntime(d *driver, words string) (Finding, *run) {
	old, _, _ := strings.Cut(words, ": version `")
	f := Finding{
		ID: "runtime-too-old", Title: d.name() + " needs a newer " + filepath.Base(old) + " than " + old, Evidence: []string{words},
		Fix: likely("Use a build of the driver that was made for this system, or a newer system."),
	}
	own := d.dependencies[filepath.Base(old)]
	if own == "" || d.alone.count() == 0 {
		return f, notRun
	}
	own = filepath.Clean(own)
	mended := a.try(trial{preload: own})
	f.Fix = likely("Have programs load the driver's own copy first.", a.export(preloadVariable+"="+own))
	if len(mended.devicesOf(d)) > 0 {
		f.Fix = f.Fix.worked("with "+own+" loaded first", theLoader, mended)
	}
	return f, mended
}

// A C++ application holds the system's libstdc++ before any driver is opened.
func clashWithCXX(a *assessment) {
	for _, d := range a.unexplained() {
		if words := loadError(d.afterCXX, d); strings.Contains(words, "version `") && d.alone.count() > 0 {
			f, _ := a.oldRuntime(d, words)
			f.Severity, f.Title = Warning, f.Title+", so C++ applications will not find it"
			a.add(f)
		} else if d.afterCXX.wasMade() && d.afterCXX.count() < d.alone.count() {
			symptom := cmp.Or(d.afterCXX.state(d).Detail, "it loses a device")
			a.add(Finding{
				ID: "runtime-too-old", Severity: Warning, Title: d.name() + " fails beside the system's libstdc++, which C++ applications hold", Log: d.afterCXX.output,
				Evidence: []string{"alone, it offers " + d.alone.offering(), "after " + systemCXX + ": " + symptom},
				Fix:      likely("Use a build of the driver that was made for this system."),
			})
		}
	}
}
