// Package paste reads reports from text as people post it: it undoes the damage
// of pasting, finds the reports, and has each read by its layout.
package paste

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// MaxSize is the largest input, in bytes.
const MaxSize = 64 << 20

// Best is the choice of a report that takes the first that says most.
const Best = 0

// ErrTooLarge refuses an input past MaxSize.
var ErrTooLarge = errors.New("the input is larger than the limit of 64 MiB")

// Result is the chosen report.
type Result struct {
	Report *report.Report
	Notes  []string // what else the text holds
}

// Read reads the report of that number, counting from 1, or the Best. size is
// the input's, or negative where that is not known.
func Read(in io.Reader, size int64, choice int) (Result, error) {
	if size > MaxSize {
		return Result{}, ErrTooLarge
	}
	if size < 0 {
		size = MaxSize // costs nothing until it is written to, and spares the copies of growing
	}
	var text strings.Builder
	text.Grow(int(size))
	limited := &io.LimitedReader{R: in, N: MaxSize + 1}
	if _, err := io.Copy(&text, transform.NewReader(limited, unicode.BOMOverride(transform.Nop))); err != nil {
		return Result{}, err
	}
	if limited.N == 0 {
		return Result{}, ErrTooLarge
	}
	return Parse(text.String(), choice)
}

// Parse is Read for a text that is already decoded.
func Parse(text string, choice int) (Result, error) {
	c := chooser{choice: choice}
	if err := find(text, &c); err != nil {
		return Result{}, err
	}
	if c.count == 0 && c.doubtful.Report != nil {
		c.consider(c.doubtful)
	}
	switch {
	case c.count == 0 && c.broken != nil:
		return Result{}, c.broken
	case c.count == 0:
		return Result{}, noReport(text)
	case c.chosen == nil:
		return Result{}, fmt.Errorf("there is no report %d: the text holds %s", choice, display.Plural(c.count, "report"))
	}
	result := Result{Report: c.chosen}
	if c.count > 1 && choice == Best {
		listed := strings.Join(c.summaries, "; ")
		if c.count > len(c.summaries) {
			listed += "; …"
		}
		result.Notes = append(result.Notes, fmt.Sprintf("the text holds %d reports, and this is number %d; choose with --report N: %s", c.count, c.chosenNumber, listed))
	}
	if c.broken != nil {
		result.Notes = append(result.Notes, "skipped: "+c.broken.Error())
	}
	return result, nil
}

func noReport(text string) error {
	switch start := text[:min(len(text), 4096)]; {
	case strings.TrimSpace(text) == "":
		return errors.New("no clinfo report found: the input is empty")
	case strings.Contains(start, "\x00"):
		return errors.New("no clinfo report found: the input holds NUL bytes, so it is binary, or UTF-16 without a byte-order mark")
	}
	return errors.New("no clinfo report found in the text")
}

// chooser keeps one report, so that memory does not grow with their number.
type chooser struct {
	choice       int
	count        int
	chosen       *report.Report
	chosenNumber int
	chosenRank   int
	summaries    []string
	doubtful     layout.Found // counts only where there is nothing else
	broken       error        // the first JSON that could not be read
}

func (c *chooser) add(found layout.Found) {
	switch {
	case found.Report == nil:
	case !found.Doubtful:
		c.consider(found)
	case c.doubtful.Report == nil:
		c.doubtful = found
	}
}

func (c *chooser) consider(found layout.Found) {
	const listed = 8
	c.count++
	devices := found.Report.Devices()
	if c.count <= listed {
		name := found.Report.Origin.Layout
		if found.Report.Origin.Tool != "" {
			name = "snapshot"
		}
		c.summaries = append(c.summaries, fmt.Sprintf("%d: %s at line %d, %s", c.count, name, found.Line, display.Plural(len(devices), "device")))
	}
	if rank := rank(devices); c.count == c.choice || c.choice == Best && (c.chosen == nil || rank > c.chosenRank) {
		c.chosen, c.chosenNumber, c.chosenRank = found.Report, c.count, rank
	}
}

// rank puts a device's properties above its bare name, and that above no device.
func rank(devices []report.Located) int {
	for _, d := range devices {
		for q := range d.Device.Answers {
			if q != query.DeviceName {
				return 2
			}
		}
	}
	return min(len(devices), 1)
}
