// Package floors holds the five checks that every served page must meet, and
// runs them in a real Chromium. Start with [Run]; docs/brief.md says what
// passes and what fails.
package floors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"ratchet/internal/browser"
	"ratchet/internal/browser/capture"
	"ratchet/internal/plain"
	"ratchet/seal"
)

// A Name names a floor.
type Name string

// The floors.
const (
	Console    Name = "console"
	Repeatable Name = "repeatable"
	Keyboard   Name = "keyboard"
	ThirdParty Name = "third-party"
	Weight     Name = "weight"
)

// Names returns every floor, in the order of [Run]'s results.
func Names() []Name { return []Name{Console, Repeatable, Keyboard, ThirdParty, Weight} }

// What a zero in [Options] stands for.
const (
	DefaultTimeout   = 30 * time.Second
	DefaultTolerance = 0.2
)

// A Load is what it takes to load a page into an empty cache.
type Load struct {
	Bytes  int64 `json:"bytes"`
	Millis int   `json:"millis"`
}

// Options adjust a [Run].
type Options struct {
	Only      []Name        // the floors to run; none means all
	Timeout   time.Duration // for each floor
	Baseline  *Load         // what weight compares with; without it, weight only reports
	Tolerance float64       // weight's allowed growth, as a fraction
	// Steps is the content of a steps file, as for `ratchet capture`. With it, each floor must also
	// hold in the state that they reach, and weight counts what they load.
	Steps []byte
}

// A Result is how one floor ended.
type Result struct {
	Name     Name         `json:"name"`
	Outcome  seal.Outcome `json:"result"`
	Evidence string       `json:"evidence"`       // one line, which may quote the page
	Load     *Load        `json:"load,omitempty"` // from weight, if the page loaded
}

// Run checks the page at url. With no browser, or no answer from the server, the
// floors are unrunnable; a page that hangs or crashes fails them. An error means
// a bad URL or bad steps, or that ctx has ended. The browser is gone when Run returns.
func Run(ctx context.Context, url string, o Options) ([]Result, error) {
	site, err := browser.ParseURL(url)
	if err != nil {
		return nil, err
	}
	var plan capture.Plan
	if len(o.Steps) > 0 {
		if plan, err = capture.Parse(o.Steps); err != nil {
			return nil, err
		}
	}
	life, end := context.WithCancel(ctx)
	defer end()
	slow := time.AfterFunc(max(o.Timeout, DefaultTimeout), end)
	b, err := browser.Start(life)
	slow.Stop()
	if err == nil {
		defer b.Close()
	}
	first := &run{browser: b, site: site, Options: o, unloadable: err, hasSteps: plan.Steps != nil}
	results := first.all()
	if first.hasSteps {
		second := &run{browser: b, site: site, Options: o, unloadable: first.unloadable, plan: plan}
		results = combine(results, second.all(), first.unloadable != nil)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return results, nil
}

// combine gives each floor the worse of its results on the page as it loads, and after the steps.
// Weight has only the second.
func combine(loaded, stepped []Result, unloadable bool) []Result {
	worst := []seal.Outcome{seal.Pass, seal.Unrunnable, seal.Fail}
	for i := range stepped {
		after := &stepped[i]
		j := slices.IndexFunc(loaded, func(r Result) bool { return r.Name == after.Name })
		if j >= 0 && loaded[j].Outcome != seal.Pass &&
			slices.Index(worst, loaded[j].Outcome) >= slices.Index(worst, after.Outcome) {
			*after = loaded[j]
		} else if !unloadable {
			after.Evidence = plain.Clip("after the steps: "+after.Evidence, 300)
		}
	}
	return stepped
}

// A run is the floors of one page, in one state.
type run struct {
	Options
	browser *browser.Browser
	site    *url.URL

	plan     capture.Plan // reaches the state
	hasSteps bool         // another run follows, which takes the weight

	deadline   time.Time // of the present floor
	unloadable error     // why the page cannot be loaded, so that only one floor waits to find out
	tour       *tour     // which console and third-party share
}

// all runs the floors. Those that click come last, since a click may change the server.
func (r *run) all() (results []Result) {
	r.Timeout = cmp.Or(r.Timeout, DefaultTimeout)
	r.Tolerance = cmp.Or(r.Tolerance, DefaultTolerance)
	for _, floor := range []struct {
		name  Name
		check func() (Result, error)
	}{
		{Weight, r.weight}, {Repeatable, r.repeatable}, {Keyboard, r.keyboard},
		{Console, r.console}, {ThirdParty, r.thirdParty},
	} {
		if len(r.Only) > 0 && !slices.Contains(r.Only, floor.name) ||
			r.hasSteps && floor.name == Weight {
			continue
		}
		r.deadline = time.Now().Add(r.Timeout)
		result, err := floor.check()
		if err != nil {
			result = Result{Outcome: seal.Unrunnable, Evidence: err.Error()}
			if f, ok := errors.AsType[fault](err); ok && (f.only == "" || f.only == floor.name) {
				result.Outcome = seal.Fail
			}
		}
		result.Name, result.Evidence = floor.name, plain.Clip(plain.Line(result.Evidence), 300)
		results = append(results, result)
	}
	slices.SortFunc(results, func(a, b Result) int {
		return slices.Index(Names(), a.Name) - slices.Index(Names(), b.Name)
	})
	return results
}

// spare returns a wait, cut to a third of the time that the floor has left.
func (r *run) spare(wait time.Duration) time.Duration { return min(wait, time.Until(r.deadline)/3) }

// late reports whether it is time for the floor to leave out what is optional.
func (r *run) late() bool { return time.Until(r.deadline) < r.Timeout/3 }

// A fault is an error that is the page's doing, and so fails a floor. Any other
// error leaves the floor unrunnable.
type fault struct {
	text string
	only Name // the one floor that it fails, if not all
}

func (f fault) Error() string { return f.text }

func pass(format string, args ...any) Result {
	return Result{Outcome: seal.Pass, Evidence: fmt.Sprintf(format, args...)}
}

func fail(format string, args ...any) Result {
	return Result{Outcome: seal.Fail, Evidence: fmt.Sprintf(format, args...)}
}

// few lists the first findings, in an order that timing cannot change.
func few(findings []string) string {
	return plain.List(slices.Compact(slices.Sorted(slices.Values(findings))), 3)
}
