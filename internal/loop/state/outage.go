package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/plain"
)

// This file is how a run waits out an outage, and when it pauses instead.

// A Backoff is the brief's [retry] table.
type Backoff struct {
	First  contract.Duration `json:"first"`   // the first wait; each one after it is twice as long
	GiveUp contract.Duration `json:"give_up"` // how long to go on trying
}

// DefaultBackoff is for what a brief leaves out.
var DefaultBackoff = Backoff{contract.Duration(30 * time.Second), contract.Duration(6 * time.Hour)}

const (
	longestWait = 15 * time.Minute
	// When waiting cannot help, a run makes a few quick tries and pauses.
	lastingTries, lastingWait = 3, 2 * time.Second
	// unpricedRounds is how many rounds in a row may have no known cost, if dollars are the only
	// cap.
	unpricedRounds = 3
)

// BuildPause returns how long to wait before a build that has failed is tried again.
func (p *Plan) BuildPause() time.Duration {
	if p.Backoff == nil {
		return 2 * time.Second
	}
	return min(time.Duration(p.Backoff.First), 15*time.Second)
}

// An Outage is a failure that says nothing about the work. It is a child's if it has a Ticket, a
// step's if it has a Step, and otherwise that of the harness that drives the run.
type Outage struct {
	Ticket  string    `json:"ticket,omitempty"`
	Step    Action    `json:"step,omitempty"`
	Commit  string    `json:"commit,omitempty"` // a candidate that may itself be at fault
	Cause   string    `json:"cause"`
	Reset   time.Time `json:"reset,omitzero"`    // when the provider says to come back
	Lasting bool      `json:"lasting,omitempty"` // waiting cannot help
}

// A Trouble is a series of outages of one thing, with no success between them.
type Trouble struct {
	What  string    `json:"what"`
	Cause string    `json:"cause"` // the latest outage's
	Since time.Time `json:"since"`
	Tries int       `json:"tries"`
	Until time.Time `json:"until"` // when the next try is, or the last one was, due

	// spent counts the waits and the tries. The clock would also count time asleep.
	spent   time.Duration
	lasting int
	gaveUp  bool
}

// theHarness is the [Trouble.What] of a headless orchestrator.
const theHarness = "the harness"

// needs names what a step depends on, as [Trouble.What] does.
func needs(do Action, model string) string {
	if do == DoSpawn {
		return "model " + model
	}
	return "`ratchet " + string(do) + "`"
}

func (o *Outage) apply(s *State, line ledger.Line) error {
	what, took, began := needs(o.Step, ""), time.Duration(0), line.Time
	switch {
	case o.Ticket != "":
		t, err := s.openTicket(o.Ticket)
		if err != nil {
			return err
		}
		t.interrupt(o.Cause, line.Time)
		what, took, began = needs(DoSpawn, t.Model), t.took(), t.Launched
	case o.Step == "":
		what = theHarness
		for _, t := range s.Live() { // its children have ended with it
			t.interrupt(o.Cause, line.Time)
		}
	}
	s.doubts[o.Commit]++
	t := s.troubles[what]
	if t == nil {
		t, took = &Trouble{What: what, Since: line.Time}, 0
		s.troubles[what], s.Troubles = t, append(s.Troubles, t)
	}
	// Children that were started together, such as a panel's judges, are one try.
	if t.Cause = o.Cause; !began.Before(t.Until) {
		t.spent += took
		t.plan(o, *cmp.Or(s.Backoff, &DefaultBackoff), line.Time)
	}
	return nil
}

func (t *Ticket) interrupt(cause string, at time.Time) {
	t.end(Void, at)
	t.Cause, t.Interrupted = cause, true
}

// plan counts a try that failed, and sets the time of the next.
func (t *Trouble) plan(o *Outage, b Backoff, now time.Time) {
	first, left := time.Duration(b.First), time.Duration(b.GiveUp)-t.spent
	wait := first
	for i := 0; i < t.Tries && wait < longestWait; i++ {
		wait = min(2*wait, longestWait)
	}
	// A provider that keeps naming a time just ahead is not taken at its word again.
	if named := o.Reset.Sub(now); named > wait || named > 0 && t.Tries == 0 {
		wait = named
	}
	if t.lasting++; o.Lasting {
		wait = min(first, lastingWait)
	} else {
		t.lasting = 0
	}
	t.Tries++
	if t.gaveUp = left <= 0 || t.lasting >= lastingTries; !t.gaveUp {
		wait = min(wait, left) // the last try comes as the time runs out
		t.Until, t.spent = now.Add(wait), t.spent+wait
	}
}

