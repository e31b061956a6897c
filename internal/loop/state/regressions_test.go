package state_test

import (
	"fmt"
	"strings"
	"testing"

	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// against has that many of round 1's judges rule for the champion on a criterion.
func against(id state.Name, judges int) behaviour {
	return func(t *state.Ticket, c *sim.Conduct) {
		if t.Round == 1 && t.Index < judges {
			c.Against = id
		}
	}
}

func threeCriteria(pieces, rounds int) state.Plan {
	plan := sim.Plan(state.Duel, pieces, rounds)
	plan.Criteria.List = append(plan.Criteria.List, state.Criterion{ID: "all", Text: "All of it"})
	return plan
}

func TestWhatAWinnerMadeWorseIsTheNextGap(t *testing.T) {
	const regression = "p0b got worse in round 1, whose build won: p0b"
	firstLine := func(r *state.Round) string { return strings.Split(r.Aim.Text, "\n")[0] }
	seen := func(round int) string { return fmt.Sprint("the gap seen in round ", round) }

	w := play(threeCriteria(1, 4), against("p0b", 3))
	equal(t, column(w, firstLine), seen(0)+"; "+regression+"; "+seen(2))
	equal(t, strings.Count(w.Rounds[2].Aim.Text, ") seen"), 3)
	equal(t, fmt.Sprint(w.Rounds[2].Aim.Criteria), "[p0b]")
	equal(t, len(w.Regressions), 0)
	equal(t, len(play(threeCriteria(1, 2), against("p0b", 3)).Regressions), 1)

	equal(t, firstLine(play(threeCriteria(1, 3), against("p0b", 2)).Rounds[2]), seen(1))
	old := threeCriteria(1, 3)
	old.Kit = 2
	equal(t, firstLine(play(old, against("p0b", 4)).Rounds[2]), seen(1))
	// It waits for its piece's turn.
	w = play(threeCriteria(2, 5), func(t *state.Ticket, c *sim.Conduct) {
		against("p0b", 4)(t, c)
		c.Owner = 1 // of the seam, which would come first
	})
	equal(t, firstLine(w.Rounds[3]), regression)
	equal(t, firstLine(play(threeCriteria(2, 5), against("p0b", 4)).Rounds[3]), "a seam")

	// It stays until it is mended or set aside, even if the critic has died.
	w = play(threeCriteria(1, 6), func(t *state.Ticket, c *sim.Conduct) {
		against("p0b", 4)(t, c)
		if c.Dies = t.Round == 1 && t.Job == state.Criticise; t.Round > 1 {
			c.Prefers = "champion"
		}
	})
	equal(t, strings.Count(column(w, firstLine), regression), 3)
}

func TestKeptCriterionIsJudgedInEveryDuel(t *testing.T) {
	for keep, want := range map[bool]string{false: "[p0a p0b all] promote", true: "[p0a p0b p1a all] discard"} {
		plan := threeCriteria(2, 4)
		plan.Criteria.List[2].Keep = keep
		w := play(plan, against("p1a", 3))
		equal(t, fmt.Sprint(w.FinalPanel(w.Rounds[1]).Criteria, " ", w.Rounds[1].Closing.Verdict), want)
	}
}

func TestAxes(t *testing.T) {
	plan := sim.Plan(state.Duel, 1, 1)
	usual := sim.New(plan).Coverage.All()
	equal(t, usual[1]+" "+usual[5], "main/keyboard/empty/fresh main/keyboard/typical/after-action")
	plan.Axes = []state.Axis{{Name: "input", Values: []state.Name{"file", "stdin"}}, {Name: "data", Values: []state.Name{"few", "many"}}}
	c := sim.New(plan).Coverage
	equal(t, fmt.Sprint(c.All()), "[main/file/few main/file/many main/stdin/few main/stdin/many]")
	equal(t, fmt.Sprint(c.Has("main/stdin/few"), c.Has("main/few/stdin"), c.Has(usual[0])), "true false false")
}
