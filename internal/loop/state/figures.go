package state

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"ratchet/adjudicate"
)

// This file sums a metric's readings up, for people and for builders. No verdict depends on it.

// Number writes a reading with four significant digits, or all of its whole part.
func Number(x float64) string { return significant(x, 4) }

func significant(x float64, digits int) string {
	if x == 0 {
		return "0" // and never -0
	} else if size := math.Abs(x); size >= 1e15 || size < 1e-6 {
		return strconv.FormatFloat(x, 'g', digits, 64)
	} else if size >= math.Pow10(digits-1) {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Share writes an amount, and its percentage of a reading unless that is zero.
func Share(amount, of float64) string {
	percent := 100 * amount / math.Abs(of)
	if math.IsNaN(percent) || math.IsInf(percent, 0) || amount == 0 {
		return Number(amount)
	}
	return fmt.Sprintf("%s (%s%%)", Number(amount), significant(percent, 3))
}

// A Forecast is what round 0's readings say of the run to come.
type Forecast struct {
	Name     Name    `json:"-"`
	Exact    bool    `json:"-"`
	Reading  float64 `json:"reading"`         // their median
	Noise    float64 `json:"noise"`           // a standard deviation
	Findable float64 `json:"findable"`        // a gain that the test nearly always finds
	Seconds  float64 `json:"verdict_seconds"` // for the readings of a usual verdict
}

// usualPairs is about how many a test takes to find a gain of two standard deviations.
const usualPairs = 12

// Forecast returns nil before the start commit has been read.
func (s *State) Forecast() *Forecast {
	if len(s.Rounds) == 0 || len(s.Rounds[0].Samples) == 0 {
		return nil
	}
	m, samples := s.Metric, s.Rounds[0].Samples
	values := Each(samples, func(e *Sample) float64 { return e.Values[m.Name] })
	each := adjudicate.Median(Each(samples, func(e *Sample) float64 { return e.Seconds }))
	f := &Forecast{Name: m.Name, Exact: m.Exact, Reading: adjudicate.Median(values)}
	f.Noise, f.Seconds = adjudicate.Noise(values), each*float64(2*m.times(usualPairs, 1))
	f.Findable = m.Least.Of(f.Reading) + 2*f.Noise
	return f
}

func (f *Forecast) String() string {
	noise := "with noise of about " + Share(f.Noise, f.Reading)
	if f.Exact {
		noise = "exactly"
	} else if f.Noise == 0 {
		noise = "with no noise seen (exact = true would decide in one pair)"
	}
	gain := "any gain"
	if f.Findable > 0 {
		gain = "a gain of over " + Share(f.Findable, f.Reading)
	}
	took := max(time.Duration(f.Seconds*float64(time.Second)).Round(time.Second), time.Second)
	return fmt.Sprintf("%s is %s on the start commit, %s; %s can be found, and a verdict takes "+
		"about %v besides the builds", f.Name, Number(f.Reading), noise, gain, took)
}

// Measured is what a round's readings say of one candidate.
type Measured struct {
	Value float64 `json:"value"` // its median reading
	// Pairs is 0 for one that was not tested, and so has none of the rest.
	Pairs    int     `json:"pairs"`
	Champion float64 `json:"champion,omitempty"` // the champion's median in those pairs
	Gain     float64 `json:"gain"`               // their median, which is positive if it is better
}

// Measured returns the figures of a round's candidate, or nil if it has no reading.
func (s *State) Measured(r *Round, candidate *Ticket) *Measured {
	var screened, own, champion []float64
	for _, e := range r.Samples {
		switch value, ok := e.Values[s.Metric.Name]; {
		case ok && e.Series == Screening && e.Ticket == candidate.ID:
			screened = append(screened, value)
		case ok && e.Series == Testing && e.Ticket == candidate.ID:
			own = append(own, value)
		case e.Series == Testing && e.Ticket == "":
			champion = append(champion, value)
		}
	}
	pairs := make([]adjudicate.Pair, min(len(own), len(champion)))
	for i := range pairs {
		pairs[i] = adjudicate.Pair{Champion: champion[i], Challenger: own[i]}
	}
	if typical := adjudicate.Medians(pairs); len(pairs) > 0 {
		gain := s.Metric.Better.Estimate(pairs).Gain
		return &Measured{typical.Challenger, len(pairs), typical.Champion, gain}
	} else if len(screened) > 0 {
		return &Measured{Value: adjudicate.Median(screened)}
	}
	return nil
}

func (m *Measured) String() string {
	if m.Pairs == 0 {
		return Number(m.Value)
	}
	return fmt.Sprintf("%s against %s, %s", Number(m.Value), Number(m.Champion),
		Change(m.Gain, m.Champion))
}

// Change writes a gain from a reading in words.
func Change(gain, from float64) string {
	switch {
	case gain > 0:
		return "better by " + Share(gain, from)
	case gain < 0:
		return "worse by " + Share(-gain, from)
	}
	return "no change"
}

// Tested returns the candidate that a round has tested against the champion, or nil.
func (r *Round) Tested() *Ticket {
	isChallengers := func(e *Sample) bool { return e.Series == Testing && e.Ticket != "" }
	e := find(r.Samples, isChallengers)
	return find(r.Tickets, func(t *Ticket) bool { return e != nil && t.ID == e.Ticket })
}

// Unreadable returns why a candidate's reading failed, if its last one did.
func (r *Round) Unreadable(candidate *Ticket) string {
	isOwn := func(e *Sample) bool { return e.Ticket == candidate.ID }
	if e := last(filter(r.Samples, isOwn)); e != nil {
		return e.Failure
	}
	return ""
}

// ChampionsReading returns the champion's median in the latest round that has read it.
func (s *State) ChampionsReading() float64 {
	for i := len(s.Rounds) - 1; i > 0; i-- {
		r := s.Rounds[i]
		if t := r.Tested(); t != nil && promoted(r) {
			return s.Measured(r, t).Value
		} else if t != nil && r.Closing != nil {
			if m := s.Measured(r, t); m != nil && m.Pairs > 0 {
				return m.Champion
			}
		}
	}
	return s.Forecast().Reading
}

// A Gain is the closing measurement of the champion against the start commit.
type Gain struct {
	adjudicate.Estimate
	Start, Champion float64 // the median of each
	Pairs           int     // 0 if the start commit is still the champion
}

// IsLoss reports whether its whole interval is below zero.
func (g *Gain) IsLoss() bool { return g.High < 0 }

// Gain returns nil while the champion lacks its closing measurement.
func (s *State) Gain() *Gain {
	if c := s.Champion(); c != nil && c.Commit == s.Start {
		return &Gain{Start: s.Forecast().Reading, Champion: s.Forecast().Reading}
	}
	pairs, _ := s.closingPairs()
	if pairs == nil {
		return nil
	}
	typical := adjudicate.Medians(pairs)
	return &Gain{s.Metric.Better.Estimate(pairs), typical.Champion, typical.Challenger, len(pairs)}
}

// MeasuredWorse reports whether the closing pairs show a loss. Only a person then lands the champion.
func (s *State) MeasuredWorse() bool {
	if s.Metric == nil {
		return false
	}
	g := s.Gain()
	return g != nil && g.IsLoss()
}
