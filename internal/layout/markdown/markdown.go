// Package markdown is the layout for bug trackers: a table of the devices, and
// each one's details folded below it.
package markdown

import (
	"bufio"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/layout/summary"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// Queries lists what the layout shows. Image formats would fill a tracker's limit by themselves.
func Queries(layout.Options) []*query.Query { return layout.Comparable() }

// Write prints a report.
func Write(w *bufio.Writer, r *report.Report, o layout.Options) {
	devices := r.Devices()
	if len(devices) == 0 {
		w.WriteString("No OpenCL device, on " + display.Plural(len(r.RealPlatforms()), "platform") + ".\n")
	} else {
		w.WriteString(display.MarkdownHeader(summary.Titles()...))
	}
	for _, d := range devices {
		w.WriteString(display.MarkdownRow(summary.Cells(d)...))
	}
	for i, problem := range r.Problems {
		if i == 0 {
			w.WriteString("\nProblems:\n\n")
		}
		w.WriteString("- " + display.Markdown(display.Escape(problem.Message)) + "\n")
	}
	queries := Queries(o)
	for _, d := range devices {
		w.WriteString("\n" + display.MarkdownDetails(d.ID()+" "+display.Name(d.Device), details(d, queries)))
	}
}

func details(d report.Located, queries []*query.Query) string {
	var table strings.Builder
	table.WriteString(display.MarkdownHeader("Property", "Value"))
	for _, topic := range query.Topics {
		heading := "| **" + string(topic) + "** | |\n"
		for _, q := range queries {
			if answer := d.Answer(q); q.Topic == topic && answer.Present() {
				table.WriteString(heading + display.MarkdownRow(q.Name, display.Answer(q, answer)))
				heading = ""
			}
		}
	}
	return table.String()
}
