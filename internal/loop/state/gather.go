package state

import (
	"slices"

	"ratchet/internal/loop/ledger"
)

// This file is the gauntlet's last round, which merges the pieces.

// A Join is one piece's last build, to be merged onto those before it.
type Join struct {
	Piece Name   `json:"piece"`
	Onto  string `json:"onto"`
	Head  string `json:"head"`
}

// Joined is how git fared with a join. It has a commit, or else conflicts.
type Joined struct {
	Round int `json:"round"`
	Join
	Commit    string   `json:"commit,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
}

func (j *Joined) apply(s *State, _ ledger.Line) error {
	r, err := s.openRound(j.Round)
	if err == nil {
		r.Joins = append(r.Joins, *j)
	}
	return err
}

// merge joins the pieces in the brief's order. A conflict becomes a builder's
// ticket; if nobody settles it, that piece stays out, on its own ref.
func merge(t *turn) bool {
	whole := ""
	t.closing.Verdict, t.closing.Reason = Merged, "the pieces are merged"
	for i, b := range t.board {
		if b.Head == "" {
			continue
		}
		at := slices.IndexFunc(t.Joins, func(j Joined) bool { return j.Piece == b.Piece })
		switch {
		case whole == "":
			whole = b.Head
		case at < 0:
			t.Join = &Join{b.Piece, whole, b.Head}
			return t.do(DoMerge, "merge the piece "+string(b.Piece))
		case t.Joins[at].Commit != "":
			whole = t.Joins[at].Commit
		default:
			settled := t.fill(Launch{Slot: Slot{Job: Build, Index: i}, Model: t.Builder, Why: "a merge conflict", Base: whole, Merge: b.Head})
			if t.busy() {
				return false
			}
			if settled != nil {
				whole = settled.Candidate().Commit
			} else {
				t.closing.Reason += "; but not " + string(b.Piece) + ", whose conflict nobody settled"
			}
		}
		t.gather(&Ticket{Launch: Launch{ID: "merged"}, Records: []*Record{{Part: PartBuild, Candidate: &Candidate{Commit: whole}}}})
	}
	return true
}

func (t *turn) gather(whole *Ticket) {
	t.Candidates, t.Challenger = []*Ticket{whole}, whole
	t.promote()
}

// smooth is one builder's pass over the whole, if the brief asks for it. It is
// kept unless it breaks a binding check.
func smooth(t *turn) bool {
	if !t.Smooth {
		return true
	}
	before := t.Challenger
	b := t.fill(Launch{Slot: Slot{Job: Build, Panel: 1}, Model: t.Builder, Why: "smoothing", Base: t.Subject})
	if b == nil || b.Candidate().NoOp {
		return !t.busy()
	}
	if t.Candidates = []*Ticket{b}; !check(t) {
		return false
	}
	for _, failed := range t.Checked(b).Stoppers() {
		if !slices.ContainsFunc(t.Checked(before).Stoppers(), func(r Result) bool { return r.Check == failed.Check }) {
			t.closing.Reason += "; the smoothing broke the sealed check " + string(failed.Check) + ", and was left out"
			t.gather(before)
			return true
		}
	}
	t.gather(b)
	return true
}

// disclose says what a reader of "merged" would not expect.
func disclose(t *turn) bool {
	for _, b := range t.board {
		graded := slices.ContainsFunc(b.graded, func(r *Round) bool { return r.Closing.Head == b.Head })
		if b.Head == "" {
			t.closing.Reason += "; " + string(b.Piece) + " was never built"
		} else if !graded {
			t.closing.Reason += "; no critic saw the last build of " + string(b.Piece)
		}
	}
	for _, failed := range t.Checked(t.Challenger).Stoppers() {
		t.closing.Reason += "; the whole fails the sealed check " + string(failed.Check)
	}
	return true
}

// gradeWhole has the whole criticised once, if the pieces had bars of their own.
func gradeWhole(t *turn) bool {
	if !slices.ContainsFunc(t.Pieces, func(p Piece) bool { return p.BarHash != "" }) {
		return true
	}
	if !slate(t) {
		return false
	}
	t.fill(Launch{Slot: Slot{Job: Compare}})
	return !t.busy()
}
