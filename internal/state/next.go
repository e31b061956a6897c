package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// An Action is the command that a step runs.
type Action string

// The actions.
const (
	DoNextRound  Action = "next-round"
	DoSpawn      Action = "spawn"
	DoWait       Action = "wait"
	DoSealRun    Action = "seal-run"
	DoSlate      Action = "slate"
	DoAdjudicate Action = "adjudicate"
	DoPromote    Action = "promote"
	DoResume     Action = "loop resume"
	DoLand       Action = "land"
	DoReport     Action = "report"
)

// A Step is one thing that is ready to be done.
type Step struct {
	Do      Action `json:"do"`
	Why     string `json:"why"`
	Command string `json:"command"`

	// For a child: who it is, and the one line to start it with if the harness
	// does that, in place of Command.
	Ticket string `json:"ticket,omitempty"`
	Role   Role   `json:"role,omitempty"`
	Model  string `json:"model,omitempty"`
	Text   string `json:"text,omitempty"`

	offer *Launch
}

// NewStep returns a step whose command takes no arguments.
func NewStep(do Action, why string) Step {
	return Step{Do: do, Why: why, Command: "ratchet " + string(do)}
}

// A Status is how a run stands.
type Status string

// The statuses.
const (
	Running Status = "running"
	Paused  Status = "paused"
	Capped  Status = "capped"
	Faulted Status = "faulted"
)

// An Answer is all that is ready to be done. It always has a step.
type Answer struct {
	Status Status `json:"status"`
	Round  int    `json:"round"` // that is open, or else next
	Steps  []Step `json:"steps"`
}

// Next says what is to be done. The steps can be done in any order, or at once.
func (s *State) Next(now time.Time) Answer {
	if r := s.Open(); r != nil {
		return Answer{Running, r.Number, s.play(r, now).steps}
	}
	one := func(status Status, do Action, why string) Answer {
		return Answer{status, len(s.Rounds), []Step{NewStep(do, why)}}
	}
	switch why, c := s.Capped(), s.Champion(); {
	case why != "" && c != nil && c.Commit != s.Landed:
		return one(Capped, DoLand, why+"; put the champion in the work tree")
	case why != "":
		return one(Capped, DoReport, why+"; give the user the report")
	case s.Paused:
		return one(Paused, DoResume, "the run is paused, until the user resumes it")
	}
	return one(Running, DoNextRound, fmt.Sprintf("open round %d", len(s.Rounds)))
}

// Has reports whether one of the steps is that action.
func (a Answer) Has(do Action) bool {
	return slices.ContainsFunc(a.Steps, func(s Step) bool { return s.Do == do })
}

// Offer returns the launch of a ticket that is ready to start now, or nil.
func (s *State) Offer(id string, now time.Time) *Launch {
	for _, step := range s.Next(now).Steps {
		if l := step.offer; l != nil && l.ID == id {
			l.Deadline = now.Add(s.Limit(l.Job))
			if l.Job == Criticise {
				l.Visit = s.leastVisited()
			}
			return l
		}
	}
	return nil
}

// Opening returns the round that comes next.
func (s *State) Opening() *Opening {
	o := &Opening{Number: len(s.Rounds), Purpose: Begin, Base: s.Start}
	if c := s.Champion(); c != nil {
		o.Base = c.Commit
	}
	if s.Champion() != nil && s.Packs != nil { // packs need a rubric, and that the criteria and the state map
		o.Purpose, o.Piece = Improve, s.nextPiece()
		o.Aim = new(s.nextGap(o.Piece))
	}
	return o
}

// nextPiece returns the piece with the fewest rounds, then the one longest
// without a promotion, then the first in the brief.
func (s *State) nextPiece() Name {
	rounds, promoted := map[Name]int{}, map[Name]int{}
	for _, r := range s.Rounds {
		if rounds[r.Piece]++; r.Closing != nil && r.Closing.Champion != nil {
			promoted[r.Piece] = r.Number
		}
	}
	return slices.MinFunc(s.Pieces, func(a, b Piece) int {
		return cmp.Or(cmp.Compare(rounds[a.Name], rounds[b.Name]), cmp.Compare(promoted[a.Name], promoted[b.Name]))
	}).Name
}

// Closing returns how a round ends, or nil while it has more to do. A champion
// that it names lacks its checksum.
func (s *State) Closing(r *Round) *Closing {
	if t := s.play(r, time.Time{}); t.steps[0].Do == DoPromote {
		return &t.closing
	}
	return nil
}

// A Lineup is who takes part in a round, as far as that is settled.
type Lineup struct {
	Candidates []*Ticket // whose builds are material, and not yet eliminated
	Challenger *Ticket
	Subject    string // the commit that will be champion once the round closes
}

// Lineup returns who takes part in an open round.
func (s *State) Lineup(r *Round) Lineup { return s.play(r, time.Time{}).Lineup }
