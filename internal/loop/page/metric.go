package page

import (
	"fmt"
	"math"
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
)

// This file lays out the chart of a metric: each attempt, and the champion's steps. Places across
// are in percent, so that the chart fits any width and its text keeps its size.

// The chart's top and bottom for readings, and the row of attempts that have none, in pixels.
const chartTop, chartBottom, unreadRow = 30.0, 230.0, 268.0

type chart struct {
	Name, Better, Summary string
	Ticks                 []tick // of the metric
	Marks                 []mark
	Steps                 []step
	Rounds                []tick
}

type tick struct {
	At   float64
	Text string
}

// A mark is one attempt.
type mark struct {
	Round        int
	X, Y         float64
	Tone         tone
	Symbol, Text string // the symbol is for one that has no reading, or is off the scale
}

// A step is one champion, from its round until the next one's.
type step struct {
	Round                  int
	X, Until, Width, Y     float64
	From, LabelY           float64 // the height of the step before, and of its own label
	Value, Direction, Gain string
}

// scale returns the values at the chart's bottom and top. It has room for the champions, and for
// the attempts that are not far worse than they are.
func scale(champions, others []float64, noise float64) (low, high float64) {
	low, high = slices.Min(champions), slices.Max(champions)
	reach := max((high-low)/2, 6*noise, math.Abs(high)/10)
	floor, ceiling := low-reach, high+reach
	for _, value := range others {
		low, high = min(low, max(value, floor)), max(high, min(value, ceiling))
	}
	if low == high {
		return low - max(reach, 1), high + max(reach, 1)
	}
	return low, high
}

func newChart(run report.Run) *chart {
	if run.Metric == nil {
		return nil
	}
	c := &chart{Name: string(run.Metric.Name), Better: string(run.Metric.Better)}
	if c.Summary = report.NewMetric(run).Summary; run.Champion() == nil {
		return c
	}
	attempts, start := report.Attempts(run.State), run.Forecast()
	champions, others := []float64{start.Reading}, []float64{}
	for _, a := range attempts {
		if a.Fate == state.Promoted {
			champions = append(champions, a.Measured.Value)
		} else if a.Measured != nil {
			others = append(others, a.Measured.Value)
		}
	}
	low, high := scale(champions, others, start.Noise)
	slots := float64(len(run.Rounds))
	x := func(round float64) float64 { return hundredth(2 + 96*round/max(slots-0.4, 1)) }
	y := func(value float64) float64 {
		share := (min(max(value, low), high) - low) / (high - low)
		return tenth(chartBottom - share*(chartBottom-chartTop))
	}
	for _, value := range roundNumbers(low, high) {
		c.Ticks = append(c.Ticks, tick{y(value), state.Number(value)})
	}
	for _, round := range roundNumbers(0, max(slots-1, 3)) {
		if round == math.Trunc(round) && round < slots {
			c.Rounds = append(c.Rounds, tick{x(round), fmt.Sprint(round)})
		}
	}
	c.Steps = []step{{
		X: x(0), Y: y(start.Reading), From: y(start.Reading),
		Value: state.Number(start.Reading), Direction: "The start commit",
	}}
	for i, a := range attempts {
		m := mark{Round: a.Round, X: x(float64(a.Round)), Y: unreadRow, Tone: verdict(a.Fate).Tone}
		if m.Text = gist(a.Direction) + " — " + text(a.Outcome()); a.Measured == nil {
			if a.Fate == state.Discarded { // for want of a reading
				m.Tone = bad
			}
			m.Symbol = marks[m.Tone]
			for j := i - 1; j >= 0 && attempts[j].Round == a.Round; j-- { // so that none hides another
				m.X = hundredth(m.X + 0.8)
			}
		} else if m.Y = y(a.Measured.Value); a.Measured.Value > high {
			m.Symbol = "↑"
		} else if a.Measured.Value < low {
			m.Symbol = "↓"
		}
		if c.Marks = append(c.Marks, m); a.Fate == state.Promoted {
			c.Steps = append(c.Steps, step{
				Round: a.Round, X: m.X, Y: m.Y, From: c.Steps[len(c.Steps)-1].Y,
				Value: state.Number(a.Measured.Value), Direction: a.Direction, Gain: a.Change(),
			})
		}
	}
	c.joinSteps(run.Metric.Better)
	return c
}

// joinSteps runs each step on to the next, and puts its label on the better side, which is empty.
func (c *chart) joinSteps(better adjudicate.Direction) {
	until := 100.0
	for i := range slices.Backward(c.Steps) {
		s := &c.Steps[i]
		s.Until, s.Width, s.LabelY, until = until, hundredth(until-s.X), s.Y+6, s.X
		if better == adjudicate.Higher {
			s.LabelY = s.Y - 24
		}
	}
}

// roundNumbers returns the few multiples of 1, 2 or 5 times a power of ten that lie in a range.
func roundNumbers(low, high float64) (all []float64) {
	unit := math.Pow(10, math.Floor(math.Log10((high-low)/3)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/unit > 6 {
			unit *= factor
		}
	}
	for i := range 8 {
		if value := (math.Ceil(low/unit) + float64(i)) * unit; value <= high {
			all = append(all, value)
		}
	}
	return all
}

func hundredth(x float64) float64 { return math.Round(x*100) / 100 }
