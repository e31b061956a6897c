package report

import (
	"fmt"
	"slices"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// A Guarantee is one of the loop's rules, and how far it was enforced in this run.
type Guarantee struct {
	Rule     string `json:"rule"`
	Enforced bool   `json:"enforced"` // its level is Enforced or Attested
	Level    Level  `json:"level"`
	Evidence string `json:"evidence,omitempty"` // from the ledger
}

// A Level is how far a rule was kept.
type Level string

// The levels.
const (
	Enforced Level = "enforced" // a program refused anything else
	Attested Level = "attested" // a program vouches for it, but a determined process could fool it
	Asked    Level = "only asked for"
)

func (g Guarantee) String() string {
	if g.Evidence == "" {
		return string(g.Level) + ": " + g.Rule
	}
	return fmt.Sprintf("%s: %s (%s)", g.Level, g.Rule, g.Evidence)
}

// guarantees uses only the ledger, since what is installed now may not have been during the run.
func guarantees(s *state.State) (all []Guarantee) {
	add := func(level Level, rule, evidence string) {
		all = append(all, Guarantee{rule, level != Asked, level, evidence})
	}
	if s.Rules().Pieces {
		add(Enforced, "no piece passes while a binding check fails, "+
			"and no critic is given a builder's words", "")
	}
	if s.Rules().Judged {
		add(Enforced, "only a winner becomes champion, by the ballots' arithmetic", "")
		add(Enforced, "slates are unlabelled, and judges are calibrated first", "")
	}
	if s.Rules().Measured {
		add(Enforced, "only a winner becomes champion, by the logged readings", "")
		add(Enforced, "the metric's script cannot change unseen, and no frozen path can change", "")
	}
	add(Enforced, "the criteria and the sealed checks cannot change unseen", "")
	add(Enforced, "checks and captures run on clean exports", "")
	add(Enforced, "deadlines and the cap hold", "")

	// each adds a rule that reaches its level only if it held for every child.
	each := func(level Level, rule, how string, held func(*state.Ticket) bool) {
		var n, children int
		for _, t := range s.Launched() {
			if t.Claimed && t.Job != state.Probe {
				if children++; held(t) {
					n++
				}
			}
		}
		if n < children || n == 0 {
			level = Asked
		}
		add(level, rule, fmt.Sprintf("%d of %s %s", n, plain.Count(children, "agent call"), how))
	}
	byHook, probe := Attested, "; no probe was denied"
	if s.Proven() {
		byHook, probe = Enforced, "; the probe was denied"
	}
	unattested := func(r *state.Record) bool { return !r.Attested }
	each(Attested, "each record came from the child that was started for it",
		"sent only attested records",
		func(t *state.Ticket) bool { return !slices.ContainsFunc(t.Records, unattested) })
	each(Enforced, "each child was started with its one line, on its ticket's model",
		"started by `spawn` or checked by the hook",
		func(t *state.Ticket) bool { return t.Attest != "" || t.Briefed })
	const ownFolders = "children read and write only in their own folders"
	fenced := func(t *state.Ticket) bool { return t.Fenced }
	if slices.ContainsFunc(s.Launched(), fenced) {
		each(Enforced, "no child writes the project, the run or another ticket, or reads the "+
			"sealed checks, the keys or the ledger, by any program that it runs",
			"under the kernel fence", fenced)
		each(Enforced, ownFolders, "fenced, or bound by a proven hook; the fence lets a child "+
			"read the project's own files, and write outside the project",
			func(t *state.Ticket) bool { return t.Fenced || t.Agent != "" && s.Proven() })
	} else {
		each(byHook, ownFolders, "bound by the hook"+probe,
			func(t *state.Ticket) bool { return t.Agent != "" })
	}
	each(byHook, "the orchestrator neither builds nor judges",
		"made by a session that the hook guarded"+probe,
		func(t *state.Ticket) bool { return t.Session != "" })
	return all
}
