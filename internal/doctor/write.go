package doctor

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/layout/human"
)

// Options say how a diagnosis is shown.
type Options struct {
	Version string
	Verbose bool // with whole logs, and the evidence of notes
	Style   display.Style
}

func (d *Diagnosis) verdict() string {
	verdict := "No device works."
	if d.isInconclusive {
		verdict = "Doctor cannot tell whether OpenCL works."
	}
	if d.UsableDevices > 0 {
		verdict = "OpenCL works, on " + display.Plural(d.UsableDevices, "device") + "."
	}
	if d.Application != nil {
		verdict += " " + d.Application.Verdict
	}
	for _, severity := range []Severity{Error, Warning} {
		others := func(f Finding) bool { return f.Severity != severity }
		if count := len(slices.DeleteFunc(slices.Clone(d.Findings), others)); count > 0 {
			verdict += " " + display.Plural(count, string(severity)) + "."
		}
	}
	return verdict
}

func (f Fix) label() string {
	if f.Tried {
		return "Fix"
	}
	return "Likely fix"
}

func heading(link Link) string { return strings.ToUpper(link.Name[:1]) + link.Name[1:] }

// WriteText prints a diagnosis for a terminal.
func WriteText(w *bufio.Writer, d *Diagnosis, o Options) {
	const margin = 10
	for _, link := range d.Chain {
		fmt.Fprintf(w, "%s%s\n", o.Style.Bold(display.Pad(heading(link), margin)), strings.Join(link.Lines, "\n"+strings.Repeat(" ", margin)))
	}
	for i, f := range d.Findings {
		brief := f.Severity == Note && !o.Verbose
		if !brief || i == 0 || d.Findings[i-1].Severity != Note {
			w.WriteString("\n")
		}
		paint := map[Severity]func(string) string{Error: o.Style.Red, Warning: o.Style.Yellow, Note: o.Style.Dim}[f.Severity]
		fmt.Fprintf(w, "%s %s %s\n", paint(string(f.Severity)+":"), f.Title, o.Style.Dim("["+f.ID+"]"))
		switch {
		case !brief:
			writeDetails(w, f, o)
		case f.Fix.Tried:
			fmt.Fprintf(w, "  Tried: %s\n", f.Fix.Result)
		case len(f.Fix.Commands) > 0:
			fmt.Fprintf(w, "  %s: %s\n", strings.TrimRight(f.Fix.Text, ".:"), strings.Join(f.Fix.Commands, "\n  "))
		}
	}
	paint := o.Style.Green
	if !d.Healthy {
		paint = o.Style.Red
	}
	fmt.Fprintf(w, "\n%s\n", paint(d.verdict()))
}

func writeDetails(w *bufio.Writer, f Finding, o Options) {
	for _, line := range f.Evidence {
		fmt.Fprintf(w, "  - %s\n", line)
	}
	w.WriteString(display.Log(f.Log, "    | ", o.Verbose))
	if f.Fix.Text != "" {
		fmt.Fprintf(w, "  %s: %s\n", f.Fix.label(), f.Fix.Text)
	}
	for _, command := range f.Fix.Commands {
		fmt.Fprintf(w, "      %s\n", o.Style.Bold(command))
	}
	if f.Fix.Tried {
		fmt.Fprintf(w, "  %s %s\n", o.Style.Green("Tried:"), f.Fix.Result)
	}
}

// WriteJSON prints a diagnosis for scripts.
func WriteJSON(w *bufio.Writer, d *Diagnosis, _ Options) { w.WriteString(display.JSON(d)) }

// WriteMarkdown prints the report that maintainers ask for.
func WriteMarkdown(w *bufio.Writer, d *Diagnosis, o Options) {
	bullets := func(lines []string) {
		w.WriteString("\n" + display.Join(lines, "", func(line string) string { return "- " + display.Markdown(line) + "\n" }))
	}
	fmt.Fprintf(w, "## OpenCL support report\n\n**%s** Made by clinfo %s.\n", display.Markdown(d.verdict()), display.Markdown(o.Version))
	for _, f := range d.Findings {
		fmt.Fprintf(w, "\n### %s: %s (`%s`)\n", f.Severity, display.Markdown(f.Title), f.ID)
		bullets(f.Evidence)
		if log := display.Log(f.Log, "", o.Verbose); log != "" {
			w.WriteString("\n" + display.MarkdownBlock(log))
		}
		if f.Fix.Text != "" {
			fmt.Fprintf(w, "\n%s: %s\n", f.Fix.label(), display.Markdown(f.Fix.Text))
		}
		if len(f.Fix.Commands) > 0 {
			w.WriteString("\n" + display.MarkdownBlock(strings.Join(f.Fix.Commands, "\n")))
		}
		if f.Fix.Tried {
			fmt.Fprintf(w, "\nTried: %s\n", display.Markdown(f.Fix.Result))
		}
	}
	for _, link := range d.Chain {
		fmt.Fprintf(w, "\n### %s\n", heading(link))
		bullets(link.Lines)
	}
	var full strings.Builder
	buffered := bufio.NewWriter(&full)
	human.Write(buffered, d.report, layout.Options{})
	buffered.Flush()
	title := "Full report"
	if d.report.Origin.Isolated {
		title += ", from each driver alone"
	}
	w.WriteString("\n" + display.MarkdownDetails(title, display.MarkdownBlock(full.String())))
}
