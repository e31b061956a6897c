package state

import (
	"cmp"
	"slices"

	"ratchet/internal/loop/ledger"
)

// nextFromChampion returns the next round of a tier in which every round starts from the champion.
func (s *State) nextFromChampion() *Opening {
	if len(s.open) > 0 || s.Capped() != "" {
		return nil
	}
	o := &Opening{Number: len(s.Rounds), Purpose: Begin, Base: s.Start}
	if c := s.Champion(); c != nil {
		o.Base = c.Commit
	}
	switch {
	case s.Champion() == nil || s.Rules().Judged && s.Packs == nil: // packs are made last
	case s.Rules().Measured:
		o.Purpose = Optimize
	case len(s.Pieces) > 1 && (s.Assembling || !s.affords(2)):
		o.Purpose, o.Aim = Assemble, new(s.smoothing())
	default:
		o.Purpose, o.Piece = Improve, s.nextPiece()
		o.Aim = new(s.NextGap(o.Piece))
	}
	return o
}

// nextPiece returns the piece with the fewest rounds, then the one longest
// without a promotion, then the first in the brief.
func (s *State) nextPiece() Name {
	rounds, won := map[Name]int{}, map[Name]int{}
	for _, r := range s.Rounds {
		if rounds[r.Piece]++; promoted(r) {
			won[r.Piece] = r.Number
		}
	}
	return slices.MinFunc(s.Pieces, func(a, b Piece) int {
		return cmp.Or(rounds[a.Name]-rounds[b.Name], won[a.Name]-won[b.Name])
	}).Name
}

// Smoothing is the assignment of the pass that makes the pieces one whole.
const Smoothing = "The pieces were improved one at a time. " +
	"Smooth them into one whole, and add nothing new."

func (s *State) smoothing() Assignment {
	a := Assignment{Text: Smoothing}
	a.Criteria = Each(s.CriteriaOf(""), func(c Criterion) Name { return c.ID })
	for _, piece := range s.Pieces {
		for _, seam := range s.seams(piece.Name) {
			a.Text += "\nA critic of the whole found this seam: " + seam.Text
		}
	}
	for _, r := range s.Regressions {
		a.Text += "\n" + r.Text
	}
	return a
}

func promoted(r *Round) bool { return r.Closing != nil && r.Closing.Champion != nil }

// An Assembly is a person asking an uncapped run for its last round.
type Assembly struct{}

func (*Assembly) apply(s *State, _ ledger.Line) error {
	s.Assembling = true
	s.Decisions++
	return nil
}

// Whole returns the last champion that was judged as a whole: the winner of an
// assembly or, failing that, of round 0.
func (s *State) Whole() *Champion {
	for i, c := range slices.Backward(s.Champions) {
		if s.Rounds[c.Round].Piece == "" {
			return &s.Champions[i]
		}
	}
	return nil
}
