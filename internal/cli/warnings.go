package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/report"
)

func (r *run) warn(message string) { printWarning(r.redacted(message)) }

// warnOfProblems writes a line for each problem, or only for crashes and hangs.
func (r *run) warnOfProblems(source layout.Source, faultsOnly bool) {
	prefix := ""
	if source.Name != "" {
		prefix = source.Name + ": "
	}
	problems := slices.DeleteFunc(slices.Clone(source.Report.Problems), func(p report.Problem) bool { return faultsOnly && !p.IsFault() })
	const mostForAFile = 5
	if source.Name != "" && !r.verbose && len(problems) > mostForAFile {
		// What concerns the whole report matters more than any one line.
		isOfALine := func(p report.Problem) bool { return strings.HasPrefix(p.Message, "line ") }
		problems = slices.Concat(slices.DeleteFunc(slices.Clone(problems), isOfALine), slices.DeleteFunc(problems, func(p report.Problem) bool { return !isOfALine(p) }))
		defer r.warn(fmt.Sprintf("%sand %d more; --verbose lists them", prefix, len(problems)-(mostForAFile-1)))
		problems = problems[:mostForAFile-1]
	}
	for _, problem := range problems {
		if problem.Kind != report.ProblemText && source.Name != "" {
			problem.Message = "recorded: " + problem.Message
		}
		r.warn(prefix + problem.Message)
		if r.verbose || source.Name == "" {
			fmt.Fprint(os.Stderr, display.Log(r.redacted(problem.Log), "    ", r.verbose))
		}
	}
}

// explainEmpty says what was looked for, and where, if this machine has no device.
func (r *run) explainEmpty(rep *report.Report) {
	const hint = "'clinfo doctor' tells why, and what to do"
	origin := rep.Origin
	if rep.PlatformCount.Failure != nil {
		return // its problem says why
	}
	if len(rep.Platforms) > 0 {
		r.warn("no platform has a device; " + hint)
		return
	}
	how := "the loader " + origin.Loader
	if origin.Isolated {
		how = "clinfo, without a loader,"
	}
	if len(origin.Searched) == 0 {
		r.warn(fmt.Sprintf("no OpenCL platform: %s offers none; %s", how, hint))
		return
	}
	found := "none"
	if len(origin.Drivers) > 0 {
		found = display.Several(display.Map(origin.Drivers, func(d report.Driver) string {
			return fmt.Sprintf("%s (%s)", d.Registration, strings.ReplaceAll(string(d.State), "-", " "))
		}), 8)
	}
	r.warn(fmt.Sprintf("no OpenCL platform: %s looked for registered drivers in %s, and found %s; %s", how, strings.Join(origin.Searched, " and "), found, hint))
}
