package adjudicate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratchet/adjudicate"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(1000)
	os.Exit(m.Run())
}

var usual = adjudicate.Test{Better: adjudicate.Lower, Risk: 0.01}

// outcomes makes a pair that a lower-is-better challenger wins for each w, ties for each =, and
// loses for each l.
func outcomes(text string) (pairs []adjudicate.Pair) {
	for _, c := range text {
		pairs = append(pairs, adjudicate.Pair{Champion: 10, Challenger: map[rune]float64{'w': 9, '=': 10, 'l': 11}[c]})
	}
	return pairs
}

func TestRun(t *testing.T) {
	exact, higher, risky := usual, usual, usual
	exact.Exact, higher.Better, risky.Risk = true, adjudicate.Higher, 0.2
	for _, c := range []struct {
		test  adjudicate.Test
		pairs string
		want  adjudicate.Tally
	}{
		{usual, "", adjudicate.Tally{}},
		{usual, "wwwwwwww", adjudicate.Tally{Pairs: 8, Won: 8}},
		{usual, "wwwwwwwwwl", adjudicate.Tally{Verdict: adjudicate.Promote, Pairs: 9, Won: 9}},
		{usual, "lwwwwwwwwwww", adjudicate.Tally{Verdict: adjudicate.Promote, Pairs: 12, Won: 11}},
		{usual, "llwwwwwwwwwwwwwww", adjudicate.Tally{Verdict: adjudicate.Discard, Pairs: 2}},
		{usual, "==", adjudicate.Tally{Verdict: adjudicate.Discard, Pairs: 2}},
		{usual, strings.Repeat("wwlwwwl", 6), adjudicate.Tally{Verdict: adjudicate.Tied, Pairs: 40, Won: 29}},
		{higher, "lllllllll", adjudicate.Tally{Verdict: adjudicate.Promote, Pairs: 9, Won: 9}},
		{risky, "wwww", adjudicate.Tally{Verdict: adjudicate.Promote, Pairs: 3, Won: 3}},
		{exact, "wl", adjudicate.Tally{Verdict: adjudicate.Promote, Pairs: 1, Won: 1}},
		{exact, "=w", adjudicate.Tally{Verdict: adjudicate.Discard, Pairs: 1}},
	} {
		if got := c.test.Run(outcomes(c.pairs)); got != c.want {
			t.Errorf("%+v on %q: got %+v, want %+v", c.test, c.pairs, got, c.want)
		}
	}
}

func TestMargins(t *testing.T) {
	for _, c := range []struct {
		least                string
		champion, challenger float64
		wins                 bool
	}{
		{"1%", 100, 99, false}, {" 1 % ", 100, 98.99, true}, {"1%", -100, -101, false},
		{"1%", -100, -101.01, true}, {"1%", 0, -0.001, true}, {"0.1", 1.1, 1, false},
		{"0.1", 1.1, 0.999, true}, {"0", 1e15 + 1, 1e15, true},
	} {
		test := adjudicate.Test{Better: adjudicate.Lower, Exact: true}
		if err := test.Least.UnmarshalText([]byte(c.least)); err != nil {
			t.Fatal(err)
		}
		pairs := []adjudicate.Pair{{Champion: c.champion, Challenger: c.challenger}}
		guard := adjudicate.Guard{Better: adjudicate.Higher, Worsen: test.Least}
		if wins := test.Run(pairs).Won == 1; wins != c.wins || guard.Broken(pairs) != c.wins {
			t.Errorf("%+v: the pair is won: %v, and a guard is broken: %v", c, wins, guard.Broken(pairs))
		}
	}
	outlier := []adjudicate.Pair{{Champion: 10, Challenger: 10}, {Champion: 10, Challenger: 99}, {Champion: 10, Challenger: 10}}
	if (adjudicate.Guard{Better: adjudicate.Lower}).Broken(outlier) {
		t.Error("one outlier breaks a guard, which goes by medians")
	}
	for _, bad := range []string{"", "%", "-1", "1,5", "NaN", "inf", "1%%", "5ms"} {
		if new(adjudicate.Margin).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q was taken for a margin", bad)
		}
	}
}

// The risk holds exactly, and not only in a simulation: this adds up every way to a promotion.
func TestRiskIsABound(t *testing.T) {
	for _, risk := range []float64{0.5, 0.05, 0.01, 1e-6} {
		test, promoted := adjudicate.Test{Better: adjudicate.Lower, Risk: risk}, 0.0
		type path struct {
			pairs  string
			chance float64
		}
		for open := map[int]path{0: {"", 1}}; len(open) > 0; { // by their wins
			next := map[int]path{}
			for _, p := range open {
				for _, outcome := range []string{"w", "l"} {
					switch tally := test.Run(outcomes(p.pairs + outcome)); tally.Verdict {
					case adjudicate.Promote:
						promoted += p.chance / 2
					case "":
						next[tally.Won] = path{p.pairs + outcome, next[tally.Won].chance + p.chance/2}
					}
				}
			}
			open = next
		}
		if promoted > risk || promoted == 0 {
			t.Errorf("at a risk of %v, an equal challenger is promoted with chance %v", risk, promoted)
		}
	}
}

