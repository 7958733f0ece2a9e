// Package redact takes what identifies a person or a machine out of a report.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clinfo/clinfo/internal/display"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// Identity is who and where the program runs.
type Identity struct {
	Users []string
	Host  string
	Home  string
}

// Redactor gives equal identifiers equal stand-ins, so that a card which is
// offered twice can still be seen to be.
type Redactor struct {
	rules    []rule
	hosts    []string
	standIns map[string]query.Bytes
	count    int // of the stand-ins made
}

type rule struct {
	pattern     *regexp.Regexp
	replacement string
}

// between matches what ends a word in any script, which \b does only in ASCII.
const between = `[^\pL\pM\pN_]`

// noise matches what ends in a letter or a digit but is no part of the next word:
// a terminal's colour code, and a control character that has been escaped.
const noise = `(?:\x1b|\\x1b)\[[0-9;]*[A-Za-z]|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|\\[tnr]`

// cutShort matches the first letters of a text, from least of them on, before the mark of a cut.
func cutShort(text string, least int) string {
	starts := []string{regexp.QuoteMeta(text)}
	for at := range text {
		if at >= least {
			starts = append(starts, regexp.QuoteMeta(text[:at]))
		}
	}
	return `(?:` + strings.Join(starts, "|") + `)` + display.CutMark
}

// stockNames name nobody, and are words of fixes and of drivers' answers.
var stockNames = []string{"root", "ubuntu", "debian", "fedora", "nvidia", "amd", "intel", "mesa", "pocl", "cuda", "rocm", "opencl", "gpu", "cpu", "docker", "render", "video"}

// New returns a redactor of that identity, and of anyone's home folder.
func New(id Identity) *Redactor {
	r := &Redactor{standIns: map[string]query.Bytes{}}
	if home := strings.TrimRight(id.Home, `/\`); len(home) > 3 {
		const beforePath = `(^|` + noise + `|[^\w/.-]|\B/)`
		r.add(beforePath+regexp.QuoteMeta(home)+`($|`+between+`)`, "$1/home/USER$2")
		r.add(beforePath+cutShort(home, strings.LastIndexAny(home, `/\`)+2), "$1/home/USER")
	}
	r.add(`(/home/|/Users/|/run/media/)[^/\s:;,'"()]+`, "${1}USER")
	r.add(`(?i)([a-z]:\\Users\\)[^\\:;"]+`, "${1}USER")
	r.add(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, "UUID")
	r.add(`(`+noise+`|\b)(?i)(GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*`, "$1$2-UUID")
	r.addHost(id.Host)
	for _, user := range id.Users {
		r.addName(user, "USER")
	}
	return r
}

func (r *Redactor) add(pattern, replacement string) {
	r.rules = append(r.rules, rule{regexp.MustCompile(pattern), replacement})
}

func (r *Redactor) addHost(name string) {
	const mostHosts, longestName = 16, 255 // each makes every text slower to redact
	if slices.Contains(r.hosts, name) || len(r.hosts) == mostHosts || len(name) > longestName || !utf8.ValidString(name) {
		return
	}
	r.hosts = append(r.hosts, name)
	short, _, _ := strings.Cut(name, ".")
	r.addName(name, "HOST")
	r.addName(short, "HOST")
}

func (r *Redactor) addName(name, standIn string) {
	if len(name) < 2 || slices.Contains(stockNames, strings.ToLower(name)) {
		return
	}
	r.add(`/`+regexp.QuoteMeta(name)+`([_\d])`, "/"+standIn+"$1") // elsewhere this would spoil names such as cl_arm_printf
	for range 2 {                                                 // neighbours share what stands between them
		r.add(`(^|`+noise+`|`+between+`)`+regexp.QuoteMeta(name)+`($|`+between+`)`, "${1}"+standIn+"$2")
	}
	r.add(`(^|`+noise+`|`+between+`)`+cutShort(name, 3), "${1}"+standIn+display.CutMark)
}

// Text redacts a text.
func (r *Redactor) Text(text string) string {
	for _, rule := range r.rules {
		text = rule.pattern.ReplaceAllString(text, rule.replacement)
	}
	return text
}

// Each redacts texts in place.
func (r *Redactor) Each(texts ...*string) {
	for _, text := range texts {
		*text = r.Text(*text)
	}
}

// Learn takes note of the host that a report names, which may be another machine.
func (r *Redactor) Learn(rep *report.Report) {
	if rep.Origin.Host != "" {
		r.addHost(rep.Origin.Host)
	}
}

// Report redacts a report in place.
func (r *Redactor) Report(rep *report.Report) {
	r.Learn(rep)
	if rep.Origin.Host != "" {
		rep.Origin.Host = "HOST"
	}
	r.Each(&rep.Origin.Loader)
	rep.Origin.Searched = display.Map(rep.Origin.Searched, r.Text)
	for i := range rep.Origin.Drivers {
		d := &rep.Origin.Drivers[i]
		r.Each(&d.Registration, &d.Library, &d.Detail)
	}
	for i := range rep.Problems {
		p := &rep.Problems[i]
		r.Each(&p.Library, &p.Message, &p.Log)
	}
	for i := range rep.NullCalls {
		call := &rep.NullCalls[i]
		r.Each(&call.Platform, &call.Suffix)
		call.Devices = display.Map(call.Devices, r.Text)
		r.failure(call.Failure)
	}
	r.answers(rep.Loader)
	for _, p := range rep.Platforms {
		r.Each(&p.Library)
		r.answers(p.Answers)
		r.failure(p.DeviceCount.Failure)
		for _, d := range slices.Concat(p.Devices, p.Offline) {
			r.answers(d.Answers)
		}
	}
}

func (r *Redactor) failure(f *report.Failure) {
	if f != nil {
		r.Each(&f.Detail)
	}
}

func (r *Redactor) answers(answers report.Answers) {
	for _, q := range query.All { // in order, so that stand-ins are numbered alike each time
		isIdentifier := q.Kind == query.KindUUID || q.Kind == query.KindLUID
		switch v := answers[q].Value.(type) {
		case query.Text:
			answers.Set(q, query.Text(r.Text(string(v))))
		case query.Texts:
			answers.Set(q, query.Texts(display.Map(v, r.Text)))
		case query.NamedVersions:
			for i := range v {
				r.Each(&v[i].Name)
			}
		case query.Bytes:
			if isIdentifier {
				answers.Set(q, r.standIn(v))
			}
		case nil:
			if f := answers[q].Failure; f != nil && f.Kind == report.Unreadable && isIdentifier {
				f.Detail = ""
			}
			r.failure(answers[q].Failure)
		}
	}
}

func (r *Redactor) standIn(id query.Bytes) query.Bytes {
	if r.standIns[string(id)] == nil {
		r.count++
		standIn := report.Redacted(r.count, len(id))
		r.standIns[string(id)] = standIn
		r.standIns[string(standIn)] = standIn // two reports may share a device
	}
	return r.standIns[string(id)]
}
