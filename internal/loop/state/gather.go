package state

import (
	"slices"

	"ratchet/internal/loop/ledger"
)

// This file is the gauntlet's last round, which merges the pieces.

// A Join is one piece's build, to be merged onto those before it.
type Join struct {
	Piece Name   `json:"piece"`
	Onto  string `json:"onto"`
	Head  string `json:"head"`
}

// Joined is the result of a join: a commit, or else conflicts.
type Joined struct {
	Round int `json:"round"`
	Join
	Commit    string   `json:"commit,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
}

func (j *Joined) apply(s *State, _ ledger.Line) error {
	return s.inRound(j.Round, func(r *Round) { r.Joins = append(r.Joins, *j) })
}

// merge joins the pieces in the brief's order. A conflict becomes a builder's
// ticket; if nobody resolves it, that piece stays out, on its own ref.
func merge(t *turn) bool {
	whole := ""
	t.closing.Verdict, t.closing.Reason = Merged, "the pieces are merged"
	for i, b := range t.board {
		if b.sound == "" {
			continue
		}
		at := slices.IndexFunc(t.Joins, func(j Joined) bool { return j.Piece == b.Piece })
		switch {
		case whole == "":
			whole = b.sound
		case at < 0:
			t.Join = &Join{b.Piece, whole, b.sound}
			return t.do(DoMerge, "merge the piece "+string(b.Piece))
		case t.Joins[at].Commit != "":
			whole = t.Joins[at].Commit
		default:
			resolved := t.fill(Launch{
				Slot: Slot{Job: Build, Index: i}, Model: t.Builder, Why: "a merge conflict",
				Base: whole, Merge: b.sound,
			})
			if t.busy() {
				return false
			}
			if resolved != nil {
				whole = resolved.Candidate().Commit
			} else {
				t.remark("but not %s, whose conflict nobody settled", b.Piece)
			}
		}
		t.setWhole(standIn("merged", whole))
	}
	return true
}

func (t *turn) setWhole(whole *Ticket) {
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
	slot := Slot{Job: Build, Panel: 1}
	b := t.fill(Launch{Slot: slot, Model: t.Builder, Why: "smoothing", Base: t.Subject})
	if b == nil || b.Candidate().NoOp {
		return !t.busy()
	}
	if t.Candidates = []*Ticket{b}; !check(t) {
		return false
	}
	for _, failed := range t.Checked(b).FailedBinding() {
		same := func(r Result) bool { return r.Check == failed.Check }
		if !slices.ContainsFunc(t.Checked(before).FailedBinding(), same) {
			t.remark("the smoothing broke the sealed check %s, and was left out", failed.Check)
			t.setWhole(before)
			return true
		}
	}
	t.setWhole(b)
	return true
}

// addCaveats adds to the closing reason what is unbuilt, ungraded or failing in the merged work.
func addCaveats(t *turn) bool {
	for _, b := range t.board {
		builtHead := func(r *Round) bool { return r.Closing.Head == b.Head }
		switch {
		case b.Head == "":
			t.remark("%s was never built", b.Piece)
		case b.Head != b.sound:
			t.remark("the last build of %s is left out, as it is worse than the start", b.Piece)
		case !slices.ContainsFunc(b.graded, builtHead):
			t.remark("no critic saw the last build of %s", b.Piece)
		}
	}
	for _, failed := range t.Checked(t.Challenger).FailedBinding() {
		t.remark("the whole fails the sealed check %s", failed.Check)
	}
	return true
}

// gradeWhole has the whole criticised once, if the pieces had bars of their own.
func gradeWhole(t *turn) bool {
	if !slices.ContainsFunc(t.Pieces, func(p Piece) bool { return p.BarHash != "" }) {
		return true
	}
	return slate(t) && t.await(Compare)
}
