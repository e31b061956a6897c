package state

import (
	"fmt"
	"math"

	"ratchet/internal/plain"
)

// This file is what a run has cost, and what its cap still allows.

// A Spend is what some children and sessions cost. An unknown cost is never guessed.
type Spend struct {
	Dollars float64 `json:"dollars"`
	Unknown int     `json:"unknown"` // children whose cost was not read
	// Unread counts the orchestrators' sessions whose cost is unknown, or known in part.
	Unread int `json:"unknown_sessions,omitempty"`
}

// Incomplete reports whether more was spent than is known.
func (s Spend) Incomplete() bool { return s.Unknown+s.Unread > 0 }

// Missing says whose cost is unknown, as in "2 agent calls and 1 session".
func (s Spend) Missing() string {
	calls := plain.Count(s.Unknown, "agent call")
	if s.Unread == 0 {
		return calls
	}
	return calls + " and " + plain.Count(s.Unread, "session")
}

func (s Spend) String() string {
	return fmt.Sprintf("$%.2f known, and %s of unknown cost", s.Dollars, s.Missing())
}

func (s *Spend) add(tickets []*Ticket) {
	for _, t := range tickets {
		if t.Dollars != nil {
			s.Dollars += *t.Dollars
		} else if !t.Covered() && (t.Claimed || !t.Interrupted) { // else its agent was down
			s.Unknown++
		}
	}
}

// Spend returns what the round's children cost, plus its share of the sessions' cost.
func (r *Round) Spend() Spend {
	total := Spend{Dollars: r.share}
	total.add(r.Tickets)
	return total
}

// Spend returns what the run has cost. That can be more than the sum of its rounds.
func (s *State) Spend() (total Spend) {
	total.add(s.Launched())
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
	return fmt.Sprintf("$%.2f is spent, and another round at $%.2f would cross the cap of $%.2f",
		s.Spend().Dollars, s.roundCost(), s.Cap.Dollars)
}

// rounding allows for the error in a sum of dollars.
const rounding = 1e-9

// affords reports whether the cap allows that many more rounds, besides the open ones.
func (s *State) affords(rounds int) bool {
	if s.Cap.Rounds != 0 && len(s.Rounds)+rounds > s.Cap.Rounds {
		return false
	}
	return s.Cap.Dollars == 0 ||
		s.Spend().Dollars+float64(rounds+len(s.open))*s.roundCost() <= s.Cap.Dollars+rounding
}

// roundCost predicts a round's cost: the highest of the last three closed rounds and any open ones.
func (s *State) roundCost() (dollars float64) {
	for _, r := range s.Rounds[max(len(s.Rounds)-len(s.open)-3, 0):] {
		dollars = max(dollars, r.Spend().Dollars)
	}
	return dollars
}

// Outlook returns what a round is expected to cost, and how many more the cap allows after the
// open ones. That is 0 if there is no cap, no known cost, or the run is over.
func (s *State) Outlook() (each float64, rounds int) {
	each, left := s.roundCost(), float64(math.MaxInt32)
	if each == 0 || s.Cap == (Cap{}) || len(s.open) == 0 && s.Opening() == nil {
		return each, 0
	}
	if s.Cap.Rounds > 0 {
		left = float64(s.Cap.Rounds - len(s.Rounds))
	}
	if s.Cap.Dollars > 0 {
		left = min(left, (s.Cap.Dollars+rounding-s.Spend().Dollars-s.StillDue(each))/each)
	}
	return each, max(int(left), 0)
}

// StillDue returns what the open rounds have yet to spend, if each costs that much in all.
func (s *State) StillDue(each float64) (dollars float64) {
	for _, r := range s.open {
		dollars += each - r.Spend().Dollars
	}
	return dollars
}
