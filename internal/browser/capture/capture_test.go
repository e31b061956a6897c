package capture_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/internal/browser"
	"ratchet/internal/browser/capture"
	"ratchet/internal/testing/fixture"
)

func parse(steps string) (capture.Plan, error) {
	return capture.Parse([]byte("\uFEFF{\"version\": 1,\r\n\"steps\": [" + steps + "]}"))
}

func TestBadSteps(t *testing.T) {
	for steps, want := range map[string]string{
		``:                                     "minimum 1",
		`{"do": "open"}, {"do": "drag"}`:       "step 2: do: value must be one of",
		`{"do": "click"}`:                      "nothing to click",
		`{"do": "click", "css": "a", "ms": 1}`: "'ms' not allowed",
		`{"do": "wait", "css": "a", "text": "b"}`:           "keep one",
		`{"do": "hover"}`:                                   "nothing to hover",
		`{"do": "viewport", "width": 400}`:                  "'height'",
		`{"do": "viewport", "width": 99999, "height": 800}`: "<= 2560",
		`{"do": "wait"}`:                                    "takes one of",
		`{"do": "type"}`:                                    "'value'",
		`{"do": "key", "key": "Ctrl+Entre"}`:                `no key "Entre"`,
		`{"do": "open", "path": "file:///a"}`:               "not a path on the page's server",
		`{"do": "read", "name": "../a"}`:                    "must be a name",
		`{"do": "read", "name": "Steps"}`:                   "written twice",
	} {
		if _, err := parse(steps); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", steps, err, want)
		}
	}
}

// run captures a page. One that is "" never answers.
func run(t *testing.T, page, steps string, limit time.Duration) *capture.Result {
	t.Helper()
	fixture.NeedBrowser(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case page == "":
			<-r.Context().Done()
		case r.URL.Path == "/done":
			time.Sleep(200 * time.Millisecond)
			fmt.Fprint(w, "got ", r.URL.RawQuery)
		default:
			fmt.Fprint(w, "<!doctype html>", page)
		}
	}))
	defer server.Close()
	plan, err := parse(steps)
	if err != nil {
		t.Fatal(err)
	}
	site, _ := browser.ParseURL(server.URL)
	result, err := capture.Run(t.Context(), site, plan, limit)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOneListOfStepsFitsOtherMarkup(t *testing.T) {
	const steps = `{"do": "type", "text": "name", "value": "Zoë"}, {"do": "type", "text": "Size", "value": "large"},
		{"do": "key", "key": "Shift+Tab"}, {"do": "key", "key": "End"}, {"do": "type", "value": "y"},
		{"do": "click", "text": "Save"}, {"do": "read", "name": "end"}`
	const options = `<option>Small<option>Large</select>`
	for _, page := range []string{
		`<h1>Save</h1><form action=/done><label>Name <input name=n value=old></label><label>Size <select name=s>` + options + `</label><button><b>Save</b></button>`,
		`<button hidden>Save</button><form action=/done onsubmit="return confirm('Sure?')"><input name=n placeholder="Your name">
			<select name=s aria-label=Size>` + options + `<p style="height: 2000px"></p><input type=submit value=SAVE>`,
	} {
		if r := run(t, page, steps, 15*time.Second); string(r.Tree["end.txt"].Data) != "got n=Zo%C3%ABy&s=Large\n" {
			t.Errorf("read %q after %q", r.Tree["end.txt"].Data, r.Lines())
		}
	}
}

func TestPixelsAreSteady(t *testing.T) {
	const page = `<style>@keyframes turn { to { rotate: 1turn } } h1 { animation: turn 3s infinite }</style><h1>Turning</h1><input autofocus>`
	r := run(t, page, `{"do": "screenshot", "name": "a"}, {"do": "wait", "ms": 500}, {"do": "screenshot", "name": "b"},
		{"do": "screenshot", "name": "part", "css": "h1"}, {"do": "type", "value": "x"}, {"do": "screenshot", "name": "c", "full": true}`, 15*time.Second)
	same := func(a, b string) bool {
		return bytes.Equal(r.Tree[a+".png"].Data, r.Tree[b+".png"].Data)
	}
	if !same("a", "b") || same("a", "c") || same("a", "part") ||
		strings.Contains(string(r.Tree["steps.txt"].Data), "FAILED") {
		t.Errorf("only a and b should be the same, after %q", r.Lines())
	}
}

