package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/host"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/layout/list"
	"github.com/clinfo/clinfo/internal/paste"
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

// reportNumbers is the flag --report.
type reportNumbers []int

func (n *reportNumbers) String() string { return "" }
func (n *reportNumbers) Type() string   { return "int" }

func (n *reportNumbers) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return errors.New("reports are counted from 1")
	}
	*n = append(*n, number)
	return nil
}

func (n *reportNumbers) addFlag(flags *pflag.FlagSet) {
	flags.Var(n, "report", "read report `N` of a text that holds several, counting from 1; once for each file")
}

// readAll reads the files in order. The first --report is the first file's, and so on.
func (n reportNumbers) readAll(paths []string) ([]layout.Source, error) {
	if len(n) > len(paths) {
		return nil, errors.New("--report chooses within a file: give it at most once for each file that is read")
	}
	sources := make([]layout.Source, len(paths))
	for i, path := range paths {
		if path == "-" && slices.Index(paths, path) < i {
			return nil, errors.New("standard input can be read only once")
		}
		choice := paste.Best
		if i < len(n) {
			choice = n[i]
		}
		var err error
		if sources[i], err = readSource(path, choice); err != nil {
			return nil, fmt.Errorf("%s: %w", sources[i].Name, cause(err))
		}
	}
	return sources, nil
}

func readSource(path string, choice int) (source layout.Source, err error) {
	file := os.Stdin
	if source.Name = "standard input"; path != "-" {
		source.Name = path
		if file, err = os.Open(path); err != nil {
			return source, err
		}
		defer file.Close()
	}
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	result, err := paste.Read(file, size, choice)
	if err != nil {
		return source, err
	}
	for _, note := range result.Notes {
		warn(source.Name + ": " + note)
	}
	if source.Report = result.Report; source.Report.Origin.Tool == "" {
		source.Report.Origin.Tool, source.Report.Origin.Time = Version(), time.Now().UTC().Truncate(time.Second)
	}
	return source, nil
}

// warnOfProblems writes a line for each problem, or only for crashes and hangs.
func (r *run) warnOfProblems(source layout.Source, faultsOnly bool) {
	const logLines = 20
	prefix := ""
	if source.Name != "" {
		prefix = source.Name + ": "
	}
	for _, problem := range source.Report.Problems {
		if faultsOnly && !problem.IsFault() {
			continue
		}
		if problem.Kind != report.ProblemText && source.Name != "" {
			problem.Message = "recorded: " + problem.Message
		}
		warn(prefix + problem.Message)
		log := slices.Collect(strings.Lines(display.Lines(problem.Log, "    ")))
		switch {
		case r.verbose:
		case problem.Kind == report.ProblemText:
			log = nil
		case len(log) > logLines:
			log = append(log[:logLines], "    … --verbose shows the rest\n")
		}
		fmt.Fprint(os.Stderr, strings.Join(log, ""))
	}
}

// explainEmpty says what was looked for, and where, if this machine has no device.
func explainEmpty(rep *report.Report) {
	const hint = "'clinfo doctor' tells why, and what to do"
	origin := rep.Origin
	if rep.PlatformCount.Failure != nil {
		return // its problem says why
	}
	if len(rep.Platforms) > 0 {
		warn("no platform has a device; " + hint)
		return
	}
	how := "the loader " + origin.Loader
	if origin.Isolated {
		how = "clinfo, without a loader,"
	}
	if len(origin.Searched) == 0 {
		warn(fmt.Sprintf("no OpenCL platform: %s offers none; %s", how, hint))
		return
	}
	found := "none"
	if len(origin.Drivers) > 0 {
		found = display.Several(display.Map(origin.Drivers, func(d report.Driver) string {
			return fmt.Sprintf("%s (%s)", d.Registration, strings.ReplaceAll(string(d.State), "-", " "))
		}), 8)
	}
	warn(fmt.Sprintf("no OpenCL platform: %s looked for registered drivers in %s, and found %s; %s", how, strings.Join(origin.Searched, " and "), found, hint))
}

func parseDeviceID(text string) (probe.DeviceID, error) {
	platform, device, _ := strings.Cut(text, ":")
	p, errPlatform := strconv.ParseUint(platform, 10, 31)
	d, errDevice := strconv.ParseUint(device, 10, 31)
	if errPlatform != nil || errDevice != nil {
		return probe.DeviceID{}, fmt.Errorf("%q is no device; give P:D, such as 0:1, with the numbers that -l shows", text)
	}
	return probe.DeviceID{Platform: int(p), Device: int(d)}, nil
}

func idOf(d report.Located) probe.DeviceID {
	return probe.DeviceID{Platform: d.Platform.Number, Device: d.Device.Number}
}

// noSuchDevice says what there is instead.
func noSuchDevice(id probe.DeviceID, rep *report.Report) string {
	existing := "there are no devices"
	if devices := rep.Devices(); len(devices) > 0 {
		existing = "the devices are " + display.Several(display.Map(devices, func(d report.Located) string {
			return fmt.Sprintf("%s (%s)", d.ID(), display.Name(d.Device))
		}), 16)
	}
	return fmt.Sprintf("there is no device %d:%d; %s", id.Platform, id.Device, existing)
}
