package hook

import (
	"cmp"
	"slices"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/loop/roles"
	"ratchet/internal/task"
)

// This file lets a denied call through if a person has allowed it, or can be asked.

// denialID returns an id that is the same each time that an agent makes a call. For a file tool it
// goes by the paths, since a model seldom writes the same content twice.
func (e *event) denialID(call roles.Call) string {
	parts := []string{e.Session, cmp.Or(e.Agent, e.Session)} // as `explain` has them too
	if e.Call.Action == guard.Shell || len(call.Effects) == 0 {
		parts = append(parts, e.Call.Dir, e.Call.Input)
		parts = append(parts, call.Opaque...)
	} else {
		for _, effect := range call.Effects {
			parts = append(parts, string(effect.Op), effect.Path)
		}
	}
	return files.Key(parts...)[:task.DenialID]
}

// denial identifies a denial by its call and by what it refused, or is "" if nobody can lift it. So
// a grant does not hold for a command that has come to mean other files.
func (e *event) denial(r ruling) string {
	if r.Allow || !r.Rule.Liftable() || r.policy == nil || r.policy.Lift == "" {
		return ""
	}
	parts := append([]string{e.Session, e.Agent, string(r.Rule)}, r.Paths...)
	if e.Call.Action == guard.Shell {
		parts = append(parts, e.Call.Input)
	}
	return e.denialID(r.call) + files.Key(parts...)
}

// consent returns the final decision on a denied call. One with Ask set is a denial, unless the
// user says yes to the event's question.
func (e *event) consent(r ruling, earlier string) (guard.Decision, error) {
	t, denied, key := r.task, r.Decision, e.denial(r)
	denied.Ask = false
	granted := key != "" && t.TakeGrant(key, e.now, e.budgetID()...)
	if !granted && (key == "" || !r.Ask || !e.CanAsk) {
		return denied, nil
	}
	a := r.policy.Approve(r.call.Reading)
	if !a.Allow {
		return a.Decision, nil
	}
	d, err := e.charge(r, a.Decision)
	switch {
	case err != nil:
		return d, err
	case !d.Allow && !granted: // it is over budget too
		denied.Reason = d.Reason
		return denied, nil
	case !d.Allow:
		a.Writes, err = overBudget(r, a)
	}
	if err == nil {
		d, err = e.begin(r, a.Decision, earlier, t.NewApproval(r.policy, a.Writes, granted))
	}
	if d.Rule = guard.Approved; granted || err != nil {
		return d, err
	}
	denied.Ask, e.question = true, r.policy.Question(a)
	if d.Reason != "" {
		e.question += " Note that " + d.Reason
	}
	return denied, nil
}

// overBudget adds to an approval's writes those that would pass the task's budget of files.
func overBudget(r ruling, a guard.Approval) ([]shell.Effect, error) {
	spent, err := r.task.Spent()
	for _, e := range r.call.Effects {
		shown, key := r.policy.Locate(e.Path)
		isNew := e.Op != shell.Look && !slices.Contains(spent.Files, key)
		if r.task.Contract.MaxFiles > 0 && isNew &&
			(e.Reach == shell.Existing || slices.Contains(a.Paths, shown)) {
			a.Writes = append(a.Writes, e)
		}
	}
	return a.Writes, err
}
