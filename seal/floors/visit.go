package floors

import (
	"context"
	_ "embed" // for the probe
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"ratchet/internal/browser"
	"ratchet/internal/browser/capture"
)

// The probe runs in every frame before the page's own scripts. Its parts share
// one scope, and add their functions to window.__floors.
var (
	//go:embed probe/watch.js
	watchJS string
	//go:embed probe/steps.js
	stepsJS string
	//go:embed probe/content.js
	contentJS string
	//go:embed probe/keyboard.js
	keyboardJS string
)

const (
	poll     = 25 * time.Millisecond
	longWait = 6 * time.Second // for timers and requests, before a verdict
	maxSteps = 60
)

// A visit is one load of the page, in a fresh profile. After its first
// error, every later action does nothing.
type visit struct {
	*run
	tab    *browser.Tab
	ctx    context.Context
	cancel context.CancelFunc
	events *events
	err    error
}

// open loads the page, after running the script setup in each of its frames.
// The caller closes the visit, whether or not it has an error.
func (r *run) open(setup string) *visit {
	v := &visit{run: r, err: r.unloadable, events: newEvents()}
	if v.err == nil {
		start := time.Now()
		v.tab, v.err = r.browser.Open(r.site)
		r.deadline = r.deadline.Add(time.Since(start)) // that time is not the page's
	}
	if v.err != nil {
		return v
	}
	v.ctx, v.cancel = context.WithDeadline(v.tab.Context, r.deadline)
	first := time.Until(r.deadline) > r.Timeout/2
	v.check(v.events.listen(v.tab.Context))
	parts := []string{"(() => {", watchJS, stepsJS, contentJS, keyboardJS, setup, "})()"}
	source := strings.Join(parts, "\n")
	_, err := chromedp.Call(v.ctx, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	v.check(err)
	_, err = chromedp.Call(v.ctx, emulation.SetFocusEmulationEnabled,
		emulation.SetFocusEmulationEnabledParams{Enabled: true})
	v.check(err)
	if v.err != nil {
		v.err = fmt.Errorf("the browser had no tab ready within %v; try again, or allow more time",
			r.Timeout)
		return v
	}
	if v.load(); v.err == nil && r.plan.Steps != nil {
		v.follow()
	}
	if first {
		r.unloadable = v.err
	}
	return v
}

// follow takes the run's steps, whose time does not count against the floor.
func (v *visit) follow() {
	start := time.Now()
	if err := capture.Follow(v.tab, v.site, v.plan, v.Timeout/2); err != nil {
		v.err = fmt.Errorf("their state was not reached: %w", err)
	}
	v.deadline = v.deadline.Add(time.Since(start))
	v.renew()
}

// renew gives the visit the time that has been added to its floor's.
func (v *visit) renew() {
	v.cancel()
	v.ctx, v.cancel = context.WithDeadline(v.tab.Context, v.deadline)
}

func (v *visit) load() {
	went, err := chromedp.Call(v.ctx, page.Navigate, page.NavigateParams{URL: v.site.String()})
	switch status := v.events.status(); {
	case status >= 400:
		v.err = fault{fmt.Sprintf("the server answered with status %d", status), Console}
	case went.ErrorText != "" && len(v.tab.Refused()) > 0:
		v.err = fault{"the page redirects to another origin: " + few(addresses(v.tab.Refused())),
			ThirdParty}
	case went.ErrorText != "":
		v.err = fmt.Errorf("the server gave no page (%s); see that it runs at that address",
			went.ErrorText)
	case status == 0 && errors.Is(v.ctx.Err(), context.DeadlineExceeded):
		v.err = fmt.Errorf("the server did not answer within %v; see that it runs, or allow more time", v.Timeout)
	default:
		v.check(err)
	}
	for v.err == nil && ask[int](v, "loadTime()") == 0 {
		v.sleep(poll)
		if v.err != nil && v.events.busy() && errors.Is(v.ctx.Err(), context.DeadlineExceeded) {
			v.err = fault{text: fmt.Sprintf("the page hangs: it did not finish loading within %v",
				v.Timeout)}
		}
	}
}

func (v *visit) close() {
	if v.tab != nil {
		v.cancel()
		v.tab.Close()
	}
}

// check keeps the first error, worded as what the page did.
func (v *visit) check(err error) {
	const manyDialogs = 10
	switch cause := context.Cause(v.ctx); {
	case err == nil || v.err != nil:
	case errors.Is(cause, browser.ErrCrashed):
		v.err = fault{text: cause.Error()}
	case !errors.Is(cause, context.DeadlineExceeded):
		v.err = fmt.Errorf("the browser could not examine the page: %w", err)
	case len(v.tab.Dialogs()) >= manyDialogs:
		v.err = fault{text: fmt.Sprintf("the page hangs: it was still opening dialogs after %v",
			v.Timeout)}
	default:
		v.err = fault{text: fmt.Sprintf("the page hangs: timed out after %v", v.Timeout)}
	}
}

func (v *visit) sleep(d time.Duration) {
	if v.err != nil {
		return
	}
	select {
	case <-time.After(d):
	case <-v.ctx.Done():
		v.check(v.ctx.Err())
	}
}

// ask calls a function of the probe. It tries again for a while if that fails,
// as it does when the page is moving to another document.
func ask[T any](v *visit, call string) (answer T) {
	const tries = 40
	asUser := func(p *runtime.EvaluateParams) {
		p.UserGesture = new(strings.HasPrefix(call, "step"))
	}
	for try := 1; v.err == nil; try++ {
		got, err := chromedp.Run(v.ctx,
			chromedp.Evaluate[T]("__floors."+call, chromedp.EvalAwaitPromise, asUser))
		if err == nil {
			return got
		}
		if v.sleep(poll); try == tries {
			v.check(err)
		}
	}
	return answer
}

// settle waits, for no longer than limit, until no request is open and no timer
// is due within that limit.
func (v *visit) settle(limit time.Duration) {
	end := time.Now().Add(v.spare(limit))
	for calm := 0; v.err == nil && calm < 2 && time.Now().Before(end); calm++ {
		v.sleep(poll)
		if ask[bool](v, fmt.Sprintf("due(%d)", time.Until(end).Milliseconds())) || v.events.busy() {
			calm = -1
		}
	}
}

// finalWait is the wait before a verdict. It is longer for a page with work whose
// end cannot be seen: workers, sockets and repeating timers.
func (v *visit) finalWait() {
	start := time.Now()
	v.settle(longWait)
	least := 200 * time.Millisecond
	if v.events.background() || ask[bool](v, "ticks()") {
		least = 2 * time.Second
	}
	v.sleep(v.spare(least - time.Since(start)))
}

// step uses the next control, and returns what it did, or "" if none is left.
func (v *visit) step() string { return ask[string](v, "step()") }
