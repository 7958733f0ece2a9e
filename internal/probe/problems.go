package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
)

// NotLoadersNumbering says what follows from calling the drivers directly.
const NotLoadersNumbering = "each driver was asked alone and the numbering is not the loader's"

// problems words what went wrong: first with the loader, then with the registrations, then with calls.
func problems(drivers []*Driver, incidents []Incident, troubles []*Trouble, advice Advice) []report.Problem {
	var ofLoader, ofRegistrations, ofCalls []report.Problem
	// oneAPI names all its drivers in the variable, whether they are installed or not.
	absent := slices.DeleteFunc(slices.Clone(drivers), func(d *Driver) bool { return !d.isNamedButAbsent() })
	for _, d := range drivers {
		message := registrationMessage(d, advice)
		if len(absent) > 1 && d.isNamedButAbsent() {
			message = ""
			if d == absent[0] {
				message = d.Source + " names libraries that are not installed: " + display.Join(absent, ", ", func(d *Driver) string { return d.Library })
			}
		}
		if message != "" {
			ofRegistrations = append(ofRegistrations, report.Problem{Kind: report.ProblemRegistration, Library: d.Library, Message: display.Escape(message)})
		}
	}
	for _, incident := range merged(incidents) {
		if incident.Kind == LoaderMissing || incident.Kind == LoaderUnusable {
			ofLoader = append(ofLoader, loaderProblem(incident))
		} else {
			ofCalls = append(ofCalls, callProblem(incident, registrationOf(incident.Library, drivers), advice))
		}
	}
	return slices.Concat(ofLoader, ofRegistrations, ofCalls, display.Map(troubles, (*Trouble).problem))
}

func registrationMessage(d *Driver, advice Advice) string {
	switch {
	case d.isListedTwice:
		return fmt.Sprintf("%s is registered twice, by %s and %s; remove one", d.File, d.twin.Source, d.Source)
	case d.State == report.DriverDropped:
		return clauses(describeDriver(d.Library, d.Source)+": driver dropped: "+d.Detail, advice.General)
	}
	return ""
}

func loaderProblem(i Incident) report.Problem {
	what := i.Library + ": " + i.what()
	if i.Kind == LoaderMissing {
		what = "cannot open the OpenCL loader: " + i.Failure.Detail
	}
	return report.Problem{Kind: report.ProblemLoader, Message: display.Escape(clauses(what, i.remarks()))}
}

func callProblem(i Incident, registration string, advice Advice) report.Problem {
	problem := report.Problem{Kind: report.ProblemCall, Library: i.Library, Log: i.Log}
	who := describeDriver(i.Library, registration)
	next := advice.General
	switch {
	case i.Kind == SlowTogether:
		who = display.Several(i.Suspects, 8)
		next = ""
	case i.Kind == Changed || i.Failure.Kind == report.Crashed:
		problem.Kind = report.ProblemCrash
	case i.Failure.Kind == report.TimedOut:
		problem.Kind = report.ProblemTimeout
		next = advice.Timeout
	case i.isOfQuery() && i.Failure.Kind != report.Skipped:
		next = advice.Refusal
	}
	problem.Message = display.Escape(clauses(who+": "+i.what(), i.remarks(), next))
	return problem
}

func (i Incident) remarks() string {
	suspects := display.Several(i.Suspects, 8)
	var said []string
	say := func(remark Remarks, words string) {
		if i.Remarks&remark != 0 {
			said = append(said, words)
		}
	}
	say(SideBySide, "that was while contexts and kernels were made side by side, and it did not recur one at a time")
	if len(i.Suspects) > 1 {
		say(SideBySide, "any of these may be at fault: "+suspects)
		say(DidNotRecur, "it did not recur, so a thread of any of these may be at fault: "+suspects)
	} else {
		say(DidNotRecur, "it did not recur, so a thread of the driver's own may be at fault")
	}
	say(GaveUp, "after so many faults, some answers were not asked for")
	say(NoRestart, "the driver does not start again, so nothing more was asked of it")
	say(NumbersUnsure, "nothing known of its devices told them apart after the restart, so their numbers may have changed")
	say(LoaderTooOld, "a driver here follows cl_khr_icd 2, which this loader is too old to call")
	say(NoneAlone, "no driver does so alone, so two may clash")
	say(LoaderBypassed, "applications will meet the same fault, so "+NotLoadersNumbering)
	return clauses(said...)
}

// clauses joins those that are not empty.
func clauses(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func describeDriver(library, registration string) string {
	if library == "" || registration == "" {
		return cmp.Or(library, registration, "a driver")
	}
	return library + " (" + registration + ")"
}

func registrationOf(library string, drivers []*Driver) string {
	for _, d := range drivers {
		if d.File == library && library != "" {
			return d.Source
		}
	}
	return ""
}

// health gives the state of each driver whose state is known.
func health(drivers []Driver, incidents []Incident) (states []report.Driver) {
	for _, d := range drivers {
		entry := report.Driver{Registration: d.Source, Library: cmp.Or(d.File, d.Library), State: d.State, Detail: d.Detail}
		for _, incident := range incidents {
			if incident.Library != d.File || d.File == "" || !incident.Failure.IsFault() {
				continue
			}
			entry.Detail = incident.what()
			entry.State = report.DriverCrashed
			if incident.Failure.Kind == report.TimedOut {
				entry.State = report.DriverHung
			}
		}
		if entry.State != "" {
			states = append(states, entry)
		}
	}
	return states
}
