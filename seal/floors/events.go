package floors

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// events is what the browser has reported of a page, its frames and its workers.
type events struct {
	mu       sync.Mutex
	requests map[network.RequestID]*request
	logged   []consoleError
	followed map[target.ID]bool
	sockets  bool
	document int64 // the status of the first document
}

type request struct {
	open    bool
	started time.Time
	bytes   int64
}

// A consoleError is an error that the page logged or threw.
type consoleError struct {
	text      string
	url       string // of the request that failed, if one did
	request   network.RequestID
	exception int64
}

func newEvents() *events {
	return &events{requests: map[network.RequestID]*request{}, followed: map[target.ID]bool{}}
}

// listen records a tab's events until ctx ends. A worker, or a frame in another
// process, replays its earlier log when we attach to it.
func (e *events) listen(ctx context.Context) error {
	var handle func(event any)
	follow := func(t *target.Info) {
		if !e.followed[t.TargetID] {
			e.followed[t.TargetID] = true
			go func() {
				child, stop := chromedp.NewContext(ctx, chromedp.WithTargetID(t.TargetID),
					chromedp.WithListener(handle))
				defer stop()
				_ = chromedp.Do(child) // it may have ended already
				<-child.Done()
			}()
		}
	}
	profile := chromedp.FromContext(ctx).BrowserContextID
	handle = func(event any) {
		e.mu.Lock()
		defer e.mu.Unlock()
		switch ev := event.(type) {
		case *target.EventAttachedToTarget:
			if t := ev.TargetInfo; t.Type == "worker" || t.Type == "iframe" {
				follow(t)
			}
		case *target.EventTargetCreated:
			if t := ev.TargetInfo; t.BrowserContextID == profile &&
				strings.HasSuffix(t.Type, "_worker") {
				follow(t)
			}
		default:
			e.onNetwork(event)
			e.onConsole(event)
		}
	}
	return chromedp.Listen(ctx, handle)
}

func (e *events) onNetwork(event any) {
	find := func(id network.RequestID) *request { return cmp.Or(e.requests[id], &request{}) }
	switch ev := event.(type) {
	case *network.EventRequestWillBeSent:
		if url := ev.Request.URL; strings.HasPrefix(url, "http") &&
			(ev.Type != network.ResourceTypeOther || !isFavicon(url)) {
			// A worker's script has no loader, and its end is reported to the worker.
			e.requests[ev.RequestID] = &request{open: ev.LoaderID != "", started: time.Now()}
		}
	case *network.EventResponseReceived:
		if ev.Type == network.ResourceTypeDocument && e.document == 0 {
			e.document = ev.Response.Status
		}
		if ev.Type == network.ResourceTypeEventSource || ev.Type == network.ResourceTypeMedia {
			find(ev.RequestID).open, e.sockets = false, true
		}
	case *network.EventDataReceived:
		find(ev.RequestID).bytes += ev.EncodedDataLength
	case *network.EventLoadingFinished:
		r := find(ev.RequestID)
		r.open, r.bytes = false, max(r.bytes, int64(ev.EncodedDataLength))
	case *network.EventLoadingFailed:
		find(ev.RequestID).open = false
	case *network.EventWebSocketCreated:
		e.sockets = true
	}
}

func isFavicon(url string) bool {
	return strings.Count(url, "/") == 3 && strings.HasSuffix(url, "/favicon.ico")
}

func (e *events) onConsole(event any) {
	const most = 1000
	var c consoleError
	switch ev := event.(type) {
	case *runtime.EventConsoleAPICalled:
		if ev.Type == "error" || ev.Type == "assert" {
			c.text = fmt.Sprintf("console.%s: %s", ev.Type, words(ev.Args...))
		}
	case *runtime.EventExceptionThrown:
		d := ev.ExceptionDetails
		c.text, c.exception = d.Text, d.ExceptionID
		if thrown := words(d.Exception); !strings.Contains(d.Text, thrown) {
			c.text += " " + thrown
		}
	case *runtime.EventExceptionRevoked: // a rejection that was handled after all
		e.logged = slices.DeleteFunc(e.logged, func(c consoleError) bool {
			return c.exception == ev.ExceptionID
		})
	case *log.EventEntryAdded:
		entry := ev.Entry
		if entry.Level == "error" && entry.Source != "worker" { // a worker reports its own
			c.text = entry.Text
			if strings.HasPrefix(entry.Text, "Failed to load resource") {
				c.url, c.request = entry.URL, entry.NetworkRequestID
			}
		}
	}
	if c.text != "" && len(e.logged) < most {
		e.logged = append(e.logged, c)
	}
}

// words returns values as the console shows them, without stack traces.
func words(values ...*runtime.RemoteObject) string {
	var all []string
	for _, value := range values {
		if value == nil {
			continue
		}
		var text string
		if json.Unmarshal(value.Value, &text) != nil {
			text = cmp.Or(value.Description, string(value.Value), string(value.Type))
		}
		text, _, _ = strings.Cut(text, "\n    at ")
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

// errors returns the console's errors, except those of the browser's own favicon request.
func (e *events) errors() []consoleError {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.logged), func(c consoleError) bool {
		return isFavicon(c.url) && e.requests[c.request] == nil
	})
}

// busy reports whether a request is open, other than a long-lived one.
func (e *events) busy() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.requests {
		if r.open && time.Since(r.started) < longWait {
			return true
		}
	}
	return false
}

func (e *events) background() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sockets || len(e.followed) > 0
}

func (e *events) status() int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.document
}

func (e *events) bytes() (sum int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.requests {
		sum += r.bytes
	}
	return sum
}
