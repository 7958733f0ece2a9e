package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
)

const tryDoctor = "try 'clinfo doctor'"

// Incident is a call that crashed, hung, or failed where it should work.
type Incident struct {
	Library  string // empty where the driver to blame is not known
	InLoader bool   // Library is the loader's, and the call its loading of all drivers
	Failure  report.Failure
	Query    string // what was asked, if anything
	Device   string // "P:D", if a device was asked
	Output   string // the end of what a crashed worker printed
	Activity string // what a hung worker was doing
	Log      string // of a failed build
	Advice   string
}

func newIncident(library string, r result) Incident {
	incident := Incident{Library: library, Failure: *r.failure(), Log: r.Log}
	if r.fault != nil {
		incident.Output, incident.Activity = r.fault.output, r.fault.activity
	}
	return incident
}

// outcome completes a sentence whose subject is a call.
func outcome(f *report.Failure) string {
	switch f.Kind {
	case report.Refused:
		return "returned " + f.Status.String()
	case report.Malformed:
		return "gave a bad answer: " + f.Detail
	case report.Skipped:
		return "was not made: " + f.Detail
	}
	return display.FailureWords[f.Kind] + ": " + f.Detail
}

func (i Incident) what() string {
	call := cmp.Or(i.Failure.Call, "a call")
	if i.Query != "" && strings.HasSuffix(call, "Info") {
		call += "(" + i.Query + ")"
	}
	if i.Device != "" {
		call += " on device " + i.Device
	}
	text := call + " " + outcome(&i.Failure)
	if words := lastLine(i.Output); words != "" {
		text += fmt.Sprintf(`, after printing "%s"`, display.Shorten(words, 200))
	}
	return text
}

// Describe says on one escaped line what happened, and in which library.
func (i Incident) Describe() string {
	if i.Library == "" {
		return display.Escape(i.what())
	}
	return display.Escape(i.Library + ": " + i.what())
}

// sumUp writes the drivers' health and the problems into the report.
func (p *prober) sumUp() {
	if p.loaderFault != nil {
		p.explainBypass()
	}
	p.Report.Origin.Drivers = p.health()
	for _, d := range p.drivers {
		if problem, found := p.registrationProblem(d); found {
			p.Report.Problems = append(p.Report.Problems, problem)
		}
	}
	for _, incident := range merged(p.Incidents) {
		problem := report.Problem{Kind: report.ProblemCall, Library: incident.Library, Log: incident.Log}
		advice := tryDoctor
		switch incident.Failure.Kind {
		case report.Crashed:
			problem.Kind = report.ProblemCrash
		case report.TimedOut:
			problem.Kind, advice = report.ProblemTimeout, "try a longer --timeout, or 'clinfo doctor'"
		case report.Refused, report.Malformed:
			if incident.Query != "" && strings.HasSuffix(incident.Failure.Call, "Info") {
				advice = "a newer driver may answer"
			}
		}
		if incident.Advice != "" {
			advice = incident.Advice + "; " + advice
		}
		problem.Message = display.Escape(fmt.Sprintf("%s: %s; %s", describeDriver(incident.Library, p.registrationOf(incident.Library)), incident.what(), advice))
		p.Report.Problems = append(p.Report.Problems, problem)
	}
}

// explainBypass pins the loader's fault on the drivers that did the same alone.
// Where none did, the fault is the loader's or a clash, and gets its own line.
func (p *prober) explainBypass() {
	at := slices.IndexFunc(p.Incidents, func(i Incident) bool { return i.Failure.IsFault() })
	if at < 0 {
		p.loaderFault.Advice = "no driver does so alone, so two may clash; " + p.loaderFault.Advice
		p.Incidents = append(p.Incidents, *p.loaderFault)
		return
	}
	p.Incidents[at].Advice = p.loaderFault.Advice
}

// merged folds incidents that differ only in their query or device into one.
func merged(incidents []Incident) []Incident {
	type key struct {
		library string
		failure report.Failure
	}
	type group struct {
		Incident
		queries, devices []string
	}
	var groups []*group
	byKey := map[key]*group{}
	add := func(list []string, item string) []string {
		if item == "" || slices.Contains(list, item) {
			return list
		}
		return append(list, item)
	}
	for _, incident := range incidents {
		k := key{incident.Library, incident.Failure}
		if byKey[k] == nil {
			byKey[k] = &group{Incident: incident}
			groups = append(groups, byKey[k])
		}
		g := byKey[k]
		g.queries, g.devices = add(g.queries, incident.Query), add(g.devices, incident.Device)
		g.Advice = cmp.Or(g.Advice, incident.Advice)
	}
	folded := make([]Incident, len(groups))
	for i, g := range groups {
		g.Query, g.Device = display.Several(g.queries, 6), display.Several(g.devices, 4)
		folded[i] = g.Incident
	}
	return folded
}