func TestFailureIsEvidence(t *testing.T) {
	for name, c := range map[string]struct{ page, want string }{
		"no target": {`<p>Nothing here`, `click "Go": FAILED: nothing visible matches`},
		"hangs": {`<button onclick="for (;;);">Go</button>`,
			`click "Go": FAILED: the page did not answer within 4s`},
		"silent": {``, `open: FAILED: the page did not answer within 4s`},
		"dialog": {`<button onclick="alert('hi')">Go</button>`,
			`a dialog was accepted: "alert: hi"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, c.page,
				`{"do": "click", "text": "Go"}, {"do": "screenshot", "name": "a", "css": "button"}, {"do": "read", "name": "a"}`, 4*time.Second)
			if !slices.Contains(r.Lines(), c.want) {
				t.Errorf("got %q", r.Lines())
			}
			if !slices.Equal(r.Files, []string{"a.png", "a.txt", "steps.txt"}) ||
				!bytes.HasPrefix(r.Tree["a.png"].Data, []byte("\x89PNG")) {
				t.Errorf("the files are %q", r.Files)
			}
		})
	}
}

func TestCrashIsEvidence(t *testing.T) {
	const page = `<button onclick="for (const all = []; ;) all.push(new Array(1e6).fill(0.5))">Go</button>`
	r := run(t, page, `{"do": "click", "text": "Go"}, {"do": "read", "name": "a"}`, time.Minute)
	if !strings.Contains(string(r.Tree["a.txt"].Data), browser.ErrCrashed.Error()) {
		t.Errorf("got %q", r.Lines())
	}
}

func TestMouseViewportAndReload(t *testing.T) {
	const page = `<style>b { display: none } @media (hover: hover) { p:hover b { display: inline } }</style><p>Row <b>Delete</b></p>
		<input type=checkbox aria-label=Item><h2 onclick="log(event.detail)" ondblclick="log('edit')">Item</h2><div id=box style="height: 50px; overflow: auto"><div style="height: 900px"></div></div>
		<div style="height: 3000px"></div><i>Middle</i><div style="height: 3000px"></div><pre></pre><script>
		const log = text => sessionStorage.log = document.querySelector("pre").innerText = (sessionStorage.log ?? "") + text + " "
		log(innerWidth + "x" + innerHeight); history.scrollRestoration = "manual"
		onkeydown = () => log([scrollY > 6000 - innerHeight ? "end" : scrollY > 2000 ? "middle" : scrollY, box.scrollTop])</script>`
	r := run(t, page, `{"do": "viewport", "width": 390, "height": 700}, {"do": "hover", "text": "Row"}, {"do": "read", "name": "row", "css": "p"},
		{"do": "double-click", "text": "Item"}, {"do": "scroll", "y": 120}, {"do": "scroll", "css": "#box", "y": 30}, {"do": "key", "key": "a"},
		{"do": "scroll", "text": "Middle"}, {"do": "key", "key": "a"}, {"do": "scroll"}, {"do": "key", "key": "a"},
		{"do": "reload"}, {"do": "read", "name": "log", "css": "pre"}, {"do": "screenshot", "name": "phone"}`, 15*time.Second)
	size, err := png.DecodeConfig(bytes.NewReader(r.Tree["phone.png"].Data))
	got := fmt.Sprintf("%s%s%d %v", r.Tree["row.txt"].Data, r.Tree["log.txt"].Data, size.Width, err)
	if want := "Row Delete\n390x700 1 2 edit 120,30 middle,30 end,30 390x700 \n390 <nil>"; got != want {
		t.Errorf("got %q, want %q, after %q", got, want, r.Lines())
	}
}

func TestKeysAreSentAsABrowserDoes(t *testing.T) {
	const page = `<form onsubmit="log('submit'); return false"><input autofocus></form><pre></pre><script>
		const log = text => document.querySelector("pre").innerText += text + " "
		for (const type of ["keydown", "keypress", "keyup"]) addEventListener(type, e => {
			if (e.key.length > 2 || e.ctrlKey) log(type.slice(3) + ":" + e.key)
			if (type === "keydown" && (e.key === "x" || e.key === "Enter" && e.target.value !== "go")) e.preventDefault()
		})</script>`
	r := run(t, page, `{"do": "type", "css": "input", "value": "aXx!é漢😀"}, {"do": "key", "key": "Enter"}, {"do": "read", "name": "field", "css": "input"},
		{"do": "key", "key": "Ctrl+a"}, {"do": "type", "value": "go\n"}, {"do": "read", "name": "log", "css": "pre"}`, 15*time.Second)
	const want = "aX!é漢😀\ndown:Enter up:Enter down:Control down:a up:a up:Control down:Enter press:Enter submit up:Enter \n"
	if got := string(r.Tree["field.txt"].Data) + string(r.Tree["log.txt"].Data); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIdenticalSidesHaveOneLog(t *testing.T) {
	const page = `<form><input name=email><input type=password><textarea></textarea><button>Go</button></form><script>
		for (let i = 0; i < 1 + 9 * Math.random(); i++) new Image().src = "http://stats.invalid/hit?" + Math.random()
		alert(location.href)</script>`
	const steps = `{"do": "type", "css": "textarea", "value": "speling "}, {"do": "type", "css": "[type=password]", "value": "secret"},
		{"do": "click", "text": "Go"}, {"do": "wait", "ms": 1000}`
	log := string(run(t, page, steps, 15*time.Second).Tree["steps.txt"].Data)
	const want = `a dialog was accepted: "alert: /"
a dialog was accepted: "alert: /?email="
a request to another origin was blocked: "http://stats.invalid/hit"
`
	if _, rest, _ := strings.Cut(log, "1000 ms: done\n"); rest != want {
		t.Errorf("the log is\n%s", log)
	}
}
