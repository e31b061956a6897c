package hook

import (
	"slices"

	"ratchet/guard"
	"ratchet/internal/command"
	"ratchet/internal/task"
)

// This file keeps a call to its own task, in a project with several.

// inOwnTree returns the task of the work tree in which a call does its work. That may differ from
// the task of the one where it starts. It returns nil if the call spans the work trees of two
// tasks.
func (e *event) inOwnTree(r ruling) *task.Task {
	t := r.task
	for i, tree := range task.WorksIn(r.policy, r.call.Reading) {
		there := r.task.In(tree).Lookup(e.holder())
		if i > 0 && there.ID != t.ID {
			return nil
		} else if i == 0 && there.ID != t.ID {
			t = there
		}
	}
	return t
}

var spansTasks = guard.Deny(guard.OutOfScope, "this call works in two work trees that are held "+
	"to different tasks. Make a separate call for each.")

// refusesUndo reports whether the call has an undo of work that is not its task's.
func (e *event) refusesUndo(r ruling) bool {
	for _, c := range r.call.Commands {
		if !c.Is(command.Restores) {
			continue
		} else if namesOtherTask(r, c) {
			return true
		}
		e.slow()
		// If the journal cannot be read, the command says so itself.
		if call, _ := r.task.Checkpoint(c.Value("to")); call != nil &&
			!r.task.MayUndo(e.holder(), call) {
			return true
		}
	}
	return false
}

func namesOtherTask(r ruling, c command.Call) bool {
	named := task.Caller{Session: c.Value("session"), Agent: c.Value("agent")}
	return named != (task.Caller{}) && r.task.Lookup(named).ID != r.task.ID
}

// borrowsFence reports whether the call runs a command under another task's fence. The journal
// would give its writes to that task.
func borrowsFence(r ruling) bool {
	return slices.ContainsFunc(r.call.Commands, func(c command.Call) bool {
		return c.Name == "exec" && namesOtherTask(r, c)
	})
}
