package state

import (
	"cmp"
	"slices"
	"strings"
)

// The axes that each of the work's own states is crossed with.
var (
	Arrivals  = []string{"keyboard", "pointer", "programmatic", "restored"}
	Data      = []string{"typical", "empty", "at-limit", "over-limit", "invalid"}
	Histories = []string{"fresh", "after-action", "after-reset", "after-error"}
)

// Coverage is the state map, and how often each state was entered. A state is
// named like "checkout/keyboard/empty/after-error". It is listed, never scored.
type Coverage struct {
	Own    []Name // the work's own states, which can be added to and never removed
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
	own := slices.Contains(c.Own, Name(p[0])) || slices.Contains(more, Name(p[0]))
	return own && len(p) == 4 && slices.Contains(Arrivals, p[1]) &&
		slices.Contains(Data, p[2]) && slices.Contains(Histories, p[3])
}

// All returns the whole map, least visited first.
func (c *Coverage) All() (states []string) {
	for _, arrival := range Arrivals {
		for _, history := range Histories {
			for _, data := range Data {
				for _, own := range c.Own {
					states = append(states, string(own)+"/"+arrival+"/"+data+"/"+history)
				}
			}
		}
	}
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
