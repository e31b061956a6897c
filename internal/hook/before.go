package hook

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/roster"
	"ratchet/internal/task"
)

func (f *firing) before() guard.Decision {
	reading, flaw := (*shell.Reading)(nil), f.Flaw
	if flaw == nil {
		reading, flaw = guard.Read(shell.Local(), f.Call)
	}
	project := f.project()
	if project == nil {
		project = reached(reading)
	}
	if project == nil {
		return unguarded
	}
	s := f.standing(f.run(project), reading)
	if s.takesPart() && flaw == nil {
		return f.logged(&task.Task{Project: project}, f.inRun(s, project), reading, s.Role == roster.Judge)
	}
	t := project.Lookup(f.caller())
	if f.Agent == "" {
		t.Use()
	}
	cfg, err := project.Config()
	switch {
	case err == nil && flaw == nil:
		return f.logged(t, f.decide(t, cfg, reading, s), reading, false)
	case err == nil:
		return f.logged(t, guard.Deny(guard.Unreadable, flaw.Error()), reading, s.takesPart())
	// The folder may be another tool's, so nothing is written to it.
	case flaw == nil && harmless(reading) && (t.Contract == nil || len(t.Contract.Hide) == 0):
		return guard.Decision{Allow: true, Rule: guard.NoWrites}
	}
	return guard.Deny(guard.Unreadable, err.Error())
}

// logged logs a decision, and returns it; or a denial, if a write would go
// unrecorded. A private call's input is left out, since it may hold a ballot.
func (f *firing) logged(t *task.Task, d guard.Decision, reading *shell.Reading, private bool) guard.Decision {
	event := f.event(task.KindCall, d)
	if private {
		event.Input = ""
	}
	if err := t.Log(event); err != nil && d.Allow && !harmless(reading) {
		return cannotRecord(err)
	}
	return d
}

// decide rules by the caller's task. If there is a run, s is its place beside it.
func (f *firing) decide(t *task.Task, cfg *contract.Config, reading *shell.Reading, s *standing) guard.Decision {
	policy := t.Policy(cfg, f.now)
	policy.Last = func() *contract.Contract { return t.Last(f.Session) }
	if s != nil {
		if reason := s.Refusal(s.act); reason != "" {
			return guard.Deny(guard.Role, reason)
		}
		policy.Secret = s.Secrets()
	}
	d := policy.Decide(reading)
	if s != nil && s.act.Only("land,report,verify,next") {
		d.Sweep = false // the champion is what the user asked for, and no stray
	}
	var id []string
	if f.CallID != "" {
		if id = f.identity(); f.Harness != adapters.Codex { // which sends a patch in a shell line twice, in two forms
			id = append(id, f.Call.Input)
		}
	}
	d, err := t.Charge(policy, d, id...)
	if err == nil && d.Allow && d.Sweep {
		f.deadline.Reset(timeToSweep)
		err = t.BeginSweep(policy, f.identity()...)
	}
	if err != nil {
		return cannotRecord(err)
	}
	return d
}

func cannotRecord(err error) guard.Decision {
	return guard.Deny(guard.Unreadable, fmt.Sprintf("the guard cannot keep its records (%s). Ask the user to run `ratchet doctor`.", files.Advise(err.Error())))
}

// harmless reports whether a call certainly changes nothing.
func harmless(r *shell.Reading) bool {
	writes := func(e shell.Effect) bool { return e.Op != shell.Look }
	return len(r.Opaque) == 0 && !r.Unsure && r.Records == "" && r.SkipsHooks == "" &&
		!slices.ContainsFunc(r.Effects, writes) && !slices.ContainsFunc(r.Unresolved, writes) &&
		!slices.ContainsFunc(r.Ratchet, func(args []string) bool {
			return len(args) > 0 && !slices.Contains([]string{"init", "doctor", "status", "explain", "help"}, args[0])
		})
}

// reached returns the project that a call from outside any writes into, or else
// reads from.
func reached(r *shell.Reading) (read *task.Project) {
	if r == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, e := range r.Effects {
		key := e.Path
		if e.Reach == shell.Itself {
			key = filepath.Dir(key)
		}
		if key += string(e.Op); seen[key] {
			continue
		}
		seen[key] = true
		if p := task.Find(e.Path); p != nil && e.Op != shell.Look {
			return p
		} else if read == nil {
			read = p
		}
	}
	return read
}

// An Explanation is how a command was read, and what would be decided.
type Explanation struct {
	Reading  *shell.Reading `json:"reading"`
	Decision guard.Decision `json:"decision"`
	Site     guard.Site     `json:"-"`
}

// Explain decides on a shell command as if it were run in dir under the task,
// which is nil outside a project. It logs nothing and spends no budget.
func Explain(t *task.Task, cfg *contract.Config, dir, command string) (Explanation, error) {
	reading, err := guard.Read(shell.Local(), guard.Call{Action: guard.Shell, Input: command, Dir: dir})
	switch {
	case err != nil:
		return Explanation{Reading: new(shell.Reading), Decision: guard.Deny(guard.Unreadable, err.Error())}, nil
	case t == nil:
		return Explanation{Reading: reading, Decision: unguarded}, nil
	}
	policy := t.Policy(cfg, time.Now())
	x := Explanation{Reading: reading, Decision: policy.Decide(reading), Site: policy.Site}
	spent, err := t.Spent()
	x.Decision = policy.Charge(x.Decision, "", &spent)
	return x, err
}
