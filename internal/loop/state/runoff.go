package state

import (
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/loop/ledger"
)

// runOff has two judges choose among the candidates, if more than one is left.
func runOff(t *turn) bool {
	if len(t.Candidates) < 2 {
		return true
	}
	if t.Selection != nil {
		t.Challenger = t.Candidates[min(t.Selection.Winner, len(t.Candidates)-1)]
		return true
	}
	for i := range adjudicate.RunOffSeats {
		t.fill(Launch{Slot: Slot{Job: Choose, Index: i}, Model: t.judgeModel(i)})
	}
	return t.adjudicate("work out the run-off")
}

// Selected is the result of a round's run-off. It makes the run-off's key public.
type Selected struct {
	Round int `json:"round"`
	// Order is the candidates as the first judge saw them; the second saw it reversed.
	Order []int `json:"order"`
	adjudicate.Selection
	Ticket string `json:"ticket"` // the winner's
}

func (e *Selected) apply(s *State, _ ledger.Line) error {
	return s.inRound(e.Round, func(r *Round) { r.Selection = e })
}

// SeatOrder returns the order in which a run-off's seat sees the candidates.
func SeatOrder(order []int, seat int) []int {
	if order = slices.Clone(order); seat > 0 {
		slices.Reverse(order)
	}
	return order
}

// Select works out a round's run-off from its judges' records.
func (r *Round) Select(order []int) adjudicate.Selection {
	var choices []adjudicate.Choice
	pick := func(ruling Ruling) adjudicate.Label { return ruling.Pick }
	for _, t := range r.Tickets {
		if record := t.Record(PartRunOff); record != nil {
			seen, picks := SeatOrder(order, t.Index), Each(Body[BallotBody](record).Rulings, pick)
			choices = append(choices, adjudicate.Choice{Order: seen, Picks: picks})
		}
	}
	return adjudicate.RunOff(len(order), choices)
}

// Control returns what calibration packs are made from: a candidate that round 0
// discarded, or else the bar. Neither can still win a round.
func (s *State) Control(r *Round) string {
	champion := s.Lineup(r).Subject
	for _, earlier := range s.Rounds {
		for _, t := range earlier.Tickets {
			c := t.Candidate()
			if c != nil && earlier.Purpose == Begin && !c.NoOp && c.Commit != champion {
				return c.Commit
			}
		}
	}
	return TheBar
}
