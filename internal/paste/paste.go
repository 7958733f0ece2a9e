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
	var text strings.Builder
	text.Grow(int(max(size, 0)))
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
	if found, isIntact := readIntactSnapshot(text); isIntact {
		c.add(found)
	} else if err := find(text, &c); err != nil {
		return Result{}, err
	}
	if c.count == 0 && c.doubtful.Report != nil {
		c.consider(c.doubtful)
	}
	switch {
	case c.count == 0 && c.broken != nil:
		return Result{}, c.broken
	case c.count == 0:
		return Result{}, noReport(text, c.otherTool)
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

func noReport(text, otherTool string) error {
	switch start := text[:min(len(text), 4096)]; {
	case strings.TrimSpace(text) == "":
		return errors.New("no clinfo report found: the input is empty")
	case otherTool != "":
		return fmt.Errorf("no clinfo report found: this looks like the output of %s", otherTool)
	case strings.Contains(start, "\x00"):
		return errors.New("no clinfo report found: the input holds NUL bytes, so it is binary, or UTF-16 without a byte-order mark")
	}
	return errors.New("no clinfo report found in the text")
}
