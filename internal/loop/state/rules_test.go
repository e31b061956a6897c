package state_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

type behaviour = func(*state.Ticket, *sim.Conduct)

// roundOne plays round 0 honestly, and then one round as told.
func roundOne(tier state.Name, behave behaviour) (*sim.World, *state.Round) {
	w := sim.New(sim.Plan(tier, 1, 2))
	w.Behave = func(t *state.Ticket, c *sim.Conduct) {
		if t.Round > 0 {
			behave(t, c)
		}
	}
	return w.Finish(), w.Rounds[1]
}

// jobs spells a round's tickets, a letter or two each.
func jobs(r *state.Round) string {
	var all []string
	for _, t := range r.Tickets {
		all = append(all, string(t.Job))
	}
	var runs []string
	for i := 0; i < len(all); {
		n := 1
		for i+n < len(all) && all[i+n] == all[i] {
			n++
		}
		runs, i = append(runs, strings.TrimSuffix(fmt.Sprint(all[i], "*", n), "*1")), i+n
	}
	return strings.Join(runs, " ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func dies(job state.Job, seats ...int) behaviour {
	return func(t *state.Ticket, c *sim.Conduct) {
		c.Dies = t.Job == job && (seats == nil || slices.Contains(seats, t.Index))
	}
}

func TestRound(t *testing.T) {
	split := func(panels int) behaviour {
		return func(t *state.Ticket, c *sim.Conduct) {
			if t.Index > 1 && t.Panel < panels {
				c.Prefers = adjudicate.Champion
			}
		}
	}
	for name, c := range map[string]struct {
		behave behaviour
		want   string // the verdict, whether the gap is set aside, and the tickets
	}{
		"a win": {func(*state.Ticket, *sim.Conduct) {},
			"promote false: build capture judge*4 critique"},
		"a loss is never escalated": {func(_ *state.Ticket, c *sim.Conduct) {
			c.Prefers = adjudicate.Champion
		},
			"discard false: build capture judge*4 critique"},
		"nor is indifference": {func(_ *state.Ticket, c *sim.Conduct) {
			c.Prefers = adjudicate.Neither
		},
			"tie false: build capture judge*4 critique"},
		"a split is": {split(1), "promote false: build capture judge*8 critique"},
		"once":       {split(2), "tie false: build capture judge*8 critique"},
		"a no-op is reissued": {func(t *state.Ticket, c *sim.Conduct) { c.NoOp = t.Again == 0 },
			"promote false: build*2 capture judge*4 critique"},
		"a second ends it": {func(_ *state.Ticket, c *sim.Conduct) { c.NoOp = true },
			"no-op true: build*2"},
		"a dead builder":  {dies(state.Build), "no-build true: build*2"},
		"a dead preparer": {dies(state.WriteCapture), "no-duel true: build capture*2"},
		"a dead critic": {dies(state.Criticise),
			"promote false: build capture judge*4 critique*2"},
		"a dead judge's seat": {dies(state.Judge, 0),
			"promote false: build capture judge*5 critique"},
		"a third death": {dies(state.Judge, 0, 1), "abandoned true: build capture judge*3"},
		"an unclaimed seat": {func(t *state.Ticket, c *sim.Conduct) {
			c.Unclaimed = t.Job == state.Judge && t.Index == 0
		}, "unseated true: build capture judge*5 critique"},
		"a late child is dead": {func(t *state.Ticket, c *sim.Conduct) {
			c.Takes = 181 * time.Minute
		}, "no-build true: build*2"},
		"one wrong item seats": {func(_ *state.Ticket, c *sim.Conduct) { c.Wrong = 1 },
			"promote false: build capture judge*4 critique"},
		"two judges replaced": {func(t *state.Ticket, c *sim.Conduct) {
			c.Wrong = 2 * (1 - t.Again) * (t.Index / 2)
		}, "promote false: build capture judge*6 critique"},
		"but no third": {func(t *state.Ticket, c *sim.Conduct) {
			c.Wrong = 2 * (1 - t.Again) * min(t.Index, 1)
		}, "unseated true: build capture judge*6 critique"},
		"a broken pack, fixed": {func(_ *state.Ticket, c *sim.Conduct) { c.TwinMissed = true },
			"promote false: build capture judge packs judge*3 critique"},
	} {
		t.Run(name, func(t *testing.T) {
			_, r := roundOne("duel", c.behave)
			equal(t, fmt.Sprintf("%s %v: %s", r.Closing.Verdict, r.Closing.SetAside, jobs(r)),
				c.want)
		})
	}
}

func TestPanels(t *testing.T) {
	w, r := roundOne("duel", func(t *state.Ticket, c *sim.Conduct) {
		c.Wrong = 2 * (1 - t.Again) * (1 - t.Index%2)
	})
	models, ids := map[string]bool{}, map[string]bool{}
	for _, ticket := range r.Tickets {
		if ticket.Job == state.Judge {
			equal(t, ticket.Pack, w.Packs.Packs[ticket.Again].ID)
			equal(t, ids[ticket.Judge], false)
			ids[ticket.Judge] = true
		}
	}
	for _, b := range w.Panel(r, 0, sim.Orders).Ballots {
		models[b.Model] = true
	}
	equal(t, fmt.Sprint(models), "map[m1:true m2:true]")
}

func TestPanelSpansTwoModelsFromTheStart(t *testing.T) {
	w, r := roundOne("duel", func(*state.Ticket, *sim.Conduct) {})
	var models []string
	for _, b := range w.Panel(r, 0, sim.Orders).Ballots {
		models = append(models, b.Model)
	}
	slices.Sort(models)
	equal(t, fmt.Sprint(models), "[m1 m1 m2 m2]")
}

func TestModelChoice(t *testing.T) {
	for offer, want := range map[string]string{ // the first builds; the letter is the vendor
		"a1":          "[a1] one model",
		"a1 b1":       "[b1] two models",
		"a1 a2 a3":    "[a2 a3] judges share",
		"a1 a2 b1":    "[a2 b1] judges share",
		"a1 a2 b1 c1": "[b1 c1] ",
	} {
		p := state.Plan{Builder: "a1"}
		for name := range strings.FieldsSeq(offer) {
			p.Models = append(p.Models, state.Model{Name: name, Vendor: state.Name(name[:1])})
		}
		pool, limits := p.Judges()
		var names []string
		for _, m := range pool {
			names = append(names, m.Name)
		}
		if got := fmt.Sprint(names, " ", strings.Join(limits, "; ")); !strings.HasPrefix(got, want) || strings.HasSuffix(want, " ") && got != want {
			t.Errorf("%s: got %s", offer, got)
		}
	}
}

func TestChecksStopACandidateButNotRoundZero(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 2))
	w.Fails = func(*state.Ticket) bool { return true }
	w.Finish()
	equal(t, w.Rounds[0].Closing.Verdict, state.FirstChampion)
	equal(t, w.Rounds[1].Closing.Verdict, state.FailedChecks)
	equal(t, w.Rounds[1].Gap.Aside, true)
	equal(t, jobs(w.Rounds[1]), "build")
}

