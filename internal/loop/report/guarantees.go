package report

import (
	"fmt"
	"slices"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// A Guarantee is one of the method's rules, and how far this run was held to it.
type Guarantee struct {
	Rule     string `json:"rule"`
	Enforced bool   `json:"enforced"` // by either of the first two levels
	Level    Level  `json:"level"`
	Evidence string `json:"evidence,omitempty"` // what in the ledger says so
}

// A Level is how far a rule was kept.
type Level string

// The levels.
const (
	Enforced Level = "enforced" // a program refused all else
	Attested Level = "attested" // a program vouches for it, which a determined process could fool
	Asked    Level = "only asked for"
)

func (g Guarantee) String() string {
	if g.Evidence == "" {
		return string(g.Level) + ": " + g.Rule
	}
	return fmt.Sprintf("%s: %s (%s)", g.Level, g.Rule, g.Evidence)
}

// guarantees works the list out from the ledger alone. What is installed now
// says nothing of what was then.
func guarantees(s *state.State) (all []Guarantee) {
	add := func(level Level, rule, evidence string) {
		all = append(all, Guarantee{rule, level != Asked, level, evidence})
	}
	if s.Rules().Pieces {
		add(Enforced, "no piece passes while a binding check fails, and no critic is given a builder's words", "")
	}
	if s.Rules().Judged {
		add(Enforced, "only a winner becomes champion, by the ballots' arithmetic", "")
		add(Enforced, "slates are unlabelled, and judges are calibrated first", "")
	}
	add(Enforced, "the criteria and the sealed checks cannot change unseen", "")
	add(Enforced, "checks and captures run on clean exports", "")
	add(Enforced, "deadlines and the cap hold", "")

	children := slices.DeleteFunc(s.Launched(), func(t *state.Ticket) bool { return !t.Claimed || t.Job == state.Probe })
	// each adds a rule that reaches its level only if it held for every child.
	each := func(level Level, rule, how string, held func(*state.Ticket) bool) {
		n := len(slices.DeleteFunc(slices.Clone(children), func(t *state.Ticket) bool { return !held(t) }))
		if n < len(children) || n == 0 {
			level = Asked
		}
		add(level, rule, fmt.Sprintf("%d of %s %s", n, plain.Count(len(children), "agent call"), how))
	}
	byHook, probe := Attested, "; no probe was denied"
	if s.Proven() {
		byHook, probe = Enforced, "; the probe was denied"
	}
	each(Attested, "each record came from the child that was started for it", "sent only attested records", func(t *state.Ticket) bool {
		return !slices.ContainsFunc(t.Records, func(r *state.Record) bool { return !r.Attested })
	})
	each(Enforced, "each child was started with its one line, on its ticket's model", "started by `spawn` or checked by the hook",
		func(t *state.Ticket) bool { return t.Attest != "" || t.Briefed })
	each(byHook, "children read and write only in their own folders", "bound by the hook"+probe,
		func(t *state.Ticket) bool { return t.Agent != "" })
	each(byHook, "the orchestrator neither builds nor judges", "made by a session that the hook held"+probe,
		func(t *state.Ticket) bool { return t.Session != "" })
	return all
}