// endTroubles ends the troubles that a line shows to be over.
func (s *State) endTroubles(e Event, at time.Time) {
	step := func(do Action, round int) {
		if t := s.troubles[needs(do, "")]; t != nil {
			s.Rounds[round].idle += at.Sub(t.Since)
			delete(s.troubles, t.What)
		}
	}
	switch e := e.(type) {
	case *Record:
		delete(s.troubles, needs(DoSpawn, s.tickets[e.Ticket].Model))
	case *Death:
		delete(s.troubles, needs(DoSpawn, s.tickets[e.Ticket].Model))
	case *Checked:
		step(DoSealRun, e.Round)
	case *Slate:
		step(DoSlate, e.Round)
	case *Sample:
		step(DoBench, e.Round)
	case *Opening, *Judged, *Selected, *Joined, *Closing:
	default:
		return
	}
	s.Work++
	delete(s.troubles, theHarness)
}

// Troubled reports whether something has had an outage, and no success since.
func (s *State) Troubled() bool { return len(s.troubles) > 0 }

// hold takes out of an answer the steps that must wait, and adds one that waits for them. If the
// time for one has run out, the run pauses as soon as no child is at work.
func (s *State) hold(a Answer, now time.Time) Answer {
	if a.Status != Running || !s.Troubled() {
		return a
	}
	var ready []Step
	var held []*Trouble
	// A round that is open may end past the cap, but not by trying again and again.
	paid := filter(s.ticketsIn(s.open), func(t *Ticket) bool {
		return t.Interrupted && t.Dollars != nil && *t.Dollars > 0
	})
	overspent := s.Cap.Dollars > 0 && s.Spend().Dollars >= s.Cap.Dollars && len(paid) > 1
	for _, step := range a.Steps {
		t := cmp.Or(s.troubles[theHarness], s.troubles[needs(step.Do, step.Model)])
		switch {
		case t == nil:
			ready = append(ready, step)
		case t.gaveUp || overspent:
			a.Halted = fmt.Sprintf("%s still fails after %s: %s",
				t.What, plain.Count(t.Tries, "attempt"), t.Cause)
			if overspent {
				a.Halted = "the cap is spent, and " + a.Halted
			}
		case now.Before(t.Until):
			held = append(held, t)
		default:
			ready = append(ready, step)
		}
	}
	atWork := filter(ready, func(step Step) bool { return step.Do == DoWait })
	switch {
	case a.Halted != "" && len(atWork) == 0:
		return halt(a.Round, a.Halted)
	case a.Halted != "":
		a.Halted, a.Steps = "", atWork
	case len(held) > 0:
		t := slices.MinFunc(held, func(x, y *Trouble) int { return x.Until.Compare(y.Until) })
		wait := Step{Do: DoWait, Why: t.String(), Command: WaitOut, NotBefore: t.Until}
		a.Waiting, a.Steps = t, slices.Concat(ready, []Step{wait})
	}
	return a
}

// WaitOut is the command that waits for an outage's next try.
const WaitOut = "ratchet wait --retry"

func (t *Trouble) String() string {
	return fmt.Sprintf("waiting until %s to try %s again, after: %s",
		t.Until.Format(time.RFC3339), t.What, t.Cause)
}

// halt returns the answer of a run that has paused by itself.
func halt(round int, why string) Answer {
	step := NewStep(DoResume, "the run has paused for the user, who can resume it: "+why)
	return Answer{Status: Paused, Round: round, Steps: []Step{step}, Halted: why}
}

// unpriced returns why a cap that is in dollars alone cannot be held, or "".
func (s *State) unpriced() string {
	since := s.Rounds[s.pricedFrom:]
	closed := filter(since, func(r *Round) bool { return r.Closing != nil })
	priced := func(r *Round) bool { return r.Spend().Dollars > 0 || r.Spend().Unknown == 0 }
	if !s.Cap.dollarsAlone() || len(closed) < unpricedRounds ||
		slices.ContainsFunc(closed[len(closed)-unpricedRounds:], priced) {
		return ""
	}
	return fmt.Sprintf("%d rounds in a row have no known cost, so a cap in dollars alone cannot "+
		"be held; add one in rounds, with `ratchet loop extend --rounds N`", unpricedRounds)
}

// A Sleep is time in which the machine, and so a child, did not run. It moves the child's deadline.
type Sleep struct {
	Ticket string            `json:"ticket"`
	Total  contract.Duration `json:"total"` // since the launch, so that it may be told twice
}

func (*Sleep) bookkeeping() {}

func (e *Sleep) apply(s *State, _ ledger.Line) error {
	t := s.tickets[e.Ticket] // it may have finished as the machine woke
	if t == nil {
		return fmt.Errorf("there is no ticket %s", e.Ticket)
	}
	s.Slept(t, time.Duration(e.Total))
	return nil
}

// Slept notes how long the machine has slept since a ticket's launch.
func (s *State) Slept(t *Ticket, total time.Duration) {
	more := max(total-t.Asleep, 0)
	t.Asleep, t.Deadline = t.Asleep+more, t.Deadline.Add(more)
	if t.Job != Probe {
		s.Rounds[t.Round].idle += more
	}
}
