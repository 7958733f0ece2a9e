package test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/clinfo/clinfo/internal/fakecl"
	"github.com/clinfo/clinfo/internal/testkit"
)

type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Need(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	limited, cancelLimit := context.WithTimeout(context.Background(), 90*time.Second)
	allocator, cancelAllocator := chromedp.NewExecAllocator(limited, options...)
	tab, cancelTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { cancelTab(); cancelAllocator(); cancelLimit() })
	b := browser{t, tab}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.tab, steps...))
}

func (b browser) open(m *testkit.Machine, arguments ...string) {
	b.t.Helper()
	path := filepath.Join(m.Dir, "page.html")
	m.Run(append(arguments, "--format=html", "-o", path)...).Exits(0)
	b.do(chromedp.Navigate("file://" + path))
}

func (b browser) text(expression string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
	testkit.Must(b.t, err)
	return result
}

func (b browser) want(expression, want string) {
	b.t.Helper()
	if got := b.text(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (b browser) visibleRows() string {
	return b.text(`[...document.querySelectorAll("tbody th code")].filter(e => e.checkVisibility()).map(e => e.textContent).join(" ")`)
}

func row(name string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("tbody tr")].find(r => r.querySelector("code")?.textContent == %q)`, name)
}

const search, differences chromedp.CSS = "#search", "#differences"

var twoGeForces = []string{"--from", fixture("geforce-940m"), "--from", fixture("geforce-gtx970-windows")}

func TestPage(t *testing.T) {
	b := newBrowser(t)
	var requests sync.Map
	testkit.Must(t, chromedp.Listen(b.tab, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			requests.Store(sent.Request.URL, true)
		}
	}))
	m := testkit.NewMachine(t)
	b.open(m, twoGeForces...)
	b.want(`[...document.querySelectorAll("thead .name")].map(e => e.textContent)`, "GeForce 940M,GeForce GTX 970")
	b.want(`[...`+row("cl_khr_d3d10_sharing")+`.cells].slice(1).map(c => c.innerText.trim())`, "no,yes")
	b.want(`[...`+row("CL_DEVICE_GLOBAL_MEM_SIZE")+`.querySelectorAll(".bar div")].map(e => Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth))`, "24,100")

	b.do(chromedp.Click(differences))
	testkit.Contains(t, b.visibleRows(), "CL_DEVICE_MAX_COMPUTE_UNITS", "cl_khr_d3d10_sharing")
	testkit.Lacks(t, b.visibleRows(), "CL_DEVICE_VENDOR", "cl_khr_fp64")
	b.do(chromedp.Click(differences), chromedp.SendKeys(search, "global MEM size"))
	testkit.Contains(t, b.visibleRows(), "CL_DEVICE_GLOBAL_MEM_SIZE")
	testkit.Lacks(t, b.visibleRows(), "CL_DEVICE_NAME", "cl_khr")

	requests.Delete("data:,")
	if _, seen := requests.LoadAndDelete("file://" + filepath.Join(m.Dir, "page.html")); !seen {
		t.Error("not even the page's own request was seen")
	}
	for address := range requests.Range {
		t.Errorf("the page requests %s", address)
	}
}

func TestPageWithoutJavaScript(t *testing.T) {
	b := newBrowser(t)
	_, err := chromedp.Call(b.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	testkit.Must(t, err)
	b.open(testkit.NewMachine(t), twoGeForces...)
	b.want(`document.getElementById("search").checkVisibility()`, "false")
	testkit.Contains(t, b.visibleRows(), "CL_DEVICE_VENDOR", "cl_khr_fp64")
	b.do(chromedp.Click(differences))
	testkit.Lacks(t, b.visibleRows(), "CL_DEVICE_VENDOR")
}

func TestPageKeepsItsHeadingsWithAHundredDevices(t *testing.T) {
	b, m := newBrowser(t), testkit.NewMachine(t)
	m.Fake("many", dressed(fakecl.NVIDIA, 100))
	b.open(m)
	b.want(`document.querySelector("thead th:last-child").offsetWidth >= 200`, "true")
	b.text(`document.querySelector("main").scrollTo(99999, 2000)`)
	at := func(x int, y string) string {
		return fmt.Sprintf(`document.elementFromPoint(%d, document.querySelector("main").offsetTop + %s).closest("th")`, x, y)
	}
	b.want(at(1200, "20")+`.querySelector(".tags").textContent`, "gpu0:99")
	b.want(at(20, "115")+`.scope`, "rowgroup")
	b.want(at(20, "400")+`.scope`, "row")
	b.do(chromedp.SendKeys(search, "warp"))
	if got := b.visibleRows(); got != "CL_DEVICE_WARP_SIZE_NV" {
		t.Errorf("the search leaves %s", got)
	}
}

func TestPageShowsHostileTextAsText(t *testing.T) {
	b := newBrowser(t)
	b.open(hostileMachine(t))
	b.want(`document.querySelector("thead .name").textContent`, strings.Join(strings.Fields(hostileShown), " "))
	b.want(`document.querySelectorAll("img, a, script").length + " " + window.owned`, "1 undefined")
}
