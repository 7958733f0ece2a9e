package probe

import (
	"context"

	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/wire"
)

// Outcome is what a job gave on one device.
type Outcome struct {
	Result wire.Result // of the job's own type, where it worked
	Failed *Incident   // nil where it worked
}

// Run does a job in a context on each of these devices of the machine's report,
// side by side. The report's problems then include those met here.
func (m *Machine) Run(ctx context.Context, devices []report.Located, job wire.Job, policy Policy) []Outcome {
	outcomes := make([]Outcome, len(devices))
	lanes := make([][]*task, len(devices))
	for i, located := range devices {
		d := m.platforms[located.Platform.Number].online.devices[located.Device.Number]
		lanes[i] = []*task{d.running(job, policy, func(outcome Outcome) { outcomes[i] = outcome })}
	}
	m.runSideBySide(ctx, lanes)
	m.sumUp()
	return outcomes
}

func (d *device) running(job wire.Job, policy Policy, done func(Outcome)) *task {
	t := d.task(job, "")
	t.policy = policy
	t.done = func(r result) bool {
		outcome := Outcome{Result: r.Result}
		if r.failure != nil {
			outcome.Failed = new(t.incident(r))
		}
		done(outcome)
		return true
	}
	return t
}
