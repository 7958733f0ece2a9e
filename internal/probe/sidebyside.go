package probe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
)

// runSideBySide gives each lane a thread. What a fault interrupts is then run in order.
func (p *prober) runSideBySide(lanes [][]*task) {
	bySession := map[*session][][]*task{}
	var sessions []*session
	for _, lane := range lanes {
		if slices.ContainsFunc(lane, func(t *task) bool { return t.excuse() != nil }) {
			p.runInOrder(lane)
			continue
		}
		s := lane[0].on.session
		if bySession[s] == nil {
			sessions = append(sessions, s)
		}
		bySession[s] = append(bySession[s], lane)
	}
	for _, s := range sessions {
		p.runSessionSideBySide(s, bySession[s])
	}
}

func (p *prober) runSessionSideBySide(s *session, lanes [][]*task) {
	var f *fault
	if len(lanes) > 1 {
		f = p.runLanes(s, lanes)
	}
	if f == nil {
		p.runEachInOrder(lanes)
		return
	}
	before := len(p.Incidents)
	var suspects []string
	for i, lane := range lanes {
		if len(lane) > 0 && (f.lane < 0 || f.lane == i) {
			suspects = append(suspects, cmp.Or(lane[0].on.Library, s.name))
		}
	}
	if f.Kind == report.TimedOut && f.lane >= 0 {
		// It was the only call under way, so a second time-out would tell nothing new.
		p.settle(lanes[f.lane][0], result{fault: f})
		lanes[f.lane] = lanes[f.lane][1:]
	}
	p.runEachInOrder(lanes)
	if !slices.ContainsFunc(p.Incidents[before:], func(i Incident) bool { return i.Failure.IsFault() }) {
		p.notePassingFault(f, slices.Compact(suspects))
	}
}

func (p *prober) runEachInOrder(lanes [][]*task) {
	for _, lane := range lanes {
		p.runInOrder(lane)
	}
}

// notePassingFault reports a fault that did not recur one call at a time. A
// time-out is then no hang: the calls were only slow together.
func (p *prober) notePassingFault(f *fault, suspects []string) {
	if f.Kind == report.TimedOut {
		p.Report.Problems = append(p.Report.Problems, report.Problem{Kind: report.ProblemCall, Message: display.Escape(fmt.Sprintf(
			"%s: creating contexts and building kernels side by side %s, but not one at a time", display.Several(suspects, 8), outcome(&f.Failure)))})
		return
	}
	incident := newIncident(suspects[0], result{fault: f})
	incident.Advice = "that was while contexts and kernels were made side by side, and it did not recur one at a time"
	if len(suspects) > 1 {
		incident.Library, incident.Advice = "", incident.Advice+"; any of these may be at fault: "+display.Several(suspects, 8)
	}
	p.Incidents = append(p.Incidents, incident)
}
