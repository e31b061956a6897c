package guard

import (
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/plain"
)

// This file is about the denials that a person can lift.

// Liftable reports whether a person may let through a call that the rule denies.
func (r Rule) Liftable() bool {
	return slices.Contains([]Rule{
		NoContract, ReadOnly, OutOfScope, Denied, Hidden, Unresolved, Opaque, Budget, Irreversible,
	}, r)
}

// An Approval is the answer to a call, once a person has let it through.
type Approval struct {
	Decision
	Writes []shell.Effect // those that the contract does not allow

	rules   []Rule   // that would have denied it
	paths   []string // that they would have refused
	command string   // that cannot be undone
}

func (a *Approval) waive(rule Rule, path string) {
	if !slices.Contains(a.rules, rule) {
		a.rules = append(a.rules, rule)
	}
	if path != "" {
		a.paths = append(a.paths, path)
	}
}

// Approve is [Policy.Decide] for a call that a person has let through. The rules that are not
// [Rule.Liftable] still deny it.
func (p *Policy) Approve(r *shell.Reading) (a Approval) {
	d := p.decide(r, &a)
	d.Sweep = d.Sweep || slices.Contains(a.rules, Unresolved)
	slices.Sort(a.paths)
	a.Decision, a.paths = d, slices.Compact(a.paths)
	return a
}

// asks reports whether the config leaves what a rule denies to the user.
func (p *Policy) asks(rule Rule) bool {
	return rule == OutOfScope && p.Config.Outside == contract.Ask ||
		rule == Irreversible && p.Config.Irreversible == contract.Ask
}

// asksAll reports whether the config leaves to the user all that is wrong with a call.
func (p *Policy) asksAll(r *shell.Reading) bool {
	return !slices.ContainsFunc(p.Approve(r).rules, func(rule Rule) bool { return !p.asks(rule) })
}

// Question returns the words with which to ask the user for an approval. They are also what the
// agent is told if the harness finds nobody to ask.
func (p *Policy) Question(a Approval) string {
	if p == nil {
		return ""
	}
	var causes []string
	if a.command != "" {
		causes = append(causes, plain.Code(a.command)+" cannot be undone")
	}
	if len(a.paths) > 0 && p.Contract != nil {
		names := slices.Clone(a.paths)
		if i := slices.Index(names, "."); i >= 0 {
			names[i] = "the whole work tree"
		}
		causes = append(causes, "this call writes "+plain.Clip(plain.List(names, 10), 1000)+
			", outside the task's scope "+plain.Clip(p.Contract.Scope.String(), 300))
	}
	question := "ratchet: " + strings.Join(causes, ", and ") + ". Allow it this once?"
	if p.Lift != "" {
		question += " (Later: `" + p.Lift + "`)"
	}
	return question
}

// orAsk ends a denial with how a person can lift it. Flag is the one of `task amend` that does so
// for good, if there is one.
func (p *Policy) orAsk(reason, flag string) string {
	ask := strings.TrimSuffix(reason, ".") + ", or ask the user to run `"
	switch {
	case p.Lift != "" && flag != "":
		return ask + p.Lift + "` (once) or to amend the task with " + flag + "."
	case p.Lift != "":
		return ask + p.Lift + "`."
	case flag != "":
		return ask + "ratchet task amend " + flag + "`."
	}
	return reason
}
