// Package survey says what is usual among many reports, and what stands out.
package survey

import (
	"cmp"
	"encoding/binary"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/diff"
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// Fleet holds many reports in little room: each value once, and each kind of device once.
type Fleet struct {
	queries  []*query.Query // that are compared
	values   []values       // for each of them
	kinds    map[string]*kind
	Machines []*Machine
}

// Machine is one report.
type Machine struct {
	Path, Host string
	Name       string // short, once all have been added
	Trouble    string // why it counts as broken, if it does
	devices    []device
}

type device struct {
	id   string
	kind *kind
}

// kind is the devices that have the same values.
type kind struct {
	number int
	values []valueID // for each query
}

// valueID is a place in a query's values, counted from 1. 0 stands for none stated.
type valueID uint32

// values are the different answers to one query.
type values struct {
	answers []report.Answer
	byText  map[string]valueID
	// approximate are the numbers that others within 1% are taken for, in order.
	approximate []uint64
}

// NewFleet returns a fleet that compares all but what differs by nature, and the ignored.
func NewFleet(ignored []*query.Query) *Fleet {
	queries := slices.DeleteFunc(diff.Queries(), func(q *query.Query) bool { return diff.DiffersByNature(q) || slices.Contains(ignored, q) })
	return &Fleet{queries: queries, values: make([]values, len(queries)), kinds: map[string]*kind{}}
}

// AddUnreadable records a file that holds no report.
func (f *Fleet) AddUnreadable(path string, why error) {
	f.Machines = append(f.Machines, &Machine{Path: path, Trouble: "cannot be read: " + display.Escape(why.Error())})
}

// Add records a report, which it does not keep.
func (f *Fleet) Add(source layout.Source) *Machine {
	m := &Machine{Path: source.Name, Host: source.Report.Origin.Host, Trouble: troubleOf(source)}
	for _, d := range source.Report.Devices() {
		m.devices = append(m.devices, device{id: d.ID(), kind: f.kindOf(d)})
	}
	f.Machines = append(f.Machines, m)
	return m
}

func troubleOf(source layout.Source) string {
	var troubles []string
	if source.HasNoDevice {
		troubles = append(troubles, layout.WhyEmpty(source.Report))
	} else if isWhole, _ := source.Report.Counts(); !isWhole && !source.Report.Origin.Live() {
		troubles = append(troubles, "the report is cut, and may lack devices")
	}
	if at := slices.IndexFunc(source.Report.Problems, report.Problem.IsFault); at >= 0 {
		problem := source.Report.Problems[at]
		what := map[report.ProblemKind]string{report.ProblemCrash: " crashed", report.ProblemTimeout: " hung"}[problem.Kind]
		troubles = append(troubles, display.Escape(path.Base(cmp.Or(filepath.ToSlash(problem.Library), "a driver or worker")))+what)
	}
	return strings.Join(troubles, "; ")
}

func (f *Fleet) kindOf(d report.Located) *kind {
	ids := make([]valueID, len(f.queries))
	key := make([]byte, 0, 2*len(ids))
	for i, q := range f.queries {
		if answer := d.Answer(q); diff.States(q, answer) {
			ids[i] = f.values[i].idOf(q, answer, diff.IsApproximate(q, d.Device))
		}
		key = binary.AppendUvarint(key, uint64(ids[i]))
	}
	if f.kinds[string(key)] == nil {
		f.kinds[string(key)] = &kind{number: len(f.kinds), values: ids}
	}
	return f.kinds[string(key)]
}

func (v *values) idOf(q *query.Query, answer report.Answer, isApproximate bool) valueID {
	var text string
	switch value := answer.Value.(type) {
	case query.Number:
		if isApproximate {
			value = query.Number(v.standInFor(uint64(value)))
			answer.Value = value
		}
		text = display.Decimal(uint64(value))
	case query.Text:
		text = string(value)
	case query.Bits:
		text = display.Decimal(value.Set) + "/" + display.Decimal(value.Unstated)
	default:
		text = display.Answer(q, answer)
	}
	if id, isKnown := v.byText[text]; isKnown {
		return id
	}
	if v.byText == nil {
		v.byText = map[string]valueID{}
	}
	text = strings.Clone(text) // a part of a text would keep the whole file in memory
	if _, isText := answer.Value.(query.Text); isText {
		answer.Value = query.Text(text)
	}
	v.answers = append(v.answers, answer)
	v.byText[text] = valueID(len(v.answers))
	return v.byText[text]
}

func (v *values) standInFor(n uint64) uint64 {
	at, _ := slices.BinarySearch(v.approximate, n)
	for _, neighbour := range v.approximate[max(at-1, 0):min(at+1, len(v.approximate))] {
		if diff.AreClose(n, neighbour) {
			return neighbour
		}
	}
	v.approximate = slices.Insert(v.approximate, at, n)
	return n
}

// answerAt returns a kind's answer to the query at that place.
func (f *Fleet) answerAt(k *kind, at int) report.Answer {
	if at < 0 || k.values[at] == 0 {
		return report.Answer{}
	}
	return f.values[at].answers[k.values[at]-1]
}

// sample returns a device that has a kind's answers to some queries.
func (f *Fleet) sample(k *kind, queries ...*query.Query) report.Located {
	d := report.Located{Platform: &report.Platform{}, Device: &report.Device{Answers: report.Answers{}}}
	for _, q := range queries {
		d.Device.Answers[q] = f.answerAt(k, slices.Index(f.queries, q))
	}
	return d
}

// differing lists the places of the queries that both kinds state, with different answers.
func (f *Fleet) differing(a, b *kind) (places []int) {
	for at, id := range a.values {
		if other := b.values[at]; id == other || id == 0 || other == 0 {
			continue
		}
		q, one, other := f.queries[at], f.answerAt(a, at), f.answerAt(b, at)
		n, isNumber := one.Number()
		m, _ := other.Number()
		// Two numbers can be close, though each was taken for another.
		areClose := isNumber && q.Unit == query.InBytes && diff.AreClose(n, m)
		if !areClose && diff.Differ(q, one, other) {
			places = append(places, at)
		}
	}
	return places
}

// name gives each machine a short name: its host's if those tell them all apart, or else its file's.
func (f *Fleet) name() {
	short := layout.ShortNames(display.Map(f.Machines, func(m *Machine) string { return m.Path }))
	hosts := map[string]int{}
	for _, m := range f.Machines {
		hosts[m.Host]++
	}
	isRepeated := func(m *Machine) bool { return m.Host != "" && hosts[m.Host] > 1 }
	byHost := !slices.ContainsFunc(f.Machines, isRepeated)
	for i, m := range f.Machines {
		m.Name = display.Escape(short[i])
		if byHost && m.Host != "" && len(f.Machines) > 1 {
			m.Name = display.Escape(m.Host)
		}
	}
}

func (f *Fleet) deviceCount() (count int) {
	for _, m := range f.Machines {
		count += len(m.devices)
	}
	return count
}
