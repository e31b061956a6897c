package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ratchet/internal/plain"
)

// This file is the gauntlet tier's pieces: one builder and one fresh critic a round, side by side,
// until each piece stops. There are no judges, and what ships is the last build.

// The verdicts of the gauntlet's rounds.
const (
	ReferenceWins Verdict = "reference wins"
	Parity        Verdict = "parity"
	OutputWins    Verdict = "output wins"
	Ungraded      Verdict = "ungraded"  // the critic and its respawn died
	Escalated     Verdict = "escalated" // the next step needs the user's permission
	Merged        Verdict = "merged"
)

// A Grade is a critic's verdict on a piece, against its bar.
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

// needs returns what a child of the round needs the user's permission for, or "".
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
	// A build that may ship is checked, even if its builder has stopped to ask.
	return built && t.Kit >= keepsStart || escalate(t) && built
}

// escalate ends the round if a child needs the user's permission.
func escalate(t *turn) bool {
	if needs := t.needs(); needs != "" {
		t.steps, t.closing.Verdict, t.closing.Reason = nil, Escalated, needs
		return false
	}
	return true
}

func grade(t *turn) bool {
	t.fill(Launch{Slot: Slot{Job: Compare}})
	c := &t.closing
	switch failed := t.Checked(t.Challenger).FailedBinding(); {
	case t.busy() || !escalate(t):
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
	Ref     string    `json:"ref,omitempty"` // that keeps that build
	// Shipped is the build of it that is in the champion, or "".
	Shipped string `json:"shipped,omitempty"`
	// Conflicted is set if it was left out because nobody settled its conflict at the merge.
	Conflicted bool `json:"-"`
	// Options are what the user can do about a parked piece. The first is the default.
	Options []string `json:"options,omitempty"`

	sound  string // its last build that is no worse than the start commit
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
			b.rounds = append(b.rounds, r)
			b.Left--
			if r.Closing == nil {
				continue
			}
			b.History = append(b.History, r.Closing.Verdict)
			b.Head = cmp.Or(r.Closing.Head, b.Head)
			if r.regression(r.Closing.Head) == "" {
				b.sound = cmp.Or(r.Closing.Head, b.sound)
			}
			if r.Grade() != nil {
				b.graded = append(b.graded, r)
			}
		}
		if !b.open() {
			b.Stop, b.Why = s.stop(piece, b)
		}
		if b.Head != "" {
			b.Ref = s.PieceRef(b.Piece)
			b.Shipped, b.Conflicted = s.shipped(i)
		}
		switch b.Stop {
		case NeedsOwner:
			b.Options = []string{"leave the piece as it is", "take that step yourself",
				"allow it in the brief, and start a new run"}
		case Parked:
			b.Options = []string{"keep the last build as it is",
				"change the piece's goal or bar, and start a new run", "fix the gap by hand"}
		}
	}
	return board
}

// PieceRef returns the git ref that keeps a piece's last build.
func (p *Plan) PieceRef(piece Name) string { return p.Ref("pieces", string(piece)) }

// shipped returns the build of the nth piece that is in the champion, or "". It also reports whether
// a conflict has kept the piece out.
func (s *State) shipped(n int) (commit string, conflicted bool) {
	c := s.Champion()
	if c == nil {
		return "", false
	}
	r := s.Rounds[c.Round]
	if r.Purpose != Gather {
		return c.Commit, false
	}
	conflicts := func(j Joined) bool { return j.Piece == s.Pieces[n].Name && j.Commit == "" }
	settled := func(t *Ticket) bool { return t.Fate == Finished }
	if slices.ContainsFunc(r.Joins, conflicts) &&
		!slices.ContainsFunc(r.inSlot(Slot{Job: Build, Index: n}), settled) {
		return "", true
	}
	return r.board[n].sound, false
}

func (b *Standing) open() bool { return len(b.rounds) > len(b.History) }

