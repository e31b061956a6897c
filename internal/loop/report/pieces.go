package report

import (
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// A PieceRow is how one piece stands, on a tier whose rounds all start from the champion.
type PieceRow struct {
	Piece  state.Name `json:"piece"`
	Rounds int        `json:"rounds"`
	Wins   int        `json:"wins"`
	Gap    string     `json:"gap"` // that it is working on, or would next
}

// Score says how often the piece has won.
func (r PieceRow) Score() string {
	return plain.Count(r.Wins, "win") + " in " + plain.Count(r.Rounds, "round")
}

// Pieces returns nil unless the run has several such pieces.
func Pieces(s *state.State) (all []PieceRow) {
	if len(s.Pieces) < 2 || !s.Rules().Judged {
		return nil
	}
	for _, piece := range s.Pieces {
		row := PieceRow{Piece: piece.Name}
		if s.Packs != nil { // round 0 is done
			row.Gap = s.NextGap(piece.Name).Text
		}
		for _, r := range s.Rounds {
			if r.Piece != piece.Name {
				continue
			} else if row.Rounds++; r.Closing == nil {
				row.Gap = r.Aim.Text
			} else if r.Closing.Verdict == state.Promoted {
				row.Wins++
			}
		}
		all = append(all, row)
	}
	return all
}
