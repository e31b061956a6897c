package state

import (
	"fmt"
	"time"

	"ratchet/internal/command"
	"ratchet/internal/files"
)

// A turn is one pass through a round's stages. It stops at the first that has
// something left to do, and so finds the steps that are ready.
type turn struct {
	*State
	*Round
	Lineup
	now     time.Time
	bench   *bench
	steps   []Step
	closing Closing
}

// A stage is one part of a round. It reports whether the round goes on to the
// next; if not, it has added steps or ended the round.
type stage func(*turn) bool

func (s *State) play(r *Round, now time.Time) *turn {
	t := &turn{State: s, Round: r, now: now, closing: Closing{Round: r.Number}}
	t.Subject = r.Base
	t.bench = &bench{Plan: &s.Plan, round: r.Number, champion: r.Base, logged: r.Samples}
	for _, stage := range s.Rules().stages[r.Purpose] {
		if !stage(t) {
			break
		}
	}
	if after := s.Rules().after[r.Purpose]; after != nil && !t.busy() {
		after(t)
	}
	if s.setbacks(r) >= s.Rules().Retry.PerRound {
		t.steps, t.bench.want = nil, nil
		t.end(Abandoned, "too many children died")
	}
	if len(t.steps) > 0 {
		return t
	}
	t.withhold()
	if t.closing.Verdict == "" {
		t.closing.Verdict, t.closing.Reason = SetUp, "this round only finished the set-up"
	}
	t.closing.SetAside = r.Purpose == Improve &&
		(t.closing.SetAside || len(r.Gap.Rounds) >= maxAssignments)
	t.do(DoPromote, fmt.Sprintf("close round %d: %s", r.Number, t.closing.Verdict))
	return t
}

// withhold takes back a promotion that would ship something worse than the start commit, or
// something that was never checked. Only the gauntlet, which has no duel, can come to that.
func (t *turn) withhold() {
	c := t.closing.Champion
	if c == nil || t.Kit < keepsStart {
		return
	}
	if check := t.regression(c.Commit); check != "" {
		t.remark("%.12s does not ship, as the start commit passes %s", c.Commit, check)
		t.closing.Champion = nil
	} else if t.Checked(t.Challenger) == nil {
		t.remark("%.12s does not ship, as it was not checked", c.Commit)
		t.closing.Champion = nil
	}
}

// setbacks counts a round's deaths. With a [retry] table, children that were at work together and
// all died count once, since one dropped connection can take a whole panel.
func (s *State) setbacks(r *Round) (n int) {
	var ended time.Time
	for _, t := range r.Tickets {
		if t.Fate == Dead && (s.Backoff == nil || !t.Launched.Before(ended)) {
			n, ended = n+1, t.Ended
		}
	}
	return n
}

func deaths(tickets []*Ticket) int {
	return len(filter(tickets, func(t *Ticket) bool { return t.Fate == Dead }))
}

// do adds a step for the orchestrator.
func (t *turn) do(do Action, why string) bool {
	t.steps = append(t.steps, NewStep(do, why))
	return false
}

// end stops the round early, and sets its gap aside. A verdict that it already has is kept.
func (t *turn) end(verdict Verdict, reason string) bool {
	if t.closing.SetAside = true; t.closing.Verdict == "" {
		t.closing.Verdict, t.closing.Reason = verdict, reason
	} else {
		t.remark("then %s", reason)
	}
	return false
}

// remark adds a clause to the closing reason.
func (t *turn) remark(format string, args ...any) {
	t.closing.Reason += "; " + fmt.Sprintf(format, args...)
}

// promote makes the challenger the champion once the round closes.
func (t *turn) promote() {
	t.Subject = t.Challenger.Candidate().Commit
	t.closing.Champion = &Champion{Round: t.Number, Commit: t.Subject}
}

// busy reports whether the stage has steps to wait for.
func (t *turn) busy() bool { return len(t.steps) > 0 }

// fill returns the ticket that finished in a slot. If there is none, it adds the
// step that leads to one, unless the slot has had all its tries.
func (t *turn) fill(offer Launch) *Ticket {
	tickets := t.inSlot(offer.Slot)
	if last := last(tickets); last != nil {
		switch last.Fate {
		case Finished:
			return last
		case Live:
			t.steps = append(t.steps, waitStep(last, t.now))
			return nil
		case Dead:
			offer.Why = "its first child died"
		default:
			offer.Why = "it was issued again on resuming"
			if last.Interrupted {
				offer.Why = "it was issued again after an outage"
			}
		}
	}
	if t.Rules().Retry.usedUp(tickets) {
		return nil
	}
	role := offer.Job.Role()
	offer.Round = t.Number
	offer.ID = ticketID(role, fmt.Sprintf("%s %d %s %d %d %d %d",
		t.Seed, t.Number, offer.Job, offer.Index, offer.Panel, offer.Again, len(tickets)))
	if role == RoleJudge {
		seat := offer.Panel*len(Orders{}) + offer.Index + 1
		letter := 'a' + t.Rules().Retry.Tries*offer.Again + deaths(tickets)
		offer.Judge = fmt.Sprintf("%s-%d.%d%c", offer.Job, t.Number, seat, letter)
	}
	if offer.Model == "" {
		offer.Model = t.judgeModel(0)
	}
	t.steps = append(t.steps, spawnStep(offer))
	return nil
}

// await has one child do a job, and reports whether there is nothing left to wait for.
func (t *turn) await(job Job) bool {
	t.fill(Launch{Slot: Slot{Job: job}})
	return !t.busy()
}

func ticketID(role Role, seed string) string {
	return fmt.Sprintf("%s-%.12s", role, files.Hash([]byte(seed)))
}

func spawnStep(offer Launch) Step {
	role := offer.Job.Role()
	return Step{
		Do: DoSpawn, Why: fmt.Sprintf("start a fresh %s on %s", role, offer.Model),
		Command: "ratchet spawn " + offer.ID, Ticket: offer.ID, Role: role, Model: offer.Model,
		Text: SpawnText(offer.ID), Type: command.AgentType(role), offer: &offer,
	}
}

// SpawnText returns all that a child is told when it is started.
func SpawnText(ticket string) string {
	return "Run `ratchet packet " + ticket + "` and do what it says."
}

func waitStep(t *Ticket, now time.Time) Step {
	role := t.Job.Role()
	why := fmt.Sprintf("the %s is at work, until %s", role, t.Deadline.Format(time.RFC3339))
	if t.Late(now) {
		why = fmt.Sprintf("the %s is past its deadline; stop it, then run this command", role)
	}
	wait := "ratchet wait " + t.ID
	return Step{Do: DoWait, Why: why, Command: wait, Ticket: t.ID, Role: role, Model: t.Model}
}

// judgeModel takes the judges' models in turn, starting one further along each round.
func (t *turn) judgeModel(i int) string {
	pool, _ := t.Judges()
	return pool[(t.Number+i)%len(pool)].Name
}

// prepare has a preparer do a job, without which the round has no duel.
func (t *turn) prepare(job Job) bool {
	if t.fill(Launch{Slot: Slot{Job: job}}) != nil || t.busy() {
		return !t.busy()
	}
	return t.end(NoDuel, "the preparer and its respawn died")
}
