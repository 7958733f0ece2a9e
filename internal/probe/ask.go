package probe

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

func (p *prober) askLoader() {
	for _, q := range p.plan.Queries {
		if q.Source != query.LoaderSource || p.loader == nil || !p.loader.alive() {
			continue
		}
		// Many loaders lack these queries, so a refusal says nothing.
		if r := p.do(p.loader, worker.Step{Op: worker.LoaderInfo, Token: q.Token}); r.fault != nil {
			p.Incidents = append(p.Incidents, newIncident(p.loader.name, r))
		} else if r.Err == nil {
			if p.Report.Loader == nil {
				p.Report.Loader = report.Answers{}
			}
			p.Report.Loader.Set(q, query.Text(query.CString(r.Data)))
		}
	}
}

// wants reports whether the plan asks anything of a platform's device, or with
// -1, of the platform.
func (plan Plan) wants(platform, device int) bool {
	return len(plan.Only) == 0 || slices.ContainsFunc(plan.Only, func(id DeviceID) bool {
		return id.Platform == platform && (device < 0 || id.Device == device)
	})
}

// listDevices returns the devices that the plan wants.
func (p *prober) listDevices() []*device {
	if p.plan.NullPlatform && p.loader != nil && len(p.platforms) > 0 {
		p.addPlatform(p.loader, worker.NullPlatform, worker.PlatformRef{}).Null = true
	}
	var wanted []*device
	total := 0
	for _, on := range p.platforms {
		if !p.plan.wants(on.Number, -1) {
			continue
		}
		on.DeviceCount, on.Devices = p.list(on, false, query.MaxDevices-total)
		total += len(on.Devices)
		for _, d := range on.Devices {
			if p.plan.wants(on.Number, d.Number) {
				wanted = append(wanted, &device{Device: d, on: on})
			}
		}
	}
	return wanted
}

func (p *prober) list(on *platform, offline bool, room int) (count report.Answer, devices []*report.Device) {
	listing := &task{step: worker.Step{Op: worker.ListDevices, Offline: offline}, on: on}
	listing.done = func(reply *worker.Reply, failure *report.Failure) bool {
		if failure == nil && reply.Count > room {
			failure = p.nonsense(listing, "clGetDeviceIDs", fmt.Sprintf("more than the limit of %d devices in all", query.MaxDevices))
		}
		if count.Failure = failure; failure == nil {
			count = report.Counted(reply.Count)
			for number := range reply.Count {
				devices = append(devices, &report.Device{Number: number, Answers: report.Answers{}})
			}
		}
		return !on.Null // a loader need not take the NULL platform
	}
	p.runInOrder([]*task{listing})
	return count, devices
}

// nonsense records an answer that the driver gave without complaint, but that cannot be used.
func (p *prober) nonsense(t *task, call, detail string) *report.Failure {
	failure := report.Failure{Kind: report.Malformed, Call: call, Detail: detail}
	p.Incidents = append(p.Incidents, t.incident(result{fault: &fault{Failure: failure}}))
	return &failure
}

// stages orders queries so that each comes after those that its gate reads.
func stages(queries []*query.Query) [][]*query.Query {
	if len(queries) == 0 {
		return nil
	}
	wanted, needed := map[*query.Query]bool{}, map[*query.Query]bool{}
	for _, q := range queries {
		wanted[q] = true
		for _, prerequisite := range q.Prerequisites() {
			needed[prerequisite] = true
		}
	}
	earlier := stages(query.Where(func(q *query.Query) bool { return needed[q] }))
	return append(earlier, query.Where(func(q *query.Query) bool { return wanted[q] && !needed[q] }))
}

// ask puts queries to the platforms and the devices: the cheap ones in order,
// then those that need a context, side by side.
func (p *prober) ask(devices []*device, queries []*query.Query, runKernel bool) {
	inStages := stages(queries)
	for _, on := range p.platforms {
		if p.plan.wants(on.Number, -1) {
			for _, stage := range inStages {
				p.runInOrder(p.tasks(on, nil, stage, query.PlatformSource))
			}
		}
	}
	var slow [][]*task
	for _, d := range devices {
		for _, stage := range inStages {
			p.runInOrder(p.tasks(d.on, d, stage, query.DeviceSource))
		}
		lane := p.tasks(d.on, d, queries, query.KernelSource, query.ContextSource)
		if runKernel && !d.located().Facts().NoCompiler {
			lane = append(lane, p.kernelRun(d))
		}
		if len(lane) > 0 {
			slow = append(slow, lane)
		}
	}
	p.runSideBySide(slow)
}

