package page

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"ratchet/internal/browser"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
	"ratchet/internal/testing/sim"
	"ratchet/seal"
	"ratchet/seal/floors"
)

var shots = flag.String("shots", "", "keep TestFitsEachScreen's screenshots in this `folder`")

func newTab(t *testing.T, url string) *browser.Tab {
	fixture.NeedBrowser(t)
	b := must(browser.Start(t.Context()))
	t.Cleanup(b.Close)
	tab := must(b.Open(must(browser.ParseURL(url))))
	t.Cleanup(tab.Close)
	must(0, chromedp.Do(tab.Context, chromedp.Navigate(url)))
	return tab
}

func eval[T any](tab *browser.Tab, js string) T {
	return must(chromedp.Run(tab.Context, chromedp.Evaluate[T](js)))
}

func await(t *testing.T, tab *browser.Tab, js string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !eval[bool](tab, "Boolean("+js+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", js)
		}
	}
}

// serveFiles serves each run's page under its name.
func serveFiles(t *testing.T, runs map[string]report.Run) string {
	pages := map[string][]byte{}
	for name, g := range runs {
		pages["/"+name] = must(File(g))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(pages[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestUpdatesLive(t *testing.T) {
	w := judging(night(state.Duel, 1, 30), 20)
	s := watch(t, w)
	tab := newTab(t, s.url)
	const place = `Math.round(document.querySelector("#round-12").getBoundingClientRect().top)`
	before := eval[int](tab, `document.querySelector("#round-12").open = document.querySelector("#vote-12-0-1").open = true;
		document.querySelector("#vote-12-0-1 summary").focus(); document.querySelector("#round-12").scrollIntoView();`+place)
	s.play(func() { judging(w, 24) })
	await(t, tab, `document.querySelector("#round-24") && document.title.includes("24 rounds")`)
	if got := eval[string](tab, `[...document.querySelectorAll("[open]")].map(e => e.id) + " " + document.activeElement.parentNode.id`); got != "round-12,vote-12-0-1 vote-12-0-1" {
		t.Errorf("what is open, and what has the focus: %s", got)
	}
	if after := eval[int](tab, place); after < before-1 || after > before+1 {
		t.Errorf("what was being read moved from %d to %d", before, after)
	}
	await(t, tab, `[...document.images].every(image => image.naturalWidth == 640)`)
	const content = `document.querySelector("main").outerHTML.replaceAll(' open=""', "")`
	updated := eval[string](tab, content)
	if must(0, chromedp.Do(tab.Context, chromedp.Navigate(s.url))); eval[string](tab, content) != updated {
		t.Error("the updated page is not the one that a fresh load gives")
	}
}

func TestTextStaysText(t *testing.T) {
	markup := func(where string) string {
		return `"></pre><script>alert("` + where + `")</script><img src=x>`
	}
	w := night(state.Duel, 1, 3)
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) {
		c.Direction, c.Critique.Gap.Text, c.WordsPerCite = markup("direction"), markup("gap"), 1
	}
	s := watch(t, w)
	tab := newTab(t, s.url)
	s.play(func() {
		w.Finish()
		for i, line := range w.Log.Lines {
			w.Log.Lines[i].Body = []byte(strings.ReplaceAll(string(line.Body), `"seen words"`,
				string(jsonx.EncodeLine(markup("citation")))))
		}
	})
	check := func() {
		t.Helper()
		await(t, tab, `document.querySelector("#round-2")`)
		shown := eval[string](tab,
			`document.querySelectorAll("details").forEach(e => e.open = true); document.body.innerText`)
		for _, where := range []string{"direction", "gap", "citation"} {
			if !strings.Contains(shown, markup(where)) {
				t.Errorf("the %s is not shown as it was written", where)
			}
		}
		if n := eval[int](tab, `document.querySelectorAll("main script, img[src=x]").length`); n > 0 || len(tab.Dialogs()) > 0 {
			t.Errorf("%d elements were made, and the dialogs %q", n, tab.Dialogs())
		}
	}
	check()
	tab = newTab(t, serveFiles(t, map[string]report.Run{"": s.source.View()}))
	check()
}

func TestFitsEachScreen(t *testing.T) {
	long := viewOf(night(state.Ratchet, 3, 50).Finish())
	long.Capture = pictures
	runs := map[string]report.Run{
		"empty":    viewOf(night(state.Duel, 1, 8)),
		"live":     viewOf(judging(night(state.Duel, 1, 12), 7)),
		"gauntlet": viewOf(night(state.Gauntlet, 3, 20).Finish()), "long": long,
		"metric": viewOf(night(state.ByMetric, 1, 30).Finish()),
	}
	url := serveFiles(t, runs)
	tab := newTab(t, url+"empty")
	for name := range runs {
		must(0, chromedp.Do(tab.Context, chromedp.Navigate(url+name)))
		eval[bool](tab, `document.querySelectorAll("#round-6, #vote-6-0-0").forEach(e => e.open = true); true`)
		for scheme, background := range map[string]string{
			"light": "rgb(245, 245, 242)",
			"dark":  "rgb(17, 20, 24)",
		} {
			must(chromedp.Call(tab.Context, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{
					Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
				}))
			for _, width := range []int64{360, 1280} {
				must(0, chromedp.Do(tab.Context, chromedp.EmulateViewport(width, 800)))
				got := eval[string](tab,
					`document.documentElement.scrollWidth + " " + getComputedStyle(document.body).backgroundColor`)
				if want := fmt.Sprint(width, " ", background); got != want {
					t.Errorf("%s, %s: the width and background are %s, want %s", name, scheme, got,
						want)
				}
				if *shots != "" {
					file := filepath.Join(*shots, fmt.Sprintf("%s-%s-%d.png", name, scheme, width))
					must(0, os.WriteFile(file,
						must(chromedp.Run(tab.Context, chromedp.FullScreenshot(100))), 0o600))
				}
			}
		}
	}
}

func TestPassesTheFloors(t *testing.T) {
	fixture.NeedBrowser(t)
	file := serveFiles(t, map[string]report.Run{"": viewOf(night(state.Duel, 1, 2).Finish())})
	for name, url := range map[string]string{
		"file":   file,
		"metric": serveFiles(t, map[string]report.Run{"": viewOf(night(state.ByMetric, 1, 9).Finish())}),
		"live":   watch(t, judging(night(state.Duel, 1, 5), 1)).url,
	} {
		results := must(floors.Run(t.Context(), url, floors.Options{Timeout: 2 * time.Minute}))
		if len(results) != len(floors.Names()) {
			t.Errorf("the %s page had the floors %v", name, results)
		}
		for _, r := range results {
			if t.Log(name, r.Name, r.Evidence); r.Outcome != seal.Pass {
				t.Errorf("the %s page: %s is %s", name, r.Name, r.Outcome)
			}
		}
	}
}
