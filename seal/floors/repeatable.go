package floors

import (
	"cmp"
	"slices"
	"time"

	"ratchet/internal/plain"
)

// An item is one thing that a person can see on the page.
type item struct {
	Place string `json:"place"` // the same for the same thing in both loads
	What  string `json:"what"`
	Value string `json:"value"`
	Look  bool   `json:"look"` // pixels or style, which may be animated
}

// A history is the values that each place has had, over several readings.
type history struct {
	readings int
	latest   []item
	values   map[string]map[string]int // how often each was read
}

func (h *history) add(reading []item) {
	if h.values == nil {
		h.values = map[string]map[string]int{}
	}
	h.readings, h.latest = h.readings+1, reading
	for _, it := range reading {
		if h.values[it.Place] == nil {
			h.values[it.Place] = map[string]int{}
		}
		h.values[it.Place][it.Value]++
	}
}

func (h *history) now(place string) string {
	if i := slices.IndexFunc(h.latest, func(it item) bool { return it.Place == place }); i >= 0 {
		return h.latest[i].Value
	}
	return ""
}

// unmatched returns the first item that h shows and other has no match for. One
// load may be ahead of the other, so a value that it showed earlier is a match.
func (h *history) unmatched(other *history) (item, bool) {
	for _, it := range h.latest {
		own := h.values[it.Place]
		switch {
		case other.values[it.Place][it.Value] > 0:
		case it.Look && own[it.Value] < h.readings: // an animation
		case own[other.now(it.Place)] > 0:
		default:
			return it, true
		}
	}
	return item{}, false
}

// repeatable takes two loads through the same steps, side by side.
func (r *run) repeatable() (Result, error) {
	a := r.open("skew(0)")
	defer a.close()
	loaded := time.Now()
	a.sleep(r.spare(time.Second)) // so that the server's clock has moved
	if a.err != nil {
		return Result{}, a.err
	}
	b := r.open("skew(1)")
	defer b.close()
	a.renew()
	patience := time.Since(loaded) + 1500*time.Millisecond
	differ := func(wait time.Duration) string {
		b.settle(wait)
		a.settle(wait)
		return compare(a, b, patience)
	}
	when, steps := "after loading", 0
	difference := differ(3 * time.Second)
	for difference == "" && steps < maxSteps && !r.late() {
		did := a.step()
		did = cmp.Or(b.step(), did)
		if did == "" {
			difference = differ(3 * time.Second)
			break
		}
		when, steps = "after "+did, steps+1
		difference = differ(300 * time.Millisecond)
	}
	if difference != "" {
		return fail("two loads differ %s: %s", when, difference), cmp.Or(a.err, b.err)
	}
	return pass("two loads showed the same through %s", plain.Count(steps, "step")),
		cmp.Or(a.err, b.err)
}

// compare reads both loads until they agree, or else says where they do not.
func compare(a, b *visit, patience time.Duration) string {
	const leastReadings = 4
	var first, second history
	for start := time.Now(); a.err == nil && b.err == nil; a.sleep(2 * poll) {
		first.add(ask[[]item](a, "content()"))
		second.add(ask[[]item](b, "content()"))
		it, differs := first.unmatched(&second)
		if !differs {
			it, differs = second.unmatched(&first)
		}
		waited := time.Since(start)
		switch {
		case !differs:
			return ""
		case first.readings < leastReadings || waited < a.spare(patience):
		case waited < a.spare(longWait) && (a.events.busy() || b.events.busy()):
		case it.Look:
			return it.What
		default:
			return it.What + " is " + show(first.now(it.Place)) + ", then " +
				show(second.now(it.Place))
		}
	}
	return ""
}

func show(value string) string {
	if value == "" {
		return "missing"
	}
	return `"` + plain.Clip(value, 60) + `"`
}
