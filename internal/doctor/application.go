package doctor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/clinfo/clinfo/internal/apps"
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/watch"
)

// Application is a command that has been watched.
type Application struct {
	Command []string
	Trace   *watch.Trace
	// HideArguments keeps them out of the diagnosis, since they may be anything, a password included.
	HideArguments bool
}

// ApplicationResult is the part of a diagnosis that is about the application.
type ApplicationResult struct {
	Command      string   `json:"command"`
	Status       int      `json:"status"` // -1 after a signal
	Signal       string   `json:"signal,omitempty"`
	OpenedOpenCL bool     `json:"opened_opencl"`
	Devices      []string `json:"devices"` // that it can see
	Verdict      string   `json:"verdict"`
}

func (app Application) commandLine(words []string) string {
	if app.HideArguments && len(words) > 1 {
		return quote(words[0]) + " ARGUMENTS"
	}
	return display.Join(words, " ", quote)
}

// ExamineApplication examines the machine, and then the same machine as the application has it.
func ExamineApplication(ctx context.Context, options probe.Options, app Application, progress func(string)) *Diagnosis {
	progress("asking each driver, alone and together")
	x := &examiner{options: options}
	e := x.gather(ctx)
	if troubles := e.troubles(); len(troubles) > 0 {
		return inconclusive(e, troubles)
	}
	ofSystem := x.findings(ctx, e, progress)

	progress("asking as the application does")
	result := &ApplicationResult{Command: app.commandLine(app.Command), Status: app.Trace.Status, Signal: app.Trace.Signal, Devices: []string{}}
	lines := []string{result.Command + " " + describeEnd(app.Trace)}
	all := &assessment{}
	seesOne, hasLooked := false, false
	for _, use := range app.Trace.Uses {
		u := newUsage(x, e, app, use)
		u.examine(ctx, progress)
		for _, f := range u.findings {
			all.add(f)
		}
		lines = append(lines, u.lines()...)
		result.OpenedOpenCL = result.OpenedOpenCL || len(use.Loaders) > 0
		if len(result.Devices) == 0 {
			result.Devices = display.Map(u.view.Report.Devices(), display.Device)
		}
		hasLooked = hasLooked || u.view.wasMade()
		seesOne = seesOne || u.view.usable() > 0
	}
	if len(app.Trace.Uses) == 0 {
		all.add(notSeen(app))
		lines = append(lines, "none of the "+display.Plural(app.Trace.Programs, "program")+" traced looked for OpenCL")
	}
	result.Verdict = applicationVerdict(result, all.hasError(), hasLooked)
	for _, f := range ofSystem {
		// These guess at what an application may meet, and this one has shown it.
		if len(app.Trace.Uses) > 0 && slices.Contains([]string{"conda-loader", "no-unversioned-loader"}, f.ID) {
			continue
		}
		if seesOne && e.view.usable() == 0 && f.Severity == Error {
			f.Severity = Warning // the application brings what the system lacks
		}
		all.add(f)
	}
	all.sort()
	d := diagnose(e, all.findings)
	d.Application = result
	d.Chain = append(d.Chain, Link{"program", lines})
	d.rewrite(display.Escape) // a second time changes nothing
	return d
}

func describeEnd(t *watch.Trace) string {
	switch {
	case t.WasInterrupted:
		return "was interrupted"
	case t.Signal != "":
		return "was ended by " + t.Signal
	}
	return fmt.Sprint("exited with status ", t.Status)
}

func applicationVerdict(result *ApplicationResult, hasError, hasLooked bool) string {
	switch {
	case hasError:
		return "The application cannot use it as it should."
	case len(result.Devices) > 0:
		return "The application can see " + display.Plural(len(result.Devices), "device") + "."
	case hasLooked:
		return "The application sees no device."
	}
	return "The application was not seen to use it."
}

// notSeen says why a trace may hold nothing. That is no evidence about OpenCL.
func notSeen(app Application) Finding {
	t := app.Trace
	ran := func(names ...string) bool {
		return slices.Contains(names, filepath.Base(app.Command[0])) || slices.ContainsFunc(t.Names, func(name string) bool { return slices.Contains(names, name) })
	}
	f := Finding{ID: "app-not-seen", Severity: Note, Evidence: []string{display.Plural(t.Programs, "program") + " traced"}}
	switch {
	case t.IsPrivileged || ran("sudo", "su", "doas", "pkexec"):
		f.Title = "The application runs with other rights, where it cannot be watched; run doctor as that user"
	case ran("flatpak", "snap", "docker", "podman", "apptainer", "singularity", "bwrap"):
		f.Title = "The application runs in a sandbox or container, where it cannot be watched; run doctor inside it"
	case t.ClearsEnvironment || slices.Equal(app.Command[:min(2, len(app.Command))], []string{"env", "-i"}):
		f.Title = "The command clears its environment, and what follows cannot be watched; give doctor the program that it starts"
	case t.Programs == 0:
		f.Title = "The application does not use glibc's dynamic linker, so it cannot be watched; try 'clinfo check --app'"
	default:
		f.Title = "The application was not seen to open OpenCL; see that OpenCL is switched on in it, and use that feature before you close it"
		f.Fix = likely("It also escapes watching if it clears its environment, or hands the work to a copy that is running already.")
	}
	return f
}

// knownRules returns those of the application, if it is known by the name of its command or of the program that uses OpenCL.
func knownRules(app Application, use watch.Use) *apps.App {
	return cmp.Or(apps.Named(filepath.Base(use.Program)), apps.Named(filepath.Base(app.Command[0])))
}
