// Package summary is the layout of one aligned line for each device.
package summary

import (
	"bufio"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

type column struct {
	title   string
	cell    func(d report.Located) string
	numeric bool
	least   int // how narrow it may be made; 0 for not at all
}

var columns = []column{
	{title: "Device", cell: report.Located.ID},
	{title: "Type", cell: deviceType, least: 4},
	{title: "Name", cell: name, least: 12},
	{title: "OpenCL", cell: version},
	{title: "Driver", cell: answer(query.DriverVersion), least: 6},
	{title: "Units", cell: answer(query.MaxComputeUnits), numeric: true},
	{title: "Clock", cell: answer(query.MaxClockFrequency), numeric: true},
	{title: "Memory", cell: answer(query.GlobalMemSize), numeric: true},
	{title: "fp64", cell: precision(query.DoubleFPConfig)},
	{title: "fp16", cell: precision(query.HalfFPConfig)},
}

// Queries lists what the layout shows.
func Queries(layout.Options) []*query.Query {
	return []*query.Query{
		query.DeviceType, query.DeviceName, query.DeviceVersion, query.DriverVersion, query.MaxComputeUnits,
		query.MaxClockFrequency, query.GlobalMemSize, query.DeviceExtensions, query.DoubleFPConfig, query.HalfFPConfig,
	}
}

// A failure's text would burst its column, and standard error has it.
func answer(q *query.Query) func(report.Located) string {
	return func(d report.Located) string { return display.Answer(q, report.Answer{Value: d.Answer(q).Value}) }
}

func name(d report.Located) string {
	if d.Answer(query.DeviceName).Failure != nil {
		return display.Unknown
	}
	return display.Name(d.Device)
}

func deviceType(d report.Located) string {
	var names []string
	for _, name := range report.TypeNames {
		if d.Device.Is(name.Value) {
			names = append(names, strings.NewReplacer("gpu", "GPU", "cpu", "CPU").Replace(name.Text))
		}
	}
	if names == nil {
		return display.Unknown
	}
	return strings.Join(names, "+")
}

func version(d report.Located) string {
	if d.Device.Version() == 0 {
		return display.Unknown
	}
	return d.Device.Version().MajorMinor()
}

func precision(config *query.Query) func(report.Located) string {
	return func(d report.Located) string {
		if supported, known := d.Device.Supports(config); known {
			return display.YesNo(supported)
		}
		return display.Unknown
	}
}

// Titles returns the headings of the columns.
func Titles() []string { return display.Map(columns, func(c column) string { return c.title }) }

// Cells returns a device's line, escaped.
func Cells(d report.Located) []string {
	return display.Map(columns, func(c column) string { return c.cell(d) })
}

// Write prints the devices of all sources. With several, a first column tells them apart.
func Write(w *bufio.Writer, sources []layout.Source, o layout.Options) {
	shown, first := slices.Concat([]column{{title: "Source", least: 8}}, columns), 0
	if len(sources) == 1 {
		first = 1
	}
	lines := [][]string{append([]string{shown[0].title}, Titles()...)[first:]}
	for _, source := range sources {
		for _, d := range source.Report.Devices() {
			lines = append(lines, append([]string{display.Escape(source.Name)}, Cells(d)...)[first:])
		}
	}
	if shown = shown[first:]; len(lines) == 1 {
		return
	}
	gap := "  "
	widths, fits := fit(shown, lines, len(gap), o.Width)
	if !fits {
		gap = " "
		widths, _ = fit(shown, lines, len(gap), o.Width)
	}
	for _, cells := range lines {
		for i, cell := range cells {
			cell = display.Fit(cell, widths[i])
			if cells[i] = display.Pad(cell, widths[i]); shown[i].numeric {
				cells[i] = cells[i][len(cell):] + cell
			}
		}
		line := strings.TrimRight(strings.Join(cells, gap), " ")
		if o.Width > 0 {
			line = display.Fit(line, o.Width)
		}
		w.WriteString(line + "\n")
	}
}

// fit narrows whichever column has most to spare, until the line fits.
func fit(shown []column, lines [][]string, gap, available int) (widths []int, fits bool) {
	const widest = 200
	widths = make([]int, len(shown))
	total := gap * (len(shown) - 1)
	for i := range shown {
		for _, cells := range lines {
			widths[i] = max(widths[i], min(display.Width(cells[i]), widest))
		}
		total += widths[i]
	}
	for ; available > 0 && total > available; total-- {
		loosest := -1
		for i, c := range shown {
			if c.least > 0 && widths[i] > c.least && (loosest < 0 || widths[i]*shown[loosest].least > widths[loosest]*c.least) {
				loosest = i
			}
		}
		if loosest < 0 {
			return widths, false
		}
		widths[loosest]--
	}
	return widths, true
}
