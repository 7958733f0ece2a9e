package rows

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// convincingRows is how many rows make a report of a text that starts in the
// middle of a device. Other tools and people's remarks share a label or two.
const convincingRows = 8

// Reader reads one report by a table.
type Reader struct {
	layout.Draft
	table   *Table
	special func(layout.Line) bool

	platform *report.Platform // the one being listed
	// name is a "Platform Name" that either starts a platform or heads a
	// section of devices. The next row tells which.
	name     report.Answers
	seen     map[int]bool // the rows that the platform or device has had
	heading  *Row
	value    *pendingValue
	last     *pendingValue // the latest row, until something of the report follows it
	lastLine int
	gaps     int
	firstGap *gap
	nameRank int // the place of the device's name among its rows, once it has been read

	collapsed bool // labels and values are parted by single blanks
	midDevice bool // the text started there
	complete  bool // the device has had its last row
	astray    bool // rows cannot be placed until the next device starts
	closed    bool // no more platforms or devices follow
	adjacent  bool // the last line that was not blank belonged to the report
	skipped   bool // a line has been skipped since the last that did
	rows      int
}

// pendingValue is a row's value while more of its lines may follow.
type pendingValue struct {
	row     *Row
	line    layout.Line
	text    string
	more    strings.Builder
	answers report.Answers
}

// Start implements layout.Syntax.
func (t *Table) Start(line layout.Line, idle bool) layout.Reader {
	e, rest, placed := t.match(line.Text, nil)
	if _, starts := t.IsSpecial(line.Text); !starts && (!placed || !t.canStart(e, rest, idle)) {
		return nil
	}
	r := &Reader{Draft: layout.NewDraft(t.Name, line.Number), table: t}
	if placed {
		r.collapsed = !layout.StartsWithGap(rest)
		r.midDevice = e.scope == deviceScope && (e.row != &t.Device[0] || r.collapsed)
		r.midDevice = r.midDevice || e.scope == platformScope && r.collapsed
	}
	if t.Special != nil {
		r.special = t.Special(r)
	}
	if !r.Take(line) {
		return nil
	}
	return r
}

func (t *Table) canStart(e *entry, rest string, idle bool) bool {
	switch e.scope {
	case platformCountScope:
		return true
	case loaderScope, offlineCountScope:
		return false
	}
	first := e.scope == platformScope || e.row == &t.Device[0]
	return idle || first && layout.StartsWithGap(rest)
}

// Take implements layout.Reader.
func (r *Reader) Take(line layout.Line) bool {
	taken := r.continues(line)
	if !taken {
		if r.value != nil && layout.IsElision(line.Text) && r.value.row.Continues != nil {
			r.fail(r.value, layout.ErrCut)
			r.value = nil
		}
		r.flush()
		if taken = r.special != nil && r.special(line) || r.takeRow(line); taken {
			r.last = r.value
		}
	}
	if taken {
		r.adjacent, r.skipped, r.lastLine = true, false, line.Number
	}
	return taken
}

func (r *Reader) continues(line layout.Line) bool {
	v := r.value
	if v == nil || v.row.Continues == nil || !v.row.Continues(line.Text) {
		return false
	}
	if v.more.Len() <= query.MaxAnswerSize {
		v.more.WriteString("\n" + line.Text)
	}
	return true
}

func (r *Reader) takeRow(line layout.Line) bool {
	e, rest, placed := r.table.match(line.Text, r.heading)
	if !placed || !e.plain(rest) && !r.collapsed {
		return false
	}
	text := strings.TrimSpace(rest)
	var answers report.Answers
	switch e.scope {
	case platformCountScope, deviceCountScope, offlineCountScope:
		return r.takeCount(e, line, text)
	case platformScope:
		answers = r.platformAnswers(e)
	case deviceScope:
		answers = r.deviceAnswers(e, line, text)
	case loaderScope:
		if r.Close(); r.Report.Loader == nil {
			r.Report.Loader = report.Answers{}
		}
		answers = r.Report.Loader
	}
	if answers == nil {
		return false
	}
	r.rows++
	r.heading, r.value = e.under(r.heading), &pendingValue{row: e.row, line: line, text: text, answers: answers}
	return true
}

