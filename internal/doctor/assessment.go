package doctor

import (
	"cmp"
	"slices"

	"github.com/clinfo/clinfo/internal/host"
)

// assessment is one pass of the rules over the evidence.
type assessment struct {
	*evidence
	findings []Finding
	wanted   []trial // that rules asked for, and that have not been run

	explainedDrivers map[*driver]bool
	explainedGPUs    map[string]bool // by address
	faultExplained   bool            // a crash or hang in the loader's run
}

func assess(e *evidence) *assessment {
	a := &assessment{evidence: e, explainedDrivers: map[*driver]bool{}, explainedGPUs: map[string]bool{}}
	for _, apply := range rules {
		apply(a)
	}
	a.sort()
	return a
}

func (a *assessment) sort() {
	slices.SortStableFunc(a.findings, func(one, other Finding) int { return cmp.Compare(one.Severity.rank(), other.Severity.rank()) })
}

// rank is lowest for the gravest.
func (s Severity) rank() int { return slices.Index([]Severity{Error, Warning, Note}, s) }

// add records a finding. Those with one id and one title become one, with the evidence of all.
func (a *assessment) add(f Finding) {
	at := slices.IndexFunc(a.findings, func(other Finding) bool { return other.ID == f.ID && other.Title == f.Title })
	if at < 0 {
		a.findings = append(a.findings, f)
		return
	}
	merged := &a.findings[at]
	if f.Severity.rank() < merged.Severity.rank() {
		merged.Severity = f.Severity
	}
	for _, line := range f.Evidence {
		if !slices.Contains(merged.Evidence, line) {
			merged.Evidence = append(merged.Evidence, line)
		}
	}
}

// explainDriver adds a finding that explains a driver, and with it the GPUs that it is for.
func (a *assessment) explainDriver(d *driver, f Finding) {
	a.add(f)
	a.explainedDrivers[d] = true
	if d.alone.fault() != nil {
		a.faultExplained = true
	}
	for _, gpu := range a.gpus {
		if d.family.isFor(gpu) {
			a.explainedGPUs[gpu.Address] = true
		}
	}
}

// explainGPU adds a finding that explains a GPU, and with it why its drivers offer nothing.
// While another GPU works, that is no error.
func (a *assessment) explainGPU(gpu host.GPU, f Finding) {
	a.setAside(gpu)
	f.Severity = a.mildIfAGPUWorks(f.Severity, Warning)
	f.Evidence = append(f.Evidence, "no driver offers "+gpuName(gpu))
	a.add(f)
}

// setAside takes a GPU off the list of those to explain.
func (a *assessment) setAside(gpu host.GPU) {
	a.explainedGPUs[gpu.Address] = true
	for _, d := range a.drivers {
		if d.family.isFor(gpu) && d.alone.fault() == nil && d.alone.count() == 0 && loadError(d.alone, d) == "" {
			a.explainedDrivers[d] = true
		}
	}
}

// explainRestored adds a finding whose fix a trial has shown to bring back devices,
// which explains their drivers and GPUs too.
func (a *assessment) explainRestored(fixed *run, f Finding) {
	a.add(f)
	for _, gpu := range a.gpus {
		if fixed.offers(gpu) {
			a.explainedGPUs[gpu.Address] = true
		}
	}
	for _, d := range a.drivers {
		if len(fixed.devicesOf(d)) > len(a.view.devicesOf(d)) {
			a.explainedDrivers[d] = true
		}
	}
}

// unexplained lists the drivers that no finding is about yet.
func (a *assessment) unexplained() []*driver {
	return slices.DeleteFunc(slices.Clone(a.drivers), func(d *driver) bool { return a.explainedDrivers[d] })
}

// lostGPUs lists the GPUs that could have an OpenCL device but have none, and that no finding explains yet.
func (a *assessment) lostGPUs() []host.GPU {
	return slices.DeleteFunc(slices.Clone(a.gpus), func(gpu host.GPU) bool {
		return notForOpenCL(gpu) != "" || a.explainedGPUs[gpu.Address] || a.mayBeOffered(gpu)
	})
}

func (a *assessment) found(id string) bool {
	return slices.ContainsFunc(a.findings, func(f Finding) bool { return f.ID == id })
}

func (a *assessment) hasError() bool {
	return slices.ContainsFunc(a.findings, func(f Finding) bool { return f.Severity == Error })
}

// try returns a trial's run. The first time that is notRun, and the rules are applied again once it has been made.
func (a *assessment) try(t trial) *run {
	if made, found := a.trials[t]; found {
		return made
	}
	if !slices.Contains(a.wanted, t) {
		a.wanted = append(a.wanted, t)
	}
	return notRun
}

// errorIfNoneWorks is the severity of what only narrows the choice while some device works.
func (e *evidence) errorIfNoneWorks(mild Severity) Severity {
	if e.view.usable() == 0 {
		return Error
	}
	return mild
}

// mildIfAGPUWorks lowers a severity to mild where the user has a GPU to work with.
func (e *evidence) mildIfAGPUWorks(severity, mild Severity) Severity {
	if len(e.workingGPUs()) > 0 && severity.rank() < mild.rank() {
		return mild
	}
	return severity
}
