package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// The viewport that every page starts in.
const (
	Width  = 1280
	Height = 800
)

// ErrCrashed is the cause of a [Tab]'s context ending when its page has crashed.
var ErrCrashed = errors.New("the page crashed its tab")

// A Tab is a blank page with a profile of its own: no cookies, storage or cache.
// Dialogs are accepted as they open.
type Tab struct {
	// Context is for chromedp's actions. Derive one from it to limit their time.
	Context context.Context

	blocker *blocker
	close   func()
	mu      sync.Mutex
	dialogs []string
}

// ParseURL reads the address of a served page.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fmt.Errorf("%.100q is not the address of a served page; "+
			"give one such as http://127.0.0.1:8000/", address)
	}
	return u, nil
}

// Open opens a tab that can reach the host and port of site, and no other.
func (b *Browser) Open(site *url.URL) (*Tab, error) {
	blocker, err := newBlocker()
	if err != nil {
		return nil, err
	}
	port := cmp.Or(site.Port(), map[string]string{"http": "80", "https": "443"}[site.Scheme])
	proxy := func(p *target.CreateBrowserContextParams) {
		p.ProxyServer = blocker.url
		p.ProxyBypassList = "<-loopback>;" + net.JoinHostPort(site.Hostname(), port)
	}
	tab, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext(proxy))
	ctx, end := context.WithCancelCause(tab)
	t := &Tab{Context: ctx, blocker: blocker, close: func() {
		end(nil)
		closeTab()
		blocker.close()
	}}
	err = chromedp.Do(tab, chromedp.EmulateViewport(Width, Height))
	if err == nil {
		err = chromedp.Listen(ctx, func(event any) {
			switch e := event.(type) {
			case *inspector.EventTargetCrashed:
				end(ErrCrashed)
			case *page.EventJavascriptDialogOpening:
				go t.accept(e)
			}
		})
	}
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("the browser could not open a tab: %w", err)
	}
	return t, nil
}

func (t *Tab) accept(e *page.EventJavascriptDialogOpening) {
	const most = 20
	t.mu.Lock()
	if len(t.dialogs) < most {
		t.dialogs = append(t.dialogs, fmt.Sprintf("%s: %s", e.Type, e.Message))
	}
	t.mu.Unlock()
	accept := page.HandleJavaScriptDialogParams{Accept: true}
	_, _ = chromedp.Call(t.Context, page.HandleJavaScriptDialog, accept) // the tab may be closing
}

// Dialogs returns the kind and text of the first dialogs that the page opened.
func (t *Tab) Dialogs() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]string(nil), t.dialogs...)
}

// Refused returns what the page has asked of other origins, none of which was
// sent: a URL for plain HTTP, and a host and port for TLS and sockets.
func (t *Tab) Refused() []string { return t.blocker.list() }

// Close closes the tab, and drops its profile.
func (t *Tab) Close() { t.close() }

// WithoutQuery drops a URL's query, which often changes from one load to the next.
func WithoutQuery(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return url
}
