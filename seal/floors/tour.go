package floors

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"ratchet/internal/browser"
	"ratchet/internal/plain"
)

// A tour is the result of loading the page, using its controls and leaving it.
type tour struct {
	steps   int
	logged  []consoleError
	refused []string
	err     error
}

func (r *run) takeTour() *tour {
	if r.tour != nil {
		return r.tour
	}
	v, t := r.open(""), &tour{}
	defer v.close()
	v.settle(time.Second)
	for round := range 2 { // the second is for controls that came late
		before := t.steps
		for t.steps < maxSteps && !r.late() && v.step() != "" {
			t.steps++
			v.settle(300 * time.Millisecond)
		}
		if round == 0 || t.steps > before {
			ask[bool](v, "scroll()")
			v.finalWait()
		}
	}
	t.logged, t.refused = v.events.errors(), ask[[]string](v, "departures()")
	if v.err == nil { // leave, for what the page sends as it goes
		_, err := chromedp.Call(v.ctx, page.Navigate, page.NavigateParams{URL: "about:blank"})
		v.check(err)
		v.sleep(r.spare(400 * time.Millisecond))
		t.refused = append(t.refused, v.tab.Refused()...)
	}
	r.tour, t.err = t, v.err
	return t
}

func (r *run) console() (Result, error) {
	t := r.takeTour()
	var found []string
	for _, c := range t.logged {
		if c.causedBy(t.refused, r.site) {
			continue
		}
		if c.url != "" {
			c.text = address(c.url) + strings.TrimPrefix(c.text, "Failed to load resource")
		}
		origin := r.site.Scheme + "://" + r.site.Host
		found = append(found, plain.Clip(strings.ReplaceAll(c.text, origin, ""), 140))
	}
	if len(found) > 0 {
		return fail("%s", few(found)), t.err
	}
	steps := plain.Count(t.steps, "step")
	return pass("no errors or failed requests in a load and %s", steps), t.err
}

// causedBy reports whether the error is only about a blocked request to
// another origin, which the third-party floor reports.
func (c consoleError) causedBy(refused []string, site *url.URL) bool {
	if failed, err := url.Parse(c.url); err == nil && c.url != "" {
		return failed.Host != "" && !strings.EqualFold(failed.Host, site.Host) && len(refused) > 0
	}
	return slices.ContainsFunc(refused, func(other string) bool {
		if u, err := url.Parse(other); err == nil && u.Host != "" {
			other = u.Host
		}
		other = strings.TrimSuffix(strings.TrimSuffix(other, ":443"), ":80")
		return strings.Contains(c.text, "//"+other) ||
			strings.Contains(c.text, "Failed to fetch") || strings.Contains(c.text, "NetworkError")
	})
}

func (r *run) thirdParty() (Result, error) {
	t := r.takeTour()
	if len(t.refused) > 0 {
		return fail("blocked on the way to another origin: %s", few(addresses(t.refused))), t.err
	}
	steps := plain.Count(t.steps, "step")
	return pass("no request to another origin in a load and %s", steps), t.err
}

func address(url string) string { return plain.Clip(browser.WithoutQuery(url), 80) }

func addresses(urls []string) (all []string) {
	for _, url := range urls {
		all = append(all, address(url))
	}
	return all
}
