// Package browser drives a real Chromium, for tests and benchmarks of the HTML page.
package browser

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/clinfo/clinfo/internal/testkit"
)

// Browser is one tab.
type Browser struct {
	t   testing.TB
	Tab context.Context
}

// New starts a browser with a window of 1280 by 800.
func New(t testing.TB) Browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Need(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	limited, cancelLimit := context.WithTimeout(context.Background(), 2*time.Minute)
	allocator, cancelAllocator := chromedp.NewExecAllocator(limited, options...)
	tab, cancelTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { cancelTab(); cancelAllocator(); cancelLimit() })
	b := Browser{t, tab}
	b.Do(chromedp.EmulateViewport(1280, 800))
	return b
}

// Do ends the test if a step fails.
func (b Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.Tab, steps...))
}

// Open has clinfo write a page, and goes to it. It returns the page's address.
func (b Browser) Open(m *testkit.Machine, arguments ...string) string {
	b.t.Helper()
	path := filepath.Join(m.Dir, "page.html")
	m.Run(append(arguments, "--format=html", "-o", path)...).Exits(0)
	b.Do(chromedp.Navigate("about:blank"), chromedp.Navigate("file://"+path))
	return "file://" + path
}

// Text evaluates JavaScript.
func (b Browser) Text(expression string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.Tab, chromedp.Evaluate[string]("String("+expression+")"))
	testkit.Must(b.t, err)
	return result
}

// Want fails the test unless an expression comes to give that text within a few seconds.
func (b Browser) Want(expression, want string) {
	b.t.Helper()
	got := b.Text(expression)
	for deadline := time.Now().Add(3 * time.Second); got != want && time.Now().Before(deadline); got = b.Text(expression) {
		time.Sleep(50 * time.Millisecond)
	}
	if got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}
