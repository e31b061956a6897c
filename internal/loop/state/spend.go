package state

import (
	"fmt"

	"ratchet/internal/plain"
)

// This file is what a run has cost, and what its cap still allows.

// A Spend is what some children and sessions cost. What is unknown stays unknown.
type Spend struct {
	Dollars float64 `json:"dollars"`
	Unknown int     `json:"unknown"` // children whose cost was not read
	// Unread counts the orchestrators' sessions whose cost is unknown, or known in part.
	Unread int `json:"unknown_sessions,omitempty"`
}

// Incomplete reports whether more was spent than is known.
func (s Spend) Incomplete() bool { return s.Unknown+s.Unread > 0 }

func (s Spend) String() string {
	unknown := plain.Count(s.Unknown, "agent call")
	if s.Unread > 0 {
		unknown += " and " + plain.Count(s.Unread, "session")
	}
	return fmt.Sprintf("$%.2f known, and %s of unknown cost", s.Dollars, unknown)
}

func (s *Spend) add(tickets []*Ticket) {
	for _, t := range tickets {
		if t.Dollars != nil {
			s.Dollars += *t.Dollars
		} else if !t.Covered() {
			s.Unknown++
		}
	}
}

// Spend returns what the round's children cost, with its share of what sessions did.
func (r *Round) Spend() Spend {
	total := Spend{Dollars: r.share}
	total.add(r.Tickets)
	return total
}

// Spend returns what the run has cost. That can be more than its rounds have.
func (s *State) Spend() (total Spend) {
	total.add(s.Probes)
	for _, r := range s.Rounds {
		total.add(r.Tickets)
	}
	for _, a := range s.Accounts() {
		if a.Dollars != nil {
			total.Dollars += *a.Dollars
		}
		if a.Incomplete {
			total.Unread++
		}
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
