package loop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/loop/ledger"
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

// Measure reads the ledger of each run, finished or not. It never writes. A
// folder may be a repository, or its gauntlet/ alone.
func Measure(dirs []string) (*Comparison, error) {
	c := &Comparison{Warnings: []string{}}
	for _, dir := range dirs {
		m, err := measure(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		c.Runs = append(c.Runs, m)
		first := c.Runs[0]
		for _, aspect := range []struct {
			name string
			of   func(state.Plan) string
		}{
			{"brief", briefOf}, {"start commit", func(p state.Plan) string { return p.Start }},
			{"builder model", func(p state.Plan) string { return p.Builder }}, {"cap", func(p state.Plan) string { return p.Cap.String() }},
		} {
			if aspect.of(m.plan) != aspect.of(first.plan) {
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s and %s differ in their %s", first.Dir, dir, aspect.name))
			}
		}
	}
	return c, nil
}

// briefOf is what two runs must share to be about the same thing, on any tier.
func briefOf(p state.Plan) string {
	text := p.Goal + p.Bar.Hash + p.Sealed
	if p.Criteria != nil {
		text += p.Criteria.Hash
	}
	return text
}

func measure(dir string) (Measurement, error) {
	path := filepath.Join(dir, runDir, ledgerFile)
	if !files.Exists(path) {
		path = filepath.Join(dir, ledgerFile)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Measurement{}, fmt.Errorf("it has no %s/%s; name a repository that has a run", runDir, ledgerFile)
	}
	log, err := ledger.Parse(data)
	if err != nil {
		return Measurement{}, err
	}
	s, err := state.Fold(log.Lines)
	if err != nil {
		return Measurement{}, err
	}
	last := log.Lines[len(log.Lines)-1].Time
	m := Measurement{
		Dir: dir, Tier: s.Tier, Status: s.Next(last).Status, Rounds: len(s.Rounds), Seconds: float64(last.Sub(s.Began).Milliseconds()) / 1000,
		Calls: len(s.Launched()), Decisions: s.Decisions, plan: s.Plan,
	}
	spend := s.Spend()
	if m.Incomplete = spend.Incomplete() || m.Status != state.Capped; spend.Unknown < m.Calls || spend.Dollars > 0 {
		m.Dollars = &spend.Dollars
	}
	if len(s.Checks) > 0 {
		m.Regressions = new(regressions(s))
	}
	return m, nil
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
				if result.Outcome == state.Fail && slices.ContainsFunc(bases, func(base string) bool { return passed[outcome{base, result.Check}] }) {
					n++
				}
			}
		}
	}
	return n
}
