package state

import (
	"cmp"
	"slices"
	"strings"
)

// An Axis is one way in which each of the work's own states varies.
type Axis struct {
	Name   Name   `json:"name"`
	Values []Name `json:"values"`
}

// usualAxes are those of a brief that names none.
var usualAxes = []Axis{
	{"arrival", []Name{"keyboard", "pointer", "programmatic", "restored"}},
	{"data", []Name{"typical", "empty", "at-limit", "over-limit", "invalid"}},
	{"history", []Name{"fresh", "after-action", "after-reset", "after-error"}},
}

// Coverage is the state map, and how often each state was entered. A state is
// named like "checkout/keyboard/empty/after-error". It is listed, never scored.
type Coverage struct {
	Own    []Name // the work's own states, which can be added to and never removed
	Axes   []Axis
	Visits map[string]int
}

// mainState is the state of a criterion that names none.
const mainState = "main"

func (c *Coverage) add(criteria []Criterion, names []Name) {
	for _, criterion := range criteria {
		if names = append(slices.Clip(names), criterion.States...); len(criterion.States) == 0 {
			names = append(names, mainState)
		}
	}
	for _, name := range names {
		if !slices.Contains(c.Own, name) {
			c.Own = append(c.Own, name)
		}
	}
}

// Has reports whether a state is on the map, or will be once more are added.
func (c *Coverage) Has(state string, more ...Name) bool {
	p := strings.Split(state, "/")
	if len(p) != 1+len(c.Axes) {
		return false
	}
	for i, axis := range c.Axes {
		if !slices.Contains(axis.Values, Name(p[i+1])) {
			return false
		}
	}
	return slices.Contains(c.Own, Name(p[0])) || slices.Contains(more, Name(p[0]))
}

// All returns the whole map, least visited first.
func (c *Coverage) All() (states []string) {
	// Ledgers depend on this order: the first axis turns slowest, and then the others from the last.
	turning := make([]int, len(c.Axes))
	for i := range turning {
		turning[i] = (len(turning) - i) % len(turning)
	}
	values := make([]string, len(c.Axes))
	var walk func(turning []int)
	walk = func(turning []int) {
		if len(turning) == 0 {
			for _, own := range c.Own {
				states = append(states, string(own)+"/"+strings.Join(values, "/"))
			}
			return
		}
		for _, value := range c.Axes[turning[0]].Values {
			values[turning[0]] = string(value)
			walk(turning[1:])
		}
	}
	walk(turning)
	slices.SortStableFunc(states, func(a, b string) int { return c.Visits[a] - c.Visits[b] })
	return states
}

// leastVisited returns the three states for the next critic. Ties go to those that critics were
// given least often. Otherwise every critic would get a state that cannot be entered at all.
func (s *State) leastVisited() []string {
	given := map[string]int{}
	for _, r := range s.Rounds {
		for _, t := range r.Tickets {
			for _, name := range t.Visit {
				if r.Closing != nil {
					given[name]++
				}
			}
		}
	}
	all, visits := s.Coverage.All(), s.Coverage.Visits
	slices.SortStableFunc(all, func(a, b string) int {
		return cmp.Or(visits[a]-visits[b], given[a]-given[b])
	})
	return all[:min(3, len(all))]
}