// tasks returns the work for those queries that come from the given sources,
// pass their gates and have no answer yet. d is nil for the platform's.
func (p *prober) tasks(on *platform, d *device, queries []*query.Query, sources ...query.Source) []*task {
	answers, facts := on.Answers, on.Facts
	if d != nil {
		answers, facts = d.Answers, d.located().Facts
	}
	queries = slices.DeleteFunc(slices.Clone(queries), func(q *query.Query) bool {
		return !slices.Contains(sources, q.Source) || answers[q].Present()
	})
	if len(queries) == 0 {
		return nil
	}
	known := facts()
	if p.plan.NoGuessAfterFailure {
		known = known.Least()
	}
	var tasks []*task
	for _, q := range queries {
		if !p.plan.Breadth.covers(q, known) {
			continue
		}
		t, provided := &task{step: stepFor(q, known), on: on, device: d, subject: q.Name}, q.Provided(known)
		// PoCL spends most of a build on its headers, even with a warm cache, and its answer does not depend on the kernel.
		t.step.Lean = q.Source == query.KernelSource && strings.HasPrefix(filepath.Base(on.Library), "libpocl.")
		t.done = func(reply *worker.Reply, failure *report.Failure) bool {
			return p.record(t, q, answers, provided, reply, failure)
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func (b Breadth) covers(q *query.Query, known query.Facts) bool {
	switch {
	case b >= Everything || q.Provided(known):
		return true
	case q.Source == query.KernelSource:
		return b == Plausible && q.Plausible(known) && !known.NoCompiler
	case q.Source == query.ContextSource || q == query.P2PDevicesAMD:
		return false
	}
	return b == Plausible && q.Plausible(known)
}

func stepFor(q *query.Query, known query.Facts) worker.Step {
	ops := [...]worker.Op{
		query.PlatformSource: worker.PlatformInfo, query.DeviceSource: worker.DeviceInfo,
		query.KernelSource: worker.KernelInfo, query.ContextSource: worker.ImageFormats,
	}
	step := worker.Step{Op: ops[q.Source], Token: q.Token, Kind: q.Kind}
	if slices.Contains([]query.Kind{query.KindNumber, query.KindBool, query.KindBits, query.KindEnum, query.KindVersion}, q.Kind) {
		step.Room = 8 // applications never ask a number's size, and Wine 8 crashes if one does
	}
	switch q {
	case query.GlobalFreeMemoryAMD:
		step.Room = 2 * q.Width // its size query counts one value of two
	case query.P2PDevicesAMD:
		step.Room = int(min(known.Peers, query.MaxDevices)) * q.Width // it refuses a size query
	}
	return step
}

// record files an answer, and says whether its failure deserves a warning.
func (p *prober) record(t *task, q *query.Query, answers report.Answers, provided bool, reply *worker.Reply, failure *report.Failure) bool {
	expected := provided && q.Refusal == query.FaultyRefusal && !t.on.Null
	if failure == nil {
		value, err := decode(q, reply)
		if err == nil {
			answers.Set(q, value)
			return false
		}
		failure = &report.Failure{Kind: report.Malformed, Call: infoCalls[q.Source], Detail: err.Error()}
		if expected {
			p.nonsense(t, failure.Call, failure.Detail)
		}
	}
	// A context or a build must work even where the query behind it is a guess.
	onTheWay := failure.Call != infoCalls[q.Source] && failure.Kind != report.Skipped && p.plan.Breadth < Everything
	shown := provided && q.Refusal != query.NormalRefusal || p.plan.Breadth == EverythingWithRefusals
	if shown || onTheWay || failure.IsFault() {
		answers[q] = report.Answer{Failure: failure}
	}
	return expected || onTheWay && !t.on.Null
}

var infoCalls = map[query.Source]string{
	query.PlatformSource: "clGetPlatformInfo", query.DeviceSource: "clGetDeviceInfo",
	query.KernelSource: "clGetKernelWorkGroupInfo", query.ContextSource: "clGetSupportedImageFormats",
}

func decode(q *query.Query, reply *worker.Reply) (query.Value, error) {
	if q.Kind == query.KindImageFormats {
		formats := worker.FormatRequests()
		for i := range min(len(formats), len(reply.Lists)) {
			formats[i].Formats = query.DecodeImageFormats(reply.Lists[i])
		}
		return query.ImageFormats(formats), nil
	}
	value, err := q.Decode(reply.Data)
	if devices, ok := value.(query.Devices); ok && len(devices) == len(reply.Numbers) {
		for i, number := range reply.Numbers {
			devices[i].Number = number
		}
	}
	return value, err
}

func (p *prober) kernelRun(d *device) *task {
	t := &task{step: worker.Step{Op: worker.RunKernel}, on: d.on, device: d}
	t.done = func(reply *worker.Reply, failure *report.Failure) bool {
		var incident *Incident
		if failure != nil {
			failed := t.incident(result{Reply: *reply, fault: &fault{Failure: *failure}})
			incident = &failed
		}
		p.KernelRuns[d.located().ID()] = incident
		return true
	}
	return t
}

// offlineQueries are all that AMD's offline devices survive being asked.
var offlineQueries = []*query.Query{
	query.DeviceName, query.DeviceType, query.GFXIPMajorAMD, query.GFXIPMinorAMD, query.MaxWorkGroupSize, query.DeviceExtensions,
}

func (p *prober) askOffline() {
	if !p.plan.Offline {
		return
	}
	safe := slices.DeleteFunc(slices.Clone(offlineQueries), func(q *query.Query) bool { return !slices.Contains(p.plan.Queries, q) })
	for _, on := range p.platforms {
		if !p.plan.wants(on.Number, -1) {
			continue
		}
		p.runInOrder(p.tasks(on, nil, []*query.Query{query.PlatformExtensions}, query.PlatformSource))
		if !on.Facts().Extensions["cl_amd_offline_devices"] {
			continue
		}
		on.OfflineCount, on.Offline = p.list(on, true, query.MaxDevices)
		for _, offline := range on.Offline {
			p.runInOrder(p.tasks(on, &device{Device: offline, on: on, offline: true}, safe, query.DeviceSource))
		}
	}
}
