package browser_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"ratchet/internal/browser"
	"ratchet/internal/testing/fixture"
)

func TestTabReachesOneOrigin(t *testing.T) {
	fixture.NeedBrowser(t)
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		reached.Add(1)
	}))
	defer other.Close()
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><script>
			alert("hello")
			window.tried = Promise.allSettled([fetch("%[1]s/a"), new Promise(done => new WebSocket("%[1]s/b").onclose = done)])
			</script>`, other.URL)
	}))
	defer own.Close()
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 25)) // for a socket's address
	if t.Setenv("TMPDIR", long); os.Mkdir(long, 0o700) != nil {
		t.Fatal("no temp folder")
	}
	b, err := browser.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	site, _ := browser.ParseURL(own.URL)
	tab, err := b.Open(site)
	if err != nil {
		t.Fatal(err)
	}
	defer tab.Close()
	if err := chromedp.Do(tab.Context, chromedp.Navigate(own.URL)); err != nil {
		t.Fatal(err)
	}
	if _, err := chromedp.Run(tab.Context, chromedp.Evaluate[int]("tried.then(() => 0)", chromedp.EvalAwaitPromise)); err != nil {
		t.Fatal(err)
	}
	want := []string{strings.TrimPrefix(other.URL, "http://"), other.URL + "/a"}
	if got := slices.Sorted(slices.Values(tab.Refused())); !slices.Equal(got, want) ||
		reached.Load() != 0 {
		t.Errorf("refused %q, want %q; %d got through", got, want, reached.Load())
	}
	if got := tab.Dialogs(); !slices.Equal(got, []string{"alert: hello"}) {
		t.Errorf("the dialogs are %q", got)
	}
}

func TestMissing(t *testing.T) {
	t.Setenv(browser.Setting, "no-such-browser")
	if _, err := browser.Start(t.Context()); !errors.Is(err, browser.ErrMissing) {
		t.Errorf("got %v", err)
	}
}
