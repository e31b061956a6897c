package state

// This file is the search for seams: places where two pieces of the work do not fit together.

// findSeam has a fresh critic examine the whole work, each time that all the pieces have had a
// round. It never changes the champion.
func findSeam(t *turn) bool {
	if len(t.Pieces) > 1 && t.rotation%len(t.Pieces) == 0 {
		t.await(Cohere)
	}
	return !t.busy()
}

// A Seam is where two pieces do not fit, and the piece that is to fix it.
type Seam struct {
	Assignment
	Piece Name `json:"piece"`
}

// seams returns the latest seam that a piece owns, unless it has been fixed.
func (s *State) seams(piece Name) []Assignment {
	seam, ok := s.lastSeam[piece]
	if !ok || !s.unmended(piece, seam) {
		return nil
	}
	return []Assignment{seam.Assignment}
}
