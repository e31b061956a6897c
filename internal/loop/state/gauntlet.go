package state

import (
	"fmt"
	"slices"
	"time"

	"ratchet/internal/plain"
)

// This file is the gauntlet tier's pieces: one builder and one fresh critic a
// round, side by side, until each piece stops. There are no judges, and what
// ships is the last build.

// The verdicts of the gauntlet's rounds.
const (
	ReferenceWins Verdict = "reference wins"
	Parity        Verdict = "parity"
	OutputWins    Verdict = "output wins"
	Ungraded      Verdict = "ungraded"  // the critic and its respawn died
	Escalated     Verdict = "escalated" // the next step is the owner's to allow
	Merged        Verdict = "merged"
)

// A Grade is what a critic makes of a piece, against its bar.
type Grade struct {
	Verdict  Verdict    `json:"verdict"`
	Gap      Assignment `json:"gap"`
	Cosmetic bool       `json:"cosmetic,omitempty"`
	Urgent   []string   `json:"p0,omitempty"`
}

// Grade returns the grade that the round's critic gave, or nil.
func (r *Round) Grade() *Grade {
	for _, t := range r.Tickets {
		if record := t.Record(PartGrade); record != nil {
			return record.Grade
		}
	}
	return nil
}

// needs returns what a child of the round says only the owner can allow.
func (r *Round) needs() string {
	for _, t := range r.Tickets {
		for _, record := range t.Records {
			if record.Needs != "" {
				return record.Needs
			}
		}
	}
	return ""
}

func attempt(t *turn) bool {
	built := build(t)
	if built {
		t.Challenger = t.Candidates[0]
		t.Subject = t.Challenger.Candidate().Commit
		if t.closing.Head = t.Subject; len(t.Pieces) == 1 {
			t.promote()
		}
	}
	return t.mayGoOn() && built
}

func (t *turn) mayGoOn() bool {
	if needs := t.needs(); needs != "" {
		t.steps, t.closing.Verdict, t.closing.Reason = nil, Escalated, needs
		return false
	}
	return true
}

func grade(t *turn) bool {
	t.fill(Launch{Slot: Slot{Job: Compare}})
	c := &t.closing
	switch failed := t.Checked(t.Challenger).Stoppers(); {
	case t.busy() || !t.mayGoOn():
		return false
	case len(failed) > 0:
		c.Verdict, c.Reason = ReferenceWins, "the sealed check "+string(failed[0].Check)+" fails"
	case t.Grade() == nil:
		c.Verdict, c.Reason = Ungraded, "the critic and its respawn died"
	default:
		c.Verdict, c.Reason = t.Grade().Verdict, "by the critic"
	}
	return true
}

// A Stop is why a piece has no more rounds.
type Stop string

// The stops.
const (
	Reached     Stop = "reached the bar"
	Plateau     Stop = "plateau"
	OutOfRounds Stop = "no rounds left"
	Parked      Stop = "parked"
	NeedsOwner  Stop = "escalated"
	NotStarted  Stop = "not started"
)

// A Standing is one piece's row on the board.
type Standing struct {
	Piece   Name      `json:"piece"`
	Left    int       `json:"rounds_left"`
	History []Verdict `json:"history"`
	Head    string    `json:"commit,omitempty"` // its last build
	Stop    Stop      `json:"stop,omitempty"`
	Why     string    `json:"why,omitempty"`
	// Options are the owner's, for a parked piece. The first is the default.
	Options []string `json:"options,omitempty"`

	rounds []*Round
	graded []*Round
}

// Board returns how each piece stands, or nil on a tier whose pieces have no branch of their own.
func (s *State) Board() []Standing {
	if !s.Rules().Pieces {
		return nil
	}
	board := make([]Standing, len(s.Pieces))
	for i, piece := range s.Pieces {
		b := &board[i]
		b.Piece, b.Left, b.History = piece.Name, piece.Rounds, []Verdict{}
		for _, r := range s.Rounds {
			if r.Piece != piece.Name {
				continue
			}
			if b.rounds, b.Left = append(b.rounds, r), b.Left-1; r.Closing == nil {
				continue
			}
			if b.History = append(b.History, r.Closing.Verdict); r.Closing.Head != "" {
				b.Head = r.Closing.Head
			}
			if r.Grade() != nil {
				b.graded = append(b.graded, r)
			}
		}
		if !b.open() {
			b.Stop, b.Why = s.stop(piece, b)
		}
		if b.Stop == Parked {
			b.Options = []string{"keep the last build as it is", "change the piece's goal or bar, and start a new run", "mend the gap by hand"}
		}
	}
	return board
}

