package cli

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/layout/list"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/report"
)

// machine holds the flags that say how this machine's drivers are reached.
type machine struct {
	timeout timeout
	isolate bool
	loader  string
}

type timeout time.Duration

func (t *timeout) String() string { return time.Duration(*t).String() }
func (t *timeout) Type() string   { return "duration" }

func (t *timeout) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("give a time above zero with its unit, such as 20s or 500ms")
	}
	*t = timeout(duration)
	return nil
}

func (m *machine) addFlags(flags *pflag.FlagSet, withIsolate bool) {
	m.timeout = timeout(probe.DefaultTimeout)
	flags.Var(&m.timeout, "timeout", "give up on one driver call after this `TIME`")
	flags.StringVar(&m.loader, "loader", "", "open the libOpenCL at `PATH` instead of the system's")
	if withIsolate {
		flags.BoolVar(&m.isolate, "isolate", false, "bypass the loader, and ask each driver in a process of its own")
	}
}

func (m *machine) options() probe.Options {
	var line progress
	return probe.Options{
		System: host.This(), Timeout: time.Duration(m.timeout), Isolate: m.isolate, Loader: m.loader,
		Waiting: func(what string) {
			if what != "" {
				what = "waiting for " + what
			}
			line.show(what)
		},
	}
}

func (r *run) probe(m *machine, plan probe.Plan) layout.Source {
	outcome := probe.Run(m.options(), plan)
	r.outcomes = append(r.outcomes, outcome)
	outcome.Report.Origin.Tool = Version()
	return layout.Source{Report: outcome.Report}
}

// inventory returns this machine's platforms and devices, by name only.
func (r *run) inventory(m *machine) *report.Report {
	return r.probe(m, probe.Plan{Queries: list.Queries(layout.Options{})}).Report
}
