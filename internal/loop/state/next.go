package state

import (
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
	DoBench      Action = "bench"
	DoAdjudicate Action = "adjudicate"
	DoMerge      Action = "merge"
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

	// These are set for a child. A harness that starts the child itself uses Text as the prompt,
	// and does not run Command.
	Ticket string `json:"ticket,omitempty"`
	Role   Role   `json:"role,omitempty"`
	Model  string `json:"model,omitempty"`
	Text   string `json:"text,omitempty"`
	Type   string `json:"agent_type,omitempty"` // the subagent type that `ratchet install` defines
	// NotBefore is set on the step that waits out an outage, to the time of the next try.
	NotBefore time.Time `json:"not_before,omitzero"`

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
	Capped  Status = "capped" // or, in the gauntlet, every piece has stopped
	Faulted Status = "faulted"
	// Unguarded is a hooked run whose probe was not denied. It has not started.
	Unguarded Status = "unguarded"
)

// An Answer is all that is ready to be done. It always has a step.
type Answer struct {
	Status Status `json:"status"`
	Round  int    `json:"round"` // the open one, or else the next
	Steps  []Step `json:"steps"`
	// Waiting is the outage that some steps are held back for. The last step then waits for it.
	Waiting *Trouble `json:"waiting,omitempty"`
	// Halted says why the run has paused, if no person paused it.
	Halted string `json:"halted,omitempty"`
}

// Next says what is to be done. The steps can be done in any order, or at once.
func (s *State) Next(now time.Time) Answer { return s.hold(s.Pending(now), now) }

// Pending is [State.Next] with the steps that are held back for an outage.
func (s *State) Pending(now time.Time) Answer {
	if s.Hooked && len(s.Rounds) == 0 && !s.Proven() && !s.Paused {
		return s.probe(now)
	}
	if len(s.open) > 0 {
		a := Answer{Status: Running, Round: s.open[0].Number}
		for _, r := range s.open {
			for _, step := range s.play(r, now).steps {
				// A command with no ticket is listed once: it finds the first round that needs it.
				if step.Ticket != "" || !a.Has(step.Do) {
					a.Steps = append(a.Steps, step)
				}
			}
		}
		if !s.Paused && s.Opening() != nil && s.unpriced() == "" {
			why := fmt.Sprintf("open round %d, for another piece", len(s.Rounds))
			a.Steps = append(a.Steps, NewStep(DoNextRound, why))
		}
		return a
	}
	one := func(status Status, do Action, why string) Answer {
		return Answer{Status: status, Round: len(s.Rounds), Steps: []Step{NewStep(do, why)}}
	}
	switch why, c := s.over(), s.Champion(); {
	case why != "" && s.Due(DoBench) != nil:
		return one(Running, DoBench, why+"; measure the champion against the start commit afresh")
	case why != "" && s.MeasuredWorse():
		return one(Capped, DoReport, why+"; the champion measured worse, so give the user the report")
	case why != "" && c != nil && c.Commit != s.Landed && !s.Withholds():
		return one(Capped, DoLand, why+"; put the champion in the work tree")
	case why != "":
		return one(Capped, DoReport, why+"; give the user the report")
	case s.Paused:
		return one(Paused, DoResume, "the run is paused, until the user resumes it")
	case s.unpriced() != "":
		return halt(len(s.Rounds), s.unpriced())
	}
	return one(Running, DoNextRound, fmt.Sprintf("open round %d", len(s.Rounds)))
}

// Has reports whether one of the steps is that action.
func (a Answer) Has(do Action) bool {
	return slices.ContainsFunc(a.Steps, func(s Step) bool { return s.Do == do })
}

// Offer returns the launch of a ticket that is ready to start now, or nil.
func (s *State) Offer(id string, now time.Time) *Launch {
	for _, step := range s.Pending(now).Steps {
		if l := step.offer; l != nil && l.ID == id {
			l.Deadline = now.Add(s.limit(l))
			if l.Job == Criticise {
				l.Visit = s.leastVisited()
			}
			return l
		}
	}
	return nil
}

// Opening returns the round that can open now, or nil.
func (s *State) Opening() *Opening {
	if s.Rules().Pieces {
		return s.nextAttempt()
	}
	return s.nextFromChampion()
}

// over returns why the run has ended, or "". No round may be open.
func (s *State) over() string {
	if s.Opening() != nil {
		return ""
	} else if s.Rules().Pieces {
		return "every piece has stopped"
	}
	return s.Capped()
}

// Due returns the first open round that has that step ready, or nil. The closing readings of a
// metric are due in the last round, once that has closed.
func (s *State) Due(do Action) *Round {
	if do == DoBench {
		if want, _ := s.Wanted(); want != nil {
			return s.Rounds[want.Round]
		}
		return nil
	}
	ready := func(r *Round) bool { return Answer{Steps: s.play(r, time.Time{}).steps}.Has(do) }
	return find(s.open, ready)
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
	Candidates []*Ticket // builds that are not no-ops, and are not yet eliminated
	Challenger *Ticket
	Join       *Join  // the merge that is due
	Subject    string // the commit that will be champion once the round closes
}

// Lineup returns who takes part in an open round.
func (s *State) Lineup(r *Round) Lineup { return s.play(r, time.Time{}).Lineup }
