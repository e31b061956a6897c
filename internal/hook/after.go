package hook

import (
	"fmt"
	"strings"

	"ratchet/guard"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

// after sweeps, if the call was one that asked for it. A denial here stops
// nothing: it tells the agent what was found.
func (f *firing) after(t *task.Task) guard.Decision {
	clean := guard.Decision{Allow: true, Rule: guard.Swept}
	if !t.Sweeping(f.identity()...) {
		return clean
	}
	f.deadline.Reset(timeToSweep)
	cfg, err := t.Config()
	if err != nil {
		return guard.Deny(guard.Unreadable, err.Error())
	}
	policy := t.Policy(cfg, f.now)
	strays, err := t.EndSweep(policy, f.identity()...)
	switch {
	case err != nil:
		return guard.Deny(guard.Unreadable, fmt.Sprintf("the sweep could not run (%v). `ratchet status` shows what has changed.", err))
	case len(strays) == 0:
		return clean
	}
	d := guard.Deny(guard.OutOfScope, strayReason(policy, strays), task.StrayPaths(strays)...)
	_ = t.Log(f.event(task.KindSweep, d)) // the finding itself is saved
	return d
}

func strayReason(p *guard.Policy, strays []task.Stray) string {
	names := plain.Clip(plain.List(task.StrayPaths(strays), 3), 70)
	if p.Contract == nil {
		return "that call changed " + names + ", and no task is open. Nothing was reverted. Tell the user, and start no more work without a task."
	}
	reason := fmt.Sprintf("that call changed %s, outside scope %s. `ratchet done` will refuse until ", names, plain.Clip(p.Contract.Scope.String(), 40))
	if undo := strays[0].Undo; len(strays) == 1 && undo != "" && len(reason+undo) < 200 && !strings.Contains(undo, "`") {
		return reason + "it is put back (from the root: `" + undo + "`) or the user amends the task."
	}
	return reason + "that is put back (`ratchet status` shows how) or the user amends the task."
}