func TestRoundZeroRepeatsForWhatItLacks(t *testing.T) {
	plan := sim.Plan("duel", 1, 3)
	plan.Criteria = nil
	w := sim.New(plan)
	w.Behave = func(t *state.Ticket, c *sim.Conduct) {
		c.Dies = t.Round == 0 && t.Job == state.WritePacks
	}
	w.Finish()
	equal(t, jobs(w.Rounds[0]), "criteria build capture rubric packs*2")
	equal(t, jobs(w.Rounds[1]), "capture packs critique")
	equal(t, fmt.Sprint(w.Rounds[1].Piece, w.Rounds[2].Piece), "p0")
}

func TestCritiqueIsOfTheWinner(t *testing.T) {
	for _, side := range []adjudicate.Side{adjudicate.Challenger, adjudicate.Champion} {
		w := sim.New(sim.Plan("duel", 1, 2))
		var subject string
		w.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
			if c.Prefers = side; ticket.Job == state.Criticise {
				subject = w.Lineup(w.Open()[0]).Subject
			}
		}
		equal(t, w.Finish().Champion().Commit, subject)
	}
}

func TestRubricIsSharpenedOnce(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 7))
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) { c.Wrong = 5 }
	w.Finish()
	equal(t, len(w.Rubrics), 2)
	equal(t, jobs(w.Rounds[3]), "build capture rubric packs judge*6 critique")
}

