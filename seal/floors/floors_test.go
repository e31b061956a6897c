package floors_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"ratchet/internal/browser"
	"ratchet/internal/testing/fixture"
	"ratchet/seal"
	"ratchet/seal/floors"
)

var everyFloor = flag.Bool("every-floor", false,
	"run all floors on each page, and not only its own and console")

// serve serves a page, and the few things that the pages ask for.
func serve(t testing.TB, page string) *url.URL {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.PathUnescape(r.URL.RawQuery)
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, "<!doctype html><meta charset=utf-8><body>", page)
		case "/echo.js":
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, query)
		case "/count":
			fmt.Fprint(w, count.Add(1))
		case "/slow":
			time.Sleep(200 * time.Millisecond)
		case "/slower.js":
			time.Sleep(1500 * time.Millisecond)
		case "/large":
			fmt.Fprint(w, strings.Repeat("x", 100_000))
		case "/never":
			<-r.Context().Done()
		case "/redirect":
			http.Redirect(w, r, query, http.StatusFound)
		case "/broken":
			http.Error(w, "broken", http.StatusInternalServerError)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	site, _ := url.Parse(server.URL)
	return site
}

// otherOrigin starts a server that nothing may reach.
func otherOrigin(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s reached the other origin", r.URL)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func start(t *testing.T) *browser.Browser {
	fixture.NeedBrowser(t)
	b, err := browser.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func expect(t testing.TB, r floors.Result, outcome seal.Outcome, words string) {
	t.Helper()
	if r.Outcome != outcome || !strings.Contains(r.Evidence, words) {
		t.Errorf("%s: got %s (%s), want %s (%s)", r.Name, r.Outcome, r.Evidence, outcome, words)
	}
}

func TestPages(t *testing.T) {
	t.Parallel()
	b, other := start(t), otherOrigin(t)
	for _, floor := range []floors.Name{
		floors.Console, floors.Repeatable, floors.Keyboard, floors.ThirdParty,
	} {
		pages, err := txtar.ParseFile("../../testdata/floors/" + string(floor) + ".txt")
		if err != nil || len(pages.Files) == 0 {
			t.Fatalf("no pages for %s: %v", floor, err)
		}
		o := floors.Options{Timeout: 2 * time.Minute, Only: []floors.Name{floor}}
		if *everyFloor {
			o.Only = nil
		} else if floor == floors.Console || floor == floors.ThirdParty {
			o.Only = []floors.Name{floors.Console, floors.ThirdParty}
		}
		for _, page := range pages.Files {
			name, words, _ := strings.Cut(strings.ReplaceAll(page.Name, "OTHER", other), " ")
			t.Run(string(floor)+"/"+name, func(t *testing.T) {
				t.Parallel()
				for _, r := range floors.RunIn(b,
					serve(t, strings.ReplaceAll(string(page.Data), "OTHER", other)), o) {
					if r.Name == floor && strings.HasPrefix(name, "fail/") {
						expect(t, r, seal.Fail, words)
					} else {
						expect(t, r, seal.Pass, "")
					}
				}
			})
		}
	}
}

func TestWeight(t *testing.T) {
	t.Parallel()
	b := start(t)
	weigh := func(page string, baseline *floors.Load, tolerance float64) floors.Result {
		return floors.RunIn(b, serve(t, page), floors.Options{Only: []floors.Name{floors.Weight},
			Baseline: baseline, Tolerance: tolerance})[0]
	}
	const large = `<script>setTimeout(() => fetch("/large").then(r => r.text()), 300)</script>`
	first := weigh(large, nil, 0)
	if expect(t, first, seal.Pass, "no baseline"); first.Load == nil ||
		first.Load.Bytes/1000 != 100 {
		t.Fatalf("the load is %v", first.Load)
	}
	expect(t, weigh(large+strings.Repeat(" ", 15_000),
		&floors.Load{Bytes: first.Load.Bytes, Millis: 5000}, 0), seal.Pass, "tolerance of 20%")
	expect(t, weigh(large, &floors.Load{Bytes: 60_000, Millis: 5000}, 0), seal.Fail, "too large")
	expect(t, weigh(large, &floors.Load{Bytes: 60_000, Millis: 5000}, 1), seal.Pass,
		"tolerance of 100%")
	expect(t, weigh(`<script src=/slower.js></script>`, &floors.Load{Bytes: 1000, Millis: 50}, 0),
		seal.Fail, "too slow")
}

func TestPagesThatDoNotEnd(t *testing.T) {
	fixture.NeedBrowser(t)
	for name, c := range map[string]struct {
		page, path string
		outcome    seal.Outcome
		words      string
	}{
		"hang": {page: "<script>for (;;);</script>", outcome: seal.Fail,
			words: "the page hangs"},
		"dialogs": {page: "<script>for (;;) alert(1)</script>", outcome: seal.Fail,
			words: "the page hangs"},
		"silence": {path: "/never", outcome: seal.Unrunnable, words: "did not answer within 4s"},
	} {
		t.Run(name, func(t *testing.T) {
			results, err := floors.Run(t.Context(), serve(t, c.page).String()+c.path,
				floors.Options{Timeout: 4 * time.Second})
			if err != nil || len(results) != len(floors.Names()) {
				t.Fatal(results, err)
			}
			for _, r := range results {
				expect(t, r, c.outcome, c.words)
			}
		})
	}
}

func TestCrash(t *testing.T) {
	t.Parallel()
	site := serve(t, "<script>const all = []; for (;;) all.push(new Array(1e7).fill(0.5))</script>")
	for _, r := range floors.RunIn(start(t), site, floors.Options{Timeout: 2 * time.Minute}) {
		expect(t, r, seal.Fail, "crashed")
	}
}

func TestNoPage(t *testing.T) {
	t.Parallel()
	b, site := start(t), serve(t, "").String()
	for path, floor := range map[string]floors.Name{
		"/broken": floors.Console, "/redirect?" + otherOrigin(t): floors.ThirdParty,
	} {
		page, _ := url.Parse(site + path)
		for _, r := range floors.RunIn(b, page, floors.Options{}) {
			expect(t, r, map[bool]seal.Outcome{true: seal.Fail,
				false: seal.Unrunnable}[r.Name == floor], "")
		}
	}
}

// BenchmarkFloors runs all floors on an ordinary page, against its own first
// load, and requires that each passes every time.
func BenchmarkFloors(b *testing.B) {
	fixture.NeedBrowser(b)
	site := serve(b, `<h1>List</h1><form id=f><input id=entry><button>Add</button></form><ul id=list></ul><a href=/about>About</a>
		<script>f.onsubmit = e => { e.preventDefault(); list.appendChild(document.createElement("li")).append(entry.value) }</script>`)
	var o floors.Options
	for b.Loop() {
		results, err := floors.Run(b.Context(), site.String(), o)
		if err != nil {
			b.Fatal(err)
		}
		for _, r := range results {
			if expect(b, r, seal.Pass, ""); o.Baseline == nil {
				o.Baseline = r.Load
			}
		}
	}
}

func TestStateThatStepsReach(t *testing.T) {
	t.Parallel()
	fixture.NeedBrowser(t)
	site := serve(t, `<input aria-label=New onkeydown="if (event.key === 'Enter' && value === 'milk') add()"><ul></ul><script>
		function add() {
			document.querySelector("ul").innerHTML = "<li>" + Math.random() + " <span onclick='this.remove()'>Drop</span>"
			console.error("no store"); fetch("/large").then(r => r.text()); new Image().src = "`+otherOrigin(t)+`"
		}</script>`).String()
	run := func(target string, only ...floors.Name) []floors.Result {
		steps := `{"version": 1, "steps": [{"do": "type", "text": "` + target + `", "value": "milk\n"}]}`
		results, err := floors.Run(t.Context(), site, floors.Options{Only: only, Steps: []byte(steps), Timeout: 40 * time.Second})
		if err != nil {
			t.Fatal(err)
		}
		return results
	}
	results := run("New")
	for i, words := range []string{"console.error: no store", "two loads differ", "Tab does not reach", "blocked on the way"} {
		expect(t, results[i], seal.Fail, "after the steps: "+words)
	}
	if weight := results[4]; weight.Load == nil || weight.Load.Bytes < 100_000 {
		t.Errorf("the weight is %+v", weight)
	}
	expect(t, run("Old", floors.Keyboard)[0], seal.Unrunnable, `not reached: type "Old" "milk\n": nothing visible matches`)
}
