package capture

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"ratchet/internal/browser"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/slate"
)

//go:embed page.js
var pageScript string

const (
	poll      = 25 * time.Millisecond
	quietTime = 2 * time.Second // the longest that a step waits for the page's requests
	tallest   = 8000            // pixels, of a screenshot
)

// A visit is one plan's use of a tab.
type visit struct {
	tab   *browser.Tab
	site  *url.URL
	limit time.Duration
	lost  error // set once the page has hung or crashed

	requests sync.Map // the ids of those under way
}

// warm has the browser load its fonts and draw once, so that the first page is
// no slower than a later one. It asks nothing of the server.
func (v *visit) warm() error {
	ctx, cancel := context.WithTimeout(v.tab.Context, time.Minute)
	defer cancel()
	const draw = `document.documentElement.innerHTML = "<h1>a</h1><button>b</button><pre>c</pre>"`
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[string](draw)); err != nil {
		return err
	}
	if _, err := chromedp.Run(ctx, chromedp.CaptureScreenshot()); err != nil {
		return err
	}
	return v.watchRequests()
}

func (v *visit) watchRequests() error {
	return chromedp.Listen(v.tab.Context, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			v.requests.Store(e.RequestID, true)
		case *network.EventLoadingFinished:
			v.requests.Delete(e.RequestID)
		case *network.EventLoadingFailed:
			v.requests.Delete(e.RequestID)
		}
	})
}

// take does one step within the limit, and returns the content of its file.
func (v *visit) take(s Step) ([]byte, error) {
	if v.lost != nil {
		return nil, fmt.Errorf("not tried, since %w", v.lost)
	}
	ctx, cancel := context.WithTimeout(v.tab.Context, v.limit+time.Duration(s.MS)*time.Millisecond)
	defer cancel()
	data, err := v.do(ctx, s)
	if err == nil && s.file() == "" {
		err = v.settle(ctx)
	}
	switch {
	case err == nil || ctx.Err() == nil:
		return data, err
	case errors.Is(context.Cause(ctx), browser.ErrCrashed):
		v.lost = browser.ErrCrashed
	default:
		v.lost = fmt.Errorf("the page did not answer within %v", v.limit)
	}
	return nil, v.lost
}

func (v *visit) do(ctx context.Context, s Step) ([]byte, error) {
	var at element
	if s.given() || s.Do == Read || s.Do == Scroll || s.Full {
		var err error
		if at, err = v.find(ctx, s); err != nil {
			return nil, err
		}
	}
	switch s.Do {
	case Open:
		return nil, v.open(ctx, s.Path)
	case Reload:
		return nil, load(ctx, chromedp.Reload())
	case Viewport:
		return nil, chromedp.Do(ctx, chromedp.EmulateViewport(int64(s.Width), int64(s.Height)))
	case Hover:
		return nil, point(ctx, at, 0)
	case Click:
		return nil, point(ctx, at, 1)
	case DoubleClick:
		return nil, point(ctx, at, 2)
	case Scroll: // find has done it
		return nil, nil
	case Type:
		if at.Chosen {
			return nil, nil
		}
		return nil, typeText(ctx, cmp.Or(*s.Value, "\b")) // which empties the field
	case Key:
		key, held, err := parseKey(s.Key)
		if err != nil {
			return nil, err
		}
		return nil, press(ctx, key, held...)
	case Wait:
		return nil, chromedp.Do(ctx, chromedp.Sleep(time.Duration(s.MS)*time.Millisecond))
	case Screenshot:
		return screenshot(ctx, at.Box)
	default:
		return []byte(at.Text + "\n"), nil
	}
}

func (v *visit) open(ctx context.Context, path string) error {
	address, err := v.site.Parse(path)
	if err != nil {
		return err
	}
	return load(ctx, chromedp.Navigate(address.String()))
}

func load(ctx context.Context, navigation chromedp.Action[chromedp.Void]) error {
	if err := chromedp.Do(ctx, navigation); err != nil {
		return err
	}
	status, err := inPage[int](ctx, "status()")
	if err == nil && status >= 400 {
		err = fmt.Errorf("the server answered with status %d", status)
	}
	return err
}

// An element is what page.js says of a step's target.
type element struct {
	Missing string         `json:"missing"` // why there is none, so far
	X       float64        `json:"x"`
	Y       float64        `json:"y"`
	Box     *page.Viewport `json:"box"`
	Text    string         `json:"text"`
	Chosen  bool           `json:"chosen"` // it is a list, and its option has been set
}

func inPage[T any](ctx context.Context, call string) (T, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[T](pageScript+"."+call, chromedp.EvalAwaitPromise))
}

// find waits for a target for a third of the step's time, or two thirds in a wait step.
func (v *visit) find(ctx context.Context, s Step) (element, error) {
	patience := v.limit / 3
	if s.Do == Wait {
		patience *= 2
	}
	for until := time.Now().Add(patience); ; time.Sleep(poll) {
		// This fails while the tab is between two pages.
		at, err := inPage[element](ctx, fmt.Sprintf("find(%s)", jsonx.EncodeLine(s)))
		if err == nil && at.Missing != "" {
			err = errors.New(at.Missing)
		}
		if err == nil || ctx.Err() != nil || time.Now().After(until) {
			return at, err
		}
	}
}

// settle waits for what a step has started: a new page, or requests. One that
// stays open, as a stream does, is waited for only once.
func (v *visit) settle(ctx context.Context) error {
	for until := time.Now().Add(min(quietTime, v.limit/3)); ; time.Sleep(poll) {
		ready, _ := inPage[bool](ctx, "drawn()") // which fails between two pages
		for range v.requests.Range {
			ready = false
		}
		if ready || ctx.Err() != nil || time.Now().After(until) {
			v.requests.Clear()
			return ctx.Err()
		}
	}
}

// screenshot takes a part of the page, or the viewport if that is nil, until two
// in a row agree or it has taken four.
func screenshot(ctx context.Context, part *page.Viewport) ([]byte, error) {
	if part != nil {
		part.Width, part.Height = min(part.Width, 2*browser.Width), min(part.Height, tallest)
		part.Scale = 1
	}
	var last []byte
	for range 4 {
		_, stillErr := inPage[bool](ctx, "still()")
		shot, err := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{
			Clip: part, CaptureBeyondViewport: new(part != nil), OptimizeForSpeed: new(true),
		})
		if err = cmp.Or(stillErr, err); err != nil {
			return nil, err
		}
		if bytes.Equal(shot.Data, last) {
			break
		}
		last = shot.Data
	}
	return slate.CleanPNG(last)
}
