package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/apps"
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/watch"
)

// usage is one program's use of OpenCL, and the machine as that program has it.
type usage struct {
	*evidence // of the system
	watch.Use
	examiner *examiner
	app      Application
	rules    *apps.App // nil where the application is not known

	setting  setting
	view     *run // with the program's loader, libraries and variables
	findings []Finding
}

// setting is what an application changes for its drivers.
type setting struct {
	loader    string
	libraries []watch.Library
	variables map[string]string
}

func newUsage(x *examiner, e *evidence, app Application, use watch.Use) *usage {
	u := &usage{evidence: e, Use: use, examiner: x, app: app, rules: knownRules(app, use), view: notRun}
	u.setting = setting{variables: e.variables, libraries: slices.DeleteFunc(slices.Clone(use.Held), func(l watch.Library) bool { return !u.bearsOnDrivers(l) })}
	if use.Variables != nil {
		u.setting.variables = map[string]string{}
		for _, entry := range use.Variables {
			name, value, _ := strings.Cut(entry, "=")
			u.setting.variables[name] = value
		}
	}
	u.setting.libraries = append(u.setting.libraries, u.librariesInWait()...)
	// Of two loaders in one process, the one that opened drivers is the one in use.
	for _, loader := range use.Loaders {
		if u.setting.loader == "" || (len(use.Drivers) > 0 && filepath.Base(use.Drivers[0].By) == filepath.Base(loader.File)) {
			u.setting.loader = loader.File
		}
	}
	return u
}

// librariesInWait are those on the program's own library path that it does not use itself, but that a driver gets instead of the system's.
func (u *usage) librariesInWait() (found []watch.Library) {
	if u.setting.variables[libraryPath] == u.variables[libraryPath] {
		return nil
	}
	for _, folder := range filepath.SplitList(u.setting.variables[libraryPath]) {
		for _, d := range u.drivers {
			for _, name := range slices.Sorted(maps.Keys(d.dependencies)) {
				l := watch.Library{Name: name, File: filepath.Join(folder, name), Route: libraryPath}
				isKnown := slices.ContainsFunc(slices.Concat(u.Held, found), func(other watch.Library) bool { return filepath.Base(other.Name) == name })
				system := u.examiner.options.System
				if !isKnown && system.Exists(l.File) && !system.SameFile(l.File, d.dependencies[name]) && u.bearsOnDrivers(l) {
					found = append(found, l)
				}
			}
		}
	}
	return found
}

// needsLibraryPath reports whether the program itself found a library there, and so would not start without it.
func (u *usage) needsLibraryPath() bool {
	return slices.ContainsFunc(u.Held, func(l watch.Library) bool { return l.Route == libraryPath })
}

func isLLVM(name string) bool {
	return strings.HasPrefix(filepath.Base(name), "libLLVM") || strings.HasPrefix(filepath.Base(name), "libclang")
}

// bearsOnDrivers reports whether a library takes the place of one that a driver needs, or is a compiler that a driver may bring too.
func (u *usage) bearsOnDrivers(l watch.Library) bool {
	replaces := func(d *driver) bool {
		own := d.dependencies[filepath.Base(l.Name)]
		return own != "" && !u.examiner.options.System.SameFile(own, l.File)
	}
	// A second glibc cannot be loaded into a running worker.
	isGlibc := slices.ContainsFunc([]string{"libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "ld-"}, func(start string) bool {
		return strings.HasPrefix(filepath.Base(l.Name), start)
	})
	isCXX := filepath.Base(l.Name) == systemCXX
	return !isGlibc && !watch.IsLoader(l.Name) && (isLLVM(l.Name) || isCXX || slices.ContainsFunc(u.drivers, replaces))
}

func (u *usage) options(s setting) probe.Options {
	options := u.examiner.options
	options.Loader = s.loader
	options.Preload = display.Map(s.libraries, func(l watch.Library) string { return l.File })
	options.System = options.System.Without(slices.Collect(maps.Keys(u.variables))...)
	for name, value := range s.variables {
		options.System = options.System.With(name, value)
	}
	return options
}

func (u *usage) ask(ctx context.Context, s setting) *run {
	queries := cheapQueries()
	if u.rules != nil {
		queries = append(queries, u.rules.Queries()...)
	}
	return u.examiner.attempt(ctx, u.options(s), probe.Plan{Queries: queries, NameDropped: true}, true)
}

// withVariable returns the setting with a variable as it is outside the application.
func (s setting) withVariable(name string, outside map[string]string) setting {
	s.variables = maps.Clone(s.variables)
	delete(s.variables, name)
	if value, isSet := outside[name]; isSet {
		s.variables[name] = value
	}
	return s
}

// changedVariables lists those that something between doctor and the program has set, changed or cleared.
func (u *usage) changedVariables() []string {
	all := maps.Clone(u.variables)
	maps.Copy(all, u.setting.variables)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		inside, isInside := u.setting.variables[name]
		outside, isOutside := u.variables[name]
		return isInside == isOutside && inside == outside
	})
}

func (u *usage) describeChange(name string) string {
	if value, isSet := u.setting.variables[name]; isSet {
		return name + "=" + value
	}
	return name + " unset"
}

func (u *usage) name() string { return filepath.Base(u.Program) }

func (u *usage) lines() (lines []string) {
	for _, loader := range u.Loaders {
		how := "opened"
		if loader.IsLinked {
			how = "links to"
		}
		if by := filepath.Base(loader.By); by != u.name() {
			how = "has " + by + ", which " + how
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %s, found by %s", u.name(), how, loader.File, loader.Route), ", found by "))
	}
	if len(u.Loaders) == 0 {
		return []string{u.name() + " looked in vain for " + strings.Join(u.NotFound, ", ")}
	}
	if changed := u.changedVariables(); len(changed) > 0 {
		lines = append(lines, "  it was started with "+display.Join(changed, ", ", u.describeChange))
	} else if u.Variables == nil {
		lines = append(lines, "  it ended too soon for its variables to be read")
	}
	for _, d := range u.Drivers {
		fate := map[watch.Fate]string{watch.Opened: "opened", watch.Failed: "failed: " + cmp.Or(d.Why, "it does not load"), watch.EndedWhileLoading: "the program ended while this was loading"}
		lines = append(lines, "  "+cmp.Or(d.File, d.Name)+": "+fate[d.Fate])
	}
	if len(u.Drivers) == 0 {
		lines = append(lines, "  that loader opened no driver")
	}
	if !u.view.wasMade() {
		return lines
	}
	offered := u.evidence.view.summary()
	if offered == u.view.summary() {
		offered = "the same"
	}
	lines = append(lines, fmt.Sprintf("  it can see %s; the system offers %s", u.view.summary(), offered))
	if u.rules != nil && !u.refusesAll() { // a finding then lists the verdicts
		for _, d := range u.view.Report.Devices() {
			lines = append(lines, "  "+display.Device(d)+": "+u.rules.Describe(u.rules.Judge(d)))
		}
	}
	return lines
}
