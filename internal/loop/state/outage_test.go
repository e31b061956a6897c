package state_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratchet/contract"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// waits plays a run until it ends or pauses, and returns how long each of its waits was.
func waits(w *sim.World) (all []time.Duration) {
	for next := w.Next(w.Clock); next.Status == state.Running; next = w.Next(w.Clock) {
		if step := next.Steps[0]; step.Command == state.WaitOut {
			all = append(all, step.NotBefore.Sub(w.Clock))
		}
		w.Do(next.Steps[0])
	}
	return all
}

func TestWaits(t *testing.T) {
	hour := &state.Backoff{First: state.DefaultBackoff.First, GiveUp: contract.Duration(time.Hour)}
	for name, c := range map[string]struct {
		kind  state.ErrorKind
		reset time.Duration
		want  string
	}{
		"they double":       {state.Temporary, 0, "[30s 1m0s 2m0s 4m0s 8m0s 15m0s 15m0s 14m30s]"},
		"or end at a reset": {state.Temporary, 25 * time.Minute, "[25m0s 25m0s 10m0s]"},
		"that is not always just ahead": {
			state.Temporary, time.Second, "[1s 1m0s 2m0s 4m0s 8m0s 15m0s 15m0s 14m59s]",
		},
		"a bad key gets three tries": {state.BadAccount, 0, "[2s 2s]"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := sim.Plan("duel", 1, 2)
			plan.Backoff = hour
			w := sim.New(plan)
			w.Behave = func(ticket *state.Ticket, do *sim.Conduct) {
				do.Dies = ticket.Job == state.Judge
				do.Error = state.Ending{Kind: c.kind, Message: "its words", Reset: w.Clock.Add(c.reset)}
			}
			equal(t, fmt.Sprint(waits(w)), c.want)
			next := w.Next(w.Clock)
			equal(t, next.Status, state.Paused)
			equal(t, strings.HasSuffix(next.Halted, ": its words"), true)

			w.Behave = nil
			w.Do(next.Steps[0])
			equal(t, w.Finish().Rounds[1].Closing.Verdict, state.Promoted)
			equal(t, strings.HasPrefix(jobs(w.Rounds[1]), "build capture judge*"), true)
		})
	}
}

func TestWhoseFailureItIs(t *testing.T) {
	for _, c := range []struct {
		kind                         state.ErrorKind
		claimed, late, retry, outage bool
	}{
		{kind: state.Temporary, claimed: true, late: true, outage: true},
		{kind: state.BadAccount, claimed: true, outage: true},
		{kind: state.BadCommand, outage: true},
		{kind: state.BadCommand, claimed: true},
		{kind: state.Unknown, outage: true},
		{kind: state.Unknown, claimed: true, retry: true},
		{kind: state.Unexplained, retry: true, outage: true},
		{kind: state.Unexplained, retry: true, late: true, outage: true},
		{kind: state.Unexplained, retry: true, late: true, claimed: true},
		{kind: state.Unknown, late: true},
		{kind: state.Unexplained},
	} {
		s := new(state.State)
		if c.retry {
			s.Backoff = &state.DefaultBackoff
		}
		e := s.Blame(&state.Ticket{Claimed: c.claimed}, state.Ending{Kind: c.kind, Late: c.late})
		if _, outage := e.(*state.Outage); outage != c.outage {
			t.Errorf("%+v: got %T", c, e)
		}
	}
}

func TestAPanelThatDiesTogetherIsSeatedAgain(t *testing.T) {
	plan := sim.Plan("duel", 1, 2)
	plan.Backoff = &state.DefaultBackoff
	w := sim.New(plan)
	w.Until(func() bool { return len(w.Next(w.Clock).Steps) == 4 })
	for _, step := range w.Next(w.Clock).Steps {
		w.Do(step)
	}
	w.Clock = w.Clock.Add(time.Second)
	for _, judge := range w.Live() {
		w.Add(&state.Death{Ticket: judge.ID})
	}
	equal(t, w.Finish().Rounds[1].Closing.Verdict, state.Promoted)
}