func (r *Reader) takeCount(e *entry, line layout.Line, text string) bool {
	failure, _ := r.table.ParseFailure(text)
	count := report.Answer{Failure: failure}
	if n, err := layout.ParseDecimal(text); err == nil {
		count.Value = query.Number(n)
	} else if failure == nil && (e.scope == platformCountScope || r.rows == 0) {
		return false
	} else if failure == nil {
		count = r.Unreadable(line.Number, e.label, text, "")
	}
	switch {
	case r.closed:
		return false
	case e.scope == platformCountScope && r.rows == 0:
		r.Report.PlatformCount = count
	case e.scope == deviceCountScope && (r.name != nil || r.ExpectsSection()):
		r.HeadSection()
		r.Section.DeviceCount = count
	case e.scope == offlineCountScope && r.Section != nil:
		r.endDevice()
		r.Section.OfflineCount, r.Offline = count, true
	default:
		return false
	}
	r.rows++
	return true
}

// platformAnswers returns where a platform's row belongs, or nil if not in this report.
func (r *Reader) platformAnswers(e *entry) report.Answers {
	isName := slices.Contains(e.row.Queries, query.PlatformName)
	switch {
	case r.closed:
		return nil
	case isName && (r.platform == nil || r.seen[e.serial] || r.name != nil):
		if r.name != nil {
			r.placeName()
		}
		if !r.ExpectsSection() {
			return nil
		}
		r.name = report.Answers{}
		return r.name
	case r.Section != nil:
		return nil
	case r.name != nil || r.platform == nil || r.seen[e.serial]:
		if r.HasAllPlatforms() && (len(r.Report.Platforms) == 0 || r.platform != nil && r.platform.Null) {
			return nil
		}
		r.listPlatform()
	}
	r.seen[e.serial] = true
	return r.platform.Answers
}

func (r *Reader) listPlatform() {
	r.platform, r.seen = r.AddPlatform(), map[int]bool{}
	if r.name != nil {
		r.platform.Answers, r.name = r.name, nil
		name, _, _ := r.table.match(r.table.nameRow().Label, nil)
		r.seen[name.serial] = true
	}
}

// placeName settles a name that no row of its own has followed.
func (r *Reader) placeName() {
	// Where no count was pasted, the list of platforms ends when a name comes again.
	comesAgain := !r.Report.PlatformCount.Present() && slices.ContainsFunc(r.Report.Platforms, func(p *report.Platform) bool {
		return p.Answers[query.PlatformName].Value == r.name[query.PlatformName].Value
	})
	if r.Section == nil && !r.HasAllPlatforms() && !comesAgain {
		r.listPlatform()
	} else {
		r.HeadSection()
	}
}

// HeadSection starts the devices of the platform that was named last.
func (r *Reader) HeadSection() {
	r.endDevice()
	r.StartSection(r.name[query.PlatformName])
	r.platform, r.name = nil, nil
}

