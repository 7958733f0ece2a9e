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
	if rep.PlatformCount.Failure == nil { // or else its problem says why
		r.warn(layout.ExplainEmpty(rep) + "; 'clinfo doctor' tells why, and what to do")
	}
}
