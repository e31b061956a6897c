package state

import "slices"

// This file is the search for seams: places where two pieces of the work do not fit together.

// coherence has a fresh critic go through the whole, after each full rotation
// of the pieces. It moves no champion.
func coherence(t *turn) bool {
	if len(t.Pieces) > 1 && t.rotation%len(t.Pieces) == 0 {
		t.fill(Launch{Slot: Slot{Job: Cohere}})
	}
	return !t.busy()
}

// A Seam is where two pieces do not fit, and the piece that is to mend it.
type Seam struct {
	Assignment
	Piece Name `json:"piece"`
}

// seams returns the latest seam that a piece owns, unless it has been mended.
func (s *State) seams(piece Name) []Assignment {
	if seam, ok := s.lastSeam[piece]; ok {
		if g := s.gaps[keyOf(piece, seam.Text)]; !slices.ContainsFunc(g.Rounds[seam.since:], promoted) {
			return []Assignment{seam.Assignment}
		}
	}
	return nil
}

type ownedSeam struct {
	Assignment
	since int // how often its gap had been assigned when it was found
}

func (s *State) noteSeam(_ *Ticket, r *Record) {
	gap := s.gap(r.Seam.Piece, r.Seam.Assignment)
	s.lastSeam[r.Seam.Piece] = ownedSeam{r.Seam.Assignment, len(gap.Rounds)}
}
