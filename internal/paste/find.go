package paste

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/layout/classic"
	"github.com/clinfo/clinfo/internal/layout/human"
	"github.com/clinfo/clinfo/internal/layout/list"
	"github.com/clinfo/clinfo/internal/layout/raw"
)

// finder hands each line to the report under way, or starts another.
type finder struct {
	syntaxes []layout.Syntax
	chooser  *chooser
	reader   layout.Reader
	err      error
}

func find(text string, c *chooser) error {
	f := finder{syntaxes: []layout.Syntax{classic.Syntax(), human.Syntax(), raw.Syntax(), list.Syntax()}, chooser: c}
	var lines lineCleaner
	for segment := range segments(text) {
		joiner := unwrapper{wrap: surveyWrap(lines, segment, f.isRow), isRow: f.isRow, emit: f.splitAndTake}
		var document jsonCollector
		for line := range lines.clean(segment) {
			if taken, complete := document.collect(line); complete {
				joiner.flush()
				f.takeDocument(&document)
			} else if !taken {
				f.refuseQuotedPrintable(line)
				joiner.push(line)
			}
			if f.err != nil {
				return f.err
			}
		}
		joiner.flush()
		if document.open() {
			f.takeDocument(&document)
		}
	}
	f.finish()
	return f.err
}

// segments parts a text before each line that starts a report, since each may
// have been pasted from another terminal.
func segments(text string) iter.Seq[string] {
	const marker = "Number of platforms"
	return func(yield func(string) bool) {
		start := 0
		for searched := 0; ; {
			at := strings.Index(text[searched:], marker)
			if at < 0 {
				yield(text[start:])
				return
			}
			at += searched
			searched = at + len(marker)
			near := max(start, at-24)
			lineStart := near + strings.LastIndexAny(text[near:at], "\r\n") + 1
			if lineStart > near && !strings.Contains(text[lineStart:at], `"`) {
				if !yield(text[start:lineStart]) {
					return
				}
				start = lineStart
			}
		}
	}
}

// The shortest rows are a list's, such as "0: a".
func mayBeRow(text string) bool { return len(text) >= 6 || strings.IndexByte(text, ':') > 0 }

func (f *finder) isRow(text string) bool {
	if mayBeRow(text) {
		for _, syntax := range f.syntaxes {
			if syntax.IsRow(text) {
				return true
			}
		}
	}
	return false
}

// Decoding mail is a mail program's job, and reading it undecoded gives wrong values.
func (f *finder) refuseQuotedPrintable(l line) {
	text := l.trimmed()
	softBreak := len(l.raw) >= 70 && len(l.raw) <= 76 && strings.HasSuffix(text, "=")
	if !softBreak && !strings.HasSuffix(text, "=20") && !strings.Contains(text[:min(len(text), 80)], ":=09") {
		return
	}
	if f.isRow(text) {
		f.err = fmt.Errorf("line %d: this is raw quoted-printable mail; save the message as plain text from a mail program", l.number)
	}
}

func (f *finder) splitAndTake(l layout.Line) {
	const shortestJoined = 24
	for _, syntax := range f.syntaxes {
		if len(l.Text) < shortestJoined {
			break
		}
		splitter, splits := syntax.(layout.Splitter)
		if !splits {
			continue
		}
		if pieces := splitter.Split(l.Text); pieces != nil {
			f.takeEach(pieces, l)
			return
		}
	}
	f.take(l)
}

// takeEach is apart so that only joined lines pay for the loop's allocation.
func (f *finder) takeEach(pieces iter.Seq[string], l layout.Line) {
	for l.Text = range pieces {
		f.take(l)
	}
}

func (f *finder) take(l layout.Line) {
	if f.err != nil || f.reader != nil && f.reader.Take(l) {
		return
	}
	if mayBeRow(l.Text) {
		idle := f.reader == nil || f.reader.Ended()
		for _, syntax := range f.syntaxes {
			if started := syntax.Start(l, idle); started != nil {
				f.finish()
				f.reader = started
				return
			}
		}
	}
	if f.reader != nil {
		f.reader.Skip(l)
	}
}

func (f *finder) finish() {
	if f.reader != nil && f.err == nil {
		var found layout.Found
		found, f.err = f.reader.Finish()
		f.chooser.add(found)
	}
	f.reader = nil
}

func (f *finder) takeDocument(document *jsonCollector) {
	f.finish()
	found, err := document.read()
	switch {
	case errors.Is(err, layout.ErrDevices) || errors.Is(err, layout.ErrPlatforms):
		f.err = err
	case err == nil:
		f.chooser.add(found)
	case f.chooser.broken == nil:
		f.chooser.broken = err
	}
}
