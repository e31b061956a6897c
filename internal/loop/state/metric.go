package state

import (
	"errors"
	"fmt"
	"slices"

	"ratchet/adjudicate"
	"ratchet/contract"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/plain"
)

// This file has the metric tier's settings, and its readings as the ledger keeps them.

// A Metric is the number that decides a run.
type Metric struct {
	Name Name   `json:"name"`
	Path string `json:"path"` // the user's own copy of its script
	From Source `json:"from"`
	adjudicate.Test
	Timeout  contract.Duration `json:"timeout"`
	Builders int               `json:"builders"`
	Guards   []Guard           `json:"guards,omitempty"`
	Frozen   contract.Globs    `json:"frozen,omitempty"` // paths that a candidate may not change
}

// A Source is how a metric's script gives its number.
type Source string

// The sources.
const (
	FromLine   Source = "line"   // it prints METRIC name=value
	FromOutput Source = "output" // it prints a number last
	FromTime   Source = "time"   // the number is how many milliseconds it takes
)

// A Guard is another number that the metric's script prints.
type Guard struct {
	Name Name `json:"name"`
	adjudicate.Guard
}

// FrozenCheck names the result of a candidate that changes a frozen path. No check of the user's
// can have that name.
const FrozenCheck Name = "metric:frozen"

// A Series is what some readings are for.
type Series string

// The series.
const (
	Baseline  Series = "baseline"  // of the start commit, in round 0
	Screening Series = "screening" // to pick one of several candidates
	Testing   Series = "test"
	Guarding  Series = "guard"   // against the start commit, before a promotion
	Retrying  Series = "retry"   // of the champion, after a challenger's reading has failed
	Reporting Series = "closing" // of the champion against the start commit, once the run is over
)

// A Want is a reading that is due.
type Want struct {
	Round  int    `json:"round"`
	Series Series `json:"series"`
	Pair   int    `json:"pair"` // from 0
	Commit string `json:"commit"`
	Ticket string `json:"ticket,omitempty"` // of the builder, if it is of a candidate
}

// A Sample is one reading. Only a candidate's can have failed.
type Sample struct {
	Want
	Values  map[Name]float64 `json:"values,omitempty"`
	Words   string           `json:"words,omitempty"` // beside a number that is read from output
	Seconds float64          `json:"seconds"`
	Failure string           `json:"failure,omitempty"` // in our words, and not the script's
}

// Names returns the name of the metric, and then those of its guards.
func (m *Metric) Names() []Name {
	return append([]Name{m.Name}, Each(m.Guards, func(g Guard) Name { return g.Name })...)
}

func (e *Sample) apply(s *State, _ ledger.Line) error {
	want, _ := s.Wanted()
	if want == nil || *want != e.Want {
		return errors.New("that reading is not the one that is due")
	}
	missing := func(name Name) bool { _, has := e.Values[name]; return !has }
	if slices.ContainsFunc(s.Metric.Names(), missing) != (e.Failure != "") ||
		e.Failure != "" && e.Ticket == "" {
		return errors.New("a reading has every number, or else is a candidate's and has failed")
	}
	if r := s.Rounds[e.Round]; e.Series == Reporting {
		s.closing = append(s.closing, e)
	} else {
		r.Samples = append(r.Samples, e)
	}
	return nil
}

// Admit returns the line for a reading that has been taken: itself, or an [Outage] if it has
// failed on a version that must work. Output says what the script printed, or where that is.
func (s *State) Admit(e *Sample, output string) Event {
	if first := s.Rounds[0].Samples; len(first) > 0 && e.Failure == "" {
		e.Failure = s.Metric.Disagrees(first[0], e)
	}
	if e.Failure == "" {
		return e
	} else if e.Values = nil; e.Ticket != "" {
		return e
	}
	cause := fmt.Sprintf("the metric cannot be read on %s: %s. %s",
		s.nameOf(e.Commit), e.Failure, output)
	return &Outage{Step: DoBench, Cause: cause, Lasting: e.Series == Baseline}
}

// Disagrees returns why a reading cannot be compared with the start commit's first, or "".
func (m *Metric) Disagrees(first, next *Sample) string {
	was, is := first.Values[m.Name], next.Values[m.Name]
	switch {
	case first.Words != next.Words:
		return fmt.Sprintf("the words beside its number were %q and are now %q, so its unit "+
			"may have changed", first.Words, plain.Clip(next.Words, 40))
	case m.Exact && next.Series == Baseline && was != is:
		return fmt.Sprintf("the brief says exact = true, but two readings gave %.15g and %.15g; "+
			"leave that out", was, is)
	}
	return ""
}
