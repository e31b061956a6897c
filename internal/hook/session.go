package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ratchet/adapters"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/plain"
)

// This file answers the events that begin and end a session or a child. None of
// them may block a session: on any error the hook says nothing.

// inRun returns the caller's role in the run, if there is a run and the role is known.
func (e *event) inRun() (roles.Caller, hookstate.Dir, bool) {
	run := e.run(e.project())
	if run == "" {
		return roles.Caller{}, "", false
	}
	c, err := run.Identify(e.who())
	return c, run, err == nil
}

// started tells a session that has started, resumed or been compacted of its task, and of any run.
// If the harness ignores a reply here, the next tool call gets that.
func (e *event) started() adapters.Response {
	text := strings.TrimSpace(e.reminder() + "\n" + e.startInRun())
	if text == "" {
		return silence
	}
	return adapters.Tell(e.Harness, e.Moment, text)
}

// reminder returns the session's contract, if it has one.
func (e *event) reminder() string {
	project := e.project()
	if !e.isMain(project) {
		return ""
	}
	t := project.Lookup(e.holder())
	if t.Contract == nil {
		return ""
	}
	text := "ratchet holds this session to an open task.\n\n" + t.Contract.Brief()
	if harness.Get(e.Harness).DropsContext {
		t.Dequeue(e.Session)         // it is out of date
		_ = t.Queue(e.Session, text) // on failure, the guard's denials still tell
		return ""
	}
	return text
}

// startInRun returns the handover, if there is an unfinished run.
func (e *event) startInRun() string {
	c, run, ok := e.inRun()
	if !ok || !c.Unfinished() || e.isChild() {
		return ""
	}
	if c.Owner == e.Session && !e.Compacted {
		_ = run.Restarted().Set()
	}
	if harness.Get(e.Harness).DropsContext {
		_ = run.NeedsHandover(e.Session, e.Compacted).Set()
		return ""
	}
	return e.handover(run, e.Compacted)
}

// lateHandover returns the handover for a session that could not be given it at its start.
func (e *event) lateHandover(run hookstate.Dir) string {
	if !harness.Get(e.Harness).DropsContext || e.Agent != "" {
		return ""
	}
	for _, compacted := range []bool{true, false} {
		if run.NeedsHandover(e.Session, compacted).Take() {
			// If that first call was `loop resume`, the session need not run it again.
			live := compacted || strings.Contains(e.Call.Input, "loop resume")
			return e.handover(run, live)
		}
	}
	return ""
}

// handover returns the handover's text for this session. Live says that any children it
// has started are still at work.
func (e *event) handover(run hookstate.Dir, live bool) string {
	const maxHandover = 8000 // Claude Code moves longer context into a file
	const resume = "run `ratchet loop resume`, then `ratchet next`, and do what that says."
	lead := "This project has an unfinished run of ratchet's loop. " +
		"Leave it alone unless the user wants this session to drive it; if so, " + resume
	if owner, _ := run.Owner(); owner.Session == e.Session && live {
		lead = "You drive this run of ratchet's loop. Run `ratchet next`, and do what it says."
	} else if owner.Session == e.Session {
		lead = "You were driving this run of ratchet's loop. To go on, " + resume
	}
	data, _ := files.ReadSmall(filepath.Join(string(run), layout.Handover), 16<<20) // optional
	return lead + "\n\n" + strings.ToValidUTF8(string(data[:min(len(data), maxHandover)]), "")
}

// stop turns the orchestrator back with the answer of `next`. That needs the whole ledger, so it
// runs `ratchet`.
func (e *event) stop() adapters.Response {
	run := e.run(e.project())
	if run == "" || e.Leaving || e.isChild() {
		return silence
	}
	self, err := os.Executable()
	if err != nil || !e.owns(run) {
		return silence
	}
	e.slow()
	program := command.Beside(self, command.Program)
	if !files.Exists(program) {
		program = command.Program
	}
	cmd := exec.Command(program, "loop", "turn-back")
	cmd.Dir = string(run)
	reason, err := cmd.Output()
	if err != nil || len(reason) == 0 {
		return silence
	}
	return adapters.TurnBack(e.Harness, string(reason))
}

func (e *event) owns(run hookstate.Dir) bool {
	owner, _ := run.Owner()
	return owner.Session != "" && owner.Session == e.Session
}

// childStarted links a child that has a session of its own to its parent's.
func (e *event) childStarted() {
	project := e.project()
	if project == nil {
		return
	}
	_ = project.Adopt(e.Session, e.Agent) // on failure, the child gets the current task or none
	if run := e.run(project); run != "" && e.Agent != "" && e.owns(run) {
		_ = run.Adopt(e.who())
	}
}

// childStop turns a child with an open ticket back, once. If it still ends, or is cancelled, it
// is marked so that `wait` can return before the deadline.
func (e *event) childStop() adapters.Response {
	c, run, ok := e.inRun()
	if !ok || !c.Holds() || c.Spawned {
		return silence
	}
	once := run.TurnedBack(c.Ticket.ID)
	if e.Moment != adapters.End && !once.IsSet() && once.Set() == nil {
		return adapters.TurnBack(e.Harness, "Your ticket is still open, and unrecorded work is "+
			"lost. Run `ratchet packet "+plain.Line(c.Ticket.ID)+
			"`, and finish with its `ratchet record`.")
	}
	_ = run.Ended(c.Ticket.ID).Set()
	return silence
}
