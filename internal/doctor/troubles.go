package doctor

import (
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/probe"
)

// troubles lists our own failures, in the runs that the rules start from.
func (e *evidence) troubles() []*probe.Trouble {
	all := slices.Clone(e.view.troubles)
	if e.loader.trouble != nil {
		all = append(all, e.loader.trouble)
	}
	for _, d := range e.drivers {
		all = append(all, d.alone.troubles...)
	}
	return all
}

// inconclusive is the diagnosis after a failure of our own. What the runs then
// lack says nothing about the drivers, so no rule is applied to them.
func inconclusive(e *evidence, troubles []*probe.Trouble) *Diagnosis {
	f := Finding{
		ID: "worker-fails", Severity: Error, Title: "clinfo's own worker process failed, so the drivers cannot be judged",
		Fix: likely("Try again. If it recurs and memory is not short, report it to clinfo's makers."),
	}
	var limits []string
	for _, trouble := range troubles {
		f.Evidence = append(f.Evidence, trouble.Error())
		limits = append(limits, display.Map(trouble.Limits, host.Limit.String)...)
	}
	f.Evidence = slices.Compact(slices.Sorted(slices.Values(f.Evidence)))
	f.Evidence = f.Evidence[:min(len(f.Evidence), 4)]
	if len(limits) > 0 {
		f.ID = "limit-reached"
		f.Title = "The drivers cannot be judged, since " + strings.Join(slices.Compact(slices.Sorted(slices.Values(limits))), ", and ")
		f.Fix = likely(raiseTheLimit)
	}
	d := &Diagnosis{
		UsableDevices: e.view.usable(), Findings: []Finding{f}, Chain: []Link{{"system", e.systemLines()}},
		isInconclusive: true, report: e.view.Report,
	}
	d.rewrite(display.Escape)
	return d
}

const raiseTheLimit = "Raise the limit, or ask whoever set it, and run doctor again. Applications under the same limit may fail too."

// tightLimits speaks for the drivers that run on any CPU, but offer nothing under a tight limit.
func tightLimits(a *assessment) {
	tight := host.Tight(a.limits)
	for _, d := range a.unexplained() {
		if len(tight) > 0 && d.family.onCPU && len(a.view.devicesOf(d)) == 0 {
			a.explainDriver(d, Finding{
				ID: "limit-reached", Severity: a.errorIfNoneWorks(Warning), Title: d.name() + " offers no device, perhaps for a limit on this process",
				Evidence: display.Map(tight, host.Limit.String), Fix: likely(raiseTheLimit),
			})
		}
	}
}
