package guard

import (
	"slices"

	"ratchet/internal/plain"
)

// Spent is what a task has used of its budgets.
type Spent struct {
	Writes int      `json:"writes"`
	Files  []string `json:"files"`
	Calls  []string `json:"calls,omitempty"` // recent call ids, so that none counts twice
}

// recentCalls is how many ids are kept. A duplicate of a call arrives well within that many.
const recentCalls = 256

// Charges reports whether a decision counts against a budget.
func (p *Policy) Charges(d Decision) bool {
	return p != nil && d.Rule == InScope && len(d.Paths) > 0 && hasBudget(p.Contract)
}

// Charge counts an allowed call against the contract's budgets. It returns the final decision, and
// updates spent unless that is a denial. A call with an id is counted once, however often it comes.
func (p *Policy) Charge(d Decision, id string, spent *Spent) Decision {
	switch {
	case p == nil:
		return Deny(Unreadable, "there is no policy; use guard.NewPolicy.")
	case !p.Charges(d):
		return d
	case spent == nil:
		return Deny(Budget, "the task has a budget, and no record of what it has spent was given.")
	case id != "" && slices.Contains(spent.Calls, id):
		return d
	}
	c, all := p.Contract, slices.Concat(spent.Files, p.Globs(d.Paths))
	slices.Sort(all)
	all = slices.Compact(all)
	over := func(limit int, noun, flag string) Decision {
		reason := p.orAsk("this call would pass the task's budget of "+plain.Count(limit, noun)+
			". Finish with what is written.", flag)
		denial := p.soften(Deny(Budget, reason, d.Paths[:min(len(d.Paths), maxPaths)]...))
		denial.Sweep = denial.Allow && d.Sweep
		return denial
	}
	switch {
	case c.MaxWrites > 0 && spent.Writes >= c.MaxWrites:
		return over(c.MaxWrites, "write", "--max-writes")
	case c.MaxFiles > 0 && len(all) > max(c.MaxFiles, len(spent.Files)):
		return over(c.MaxFiles, "file", "--max-files")
	}
	spent.Writes, spent.Files = spent.Writes+1, all
	if id != "" {
		spent.Calls = append(spent.Calls[max(len(spent.Calls)-recentCalls, 0):], id)
	}
	return d
}
