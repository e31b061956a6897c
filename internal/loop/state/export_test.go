package state

import (
	"strconv"
	"testing"

	"ratchet/adjudicate"
)

// AddNumberTier adds, for one test, a tier in which a higher number wins a round. It takes one
// row and one stage. A candidate's direction stands in for what would be measured.
func AddNumberTier(t *testing.T, retry Retry) Name {
	number := func(c *Ticket) int {
		n, _ := strconv.Atoi(c.Candidate().Direction)
		return n
	}
	higher := func(t *turn) bool {
		t.closing.Verdict = Verdict(adjudicate.Discard)
		if best := t.Rounds[t.Champion().Round].Tickets[0]; number(t.Challenger) > number(best) {
			t.closing.Verdict = Verdict(adjudicate.Promote)
			t.promote()
		}
		return true
	}
	tiers["number"] = Tier{Retry: retry, builders: 1, stages: map[Purpose][]stage{
		Begin:   {firstBuild, check, crown, slate, critique},
		Improve: {build, check, eliminate, higher, slate, critique},
	}}
	t.Cleanup(func() { delete(tiers, "number") })
	return "number"
}
