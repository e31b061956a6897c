package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/plain"
	"ratchet/internal/roster"
)

// This file answers the events that begin and end a session or a child. None of
// them may hold a session up: on any trouble the hook says nothing.

// post returns the caller's post, if there is a run and that can be told.
func (f *firing) post() (roster.Post, bool) {
	run := f.run(f.project())
	if run == "" {
		return roster.Post{}, false
	}
	p, err := run.Post(f.who())
	return p, err == nil
}

// started gives the handover to a session that has started, resumed or been
// compacted. Grok Build drops what is said then, so there it waits for a tool call.
func (f *firing) started() adapters.Response {
	p, ok := f.post()
	if !ok || !p.Unfinished() || p.Caller.Agent+p.Caller.Ticket != "" {
		return adapters.Response{}
	}
	if p.Owner == f.Session && !f.Compacted {
		_ = p.Dir.Restarted().Set()
	}
	if f.Harness == adapters.Grok {
		_ = p.Dir.Unbriefed(f.Session, f.Compacted).Set()
		return adapters.Response{}
	}
	return adapters.Tell(f.Harness, f.Moment, f.handover(p.Dir, f.Compacted))
}

// lateHandover gives the handover to a session that is still owed it.
func (f *firing) lateHandover(run roster.Dir) adapters.Response {
	if f.Harness != adapters.Grok || f.Agent != "" {
		return adapters.Response{}
	}
	for _, compacted := range []bool{true, false} {
		if run.Unbriefed(f.Session, compacted).Take() {
			// If that first call was `loop resume`, there is no need of another.
			return adapters.Tell(f.Harness, f.Moment, f.handover(run, compacted || strings.Contains(f.Call.Input, "loop resume")))
		}
	}
	return adapters.Response{}
}

// handover words the handover for this session. Live says that any children it
// has started are still at work.
func (f *firing) handover(run roster.Dir, live bool) string {
	const maxHandover = 8000 // Claude Code sets longer context aside in a file
	lead := "This project has an unfinished run of ratchet's loop. Leave it be unless the user wants this session to drive it; " +
		"if so, run `ratchet loop resume`, then `ratchet next`, and do what that says."
	if owner, _ := run.Owner(); owner.Session == f.Session && live {
		lead = "You drive this run of ratchet's loop. Run `ratchet next`, and do what it says."
	} else if owner.Session == f.Session {
		lead = "You were driving this run of ratchet's loop. To go on, run `ratchet loop resume`, then `ratchet next`, and do what that says."
	}
	data, _ := files.ReadSmall(filepath.Join(string(run), "gauntlet", "HANDOVER.md"), 16<<20) // the lead is enough to go on with
	return lead + "\n\n" + strings.ToValidUTF8(string(data[:min(len(data), maxHandover)]), "")
}

// stop turns the owner back with the answer of `next`. That takes the whole
// ledger, and so the larger program.
func (f *firing) stop() adapters.Response {
	run := f.run(f.project())
	if run == "" || f.Leaving || f.Agent != "" || os.Getenv("RATCHET_TICKET") != "" {
		return adapters.Response{}
	}
	self, err := os.Executable()
	if owner, _ := run.Owner(); err != nil || owner.Session == "" || owner.Session != f.Session {
		return adapters.Response{}
	}
	f.deadline.Reset(timeToSweep)
	program := filepath.Join(filepath.Dir(self), "ratchet"+filepath.Ext(self))
	if !files.Exists(program) {
		program = "ratchet"
	}
	cmd := exec.Command(program, "loop", "turn-back")
	cmd.Dir = string(run)
	reason, err := cmd.Output()
	if err != nil || len(reason) == 0 {
		return adapters.Response{}
	}
	return adapters.TurnBack(f.Harness, string(reason))
}

// childStarted links a child that has a session of its own to its parent's.
func (f *firing) childStarted() {
	project := f.project()
	if project == nil {
		return
	}
	_ = project.Adopt(f.Session, f.Agent) // if this fails, the child falls back to the current task or to none
	if run := f.run(project); run != "" && f.Agent != "" {
		if owner, _ := run.Owner(); owner.Session != "" && owner.Session == f.Session {
			_ = run.Adopt(f.who())
		}
	}
}

// childStop turns a child with an open ticket back, once. If it ends all the
// same, or Grok Build cancels it, `wait` need not sit out its deadline.
func (f *firing) childStop() adapters.Response {
	p, ok := f.post()
	if !ok || !p.Holds() || p.Caller.Ticket != "" {
		return adapters.Response{}
	}
	if once := p.Dir.TurnedBack(p.Ticket.ID); f.Moment != adapters.End && !once.IsSet() && once.Set() == nil {
		return adapters.TurnBack(f.Harness, "Your ticket is still open, and work that is not recorded is lost. Run `ratchet packet "+
			plain.Line(p.Ticket.ID)+"`, and finish with its `ratchet record`.")
	}
	_ = p.Dir.Ended(p.Ticket.ID).Set()
	return adapters.Response{}
}
