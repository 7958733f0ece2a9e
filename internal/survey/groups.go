package survey

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/query"
)

// Group is machines that are alike.
type Group struct {
	Machines []*Machine
}

func (g *Group) devices() []device { return g.Machines[0].devices }

// Groups puts machines together whose devices differ in nothing that both state, largest first.
func (f *Fleet) Groups(machines []*Machine) []*Group {
	var exact []*Group
	byKinds := map[string]*Group{}
	for _, m := range machines {
		key := fmt.Sprint(slices.Sorted(slices.Values(display.Map(m.devices, func(d device) int { return d.kind.number }))))
		if byKinds[key] == nil {
			byKinds[key] = &Group{}
			exact = append(exact, byKinds[key])
		}
		byKinds[key].Machines = append(byKinds[key].Machines, m)
	}
	bySize := func(a, b *Group) int { return cmp.Compare(len(b.Machines), len(a.Machines)) }
	slices.SortStableFunc(exact, bySize)

	// Layouts state different properties. Each group is held against the largest only, or the cost would be quadratic.
	const mostCompared = 32
	var merged [][]*Group
	for _, g := range exact {
		// One that states little is like two that differ from each other, so all must agree.
		fits := func(parts []*Group) bool {
			return len(parts) < mostCompared && !slices.ContainsFunc(parts, func(part *Group) bool { return !f.areAlike(g.devices(), part.devices()) })
		}
		if at := slices.IndexFunc(merged[:min(len(merged), mostCompared)], fits); at >= 0 {
			merged[at] = append(merged[at], g)
		} else {
			merged = append(merged, []*Group{g})
		}
	}
	groups := display.Map(merged, join)
	slices.SortStableFunc(groups, bySize)
	return groups
}

// join puts first the machines that state most, since the first stands for the group.
func join(parts []*Group) *Group {
	stated := func(g *Group) (count int) {
		for _, d := range g.devices() {
			count += shared(d.kind, d.kind)
		}
		return count
	}
	slices.SortStableFunc(parts, func(a, b *Group) int { return cmp.Compare(stated(b), stated(a)) })
	return &Group{Machines: slices.Concat(display.Map(parts, func(g *Group) []*Machine { return g.Machines })...)}
}

// areAlike needs some ground: reports that share next to no property are not known to be alike.
func (f *Fleet) areAlike(a, b []device) bool {
	const leastShared = 10
	if len(a) != len(b) {
		return false
	}
	unpaired := slices.Clone(b)
	for _, d := range a {
		at := slices.IndexFunc(unpaired, func(other device) bool {
			return d.kind == other.kind || (!f.differInName(d.kind, other.kind) && shared(d.kind, other.kind) >= leastShared && len(f.differing(d.kind, other.kind)) == 0)
		})
		if at < 0 {
			return false
		}
		unpaired = slices.Delete(unpaired, at, at+1)
	}
	return true
}

func (f *Fleet) differInName(a, b *kind) bool {
	at := slices.Index(f.queries, query.DeviceName)
	return display.Tidy(f.answerAt(a, at).TextOrEmpty()) != display.Tidy(f.answerAt(b, at).TextOrEmpty())
}

func shared(a, b *kind) (count int) {
	for at, id := range a.values {
		if id != 0 && b.values[at] != 0 {
			count++
		}
	}
	return count
}

// describe says what devices a machine has: "4 × Intel Graphics, driver 22.43".
func (f *Fleet) describe(devices []device) string {
	if len(devices) == 0 {
		return "no device selected"
	}
	counted := tally(display.Map(devices, func(d device) string {
		known := f.sample(d.kind, query.DeviceName, query.BoardNameAMD, query.DriverVersion)
		text := display.Shorten(display.Name(known.Device), longestValue)
		if driver := known.Answer(query.DriverVersion); driver.Value != nil {
			text += ", driver " + display.Shorten(display.Answer(query.DriverVersion, driver), longestValue)
		}
		return text
	}))
	return several(display.Map(counted, Count.String), 4)
}

// Count is how often a value occurs.
type Count struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

func (c Count) String() string { return fmt.Sprintf("%d × %s", c.Count, c.Value) }

// tally counts values, commonest first.
func tally(texts []string) []Count {
	counts := map[string]int{}
	for _, text := range texts {
		counts[text]++
	}
	return sorted(counts)
}

func sorted(counts map[string]int) []Count {
	all := display.Map(slices.Sorted(maps.Keys(counts)), func(value string) Count { return Count{Value: value, Count: counts[value]} })
	slices.SortStableFunc(all, func(a, b Count) int { return cmp.Compare(b.Count, a.Count) })
	return all
}
