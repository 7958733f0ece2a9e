package doctor

import (
	"maps"
	"slices"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/report"
)

// renumberDevices makes each incident name its device as the diagnosis lists it.
// A run of one driver calls its platform 0, whatever number the loader gives it.
func (e *evidence) renumberDevices() {
	runs := slices.Collect(maps.Values(e.trials))
	for _, d := range e.drivers {
		runs = append(runs, d.alone, d.afterCXX)
	}
	for _, r := range runs {
		if !r.wasMade() || r.isRenumbered {
			continue
		}
		r.isRenumbered = true
		names := map[string]string{}
		for _, device := range r.Report.Devices() {
			names[device.ID()] = e.nameInView(r, device)
		}
		for i := range r.Incidents {
			r.Incidents[i].Device = names[r.Incidents[i].Device]
		}
		for id, failed := range r.KernelRuns {
			if failed != nil {
				failed.Device = names[id]
			}
		}
	}
}

// nameInView returns the device's number in the loader's run or, where it is not plainly there, its name.
func (e *evidence) nameInView(r *run, device report.Located) string {
	for _, d := range e.drivers {
		here, there := r.devicesOf(d), e.view.devicesOf(d)
		at := slices.Index(here, device)
		if at >= 0 && len(here) == len(there) && display.Name(there[at].Device) == display.Name(device.Device) {
			return there[at].ID()
		}
	}
	return `"` + display.Name(device.Device) + `"`
}
