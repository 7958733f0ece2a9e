package probe

import (
	"slices"

	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

// nullCalls finds out what an application gets when it names no platform.
type nullCalls struct {
	*prober
	listed []*platform
	chosen *platform       // the loader's default, where it is known
	halted *report.Failure // set after a fault, which more calls would only repeat
}

func (p *prober) tryNullCalls() {
	if !p.plan.NullCalls || p.loader == nil || len(p.platforms) == 0 {
		return
	}
	n := nullCalls{prober: p, listed: slices.DeleteFunc(slices.Clone(p.platforms), func(on *platform) bool { return on.Null })}

	name := n.try(report.NullCall{Kind: report.NullPlatformName}, n.listed[0],
		worker.Step{Op: worker.PlatformInfo, Platform: worker.NullPlatform, Token: query.PlatformName.Token})
	namesakes := slices.DeleteFunc(slices.Clone(n.listed), func(on *platform) bool {
		return name.Failure != nil || on.Answers[query.PlatformName].TextOrEmpty() != name.Platform
	})
	if len(namesakes) > 0 {
		n.chosen = namesakes[0]
	}
	list := n.try(report.NullCall{Kind: report.NullDeviceList}, n.chosen, worker.Step{Op: worker.DescribeNull, Platform: worker.NullPlatform})
	list.Devices = nil
	if list.Failure.Is(query.DeviceNotFound) && len(namesakes) == 1 {
		list.Platform = name.Platform
	}

	n.tryContext(report.NullDefaultContext, n.chosen)
	if len(n.listed) > 1 || n.chosen == nil {
		var other *platform
		if at := slices.IndexFunc(n.listed, func(on *platform) bool { return on != n.chosen && len(on.Devices) > 0 }); at >= 0 {
			other = n.listed[at]
		}
		n.tryContext(report.NullOtherContext, other)
	}
	for _, deviceType := range report.NullDeviceTypes {
		n.try(report.NullCall{Kind: report.NullContextFromType, DeviceType: deviceType}, n.chosen,
			worker.Step{Op: worker.ContextOfType, Platform: worker.NullPlatform, DeviceType: deviceType})
	}
}

func (n *nullCalls) tryContext(kind report.NullCallKind, on *platform) {
	call := report.NullCall{Kind: kind, Failure: &report.Failure{Kind: report.Refused, Status: query.DeviceNotFound}}
	if on == nil && kind == report.NullDefaultContext {
		call.Failure.Status = query.InvalidPlatform
	}
	if on == nil || len(on.Devices) == 0 {
		n.Report.NullCalls = append(n.Report.NullCalls, call)
		return
	}
	call = report.NullCall{Kind: kind, Suffix: on.Answers[query.PlatformICDSuffixKHR].TextOrEmpty()}
	n.try(call, on, worker.Step{Op: worker.UnnamedContext, Platform: on.Number, Devices: len(on.Devices)})
}

// try makes a call that is expected to reach the given platform. The result is
// valid until the next call.
func (n *nullCalls) try(call report.NullCall, on *platform, step worker.Step) *report.NullCall {
	skipped := &report.Failure{Kind: report.Skipped, Detail: "the driver crashed or hung before"}
	if call.Failure = n.halted; on != nil && on.strikes != (strikes{}) {
		call.Failure = skipped
	}
	if call.Failure == nil {
		r := n.do(n.loader, step)
		if call.Failure = r.failure(); call.Failure == nil {
			n.read(&call, r.Reply)
		} else if r.fault != nil {
			incident := newIncident("", r)
			if on != nil {
				incident.Library = on.Library
			}
			if n.halted = skipped; !n.loader.broken {
				n.Incidents = append(n.Incidents, incident)
			}
		}
	}
	n.Report.NullCalls = append(n.Report.NullCalls, call)
	return &n.Report.NullCalls[len(n.Report.NullCalls)-1]
}

func (n *nullCalls) read(call *report.NullCall, reply worker.Reply) {
	switch {
	case call.Kind == report.NullPlatformName:
		call.Platform = query.CString(reply.Data)
	case call.Kind == report.NullDefaultContext || call.Kind == report.NullOtherContext:
	case len(reply.Texts) == 0:
		call.Failure = &report.Failure{Kind: report.Refused, Status: query.DeviceNotFound}
	default:
		call.Devices = reply.Texts
		if number := reply.Numbers[0]; number >= 0 && number < len(n.listed) {
			n.chosen = n.listed[number]
			if call.Kind == report.NullDeviceList {
				call.Suffix = n.chosen.Answers[query.PlatformICDSuffixKHR].TextOrEmpty()
			} else {
				call.Platform = n.chosen.Answers[query.PlatformName].TextOrEmpty()
			}
		}
	}
}
