package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/supervise"
)

// longestQuote bounds a driver's words in a message.
const longestQuote = 200

// IncidentKind sorts the incidents.
type IncidentKind uint8

// The kinds of incident.
const (
	CallFailed     IncidentKind = iota // a call crashed, hung, or failed where it should work
	LoaderUnusable                     // the loader gave no list of platforms, though it did not crash or hang
	LoaderMissing                      // it cannot be opened
	TooSlow                            // a driver used up its time
	SlowTogether                       // calls ran out of time side by side, but not one at a time
	Changed                            // a new worker does not list what the last one did
)

// Remarks is a set of things to add to an incident.
type Remarks uint16

// The remarks.
const (
	SideBySide     Remarks = 1 << iota // it happened side by side, and not one at a time
	DidNotRecur                        // a second try worked
	GaveUp                             // a limit of faults was reached
	NoRestart                          // the driver does not start again
	NoneAlone                          // no driver shows the loader's fault by itself
	LoaderBypassed                     // the drivers were then asked directly
	LoaderTooOld                       // a driver follows cl_khr_icd 2, which the loader does not know
	NumbersUnsure                      // devices that look alike may have changed places
)

// Incident is something that a driver or the loader did wrong.
type Incident struct {
	Kind     IncidentKind
	Library  string   // empty where the driver to blame is not known
	Suspects []string // the drivers that it may be then
	InLoader bool     // Library is the loader's, and the call its loading of all drivers
	Failure  report.Failure
	Query    string // what was asked, if anything
	Device   string // "P:D", if a device was asked
	Output   string // the end of what a crashed worker printed
	Log      string // of a failed build
	Stuck    supervise.Stuck
	Remarks  Remarks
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

func (i Incident) isOfQuery() bool { return i.Query != "" && strings.HasSuffix(i.Failure.Call, "Info") }

func (i Incident) what() string {
	switch i.Kind {
	case TooSlow, Changed:
		return i.Failure.Detail
	case SlowTogether:
		return "creating contexts and building kernels side by side " + i.Failure.Detail + ", but not one at a time"
	}
	call := cmp.Or(i.Failure.Call, "a call")
	if i.isOfQuery() {
		call += "(" + i.Query + ")"
	}
	if i.Device != "" {
		call += " on device " + i.Device
	}
	text := call + " " + outcome(&i.Failure)
	if words := lastLine(i.Output); words != "" {
		text += fmt.Sprintf(`, after printing "%s"`, display.Shorten(words, longestQuote))
	}
	return text
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

// Describe says on one escaped line what happened, and in which library.
func (i Incident) Describe() string {
	if i.Library == "" {
		return display.Escape(i.what())
	}
	return display.Escape(i.Library + ": " + i.what())
}

// withLoaderFault pins the loader's fault on the drivers that did the same alone.
// Where none did, the fault is the loader's or a clash, and is an incident of its own.
func withLoaderFault(incidents []Incident, fault *Incident) []Incident {
	if fault == nil {
		return incidents
	}
	if at := slices.IndexFunc(incidents, func(i Incident) bool { return i.Failure.IsFault() }); at >= 0 {
		incidents[at].Remarks |= LoaderBypassed
		return incidents
	}
	own := *fault
	own.Remarks = NoneAlone | LoaderBypassed
	return append(incidents, own)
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
	for _, incident := range incidents {
		k := key{incident.Library, incident.Failure}
		if byKey[k] == nil {
			byKey[k] = &group{Incident: incident}
			groups = append(groups, byKey[k])
		}
		g := byKey[k]
		g.queries = addOnce(g.queries, incident.Query)
		g.devices = addOnce(g.devices, incident.Device)
		// "Did not recur" is true of the group only if it is of each member.
		neverRecurred := g.Remarks & incident.Remarks & DidNotRecur
		g.Remarks = (g.Remarks|incident.Remarks)&^DidNotRecur | neverRecurred
	}
	folded := make([]Incident, len(groups))
	for i, g := range groups {
		g.Query = display.Several(g.queries, 6)
		g.Device = display.Several(g.devices, 4)
		folded[i] = g.Incident
	}
	return folded
}

func addOnce(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
