package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/icd"
	"github.com/clinfo/clinfo/internal/opencl"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

// driver is a registration and what became of it.
type driver struct {
	icd.Registration
	file   string             // the library that was really loaded
	state  report.DriverState // empty until known
	detail string
}

func (d *driver) drop(why string) { d.state, d.detail = report.DriverDropped, why }

// judge records what opening a driver gave.
func (p *prober) judge(d *driver, opened result) {
	d.file = opened.Path
	switch err := opened.Err; {
	case opened.fault != nil:
		d.file = cmp.Or(d.file, d.Library)
		d.state = report.DriverCrashed
		p.Incidents = append(p.Incidents, newIncident(d.file, opened))
	case err == nil && len(opened.Platforms) == 0:
		d.state = report.DriverIdle
	case err == nil:
		d.file, d.state = cmp.Or(opened.Platforms[0].Library, d.file), report.DriverWorks
	case err.Reason == opencl.Unloadable:
		d.drop(err.Call + loadFailed + err.Detail)
	case err.Reason == opencl.Missing:
		d.drop(notADriver + ": it has no " + err.Call)
	default:
		d.drop(err.Call + " " + outcome(opened.failure()))
	}
}

const (
	loadFailed = " failed: "
	notADriver = "the library is not an OpenCL driver"
)

// LoadError returns the system's words for why a driver's library does not load, or "".
func LoadError(d report.Driver) string {
	_, words, _ := strings.Cut(d.Detail, loadFailed)
	return words
}

// IsNoDriver reports whether the library loads, but has no ICD entry point.
func IsNoDriver(d report.Driver) bool { return strings.HasPrefix(d.Detail, notADriver) }

// explainDropped opens, in the loader's worker, each registration that gave no
// platform. That yields the error that the loader met and kept to itself.
func (p *prober) explainDropped() {
	if !p.plan.NameDropped || p.loader == nil {
		return
	}
	s := p.loader
	for _, d := range p.drivers {
		if d.state != "" {
			continue
		}
		if !s.alive() {
			s = p.newSession(d.Library)
		}
		opened := p.do(s, p.openStep(d.Library))
		p.judge(d, opened)
		offered := slices.ContainsFunc(p.platforms, func(on *platform) bool { return on.Library == d.file || p.holds(on, opened) })
		if d.state == report.DriverWorks && !offered {
			d.drop(cmp.Or(p.whyRefused(d, s, s.worker.platforms-len(opened.Platforms)), "it offers a platform, but the loader does not take it"))
		}
	}
}

func (p *prober) holds(on *platform, opened result) bool {
	return slices.ContainsFunc(opened.Platforms, func(ref worker.PlatformRef) bool { return ref.Handle == on.handle })
}

// whyRefused repeats the checks that loaders make on a platform. It returns "" if they pass.
func (p *prober) whyRefused(d *driver, s *session, index int) string {
	for _, q := range []*query.Query{query.PlatformExtensions, query.PlatformICDSuffixKHR} {
		r := p.do(s, worker.Step{Op: worker.PlatformInfo, Platform: index, Token: q.Token})
		if r.fault != nil {
			p.Incidents = append(p.Incidents, newIncident(d.file, r))
		}
		if failure := r.failure(); failure != nil {
			return fmt.Sprintf("clGetPlatformInfo(%s) %s", q.Name, outcome(failure))
		}
		if q == query.PlatformExtensions && !strings.Contains(string(r.Data), "cl_khr_icd") {
			return "its platform does not list cl_khr_icd"
		}
	}
	return ""
}

// twin returns an earlier registration of the same library, or nil.
func (p *prober) twin(d *driver) *driver {
	for _, other := range p.drivers[:slices.Index(p.drivers, d)] {
		if d.state == report.DriverWorks && p.System.SameFile(other.file, d.file) {
			return other
		}
	}
	return nil
}

// registrationProblem returns the line for a driver that was dropped or is there twice.
func (p *prober) registrationProblem(d *driver) (report.Problem, bool) {
	problem := report.Problem{Kind: report.ProblemRegistration, Library: d.Library}
	if twin := p.twin(d); twin != nil {
		problem.Message = fmt.Sprintf("%s is registered twice, by %s and %s; remove one", d.file, twin.Source, d.Source)
	} else if d.state == report.DriverDropped {
		problem.Message = fmt.Sprintf("%s: driver dropped: %s; %s", describeDriver(d.Library, d.Source), d.detail, tryDoctor)
	}
	problem.Message = display.Escape(problem.Message)
	return problem, problem.Message != ""
}

func describeDriver(library, registration string) string {
	if library == "" || registration == "" {
		return cmp.Or(library, registration, "a driver")
	}
	return library + " (" + registration + ")"
}

func (p *prober) registrationOf(library string) string {
	for _, d := range p.drivers {
		if d.file == library && library != "" {
			return d.Source
		}
	}
	return ""
}

// health lists each registration, and each library that none accounts for.
func (p *prober) health() []report.Driver {
	drivers := slices.Clone(p.drivers)
	for _, on := range p.platforms {
		if on.Library != "" && !slices.ContainsFunc(drivers, func(d *driver) bool { return d.file == on.Library }) {
			drivers = append(drivers, &driver{file: on.Library, state: report.DriverWorks})
		}
	}
	var health []report.Driver
	for _, d := range drivers {
		entry := report.Driver{Registration: d.Source, Library: cmp.Or(d.file, d.Library), State: d.state, Detail: d.detail}
		for _, incident := range p.Incidents {
			if incident.Library == d.file && d.file != "" && incident.Failure.IsFault() {
				entry.State, entry.Detail = report.DriverCrashed, incident.what()
				if incident.Failure.Kind == report.TimedOut {
					entry.State = report.DriverHung
				}
			}
		}
		if entry.State != "" {
			health = append(health, entry)
		}
	}
	return health
}
