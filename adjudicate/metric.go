package adjudicate

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file decides between two builds by a number that is measured in pairs.

// A Direction says which way a number is better.
type Direction string

// The directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// A Pair is one reading of each side, taken one after the other in a random order.
type Pair struct{ Champion, Challenger float64 }

// Gain returns by how much a pair's challenger is better. It is negative if that is worse.
func (d Direction) Gain(p Pair) float64 {
	if d == Lower {
		return p.Champion - p.Challenger
	}
	return p.Challenger - p.Champion
}

// A Margin is a difference, in a number's own unit or as a percentage. Its text is like "2" or "1%".
type Margin struct {
	Amount  float64
	Percent bool
}

// Of returns the margin in the unit of a reading.
func (m Margin) Of(reading float64) float64 {
	if m.Percent {
		return math.Abs(reading) * m.Amount / 100
	}
	return m.Amount
}

// exceededBy reports whether a difference from a reading is over the margin. One that only
// floating-point rounding puts over it, as with 1.1 - 1 and 0.1, is not.
func (m Margin) exceededBy(difference, reading float64) bool {
	over := difference - float64(m.Of(reading)) // the conversion keeps machines from fusing the two
	return over > 0 && (m.Amount == 0 || over > 1e-14*max(math.Abs(reading), difference))
}

func (m Margin) String() string {
	text := strconv.FormatFloat(m.Amount, 'f', -1, 64)
	if m.Percent {
		text += "%"
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (m Margin) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Margin) UnmarshalText(text []byte) (err error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(amount >= 0) || math.IsInf(amount, 0) {
		return fmt.Errorf(`%.40q is not a number or a percentage of zero or more, `+
			`such as 0.5 or "1%%"`, text)
	}
	*m = Margin{amount, percent}
	return nil
}

// MaxPairs is after how many pairs a test is a tie.
const MaxPairs = 40

// The factors average 1, so the evidence for a challenger that wins half its pairs or fewer is not
// expected to grow. By Ville's inequality, it then ever reaches 1/risk with probability at most
// risk, whenever the test stops.
const winFactor, lossFactor, discardBelow = 1.75, 0.25, 0.1

// A Test is a sequential sign test of a challenger against the champion.
type Test struct {
	Better Direction `json:"better"`
	Least  Margin    `json:"least"`           // a pair is won only by more than this
	Risk   float64   `json:"risk"`            // of promoting a challenger that is no better
	Exact  bool      `json:"exact,omitempty"` // the number has no noise, so one pair decides
}

// A Tally is how a test stands.
type Tally struct {
	Verdict    Verdict // Promote, Discard or Tied; or "" while more pairs are needed
	Pairs, Won int
}

// Run takes pairs in order until they give a verdict, and ignores any after that.
func (t Test) Run(pairs []Pair) (tally Tally) {
	evidence := 1.0
	for _, p := range pairs {
		won := t.Least.exceededBy(t.Better.Gain(p), p.Champion)
		if tally.Pairs++; won {
			tally.Won, evidence = tally.Won+1, evidence*winFactor
		} else {
			evidence *= lossFactor
		}
		switch {
		case won && (t.Exact || evidence >= 1/t.Risk):
			tally.Verdict = Promote
		case t.Exact || evidence < discardBelow:
			tally.Verdict = Discard
		case tally.Pairs == MaxPairs:
			tally.Verdict = Tied
		default:
			continue
		}
		break
	}
	return tally
}

// A Guard is a second number, which a challenger may worsen only so far.
type Guard struct {
	Better Direction `json:"better"`
	Worsen Margin    `json:"worsen"`
}

// Broken reports whether the challenger's median is worse than the other side's by more than that.
func (g Guard) Broken(pairs []Pair) bool {
	typical := Medians(pairs)
	return g.Worsen.exceededBy(-g.Better.Gain(typical), typical.Champion)
}

// Median returns the middle of some readings, or 0 if there are none.
func Median(readings []float64) float64 {
	n := len(readings)
	if n == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(readings))
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// Medians returns the median of each side.
func Medians(pairs []Pair) Pair {
	var champion, challenger []float64
	for _, p := range pairs {
		champion, challenger = append(champion, p.Champion), append(challenger, p.Challenger)
	}
	return Pair{Median(champion), Median(challenger)}
}

// An Estimate is the median gain of some pairs, with an interval for it.
type Estimate struct{ Gain, Low, High float64 }

// Estimate returns the typical gain. The interval's ends are two of the pairs' own gains, chosen
// so that it covers the true median at least 95% of the time under any noise. That takes six
// pairs; with fewer it is their whole range.
func (d Direction) Estimate(pairs []Pair) Estimate {
	n := len(pairs)
	if n == 0 {
		return Estimate{}
	}
	gains := make([]float64, n)
	for i, p := range pairs {
		gains[i] = d.Gain(p)
	}
	slices.Sort(gains)
	// Tail is the chance that no more than trim gains lie below the true median.
	trim, term := 0, math.Pow(0.5, float64(n))
	for tail := term; trim < (n-1)/2; trim++ {
		term *= float64(n-trim) / float64(trim+1)
		if tail += term; tail > 0.025 {
			break
		}
	}
	return Estimate{Median(gains), gains[trim], gains[n-1-trim]}
}

// Noise estimates the standard deviation of readings of one build. It goes by their typical
// distance from each other, so that one cold first run does not inflate it.
func Noise(readings []float64) float64 {
	const medianDistance = 0.954 // between two draws from a standard normal distribution
	var distances []float64
	for i, a := range readings {
		for _, b := range readings[:i] {
			distances = append(distances, math.Abs(a-b))
		}
	}
	return Median(distances) / medianDistance
}