func (b *Standing) open() bool { return len(b.rounds) > len(b.History) }

func (s *State) stop(piece Piece, b *Standing) (Stop, string) {
	if piece.Unready != "" {
		return NotStarted, piece.Unready
	}
	if n := len(b.rounds); n > 0 {
		last := b.rounds[n-1]
		cosmetic := func(r *Round) bool { return r.Grade() != nil && r.Grade().Cosmetic && !r.Blocked() }
		switch v := last.Closing.Verdict; {
		case v == Escalated:
			return NeedsOwner, last.Closing.Reason
		case v == Parity || v == OutputWins:
			return Reached, string(v)
		case n > 1 && v == b.History[n-2] && cosmetic(last) && cosmetic(b.rounds[n-2]):
			return Plateau, "two rounds running left only a cosmetic gap: " + last.Grade().Gap.Text
		case s.stuck(b):
			return Parked, "the same gap keeps coming back, with no new way to close it: " + b.gap().Text
		case b.Left <= 0:
			return OutOfRounds, fmt.Sprintf("its ceiling of %s is reached", plain.Count(piece.Rounds, "round"))
		case piece.Time > 0 && last.Closing.Time.Sub(b.rounds[0].Opened) >= time.Duration(piece.Time):
			return OutOfRounds, fmt.Sprintf("its ceiling of %v is reached", time.Duration(piece.Time))
		}
	}
	// Room is kept for the merge. Rounds that are open may yet leave more, or less.
	// Once it is made, only a raised cap starts a piece again.
	if len(s.open) == 0 && !s.affords(1+s.gathers()) || s.gathered() && s.extendedAt < len(s.Rounds) {
		return OutOfRounds, "the run's cap is reached"
	}
	return "", ""
}

// Blocked reports whether a candidate of the round failed a binding check.
func (r *Round) Blocked() bool {
	return slices.ContainsFunc(r.Checks, func(c Checked) bool { return len(c.Stoppers()) > 0 })
}

// gap returns what the piece's last critic found, or nil.
func (b *Standing) gap() *Assignment {
	if len(b.graded) == 0 {
		return nil
	}
	return &b.graded[len(b.graded)-1].Grade().Gap
}

// stuck reports whether the gap that the last round was given is still there
// although that round tried nothing new, or has had all its rounds.
func (s *State) stuck(b *Standing) bool {
	if b.gap() == nil {
		return false
	}
	g, last := s.gaps[keyOf(b.Piece, b.gap().Text)], b.rounds[len(b.rounds)-1]
	if len(g.Rounds) >= maxAssignments || last.Gap != g {
		return len(g.Rounds) >= maxAssignments
	}
	tried := map[gapKey]bool{}
	for _, r := range b.rounds {
		for _, t := range r.Tickets {
			if c := t.Candidate(); c != nil {
				direction := keyOf(b.Piece, c.Direction)
				if r == last && !c.NoOp {
					return tried[direction]
				}
				tried[direction] = true
			}
		}
	}
	return last.Closing.Verdict == NoOp
}

// gathers returns how many rounds the merge takes: one piece needs none.
func (s *State) gathers() int { return min(len(s.Pieces)-1, 1) }

func (s *State) gathered() bool {
	return len(s.Rounds) > 0 && s.Rounds[len(s.Rounds)-1].Purpose == Gather
}

func (s *State) nextAttempt() *Opening {
	o := &Opening{Number: len(s.Rounds), Purpose: Begin, Base: s.Start}
	if s.Criteria == nil || len(s.open) > 0 && s.open[0].Purpose != Attempt {
		if len(s.open) > 0 || !s.affords(1) {
			return nil
		}
		return o
	}
	board := s.Board()
	ready := slices.DeleteFunc(slices.Clone(board), func(b Standing) bool { return b.Stop != "" || b.open() })
	switch {
	case len(ready) > 0 && s.affords(1+s.gathers()):
		b := slices.MinFunc(ready, func(a, b Standing) int { return len(a.rounds) - len(b.rounds) })
		if o.Purpose, o.Piece, o.Aim = Attempt, b.Piece, b.gap(); b.Head != "" {
			o.Base = b.Head
		}
		return o
	case len(s.open) == 0 && s.gathers() > 0 && !s.gathered() && slices.ContainsFunc(board, func(b Standing) bool { return b.Head != "" }):
		o.Purpose = Gather
		return o
	}
	return nil
}
