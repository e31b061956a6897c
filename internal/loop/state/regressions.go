package state

import (
	"fmt"
	"slices"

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

// noteRegressions makes a gap of each criterion on which most judges ruled against a round's winner.
func (s *State) noteRegressions(r *Round) {
	if !s.Digested() || !promoted(r) || r.Final() == nil {
		return
	}
	panel := s.FinalPanel(r)
	for _, c := range s.JudgedOn(r.Piece) {
		rulings := panel.Against(string(c.ID))
		if rulings == nil {
			continue
		}
		a := Assignment{Criteria: []Name{c.ID}}
		a.Text = fmt.Sprintf("Round %d's build won, but made this worse: %s\n"+
			"Mend that, and keep its gains. The judges' evidence:", r.Number, plain.Squeeze(c.Text))
		for _, ruling := range rulings {
			a.Text += fmt.Sprintf("\n- (the build was %s) %s", ruling.Pick.Other(),
				plain.Clip(plain.Squeeze(ruling.Citation), 1500))
		}
		piece := s.owner(r, a)
		s.regressed[piece] = append(s.regressed[piece], urgentGap{a, len(s.gap(piece, a).Rounds)})
	}
}

// regressions returns those of a piece that are not mended, newest first.
func (s *State) regressions(piece Name) (gaps []Assignment) {
	for _, d := range slices.Backward(s.regressed[piece]) {
		if s.unmended(piece, d) {
			gaps = append(gaps, d.Assignment)
		}
	}
	return gaps
}
