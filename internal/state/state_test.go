package state_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ratchet/adjudicate"
	"ratchet/internal/ledger"
	"ratchet/internal/sim"
	"ratchet/internal/state"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "400")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// unruly makes a world's children die, run late, change nothing and vote at random.
func unruly(w *sim.World, random *rand.Rand) {
	trouble := random.Float64() * 0.3
	chance := func(p float64) bool { return random.Float64() < p }
	w.Fails = func(*state.Ticket) bool { return chance(trouble) }
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) {
		c.Dies, c.Unclaimed, c.NoOp, c.TwinMissed = chance(trouble/3), chance(trouble/9), chance(trouble), chance(trouble/2)
		if c.Takes = time.Duration(random.IntN(60)) * time.Second; chance(trouble / 9) {
			c.Takes = 2 * time.Hour
		}
		if chance(trouble) {
			c.Wrong = random.IntN(4)
		}
		c.Prefers = []adjudicate.Side{adjudicate.Challenger, adjudicate.Challenger, adjudicate.Champion, adjudicate.Neither}[random.IntN(4)]
		if criteria := w.CriteriaOf(""); len(criteria) > 0 {
			id := criteria[random.IntN(len(criteria))].ID
			c.Critique = state.Critique{Gap: state.Assignment{Text: fmt.Sprint(id, random.IntN(2)), Criteria: []state.Name{id}}, Failing: []state.Name{id}}
		}
	}
}

func TestRandomAgents(t *testing.T) {
	verdicts := map[state.Verdict]bool{}
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		plan := sim.Plan("duel", 1, 1+random.IntN(14))
		if plan.Models = plan.Models[:1+random.IntN(3)]; random.IntN(4) == 0 {
			plan.Criteria = nil
		}
		w := sim.New(plan)
		unruly(w, random)
		playAtRandom(t, w, random)
		if len(w.Rounds) != plan.Cap.Rounds {
			t.Fatalf("%d rounds under a cap of %d", len(w.Rounds), plan.Cap.Rounds)
		}
		for _, r := range w.Rounds {
			verdicts[r.Closing.Verdict] = true
			checkRound(t, w, r)
		}
		log, err := ledger.Parse(w.Text)
		again, foldErr := state.Fold(log.Lines)
		if err != nil || foldErr != nil || !reflect.DeepEqual(again.Champions, w.Champions) || !reflect.DeepEqual(again.Next(w.Clock), w.Next(w.Clock)) {
			t.Fatalf("the ledger alone gives another state: %v, %v", err, foldErr)
		}
	})
	if len(verdicts) < 11 {
		t.Errorf("only these verdicts came up: %v", verdicts)
	}
}

// playAtRandom takes the ready steps in any order, and crashes and pauses now and then.
func playAtRandom(t *rapid.T, w *sim.World, random *rand.Rand) {
	for steps := 0; ; steps++ {
		next := w.Next(w.Clock)
		if len(next.Steps) == 0 || steps > 300*w.Cap.Rounds {
			t.Fatalf("after %d steps, the answer is %+v", steps, next)
		}
		step, champions := next.Steps[random.IntN(len(next.Steps))], len(w.Champions)
		switch {
		case step.Do == state.DoReport:
			return
		case step.Do == state.DoWait && random.IntN(30) == 0:
			w.Add(&state.Resume{Void: []string{step.Ticket}})
		case random.IntN(100) == 0:
			w.Add(&state.Pause{})
		default:
			w.Do(step)
		}
		if len(w.Champions) != champions && step.Do != state.DoPromote {
			t.Fatalf("%s moved the champion", step.Do)
		}
		if step.Do == state.DoSpawn && w.Ticket(step.Ticket) != nil && w.Offer(step.Ticket, w.Clock) != nil {
			t.Fatalf("ticket %s could be launched twice", step.Ticket)
		}
	}
}

func checkRound(t *rapid.T, w *sim.World, r *state.Round) {
	won := r.Final() != nil && r.Final().Verdict == adjudicate.Promote
	switch c := r.Closing; {
	case r.Final() != nil && r.Final().Verdict == adjudicate.Invalid:
		t.Fatalf("round %d: %s", r.Number, r.Final().Reason)
	case (c.Champion != nil) != (won || c.Verdict == state.FirstChampion), c.Verdict == state.FirstChampion && w.Champions[0].Round != r.Number:
		t.Fatalf("round %d ended %s with the champion %v", r.Number, c.Verdict, c.Champion)
	case r.Gap != nil && len(r.Gap.Rounds) > 3:
		t.Fatalf("gap %s was assigned a fourth time", r.Gap.ID)
	case len(r.Verdicts) > 2 || slices.ContainsFunc(r.Tickets, func(t *state.Ticket) bool { return t.Fate == state.Live }):
		t.Fatalf("round %d has a third panel, or an open ticket", r.Number)
	}
}