func TestDirectionsMirror(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pairs, mirrored []adjudicate.Pair
		for _, gain := range rapid.SliceOfN(rapid.Float64Range(-1, 9), 1, 50).Draw(t, "gains") {
			base := rapid.Float64Range(-1e6, 1e6).Draw(t, "base")
			pairs = append(pairs, adjudicate.Pair{Champion: base, Challenger: base - gain})
			mirrored = append(mirrored, adjudicate.Pair{Champion: -base, Challenger: gain - base})
		}
		higher := adjudicate.Test{Better: adjudicate.Higher, Risk: usual.Risk}
		e := usual.Better.Estimate(pairs)
		if usual.Run(pairs) != higher.Run(mirrored) || e != higher.Better.Estimate(mirrored) ||
			e.Low > e.Gain || e.Gain > e.High {
			t.Fatalf("%+v and %+v", usual.Run(pairs), e)
		}
	})
}

func TestEstimateAndNoise(t *testing.T) {
	var pairs []adjudicate.Pair
	for _, gain := range []float64{-500, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 900} {
		pairs = append(pairs, adjudicate.Pair{Challenger: gain})
	}
	if got := adjudicate.Higher.Estimate(pairs); got != (adjudicate.Estimate{Gain: 5.5, Low: 2, High: 9}) {
		t.Errorf("got %+v", got)
	}
	if got := adjudicate.Noise([]float64{900, 10, 11, 12, 13}); got < 2 || got > 3 {
		t.Errorf("one cold run has made the noise %v", got)
	}
}

// A noise returns the errors of one attempt's readings, in the order that they are taken.
type noise func(*rand.Rand) func() float64

func drifting(step func(*rand.Rand) float64) noise {
	return func(r *rand.Rand) func() float64 {
		level := 0.0
		return func() float64 { level += step(r); return level + r.NormFloat64() }
	}
}

var noises = []struct {
	name string
	noise
}{
	{"normal", func(r *rand.Rand) func() float64 { return r.NormFloat64 }},
	{"normal, with a steady drift", drifting(func(*rand.Rand) float64 { return -0.25 })},
	{"normal, with a wandering level", drifting(func(r *rand.Rand) float64 { return r.NormFloat64() / 4 })},
	{"heavy-tailed", func(r *rand.Rand) func() float64 { // Student's t with 3 degrees of freedom
		return func() float64 {
			return r.NormFloat64() / math.Hypot(r.NormFloat64(), math.Hypot(r.NormFloat64(), r.NormFloat64()))
		}
	}},
}

// TestSimulation holds the manual's table to the real arithmetic.
func TestSimulation(t *testing.T) {
	const attempts = 20_000
	manual, err := os.ReadFile("../docs/metric.md")
	if err != nil {
		t.Fatal(err)
	}
	for seed, c := range noises {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		pair := func(next func() float64, gain float64) adjudicate.Pair {
			errors := []float64{next(), next()}
			if r.IntN(2) == 0 {
				slices.Reverse(errors)
			}
			return adjudicate.Pair{Champion: 100 + errors[0], Challenger: 100 - gain + errors[1]}
		}
		var promoted, pairs [2]float64
		covered := 0.0
		for range attempts {
			for i, gain := range []float64{0, 2} {
				var taken []adjudicate.Pair
				for next := c.noise(r); usual.Run(taken).Verdict == ""; {
					taken = append(taken, pair(next, gain))
				}
				if pairs[i] += float64(len(taken)) / attempts; usual.Run(taken).Verdict == adjudicate.Promote {
					promoted[i] += 100.0 / attempts
				}
			}
			closing, next := make([]adjudicate.Pair, 12), c.noise(r)
			for i := range closing {
				closing[i] = pair(next, 2)
			}
			if e := usual.Better.Estimate(closing); e.Low <= 2 && 2 <= e.High {
				covered += 100.0 / attempts
			}
		}
		row := fmt.Sprintf("| %s | %.1f%% | %.0f | %.1f%% | %.0f | %.0f%% |",
			c.name, promoted[0], pairs[0], promoted[1], pairs[1], covered)
		if promoted[0] > 1 || promoted[1] < 98 || covered < 95 || !strings.Contains(string(manual), row) {
			t.Errorf("this row misses a promise, or is not in docs/metric.md:\n%s", row)
		}
	}
}
