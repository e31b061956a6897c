package loop

import (
	"fmt"
	"strings"
	"testing"

	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
)

func TestHistoryHasAFixedSize(t *testing.T) {
	for _, c := range []struct{ rounds, promoteEvery, wantPromotions int }{{9, 3, 3}, {600, 10, 60}, {2000, 2, 80}} {
		var attempts []report.Try
		for round := 1; round <= c.rounds; round++ {
			a := report.Try{Round: round, Fate: state.Discarded, Direction: strings.Repeat("é", 300)}
			if a.Measured = (&state.Measured{Value: 9, Pairs: 9, Champion: 10, Gain: 1}); round%c.promoteEvery == 1 {
				a.Fate = state.Promoted
			}
			attempts = append(attempts, a)
		}
		notes, leftOut := history(attempts)
		text := fmt.Sprint(notes)
		if len(text) > historyBytes || len(notes)+leftOut != c.rounds ||
			strings.Count(text, "promote") < c.wantPromotions ||
			!strings.HasPrefix(notes[len(notes)-1].Head, fmt.Sprint("Round ", c.rounds)) {
			t.Errorf("%+v: %d bytes, %d promotions, %d left out", c, len(text), strings.Count(text, "promote"), leftOut)
		}
	}
}
