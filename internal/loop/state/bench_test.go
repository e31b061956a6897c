package state_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ratchet/adjudicate"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// The order of each pair is a fair draw, so a reading that is always better for coming second wins
// no more than chance does.
func TestOrderEffectsPromoteNothing(t *testing.T) {
	const rounds = 400
	w := sim.New(sim.Plan(state.ByMetric, 1, rounds))
	readings, challengerFirst := 0, 0
	w.Read = func(want state.Want) (float64, string) {
		if want.Series != state.Testing {
			return 100, ""
		}
		if readings++; readings%2 == 1 && want.Ticket != "" {
			challengerFirst++
		}
		return float64(100 + readings%2), ""
	}
	w.Finish()
	if share := float64(challengerFirst) / float64(readings/2); share < 0.47 || share > 0.53 ||
		len(w.Champions)-1 > rounds/50 {
		t.Errorf("the challenger went first in %.2f of the pairs, and won %d rounds", share, len(w.Champions)-1)
	}
}

// Whatever fails and however the readings fall, a run ends, only the arithmetic promotes, and the
// ledger folds to the same state.
func TestMetricRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := sim.Plan(state.ByMetric, 1, 5)
		m := plan.Metric
		m.Builders, m.Risk = rapid.IntRange(1, 3).Draw(t, "builders"), 0.1
		if rapid.Bool().Draw(t, "guard") {
			guard := adjudicate.Guard{Better: adjudicate.Higher, Worsen: adjudicate.Margin{Amount: 3}}
			m.Guards = []state.Guard{{Name: "mb", Guard: guard}}
		}
		w, random := sim.New(plan), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		truth := map[string]float64{"start": 0}
		w.Read = func(want state.Want) (float64, string) {
			if _, known := truth[want.Commit]; !known {
				truth[want.Commit] = -6 * random.Float64()
			}
			if random.IntN(8) == 0 && want.Series != state.Baseline {
				return 0, "it failed"
			}
			return truth[want.Commit] + random.NormFloat64(), ""
		}
		w.Finish()
		if w.Next(w.Clock).Status != state.Capped || w.Gain() == nil {
			t.Fatalf("it has ended with %+v", w.Next(w.Clock))
		}
		for _, r := range w.Rounds[1:] {
			sides := map[bool][]float64{}
			for _, e := range r.Samples {
				if e.Series == state.Testing && e.Failure == "" {
					sides[e.Ticket != ""] = append(sides[e.Ticket != ""], e.Values["ms"])
				}
			}
			var pairs []adjudicate.Pair
			for i, value := range sides[true] {
				pairs = append(pairs, adjudicate.Pair{Champion: sides[false][i], Challenger: value})
			}
			won := m.Run(pairs).Verdict == adjudicate.Promote
			if promoted := r.Closing.Champion != nil; promoted && (!won || r.Unreadable(r.Tested()) != "") ||
				won && !promoted && m.Guards == nil {
				t.Fatalf("round %d: %+v, after %+v", r.Number, r.Closing, m.Run(pairs))
			}
		}
		if again, err := state.Fold(w.Log.Lines); err != nil || *again.Gain() != *w.Gain() {
			t.Fatal(err)
		}
	})
}

// A ledger whose hashes have been made again still cannot have readings that do not fit its verdicts.
func TestForgedReadingsAreRefused(t *testing.T) {
	w := sim.New(sim.Plan(state.ByMetric, 1, 2)).Finish()
	samples := w.Rounds[1].Samples
	if len(samples) != 18 || len(w.Champions) != 2 {
		t.Fatalf("%d readings have made %d champions", len(samples), len(w.Champions))
	}
	at := slices.IndexFunc(w.Log.Lines, func(l ledger.Line) bool {
		_, data, _ := state.Encode(samples[4])
		return bytes.HasPrefix(data, l.Data)
	})
	for name, edit := range map[string]func(*state.Sample){
		"a lost pair": func(e *state.Sample) {
			e.Values["ms"] = map[bool]float64{true: 1e6, false: 0}[e.Ticket != ""]
		},
		"another commit": func(e *state.Sample) { e.Commit = "other" },
		"another pair":   func(e *state.Sample) { e.Pair++ },
		"no number":      func(e *state.Sample) { e.Values = nil },
		"nothing":        func(*state.Sample) {},
	} {
		forged, lines := *samples[4], slices.Clone(w.Log.Lines)
		forged.Values = maps.Clone(forged.Values)
		edit(&forged)
		_, lines[at].Data, _ = state.Encode(&forged)
		if _, err := state.Fold(lines); (err == nil) != (name == "nothing") {
			t.Errorf("with %s: %v", name, err)
		}
	}
}

func TestNumber(t *testing.T) {
	got := fmt.Sprint(state.Each([]float64{0, 41.23456, -0.000123456, 1234567.8, 999.96, 1e-9, 2e20}, state.Number))
	if want := "[0 41.23 -0.0001235 1234568 1000 1e-09 2e+20]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// An attempt that fails every other reading would stall the run as its champion.
func TestFlakyAttemptIsDiscarded(t *testing.T) {
	w, readings := sim.New(sim.Plan(state.ByMetric, 1, 2)), 0
	w.Read = func(want state.Want) (float64, string) {
		if want.Ticket == "" {
			return 100, ""
		} else if readings++; readings%2 == 1 {
			return 0, "no line"
		}
		return 1, ""
	}
	if c := w.Finish().Rounds[1].Closing; c.Verdict != state.Discarded || c.Reason != "its reading failed 3 times: no line" {
		t.Errorf("%+v", c)
	}
}

func TestMeasuredLossIsNotLanded(t *testing.T) {
	w := sim.New(sim.Plan(state.ByMetric, 1, 2))
	w.Read = func(want state.Want) (float64, string) {
		if want.Commit == w.Start {
			return 100, ""
		}
		return map[state.Series]float64{state.Testing: 90, state.Reporting: 120}[want.Series], ""
	}
	if w.Finish(); len(w.Champions) != 2 || w.Landed != "" {
		t.Errorf("of %d champions, %q has landed", len(w.Champions), w.Landed)
	}
}
