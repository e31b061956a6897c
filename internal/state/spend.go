package state

import "fmt"

// This file is what a run has cost, and what its cap still allows.

// A Spend is what some children cost. What is unknown stays unknown.
type Spend struct {
	Dollars float64 `json:"dollars"`
	Unknown int     `json:"unknown"` // children whose cost was not read
}

// Spend returns what the round's children cost.
func (r *Round) Spend() (total Spend) {
	for _, t := range r.Tickets {
		if t.Dollars == nil {
			total.Unknown++
		} else {
			total.Dollars += *t.Dollars
		}
	}
	return total
}

// Spend returns what the run has cost.
func (s *State) Spend() (total Spend) {
	for _, r := range s.Rounds {
		spend := r.Spend()
		total.Dollars, total.Unknown = total.Dollars+spend.Dollars, total.Unknown+spend.Unknown
	}
	return total
}

// Capped returns why no more rounds may open, or "".
func (s *State) Capped() string {
	switch n := len(s.Rounds); {
	case s.Assembling && n > 0 && s.Rounds[n-1].Purpose == Assemble:
		return "the pieces are assembled"
	case s.affords(1):
		return ""
	case s.Cap.Rounds > 0 && n >= s.Cap.Rounds:
		return fmt.Sprintf("the cap of %d rounds is reached", s.Cap.Rounds)
	}
	return fmt.Sprintf("$%.2f is spent, and another round at $%.2f would cross the cap of $%.2f", s.Spend().Dollars, s.dearest(), s.Cap.Dollars)
}

// affords reports whether so many more rounds fit under the cap, on top of
// those that are open.
func (s *State) affords(rounds int) bool {
	const rounding = 1e-9
	return (s.Cap.Rounds == 0 || len(s.Rounds)+rounds <= s.Cap.Rounds) &&
		(s.Cap.Dollars == 0 || s.Spend().Dollars+float64(rounds+len(s.open))*s.dearest() <= s.Cap.Dollars+rounding)
}

// dearest predicts a round's cost, by the last three.
func (s *State) dearest() (dollars float64) {
	for _, r := range s.Rounds[max(len(s.Rounds)-len(s.open)-3, 0):] {
		dollars = max(dollars, r.Spend().Dollars)
	}
	return dollars
}
