package report

import (
	"cmp"
	"fmt"

	"ratchet/adjudicate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file describes the result of a run on the metric tier, and its attempts.

// A Metric is what the closing measurement says. Its figures are null until that has been taken.
type Metric struct {
	Name     state.Name           `json:"name"`
	Better   adjudicate.Direction `json:"better"`
	Start    *float64             `json:"start"`
	Champion *float64             `json:"champion"`
	Gain     *float64             `json:"gain"` // positive if the champion is better
	Low      *float64             `json:"gain_low"`
	High     *float64             `json:"gain_high"`
	Pairs    int                  `json:"pairs"`
	Baseline *state.Forecast      `json:"baseline"` // from round 0
	Summary  string               `json:"summary"`
}

// NewMetric returns nil for a run of another tier.
func NewMetric(r Run) *Metric {
	if r.Metric == nil {
		return nil
	}
	m := &Metric{Name: r.Metric.Name, Better: r.Metric.Better, Baseline: r.Forecast()}
	g := r.Gain()
	if g != nil {
		m.Start, m.Champion, m.Pairs = &g.Start, &g.Champion, g.Pairs
		m.Gain, m.Low, m.High = &g.Gain, &g.Low, &g.High
	}
	m.Summary = summary(r, g)
	return m
}

func summary(r Run, g *state.Gain) string {
	name := r.Metric.Name
	switch {
	case r.Champion() == nil:
		return "The start commit has not been measured yet."
	case g == nil && r.Answer.Status == state.Paused && r.Due(state.DoBench) != nil:
		return "No gain is claimed until the champion has been measured afresh. " +
			"Run `ratchet bench` for that."
	case g == nil:
		return "No gain is claimed until the run has ended, and the champion has been measured afresh."
	case g.Pairs == 0:
		return fmt.Sprintf("No gain: no attempt has beaten the start commit, where %s is %s.",
			name, state.Number(g.Start))
	}
	text := fmt.Sprintf("%s went from %s to %s, %s", name, state.Number(g.Start),
		state.Number(g.Champion), state.Change(g.Gain, g.Start))
	if !r.Metric.Exact {
		text += fmt.Sprintf("; the gain's 95%% interval is %s to %s, from %s",
			state.Number(g.Low), state.Number(g.High), plain.Count(g.Pairs, "fresh pair"))
	}
	switch {
	case g.High < 0:
		return "No gain: the champion measured worse than the start commit. " + text + "."
	case g.Low <= 0:
		return "No gain is shown: the champion may be no better than the start commit. " + text + "."
	}
	return text + "."
}

// A Try is one builder's attempt on the metric.
type Try struct {
	Round     int
	Direction string
	Fate      state.Verdict
	Why       string          // it had that fate, if that is not plain
	Measured  *state.Measured // nil if it has no reading
}

// Attempts returns those of the closed rounds, and the no-ops of the open one, oldest first.
func Attempts(s *state.State) (all []Try) {
	for _, round := range s.Rounds {
		for _, t := range round.Tickets {
			if c := t.Candidate(); c != nil && c.NoOp {
				all = append(all, Try{Round: round.Number, Direction: c.Direction, Fate: state.NoOp})
			} else if c != nil && round.Closing != nil {
				all = append(all, attempt(s, round, t))
			}
		}
	}
	return all
}

func attempt(s *state.State, round *state.Round, t *state.Ticket) Try {
	a := Try{Round: round.Number, Direction: t.Candidate().Direction, Fate: round.FateOf(t)}
	a.Measured = s.Measured(round, t)
	switch failure := round.Unreadable(t); {
	case a.Fate == state.FailedChecks:
		for _, failed := range round.Checked(t).FailedBinding() {
			a.Why = cmp.Or(a.Why, fmt.Sprintf("%s: %s", failed.Check, failed.Line))
		}
	case failure != "":
		a.Why, a.Measured = "its reading failed: "+failure, nil
	case round.Tested() == t:
		a.Why = round.Closing.Reason
	}
	return a
}

// Change says how much better or worse a tested attempt measured.
func (a Try) Change() string { return state.Change(a.Measured.Gain, a.Measured.Champion) }

// Outcome says how an attempt ended.
func (a Try) Outcome() string {
	text := fmt.Sprintf("Round %d, %s", a.Round, a.Fate)
	if a.Measured != nil {
		text += ", measured " + a.Measured.String()
	}
	if a.Why != "" {
		text += "; " + plain.Clip(a.Why, 400)
	}
	return text
}