func TestShortPanelsCountWithinTenDuels(t *testing.T) {
	for second, rubrics := range map[int]int{10: 2, 11: 1} {
		w := sim.New(sim.Plan("duel", 1, 13))
		w.Behave = func(t *state.Ticket, c *sim.Conduct) {
			if t.Round == 1 || t.Round == second {
				c.Wrong = 5
			}
		}
		equal(t, len(w.Finish().Rubrics), rubrics)
	}
}

func TestDeadlines(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 4))
	w.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
		if ticket.Job == state.Build {
			c.Takes = []time.Duration{5, 80, 20, 1}[ticket.Round] * time.Minute
		}
	}
	w.Finish()
	limit := func(round, i int) time.Duration {
		ticket := w.Rounds[round].Tickets[i]
		return ticket.Deadline.Sub(ticket.Launched)
	}
	equal(t, limit(2, 0), 90*time.Minute)
	equal(t, limit(3, 0), 60*time.Minute)
	equal(t, limit(3, 1), 10*time.Minute)
}

func TestResumeKeepsRecordsAndJudgeIDs(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 2))
	var first *state.Ticket
	w.Behave = func(ticket *state.Ticket, _ *sim.Conduct) { first = ticket }
	w.Until(func() bool { return first != nil && first.Due() == state.PartBallot })
	old := first
	for range 5 { // none of which is a death
		w.Add(&state.Resume{Void: []string{first.ID}})
		step := w.Next(w.Clock).Steps[0]
		w.Do(step)
		first = w.Ticket(step.Ticket)
	}
	equal(t, first.Judge, old.Judge)
	equal(t, first.Due(), state.PartBallot)
	equal(t, w.Finish().Rounds[1].Closing.Verdict, state.Promoted)
}

func TestDollarCap(t *testing.T) {
	plan := sim.Plan("duel", 1, 0)
	plan.Cap.Dollars = 15
	w := sim.New(plan)
	w.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
		if ticket.Job == state.Build { // the others' costs are unknown, and stop nothing
			c.Dollars = []float64{6, 1, 1, 1, 1, 4, 1}[ticket.Round]
		}
	}
	equal(t, len(w.Finish().Rounds), 6) // 14 spent, and 4 more would cross it
	equal(t, w.Spend(), state.Spend{Dollars: 14, Unknown: 34})
	w.Add(&state.Extension{Cap: state.Cap{Dollars: 18}})
	equal(t, len(w.Finish().Rounds), 7)
}

func TestPauseWaitsForTheRoundsEnd(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 5))
	w.Until(func() bool { return len(w.Open()) > 0 })
	w.Add(&state.Pause{})
	equal(t, w.Finish().Next(w.Clock).Status, state.Paused)
	equal(t, w.Rounds[len(w.Rounds)-1].Closing.Verdict, state.FirstChampion)
}

func TestLedgerCannotNameAnUnearnedChampion(t *testing.T) {
	w := sim.New(sim.Plan("duel", 1, 2))
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) { c.Prefers = adjudicate.Champion }
	w.Until(func() bool { return len(w.Rounds) == 2 && w.Next(w.Clock).Has(state.DoPromote) })
	defer func() {
		equal(t, strings.Contains(fmt.Sprint(recover()), "do not lead to this verdict"), true)
	}()
	w.Add(&state.Closing{
		Round: 1, Verdict: state.Promoted,
		Champion: &state.Champion{Commit: w.Open()[0].Tickets[0].Candidate().Commit},
	})
}
