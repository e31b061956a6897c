package report

import (
	"slices"
	"time"

	"ratchet/internal/loop/state"
)

// A Measurement is what one run took. It says nothing of how good the result is:
// a run's own promotions cannot show that.
type Measurement struct {
	Dir    string       `json:"dir"`
	Tier   state.Name   `json:"tier"`
	Status state.Status `json:"status"`
	Rounds int          `json:"rounds"`

	Dollars *float64 `json:"dollars"` // null if no cost is known
	// Incomplete is set if some cost is unknown, or the run has more to spend.
	Incomplete  bool    `json:"spend_incomplete"`
	Seconds     float64 `json:"wall_seconds"`
	Calls       int     `json:"agent_calls"`
	Decisions   int     `json:"human_decisions"`
	Regressions *int    `json:"check_regressions"` // null if it has no checks

	plan state.Plan
}

// A Comparison is several runs side by side.
type Comparison struct {
	Runs     []Measurement `json:"runs"`
	Warnings []string      `json:"warnings"` // ways in which they are not alike
}

// Add measures a run, finished or not, whose last ledger line has that time.
func (c *Comparison) Add(dir string, s *state.State, last time.Time) {
	m := Measurement{
		Dir: dir, Tier: s.Tier, Status: s.Next(last).Status, Rounds: len(s.Rounds),
		Seconds: float64(last.Sub(s.Began).Milliseconds()) / 1000,
		Calls:   len(s.Launched()), Decisions: s.Decisions, plan: s.Plan,
	}
	spend := s.Spend()
	m.Incomplete = spend.Incomplete() || m.Status != state.Capped
	if spend.Unknown < m.Calls || spend.Dollars > 0 {
		m.Dollars = &spend.Dollars
	}
	if len(s.Checks) > 0 {
		m.Regressions = new(regressions(s))
	}
	c.Runs = append(c.Runs, m)
	first := c.Runs[0]
	compare := func(aspect string, same bool) {
		if !same {
			c.Warnings = append(c.Warnings, first.Dir+" and "+dir+" differ in their "+aspect)
		}
	}
	compare("brief", briefOf(first.plan) == briefOf(s.Plan))
	compare("start commit", first.plan.Start == s.Start)
	compare("builder model", first.plan.Builder == s.Builder)
	compare("cap", first.plan.Cap == s.Cap)
}

// briefOf returns the parts of a brief that two runs must share to be comparable, on any tier.
func briefOf(p state.Plan) string {
	text := p.Goal + p.Bar.Hash + p.Sealed
	if p.Criteria != nil {
		text += p.Criteria.Hash
	}
	return text
}

// regressions counts the checks that a candidate failed and its base had passed.
// A merge's bases are the pieces.
func regressions(s *state.State) (n int) {
	type outcome struct {
		commit string
		check  state.Name
	}
	passed := map[outcome]bool{}
	for _, round := range s.Rounds {
		bases := []string{round.Base}
		for _, join := range round.Joins {
			bases = append(bases, join.Onto, join.Head)
		}
		for _, checked := range round.Checks {
			for _, result := range checked.Results {
				passed[outcome{checked.Commit, result.Check}] = result.Outcome == state.Pass
				passedOn := func(base string) bool { return passed[outcome{base, result.Check}] }
				if result.Outcome == state.Fail && slices.ContainsFunc(bases, passedOn) {
					n++
				}
			}
		}
	}
	return n
}
