package doctor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/watch"
)

// Each rule here undoes one way in which an application differs from the system, and speaks if that brings devices back.

func (u *usage) harmfulVariable(ctx context.Context) bool {
	changed := u.changedVariables()
	for _, name := range changed {
		if name == libraryPath && u.needsLibraryPath() {
			continue
		}
		mended := u.ask(ctx, u.setting.withVariable(name, u.variables))
		if !u.isMended(mended) {
			continue
		}
		undoing := "env -u " + name
		if value, isSet := u.variables[name]; isSet {
			undoing = name + "=" + quote(value)
		}
		// The command would start the wrapper again, so the program itself is started, with the wrapper's other variables.
		words := []string{undoing}
		for _, other := range changed {
			if value, isSet := u.setting.variables[other]; isSet && other != name {
				words = append(words, other+"="+quote(value))
			}
		}
		command := strings.Join(words, " ") + " " + u.app.commandLine(u.Arguments)
		if u.Folder != "" {
			command = "(cd " + quote(u.Folder) + " && " + command + ")"
		}
		id := map[string]string{icd.VendorsVariable: "vendors-variable", icd.VendorPathVariable: "vendors-variable", "RUSTICL_ENABLE": "rusticl-disabled"}[name]
		u.add(Finding{
			ID: cmp.Or(id, "app-setting"), Title: "What starts " + u.name() + " changes " + name + ", which costs it " + u.loss(mended),
			Evidence: []string{"it was started with " + u.describeChange(name), "it can see " + u.view.summary()},
			Fix: likely("Take that out of the script that starts it, or start the program itself.", command).
				worked("with "+name+" as it is here", "its loader", mended),
		})
		return true
	}
	return false
}

func (u *usage) loss(mended *run) string {
	return display.Plural(max(mended.usable()-u.view.usable(), 1), "device")
}

func (u *usage) harmfulLibrary(ctx context.Context) bool {
	linker := u.examiner.options.System.Without(libraryPath).Linker()
	for i, held := range u.setting.libraries {
		proper := linker.Find(filepath.Base(held.Name), host.Library{})
		if proper == "" || u.examiner.options.System.SameFile(proper, held.File) {
			continue
		}
		s := u.setting
		s.libraries = slices.Clone(s.libraries)
		s.libraries[i].File = proper
		mended := u.ask(ctx, s)
		if !u.isMended(mended) {
			continue
		}
		f := Finding{
			ID: "mixed-libraries", Title: u.name() + " brings its own " + filepath.Base(held.Name) + ", which does not suit a driver",
			Evidence: []string{strings.TrimSuffix("it holds "+held.File+", found by "+held.Route, ", found by ")},
			Fix:      u.starting("Have it load the system's copy first.", preloadVariable+"="+quote(proper), mended),
		}
		for _, d := range u.Drivers {
			if strings.Contains(d.Why, "version `") {
				f.ID = "runtime-too-old"
				f.Title = u.name() + " brings its own " + filepath.Base(held.Name) + ", which is too old for " + filepath.Base(d.File)
				f.Evidence = append(f.Evidence, d.Why)
			}
		}
		u.add(f)
		return true
	}
	return false
}

func (u *usage) ownLoader(ctx context.Context) bool {
	system := u.examiner.options.System
	if u.loader.file == "" || system.SameFile(u.setting.loader, u.loader.file) {
		return false
	}
	f := Finding{
		ID: "loader-reads-other-folder", Title: u.name() + " brings its own loader, which does not find the system's drivers",
		Evidence: []string{"it uses " + u.setting.loader, "the system's is " + u.loader.file},
	}
	if folder := icd.Identify(system, u.setting.loader).Folder; folder != "" && folder != u.loader.folder {
		f.Evidence = append(f.Evidence, "its own reads "+folder)
	}
	pointed := u.setting.withVariable(icd.VendorsVariable, map[string]string{icd.VendorsVariable: asFolder(u.loader.folder)})
	if mended := u.ask(ctx, pointed); u.isMended(mended) {
		f.Fix = u.starting("Point that loader at the system's drivers.", icd.VendorsVariable+"="+quote(asFolder(u.loader.folder)), mended)
		u.add(f)
		return true
	}
	replaced := u.setting
	replaced.loader = u.loader.file
	mended := u.ask(ctx, replaced)
	if !u.isMended(mended) {
		return false
	}
	f.ID = "loader-shadowed"
	f.Fix = u.starting("Have it load the system's loader first.", preloadVariable+"="+quote(u.loader.file), mended)
	// A copy that is asked for by its path, or under another name, is loaded beside the preloaded one.
	if slices.ContainsFunc(u.Loaders, func(l watch.Library) bool { return l.Name != "libOpenCL.so.1" }) {
		f.Fix = likely("Replace its copy by a link to the system's loader, or use a build of it that has none.")
	}
	u.add(f)
	return true
}