// deviceAnswers returns where a device's row belongs, or nil if not in this report.
func (r *Reader) deviceAnswers(e *entry, line layout.Line, text string) report.Answers {
	starts := e.row == &r.table.Device[0]
	if r.closed || starts && r.rows == 0 && r.table.Device[0].Read(text, report.Answers{}) != nil && !strings.HasPrefix(text, "<") {
		return nil
	}
	if r.name != nil {
		r.HeadSection()
	}
	switch {
	case starts || r.Device == nil:
		// Without a count of devices, stray rows after a list of platforms are another tool's.
		if !r.ExpectsDevice() || !starts && r.rows > 0 && r.Section == nil {
			return nil
		}
		r.endDevice()
		r.AddDevice()
		r.seen = map[int]bool{}
	case r.astray:
		return nil
	case r.seen[e.serial] || e.serial < r.nameRank || r.complete && !r.adjacent:
		if r.astray = true; !r.complete && !r.midDevice {
			r.Warn(line.Number, fmt.Sprintf("%s is out of place, so the rows from here on are skipped: their device is unclear", strings.TrimRight(e.label, " :")))
		}
		return nil
	}
	if r.seen[e.serial] = true; slices.Contains(e.row.Queries, query.DeviceName) {
		r.nameRank = e.serial
	}
	r.complete = r.complete || slices.Contains(e.row.Queries, query.DeviceExtensions)
	return r.Device.Answers
}

func (r *Reader) endDevice() {
	if r.Device != nil && !r.complete {
		a := r.Device.Answers
		// A list with a row for each item may have lost its last ones.
		sizes, listed := a[query.MaxWorkItemSizes].Value.(query.Numbers)
		if dimensions, known := a[query.MaxWorkItemDimensions].Number(); listed && known && uint64(len(sizes)) < dimensions {
			a[query.MaxWorkItemSizes] = report.Answer{Failure: &report.Failure{Kind: report.Unreadable}}
		}
		if len(a) > 1 {
			r.Warn(r.lastLine, fmt.Sprintf("cut short: device %d:%d ends here, before its last rows", r.Section.Number, r.Device.Number))
		}
	}
	r.Device, r.heading, r.nameRank, r.complete, r.astray = nil, nil, 0, false, false
}

// Close ends the platforms and devices.
func (r *Reader) Close() {
	if r.name != nil {
		r.placeName()
	}
	r.endDevice()
	r.closed = true
}

func (r *Reader) flush() {
	v := r.value
	if r.value = nil; v == nil || v.text == layout.NotStated {
		return
	}
	text := v.text + v.more.String()
	if failure, named := r.table.ParseFailure(v.text); failure != nil {
		for _, q := range v.row.Queries {
			if q == named || !slices.Contains(v.row.Queries, named) {
				v.answers[q] = report.Answer{Failure: failure}
			}
		}
		if text = strings.TrimSpace(v.more.String()); text == "" {
			return
		}
	}
	switch {
	case v.row.Read == nil:
	case v.line.Cut && !r.complete && r.Device != nil && strings.Trim(text, "0123456789") == "":
		r.fail(v, layout.ErrCut)
	case len(text) > query.MaxAnswerSize:
		r.fail(v, errors.New("it is past the limit of 16 MiB"))
	default:
		if err := v.row.Read(text, v.answers); err != nil {
			r.fail(v, err)
		}
	}
}

func (r *Reader) fail(v *pendingValue, why error) {
	unreadable := r.Unreadable(v.line.Number, v.row.Label, v.text, why.Error())
	for _, q := range v.row.Queries {
		if !v.row.Shared && v.answers[q].Failure == nil {
			v.answers[q] = unreadable
		}
	}
}

// Ended implements layout.Reader.
func (r *Reader) Ended() bool {
	return r.closed || r.midDevice && r.rows < convincingRows && !r.adjacent ||
		r.name == nil && !r.ExpectsSection() && !r.ExpectsDevice() && (r.Device == nil || r.complete)
}

// Finish implements layout.Reader.
func (r *Reader) Finish() (layout.Found, error) {
	r.flush()
	r.doubtLast()
	r.closeGap()
	r.Close()
	empty := len(r.Report.Platforms) == 0
	if r.midDevice && r.rows < convincingRows || empty && r.Report.PlatformCount.Exceeds(0) && r.HasUnknownRows() {
		return layout.Found{}, nil
	}
	found, err := r.Draft.Finish()
	found.Doubtful = empty && r.collapsed && r.Report.Loader == nil
	return found, err
}
