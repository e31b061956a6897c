package state_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ratchet/adjudicate"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
	"ratchet/internal/testing/sim"
)

func TestMain(m *testing.M) {
	fixture.Seed(700)
	os.Exit(m.Run())
}

// unruly makes a world's children die, run late, change nothing and vote at random.
func unruly(w *sim.World, random *rand.Rand) {
	trouble := random.Float64() * 0.3
	chance := func(p float64) bool { return random.Float64() < p }
	w.Fails = func(*state.Ticket) bool { return chance(trouble) }
	w.Behave = func(t *state.Ticket, c *sim.Conduct) {
		c.Dies, c.Unclaimed, c.NoOp, c.TwinMissed = chance(trouble/3), chance(trouble/9),
			chance(trouble), chance(trouble/2)
		if c.Takes = time.Duration(random.IntN(60)) * time.Second; chance(trouble / 9) {
			c.Takes = 2 * time.Hour
		}
		if chance(trouble) {
			c.Wrong = random.IntN(4)
		}
		c.Prefers = []adjudicate.Side{adjudicate.Challenger, adjudicate.Challenger,
			adjudicate.Champion, adjudicate.Neither}[random.IntN(4)]
		c.Best, c.Owner, c.Direction = random.IntN(3), random.IntN(len(w.Pieces)),
			fmt.Sprint("way ", random.IntN(8))
		c.Grade = state.Grade{
			Gap: state.Assignment{Text: fmt.Sprint(random.IntN(2))}, Cosmetic: chance(0.3),
		}
		if chance(0.3) {
			c.Grade.Verdict = []state.Verdict{state.Parity, state.OutputWins}[random.IntN(2)]
		}
		if w.Tier == state.Gauntlet && t.Job == state.Build && chance(trouble/3) {
			c.Needs = "a key"
		}
		if criteria := w.CriteriaOf(""); len(criteria) > 0 {
			id := criteria[random.IntN(len(criteria))].ID
			c.Critique = state.Critique{Gap: state.Assignment{Text: fmt.Sprint(id, random.IntN(2)),
				Criteria: []state.Name{id}}, Failing: []state.Name{id}}
		}
	}
}

func TestRandomAgents(t *testing.T) {
	fixture.Slow(t)
	verdicts := map[state.Verdict]bool{}
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		plan := sim.Plan(state.Tiers()[random.IntN(4)], 1+random.IntN(4), 1+random.IntN(14))
		plan.Smooth, plan.Pieces[0].BarHash = random.IntN(2) == 0,
			[]string{"", "its own"}[random.IntN(2)]
		if plan.Models = plan.Models[:1+random.IntN(3)]; random.IntN(4) == 0 {
			plan.Criteria = nil
		}
		w := sim.New(plan)
		unruly(w, random)
		w.Conflicts = random.IntN(3) == 0
		playAtRandom(t, w, random)
		checkPieces(t, w)
		if n := len(w.Rounds); n > plan.Cap.Rounds ||
			n < plan.Cap.Rounds && w.Tier != state.Gauntlet {
			t.Fatalf("%d rounds under a cap of %d", len(w.Rounds), plan.Cap.Rounds)
		}
		for _, r := range w.Rounds {
			verdicts[r.Closing.Verdict] = true
			checkRound(t, w, r)
		}
		log, err := ledger.Parse(w.Text)
		again, foldErr := state.Fold(log.Lines)
		if err != nil || foldErr != nil || !reflect.DeepEqual(again.Champions, w.Champions) ||
			!reflect.DeepEqual(again.Next(w.Clock), w.Next(w.Clock)) {
			t.Fatalf("the ledger alone gives another state: %v, %v", err, foldErr)
		}
	})
	if len(verdicts) < 17 {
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
		if step.Do == state.DoSpawn && w.Ticket(step.Ticket) != nil &&
			w.Offer(step.Ticket, w.Clock) != nil {
			t.Fatalf("ticket %s could be launched twice", step.Ticket)
		}
	}
}

func checkRound(t *rapid.T, w *sim.World, r *state.Round) {
	if r.Gap != nil && len(r.Gap.Rounds) > 3 {
		t.Fatalf("gap %s was assigned a fourth time", r.Gap.ID)
	}
	for _, chooser := range r.Tickets {
		if chooser.Job == state.Choose &&
			slices.ContainsFunc(r.Tickets, func(j *state.Ticket) bool {
				return j.Job == state.Judge && (j.Judge == chooser.Judge || j.ID == chooser.ID)
			}) {
			t.Fatalf("%s sat in both the run-off and the duel", chooser.Judge)
		}
	}
	won := r.Final() != nil && r.Final().Verdict == adjudicate.Promote ||
		r.Purpose == state.Optimize && r.Closing.Verdict == state.Promoted // see TestMetricRuns
	switch c := r.Closing; {
	case r.Final() != nil && r.Final().Verdict == adjudicate.Invalid:
		t.Fatalf("round %d: %s", r.Number, r.Final().Reason)
	case w.Tier == state.Gauntlet:
		if r.Purpose == state.Attempt && len(r.Checks) > 0 && r.Checks[0].FailedBinding() != nil &&
			(c.Verdict == state.Parity || c.Verdict == state.OutputWins) {
			t.Fatalf("round %d passed with a binding check failing", r.Number)
		}
	case (c.Champion != nil) != (won || c.Verdict == state.FirstChampion), c.Verdict == state.FirstChampion && w.Champions[0].Round != r.Number:
		t.Fatalf("round %d ended %s with the champion %v", r.Number, c.Verdict, c.Champion)
	case len(r.Verdicts) > 2 || slices.ContainsFunc(r.Tickets, func(t *state.Ticket) bool {
		return t.Fate == state.Live
	}):
		t.Fatalf("round %d has a third panel, or an open ticket", r.Number)
	}
}

// checkPieces requires that no piece was starved.
func checkPieces(t *rapid.T, w *sim.World) {
	if w.Tier == state.Gauntlet {
		for _, b := range w.Board() {
			if w.Criteria != nil &&
				(b.Stop == "" || b.Left < 0 || len(b.History) == 0 && len(w.Rounds) < w.Cap.Rounds-1) {
				t.Fatalf("the run ended with %+v", b)
			}
		}
		return
	}
	rounds := make([]int, len(w.Pieces))
	for _, r := range w.Rounds {
		if i := slices.IndexFunc(w.Pieces, func(p state.Piece) bool { return p.Name == r.Piece }); i >= 0 {
			if rounds[i]++; slices.Max(rounds)-slices.Min(rounds) > 1 {
				t.Fatalf("after round %d the pieces have had %v", r.Number, rounds)
			}
		}
	}
}
