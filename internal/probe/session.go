package probe

import (
	"slices"

	"github.com/clinfo/clinfo/internal/opencl"
	"github.com/clinfo/clinfo/internal/report"
	"github.com/clinfo/clinfo/internal/worker"
)

const notRestarted = "the worker could not be restarted"

// session is a line of workers that all open the same things, so that one can
// take over from another.
type session struct {
	name      string // the file that it opens, for messages
	worker    *process
	opening   []worker.Step
	libraries []string // behind each platform that the opening gives
	broken    bool     // a restart has failed, and another would only take as long
}

// shared reports whether several drivers live in the session's workers.
func (s *session) shared() bool {
	return slices.ContainsFunc(s.libraries, func(library string) bool { return library != s.libraries[0] })
}

func (s *session) alive() bool { return s.worker != nil && s.worker.killed.IsZero() }

func (p *prober) newSession(name string) *session {
	s := &session{name: name}
	if p.Preload != "" {
		s.opening = []worker.Step{{Op: worker.Preload, Library: p.Preload}}
	}
	return s
}

// result is what came of a step: a reply, which may hold an error, or a fault.
type result struct {
	worker.Reply
	fault *fault
}

// failure returns nil where the step worked.
func (r *result) failure() *report.Failure {
	switch {
	case r.fault != nil:
		return &r.fault.Failure
	case r.Err == nil:
		return nil
	case r.Err.Reason == opencl.Refused:
		return &report.Failure{Kind: report.Refused, Call: r.Err.Call, Status: r.Err.Status}
	case r.Err.Reason == opencl.Missing:
		// A loader would jump to NULL here.
		return &report.Failure{Kind: report.Crashed, Call: r.Err.Call, Detail: "the function is missing"}
	}
	return &report.Failure{Kind: report.Malformed, Call: r.Err.Call, Detail: r.Err.Detail}
}

// revive starts a worker if the session has none, and brings it to where the last one was.
func (p *prober) revive(s *session) *fault {
	if s.alive() {
		return nil
	}
	skipped := func(detail string) *fault {
		return &fault{Failure: report.Failure{Kind: report.Skipped, Detail: detail}}
	}
	if s.broken {
		return skipped(notRestarted)
	}
	// Go preempts with signals, which interrupt a driver's system calls and, under Wine, meet LLVM's handlers.
	w, err := startWorker(p.System.With("GODEBUG", "asyncpreemptoff=1").Env)
	p.spawning.Lock()
	if p.unstartable = err; err == nil {
		s.worker, p.workers = w, append(p.workers, w)
	}
	p.spawning.Unlock()
	if err != nil {
		return skipped("no worker could be started: " + err.Error())
	}
	var libraries []string
	for _, step := range s.opening {
		r := p.do(s, step)
		if r.fault != nil {
			return r.fault
		}
		libraries = append(libraries, librariesOf(r.Platforms)...)
	}
	if !slices.Equal(libraries, s.libraries) {
		w.kill()
		return skipped("the platforms changed when the worker was restarted")
	}
	return nil
}

// do runs one step, in a new worker if need be.
func (p *prober) do(s *session, step worker.Step) (r result) {
	if r.fault = p.revive(s); r.fault != nil {
		return r
	}
	r.fault = s.worker.run(&exchange{
		lanes: [][]worker.Step{{step}}, timeout: p.Timeout,
		reply:    func(_ int, reply *worker.Reply) { r.Reply = *reply },
		slowCall: func(_ int, call string) { p.waitingFor(s.name, call) },
	})
	return r
}

// extend runs a step that opens something, and has later workers repeat it.
func (p *prober) extend(s *session, step worker.Step) result {
	r := p.do(s, step)
	if r.failure() == nil {
		s.opening = append(s.opening, step)
		s.libraries = append(s.libraries, librariesOf(r.Platforms)...)
	}
	return r
}

func librariesOf(platforms []worker.PlatformRef) []string {
	libraries := make([]string, len(platforms))
	for i, ref := range platforms {
		libraries[i] = ref.Library
	}
	return libraries
}

func (p *prober) waitingFor(library, call string) {
	switch {
	case p.Waiting == nil:
	case call == "":
		p.Waiting("")
	default:
		p.Waiting(call + " in " + library)
	}
}
