// Package page is the layout of one self-contained HTML page, with the devices
// side by side.
package page

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/diff"
	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styles string
	//go:embed page.js
	script string
)

const (
	unfoldedItems = 6
	// matrixRows bounds the matrix, which grows with extensions times devices.
	matrixRows = 2000
)

type page struct {
	Styles   template.CSS
	Script   template.JS
	Subtitle string
	Devices  []heading
	Topics   []topic
	Notes    []string
}

type heading struct{ ID, Name, Type, Platform, Source string }

type topic struct {
	Name    query.Topic
	Rows    []row
	Differs bool
}

type row struct {
	Title, Name string
	Cells       []cell
	Differs     bool
}

type cell struct {
	Class  string
	Text   string
	Items  []string
	Folded bool
	Bar    string // percent of the row's largest size
}

// Queries lists what the layout shows.
func Queries(layout.Options) []*query.Query { return layout.Comparable() }

// Write prints the devices of all sources.
func Write(w *bufio.Writer, sources []layout.Source, o layout.Options) {
	p := page{Styles: template.CSS(styles), Script: template.JS(script)}
	var devices []report.Located
	for _, source := range sources {
		name := display.Escape(source.Name)
		for _, d := range source.Report.Devices() {
			devices = append(devices, d)
			p.Devices = append(p.Devices, heading{d.ID(), display.Name(d.Device), d.Device.TypeName(), display.Tidy(d.Answer(query.PlatformName).TextOrEmpty()), name})
		}
		if name != "" {
			name += ": "
		}
		if len(source.Report.Devices()) == 0 {
			p.Notes = append(p.Notes, name+"no OpenCL device")
		}
		for _, problem := range source.Report.Problems {
			p.Notes = append(p.Notes, name+display.Escape(problem.Message))
		}
	}
	if p.Subtitle = display.Plural(len(devices), "device"); len(sources) > 1 {
		p.Subtitle += " from " + display.Plural(len(sources), "report")
	}
	p.Topics = topics(devices, Queries(o))
	// The template is fixed, so only the writer can fail, and it keeps its error.
	_ = template.Must(template.New("page").Parse(markup)).Execute(w, p)
}

func topics(devices []report.Located, queries []*query.Query) []topic {
	var all []topic
	for _, name := range query.Topics {
		t := topic{Name: name}
		for _, q := range queries {
			answers := display.Map(devices, func(d report.Located) report.Answer { return d.Answer(q) })
			if q.Topic != name || !slices.ContainsFunc(answers, report.Answer.Present) {
				continue
			}
			if q == query.DeviceExtensions {
				t.Rows = append(t.Rows, matrix(answers)...)
			} else {
				t.Rows = append(t.Rows, propertyRow(q, answers))
			}
		}
		if t.Differs = slices.ContainsFunc(t.Rows, func(r row) bool { return r.Differs }); t.Rows != nil {
			all = append(all, t)
		}
	}
	return all
}

func propertyRow(q *query.Query, answers []report.Answer) row {
	stated := slices.DeleteFunc(slices.Clone(answers), func(a report.Answer) bool { return !diff.States(q, a) })
	r := row{Title: title(q), Name: q.Name}
	r.Differs = !q.Volatile && slices.ContainsFunc(stated, func(a report.Answer) bool { return diff.Differ(q, stated[0], a) })
	var largest uint64
	for _, a := range answers {
		size, _ := a.Number()
		largest = max(largest, size)
	}
	for _, a := range answers {
		c := answerCell(q, a)
		if size, known := a.Number(); known && largest > 0 && (q.Unit == query.InBytes || q == query.MaxComputeUnits || q == query.MaxClockFrequency) {
			c.Bar = fmt.Sprintf("%.1f", 100*float64(size)/float64(largest))
		}
		r.Cells = append(r.Cells, c)
	}
	return r
}

var notStated = cell{Class: "absent", Text: "not stated"}

func answerCell(q *query.Query, a report.Answer) cell {
	items, _ := display.Items(q, a.Value)
	switch {
	case !a.Present():
		return notStated
	case a.Failure != nil:
		return cell{Class: "failed", Text: display.Failure(a.Failure)}
	case len(items) > 0:
		return cell{Items: items, Folded: len(items) > unfoldedItems}
	case q.Kind == query.KindBool:
		return cell{Class: display.Answer(q, a), Text: display.Answer(q, a)}
	}
	return cell{Text: display.Answer(q, a)}
}

// matrix has a row for each extension that any device lists.
func matrix(answers []report.Answer) []row {
	has, all := make([]map[string]bool, len(answers)), map[string]bool{}
	for i, a := range answers {
		names, _ := display.Items(query.DeviceExtensions, a.Value)
		has[i] = map[string]bool{}
		for _, name := range names {
			has[i][name], all[name] = true, true
		}
	}
	if len(all) == 0 || len(all) > matrixRows {
		return []row{propertyRow(query.DeviceExtensions, answers)}
	}
	return display.Map(slices.Sorted(maps.Keys(all)), func(name string) row {
		r := row{Name: name}
		for i, a := range answers {
			c := answerCell(query.DeviceAvailable, report.Answer{Value: query.Bool(has[i][name])})
			if a.Value == nil {
				c = answerCell(query.DeviceExtensions, a)
			}
			r.Cells, r.Differs = append(r.Cells, c), r.Differs || a.Value != nil && !has[i][name]
		}
		return r
	})
}

var properWords = map[string]string{"OPENCL": "OpenCL", "INTEL": "Intel", "MEM": "memory", "IMAGE2D": "2D image", "IMAGE3D": "3D image", "SPIRV": "SPIR-V", "ILS": "ILs"}

// title turns CL_DEVICE_GLOBAL_MEM_SIZE into "Global memory size".
func title(q *query.Query) string {
	acronyms := strings.Fields("C ID UUID LUID AMD NV ARM IMG QCOM KHR EXT SVM FP PCI PCIE IL IP SIMD GPU ME AVC YUV ICD P2P SPIR CXX GFXIP EU")
	words := strings.Split(strings.TrimPrefix(strings.TrimPrefix(q.Name, "CL_"), "DEVICE_"), "_")
	for i, word := range words {
		if proper, listed := properWords[word]; listed {
			words[i] = proper
		} else if !slices.Contains(acronyms, word) {
			words[i] = strings.ToLower(word)
		}
	}
	text := strings.Join(words, " ")
	return strings.ToUpper(text[:1]) + text[1:]
}