func TestADeadlineGrowsAgain(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 7))
	w.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
		if c.Takes = time.Minute; ticket.Job == state.Build && ticket.Round > 2 {
			c.Takes = 35 * time.Minute
		}
	}
	var limits []time.Duration
	for _, r := range w.Finish().Rounds[3:] {
		for _, ticket := range r.Tickets {
			if ticket.Job == state.Build {
				limits = append(limits, ticket.Deadline.Sub(ticket.Launched))
			}
		}
	}
	equal(t, fmt.Sprint(limits), "[10m0s 20m0s 16m30s 33m0s 49m30s 1h0m0s]")
	equal(t, w.Rounds[6].Closing.Verdict, state.Promoted)
}

func TestADollarCapAloneThatCannotBeHeld(t *testing.T) {
	plan := sim.Plan("duel", 1, 0)
	plan.Cap.Dollars = 10
	w := sim.New(plan)
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) { c.Takes = 48 * time.Hour }
	next := w.Finish().Next(w.Clock)
	equal(t, fmt.Sprintf("%d %s", len(w.Rounds), next.Status), "3 paused")
	w.Do(next.Steps[0])
	equal(t, len(w.Finish().Rounds), 6)
}

func TestOutagesCannotSpendPastTheCap(t *testing.T) {
	plan := sim.Plan("duel", 1, 0)
	plan.Cap.Dollars = 10
	w := sim.New(plan)
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) {
		c.Dies, c.Error.Kind, c.Dollars = true, state.Temporary, 4
	}
	equal(t, w.Finish().Spend().Dollars, 12)
	equal(t, strings.HasPrefix(w.Next(w.Clock).Halted, "the cap is spent"), true)
}

func TestAnOutageDoesNotUseUpAPiecesTime(t *testing.T) {
	plan := sim.Plan("gauntlet", 1, 3)
	plan.Pieces[0].Time = contract.Duration(time.Hour)
	w := sim.New(plan)
	reset := w.Clock.Add(3 * time.Hour)
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) {
		c.Dies, c.Error = w.Clock.Before(reset), state.Ending{Kind: state.Temporary, Reset: reset}
		c.Asleep = 2 * time.Hour
	}
	equal(t, len(w.Finish().Rounds), 3)
}

func TestAReleasedRunKeepsItsRules(t *testing.T) {
	for kit, want := range map[int]state.Verdict{1: state.FirstChampion, 2: state.FailedChecks} {
		plan := sim.Plan("duel", 1, 1)
		plan.Kit = kit
		w := sim.New(plan)
		w.Execute = func(commit string) (bool, state.Outcome) {
			return true, map[bool]state.Outcome{true: state.Pass, false: state.Fail}[commit == w.Start]
		}
		equal(t, w.Finish().Rounds[0].Closing.Verdict, want)
	}
}

func TestABuildWithNoChecks(t *testing.T) {
	plan := sim.Plan("duel", 1, 2)
	plan.Checks, plan.Defends = nil, true
	w := sim.New(plan)
	offline := false
	w.Execute = func(string) (bool, state.Outcome) { return !offline, state.Pass }
	w.Until(func() bool { return len(w.Rounds) == 2 && w.Next(w.Clock).Has(state.DoSealRun) })
	offline = true
	equal(t, strings.Contains(w.Finish().Next(w.Clock).Halted, "the champion ran before"), true)

	// A candidate that builds for its checks and never again does not hold the run up for ever.
	offline = false
	w.Add(&state.Resume{Retry: true})
	w.Until(func() bool { return w.Next(w.Clock).Has(state.DoSlate) })
	w.Execute = func(commit string) (bool, state.Outcome) { return commit == w.Start, state.Pass }
	equal(t, fmt.Sprint(waits(w)), "[30s 1m0s]")
	equal(t, w.Rounds[1].Slate.Evidence[1].Built, false)
}
