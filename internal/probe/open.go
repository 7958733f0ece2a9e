package probe

import (
	"cmp"
	"slices"
	"sync"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/opencl"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

const notLoadersNumbering = "each driver was asked alone and the numbering is not the loader's"

// open finds the platforms: through the loader if it works, or else driver by driver.
func (p *prober) open() {
	switch {
	case len(p.Together) > 0:
		p.openTogether()
	case p.Isolate:
		p.discover(p.Loader)
		p.isolate()
		p.loaderProblem("--isolate: " + notLoadersNumbering)
	default:
		p.openLoader()
	}
	p.Report.PlatformCount = report.Counted(len(p.platforms))
	if len(p.workers) == 0 && p.unstartable != nil {
		// Nothing was asked, so nothing is known of the loader or of any driver.
		message := "cannot start a worker process, so no driver was asked: " + p.unstartable.Error()
		p.Report.PlatformCount = report.Answer{Failure: &report.Failure{Kind: report.Skipped, Detail: "no worker process"}}
		p.Report.Problems = []report.Problem{{Kind: report.ProblemCrash, Message: display.Escape(message)}}
		p.drivers, p.Incidents, p.loaderFault = nil, nil, nil
	}
}

// FindLoader opens the loader, but none of its drivers, and returns its file or why there is none.
func FindLoader(options Options) (file string, failure *report.Failure) {
	p := &prober{Options: options}
	_, opened := p.loadLoader()
	for _, w := range p.workers {
		w.kill()
	}
	p.Finish()
	return opened.Path, opened.failure()
}

func (p *prober) loadLoader() (*session, result) {
	names := icd.LoaderNames(p.System)
	if p.Loader != "" {
		names = []string{p.Loader}
	}
	s := p.newSession(names[0])
	opened := p.extend(s, worker.Step{Op: worker.OpenLoader, Library: names[0]})
	for _, name := range names[1:] {
		if opened.Err != nil {
			if other := p.extend(s, worker.Step{Op: worker.OpenLoader, Library: name}); other.Err == nil {
				opened = other
			}
		}
	}
	return s, opened
}

func (p *prober) openLoader() {
	s, opened := p.loadLoader()
	listed := opened
	if opened.failure() == nil {
		p.Report.Origin.Loader, s.name = opened.Path, cmp.Or(opened.Path, s.name)
		listed = p.extend(s, worker.Step{Op: worker.ListPlatforms})
	}
	p.discover(opened.Path)
	if listed.failure() != nil {
		p.bypassLoader(s.name, listed)
		return
	}
	p.loader, p.Report.LoaderLevel = s, opened.Level
	for i, ref := range listed.Platforms {
		p.addPlatform(s, i, ref)
	}
	for _, d := range p.drivers {
		for _, on := range p.platforms {
			if d.Names(p.System, on.Library) {
				d.file, d.state = on.Library, report.DriverWorks
			}
		}
	}
}

// bypassLoader deals with a loader that is missing, or died or hung while it loaded the drivers.
func (p *prober) bypassLoader(name string, failed result) {
	incident := newIncident(name, failed)
	incident.InLoader = true
	if failed.Err != nil {
		incident.Failure.Kind = report.Malformed // a missing function is no crash here
	}
	if p.NoFallback {
		p.Incidents = append(p.Incidents, incident)
		return
	}
	p.isolate()
	consequence := "applications will meet the same fault, so " + notLoadersNumbering
	if failed.fault == nil {
		what := incident.Describe()
		if failed.Err.Reason == opencl.Unloadable {
			what = "cannot open the OpenCL loader: " + display.Escape(failed.Err.Detail)
		}
		if len(p.platforms) > 0 {
			what += "; " + consequence
		}
		p.loaderProblem(what)
		return
	}
	incident.Advice = consequence
	if p.loaderFault = &incident; p.plan.NoGuessAfterFailure {
		p.imitateLoader()
	}
}

func (p *prober) loaderProblem(message string) {
	p.Report.Problems = append(p.Report.Problems, report.Problem{Kind: report.ProblemLoader, Message: message})
}

func (p *prober) discover(loaderFile string) {
	p.rules = icd.Identify(p.System, loaderFile)
	search := p.rules.Discover(p.System)
	p.Report.Origin.Searched = search.Places
	for _, registration := range search.Registrations {
		d := &driver{Registration: registration}
		if registration.Flaw != icd.Sound {
			d.drop("the registration " + string(registration.Flaw))
		}
		p.drivers = append(p.drivers, d)
	}
}

// isolate opens each driver in a worker of its own, all at once, so that any
// number of hangs costs one time-out.
func (p *prober) isolate() {
	p.Report.Origin.Isolated = true
	sessions, results := make([]*session, len(p.drivers)), make([]result, len(p.drivers))
	var opening sync.WaitGroup
	for i, d := range p.drivers {
		if d.Flaw == icd.Sound {
			sessions[i] = p.newSession(d.Library)
			opening.Go(func() { results[i] = p.extend(sessions[i], p.openStep(d.Library)) })
		}
	}
	opening.Wait()
	for i, d := range p.drivers {
		if d.Flaw != icd.Sound {
			continue
		}
		p.judge(d, results[i])
		if p.twin(d) == nil {
			for index, ref := range results[i].Platforms {
				p.addPlatform(sessions[i], index, ref)
			}
		}
	}
}

// imitateLoader keeps, of what isolation found, only what the loader would offer
// without the drivers that take it down. Alone, a driver may offer more.
func (p *prober) imitateLoader() {
	survivors := slices.DeleteFunc(slices.Clone(p.drivers), func(d *driver) bool { return d.state != report.DriverWorks || p.twin(d) != nil })
	p.platforms, p.Report.Platforms = nil, nil
	doubt := ""
	switch {
	case !slices.ContainsFunc(p.drivers, func(d *driver) bool { return d.state == report.DriverCrashed }):
		doubt = "it may be what takes the loader down"
	case p.System.Getenv(icd.LayersVariable) != "":
		doubt = "what $" + icd.LayersVariable + " would leave of it is not known"
	case len(survivors) > 0:
		p.openInOne(survivors, true)
		return
	}
	for _, d := range survivors {
		d.drop(doubt)
	}
}

func (p *prober) openTogether() {
	p.Report.Origin.Isolated = true
	for _, library := range p.Together {
		p.drivers = append(p.drivers, &driver{Registration: icd.Registration{Library: library}})
	}
	p.openInOne(p.drivers, false)
}

// openInOne opens drivers in one worker, in order. checked makes a loader's checks on each.
func (p *prober) openInOne(drivers []*driver, checked bool) {
	s := p.newSession(drivers[0].Library)
	for _, d := range drivers {
		first := len(s.libraries)
		r := p.extend(s, p.openStep(d.Library))
		if p.judge(d, r); checked && d.state == report.DriverWorks {
			if why := p.whyRefused(d, s, first); why != "" {
				d.drop(why)
				continue
			}
		}
		for index, ref := range r.Platforms {
			p.addPlatform(s, first+index, ref)
		}
	}
	// The point is to see the drivers together, so a crash must not part them.
	p.separated = true
}

func (p *prober) openStep(library string) worker.Step {
	step := worker.Step{Op: worker.OpenDriver, Library: library, Binding: opencl.Lazy}
	if p.rules.Kind == icd.Khronos {
		step.Binding = opencl.Eager
	}
	return step
}

func (p *prober) addPlatform(s *session, index int, ref worker.PlatformRef) *platform {
	on := &platform{
		Platform: &report.Platform{Number: len(p.platforms), Library: ref.Library, Answers: report.Answers{}},
		session:  s, index: index, handle: ref.Handle, byCall: map[string]*strikes{},
	}
	p.platforms = append(p.platforms, on)
	p.Report.Platforms = append(p.Report.Platforms, on.Platform)
	return on
}

// separate moves each platform from the loader's worker to one that holds its
// driver alone. A driver's own thread can crash during another driver's call,
// and would do so again after every restart. Numbers stay the loader's, so a
// platform moves only if it is plainly the same one there.
func (p *prober) separate() {
	if p.separated {
		return
	}
	p.separated = true
	if p.System.Getenv(icd.LayersVariable) != "" {
		return // without its layers a platform may answer differently
	}
	var moving sync.WaitGroup
	for _, on := range p.platforms {
		if on.Library != "" && !on.Null {
			moving.Go(func() { p.moveOut(on) })
		}
	}
	moving.Wait()
}

func (p *prober) moveOut(on *platform) {
	alone := p.newSession(on.Library)
	if opened := p.extend(alone, p.openStep(on.Library)); len(opened.Platforms) != 1 {
		return
	}
	if count, listed := on.DeviceCount.Number(); listed {
		if r := p.do(alone, worker.Step{Op: worker.ListDevices}); r.failure() != nil || uint64(r.Count) != count {
			return
		}
	}
	on.session, on.index = alone, 0
}
