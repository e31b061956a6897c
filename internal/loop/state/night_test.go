package state_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// TestTenThousandNights plays runs with outages, sleeps, kills, and flaky builds and checks.
func TestTenThousandNights(t *testing.T) {
	t.Parallel()
	runs, shards := uint64(10_000), uint64(4)
	if testing.Short() {
		runs = 200
	}
	var mu sync.Mutex
	var all sync.WaitGroup
	seen := map[string]int{}
	for shard := range shards {
		all.Go(func() {
			for seed := shard; seed < runs && !t.Failed(); seed += shards {
				happened, err := playNight(seed)
				if err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
				mu.Lock()
				for what := range happened {
					seen[what]++
				}
				mu.Unlock()
			}
		})
	}
	all.Wait()
	for _, what := range []string{
		"halted", "outage", "sleep", "death", "resume", "`ratchet slate`", "`ratchet seal-run`",
		"promote", "discard", "failed-checks",
	} {
		if seen[what] == 0 {
			t.Errorf("no run had: %s", what)
		}
	}
	t.Log("runs that had each:", seen)
}

func playNight(seed uint64) (happened map[string]bool, err error) {
	random := rand.New(rand.NewPCG(seed, 13))
	tier := []state.Name{state.Duel, state.Duel, state.Ratchet, state.Gauntlet}[random.IntN(4)]
	plan := sim.Plan(tier, 1+random.IntN(2), 2+random.IntN(4))
	plan.Defends = tier != state.Gauntlet && random.IntN(2) == 0
	if random.IntN(2) == 0 {
		plan.Backoff = &state.DefaultBackoff
	}
	n := sim.NewNight(plan, random)
	n.Crashes, happened = random.IntN(4) == 0, map[string]bool{}
	for steps := 0; ; steps++ {
		next := n.Next(n.Clock)
		if next.Status == state.Capped {
			break
		} else if steps > 5000 {
			return nil, fmt.Errorf("it neither ends nor pauses: %+v", next)
		}
		if next.Status == state.Paused { // the morning after, its user fixes the cause
			n.Calm, happened["halted"] = true, true
		}
		n.Step(next)
	}
	for _, line := range n.Log.Lines {
		happened[line.Kind] = true
	}
	for _, trouble := range n.Troubles {
		happened[trouble.What] = true
	}
	for _, r := range n.Rounds {
		if happened[string(r.Closing.Verdict)] = true; !n.Crashes && err == nil {
			err = spentOnTheWork(n, r)
		}
	}
	if tier != state.Gauntlet && len(n.Rounds) != plan.Cap.Rounds {
		err = fmt.Errorf("it had %d rounds of %d", len(n.Rounds), plan.Cap.Rounds)
	}
	if err == nil {
		err = neverWorse(n)
	}
	if seed%20 == 0 && err == nil {
		log, _ := ledger.Parse(n.Text)
		if again, foldErr := state.Fold(log.Lines); foldErr != nil ||
			!reflect.DeepEqual(again.Troubles, n.Troubles) {
			err = fmt.Errorf("the ledger alone gives another state: %w", foldErr)
		}
	}
	return happened, err
}

// neverWorse holds each champion to the truth about the one before, and the first to the start.
func neverWorse(n *sim.Night) error {
	before := n.Start
	for i, c := range n.Champions {
		was, is := n.Truth(before), n.Truth(c.Commit)
		wonDuel := n.Tier != state.Gauntlet && (i > 0 || n.Defends && c.Commit != n.Start)
		if !is.Sound() || wonDuel && is.Quality <= was.Quality {
			return fmt.Errorf("round %d replaced %+v with %+v", c.Round, was, is)
		}
		before = c.Commit
	}
	return nil
}

// spentOnTheWork requires that a round's verdict is the one that it would have had with no faults.
func spentOnTheWork(n *sim.Night, r *state.Round) error {
	var sound []*state.Ticket
	for _, t := range r.Tickets {
		if t.Fate == state.Dead {
			return fmt.Errorf("round %d: %s died", r.Number, t.ID)
		} else if c := t.Candidate(); c != nil && n.Truth(c.Commit).Sound() {
			sound = append(sound, t)
		}
	}
	want := []state.Verdict{state.FailedChecks}
	switch {
	case n.Tier == state.Gauntlet:
		want = []state.Verdict{state.ReferenceWins, state.Merged}
	case r.Purpose == state.Begin && (n.Defends || sound != nil):
		want = []state.Verdict{state.FirstChampion}
	case sound != nil:
		challenger := sound[0]
		if r.Selection != nil {
			challenger = n.Ticket(r.Selection.Ticket)
		}
		if want[0] = state.Discarded; n.Truth(challenger.Candidate().Commit).Quality >
			n.Truth(r.Base).Quality {
			want[0] = state.Promoted
		}
	}
	if !slices.Contains(want, r.Closing.Verdict) {
		return fmt.Errorf("round %d ended in %s (%s), want %v", r.Number, r.Closing.Verdict,
			r.Closing.Reason, want)
	}
	return nil
}
