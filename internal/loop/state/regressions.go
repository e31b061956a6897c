package state

import (
	"fmt"
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/plain"
)

// This file turns what a winning build made worse into gaps.

// An urgentGap comes ahead of a critic's, until a build for it is promoted.
type urgentGap struct {
	Assignment
	since int // how often its gap had been assigned when it was found
}

func (s *State) unmended(piece Name, d urgentGap) bool {
	return !slices.ContainsFunc(s.Attempts(piece, d.Assignment)[d.since:], promoted)
}

// A Regression is a criterion that a winning build lost, and that no later one has won back.
type Regression struct {
	Round     int    `json:"round"`
	Criterion Name   `json:"criterion"`
	Text      string `json:"text"` // of its gap
}

// noteRegressions makes a gap of each criterion on which most judges ruled against a round's winner.
func (s *State) noteRegressions(r *Round) {
	if !s.Digested() || !promoted(r) || r.Final() == nil {
		return
	}
	// Ballots are slow to decode, and every command folds the ledger.
	lostAny := filter(r.Final().Judges, func(v adjudicate.Vote) bool { return v.Lost > 0 })
	if len(lostAny) < 2 && len(s.Regressions) == 0 {
		return
	}
	panel := s.FinalPanel(r)
	reversed := adjudicate.Panel{Ballots: slices.Clone(panel.Ballots)}
	for i, b := range reversed.Ballots {
		reversed.Ballots[i].Challenger = b.Challenger.Other()
	}
	for _, c := range s.JudgedOn(r.Piece) {
		if reversed.Against(string(c.ID)) != nil {
			s.Regressions = filter(s.Regressions, func(x Regression) bool { return x.Criterion != c.ID })
		}
		rulings := panel.Against(string(c.ID))
		if rulings == nil {
			continue
		}
		a := Assignment{Criteria: []Name{c.ID}}
		a.Text = fmt.Sprintf("%s got worse in round %d, whose build won: %s\n"+
			"Mend that, and keep the build's gains. The judges' evidence:",
			c.ID, r.Number, plain.Squeeze(c.Text))
		for _, ruling := range rulings {
			a.Text += fmt.Sprintf("\n- (the build was %s) %s", ruling.Pick.Other(),
				plain.Clip(plain.Squeeze(ruling.Citation), 1500))
		}
		piece := s.owner(r, a)
		s.Regressions = append(s.Regressions, Regression{r.Number, c.ID, a.Text})
		s.regressed[piece] = append(s.regressed[piece], urgentGap{a, len(s.gap(piece, a).Rounds)})
	}
}

// regressions returns those of a piece for which no build has been promoted, newest first.
func (s *State) regressions(piece Name) (gaps []Assignment) {
	for _, d := range slices.Backward(s.regressed[piece]) {
		if s.unmended(piece, d) {
			gaps = append(gaps, d.Assignment)
		}
	}
	return gaps
}