func (s *State) stop(piece Piece, b *Standing) (Stop, string) {
	if piece.Unready != "" {
		return NotStarted, piece.Unready
	}
	if n := len(b.rounds); n > 0 {
		last := b.rounds[n-1]
		ceiling, took := time.Duration(piece.Time), last.Closing.Time.Sub(b.rounds[0].Opened)
		for _, r := range b.rounds {
			took -= r.idle
		}
		switch v := last.Closing.Verdict; {
		case v == Escalated:
			return NeedsOwner, last.Closing.Reason
		case v == Parity || v == OutputWins:
			return Reached, string(v)
		case n > 1 && v == b.History[n-2] && cosmetic(last) && cosmetic(b.rounds[n-2]):
			return Plateau, "two rounds in a row left only a cosmetic gap: " + last.Grade().Gap.Text
		case s.stuck(b):
			return Parked, "the same gap keeps coming back, with no new way to close it: " +
				b.gap().Text
		case b.Left <= 0:
			rounds := plain.Count(piece.Rounds, "round")
			return OutOfRounds, "its ceiling of " + rounds + " is reached"
		case ceiling > 0 && took >= ceiling:
			return OutOfRounds, fmt.Sprintf("its ceiling of %v is reached", ceiling)
		}
	}
	// While rounds are open, it is too early to tell what the cap leaves. After the merge, only a
	// raised cap restarts a piece.
	if len(s.open) == 0 && !s.affordsAttempt() || s.merged() && s.extendedAt < len(s.Rounds) {
		return OutOfRounds, "the run's cap is reached"
	}
	return "", ""
}

// Blocked reports whether a candidate of the round failed a binding check.
func (r *Round) Blocked() bool {
	return slices.ContainsFunc(r.Checks, func(c Checked) bool { return len(c.FailedBinding()) > 0 })
}

// regression returns a check that one of the round's commits fails and the start passes, or "".
func (r *Round) regression(commit string) Name {
	checked := find(r.Checks, func(c Checked) bool { return c.Commit == commit })
	return checked.Regressed()
}

func cosmetic(r *Round) bool { return r.Grade() != nil && r.Grade().Cosmetic && !r.Blocked() }

// gap returns what the piece's last critic found, or nil.
func (b *Standing) gap() *Assignment {
	if len(b.graded) == 0 {
		return nil
	}
	return &last(b.graded).Grade().Gap
}

// stuck reports whether the piece's gap has had all its rounds, or is still there after a round
// that was given it and tried nothing new.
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

// affordsAttempt reports whether the cap allows one more round, and then the merge if there are
// several pieces.
func (s *State) affordsAttempt() bool { return s.affords(min(len(s.Pieces), 2)) }

func (s *State) merged() bool { return len(s.Rounds) > 0 && last(s.Rounds).Purpose == Gather }

func (s *State) nextAttempt() *Opening {
	o := &Opening{Number: len(s.Rounds), Purpose: Begin, Base: s.Start}
	if s.Criteria == nil || len(s.open) > 0 && s.open[0].Purpose != Attempt {
		if len(s.open) > 0 || !s.affords(1) {
			return nil
		}
		return o
	}
	board := s.Board()
	ready := filter(board, func(b Standing) bool { return b.Stop == "" && !b.open() })
	anyBuilt := slices.ContainsFunc(board, func(b Standing) bool { return b.sound != "" })
	switch {
	case len(ready) > 0 && s.affordsAttempt():
		b := slices.MinFunc(ready, func(a, b Standing) int { return len(a.rounds) - len(b.rounds) })
		o.Purpose, o.Piece, o.Aim, o.Base = Attempt, b.Piece, b.gap(), cmp.Or(b.Head, s.Start)
		return o
	case len(s.open) == 0 && len(s.Pieces) > 1 && !s.merged() && anyBuilt:
		o.Purpose = Gather
		return o
	}
	return nil
}
