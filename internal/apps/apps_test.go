package apps

import (
	"strings"
	"testing"

	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

func TestEveryKnownApplicationSaysWhereItsRulesComeFrom(t *testing.T) {
	if len(Names()) < 9 {
		t.Fatalf("only %v are known", Names())
	}
	for _, name := range Names() {
		app := Named(strings.ToUpper(name))
		if app.Version == "" || app.Confirmed == "" || len(app.rules) == 0 {
			t.Errorf("%s: %+v", name, app)
		}
	}
}

func TestThreeVerdicts(t *testing.T) {
	// As Notepad saves it.
	app, err := Read(strings.NewReader("\ufeffapp: mine\r\nselect: --on {P}.{D}\r\nneed: images\r\n  else: no images\r\n  override: --flat\r\nneed: units >= 4\r\nwant: memory > GiB\r\n  else: it is small\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for want, values := range map[string]map[*query.Query]query.Value{
		"meets the known rules of mine; select it with --on 1.2":                  {query.ImageSupport: query.Bool(true), query.MaxComputeUnits: query.Number(4)},
		"meets the known rules of mine, but it is small; select it with --on 1.2": {query.ImageSupport: query.Bool(true), query.MaxComputeUnits: query.Number(4), query.GlobalMemSize: query.Number(1)},
		"refused: no images (images is false); to override: --flat":               {query.ImageSupport: query.Bool(false)},
		"refused: no images (images is false); it fails units >= 4 (units is 3)":  {query.ImageSupport: query.Bool(false), query.MaxComputeUnits: query.Number(3)},
		"cannot tell: units is unknown":                                           {query.ImageSupport: query.Bool(true)},
	} {
		d := report.Located{Platform: &report.Platform{Number: 1}, Device: &report.Device{Number: 2, Answers: report.Answers{}}}
		for q, value := range values {
			d.Device.Answers.Set(q, value)
		}
		if got := app.Describe(app.Judge(d)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLimitCountsTheFilesOwnBytes(t *testing.T) {
	inUTF16 := "\xff\xfe" + strings.Repeat("#\x00", 1<<19)
	if _, err := Read(strings.NewReader(inUTF16)); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestMistakeInRulesNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "no rules found",
		"need: gpu":                  "line 1: the first line must be",
		"app: a\n\nneed: memroy > 1": "line 3: unknown name memroy",
		"app: a\nelse: so":           `line 2: "else:" must follow`,
		"app: a\nneeds: gpu":         "line 2: unknown key",
		"app: a\napp: b":             "line 2: a file holds the rules of one",
		strings.Repeat("#", 2<<20):   "limit of 1 MiB",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
