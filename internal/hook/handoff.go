package hook

import (
	"os"
	"slices"
	"time"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file hands a shell call over to the fence. The hook cannot see whether a harness will run
// the call under it, so it goes by the session's last one, and checks afterwards.

// planSweep says what to do about a call's sweep, which may be due.
func (e *event) planSweep(r ruling, due, approved bool) checkpoint.Sweep {
	_, inProject := r.policy.Locate(e.Call.Dir)
	switch {
	case !due:
		return checkpoint.NoSweep
	case e.Call.Action != guard.Shell, approved, inProject == "",
		slices.ContainsFunc(r.call.Programs, access.UsesDaemon),
		slices.ContainsFunc(r.call.Programs, access.GainsPrivilege),
		len(r.policy.Cleaned(r.call.Reading)) > 0:
		return checkpoint.SweepNeeded
	case r.next() == task.NextDone, harness.Get(e.Harness).Wrapper.Partial,
		!r.task.Store().IsFenced(e.Session): // after `done`, a late sweep would be too late
		return checkpoint.SweepSpare
	}
	return checkpoint.SweepSkipped
}

// handOff leaves word of a call for the fence. Until a fence has been seen, it spares the plain
// calls that cost.
func (e *event) handOff(r ruling, c *task.Call, sweep checkpoint.Sweep) error {
	store := r.task.Store()
	h := checkpoint.Handoff{Call: c.Call, Sweep: sweep, Approved: c.Approval != nil}
	// Where a shell's variables do not name the subagent, the fence would take it for its session.
	facts := harness.Get(e.Harness)
	namesChild := e.Agent != "" && facts.AgentVar == "" && os.Getenv(facts.Wrapper.Var) != ""
	if e.Call.Action != guard.Shell || r.task.Repo.Dir == "" ||
		!c.Sweep && !h.Approved && !namesChild && !store.FenceUsed() {
		return nil
	}
	if c.Sweep && sweep != checkpoint.SweepNeeded { // it may name too many files to copy each
		h.Sweep = checkpoint.SweepSpare
	}
	if h.Call.Files, h.Call.Task = nil, r.task.ID; h.Call.ID == "" {
		h.Call.Start()
	}
	h.Letters, h.Home = checkpoint.Letters(e.Call.Input), snapshot.Path(e.Home)
	if !r.caller.takesPart() {
		grant(&h, r.policy, r.call.Reading)
	}
	if !store.FenceUsed() {
		return store.HandOff(&h)
	}
	return store.Lock(e.Session, layout.Handoffs, func() error {
		// Two agents of a session may run the same command at once. Let the other's start first.
		isTwin := func(o *checkpoint.Handoff) bool {
			return o.Letters == h.Letters && o.Call.Agent != e.Agent &&
				time.Since(o.Call.Time) < startTime
		}
		await(func() bool { return !slices.ContainsFunc(store.Handoffs(e.Session), isTwin) })
		h.Call.Time = time.Now().UTC()
		return store.HandOff(&h)
	})
}

// startTime is how long a harness is given to start a command that the hook has allowed.
const startTime = 500 * time.Millisecond

func await(done func() bool) {
	for began := time.Now(); !done() && time.Since(began) < startTime; {
		time.Sleep(5 * time.Millisecond)
	}
}

// grant lists what the hook has allowed of a call beyond the path rule, or beyond the budget.
func grant(h *checkpoint.Handoff, p *guard.Policy, call *shell.Reading) {
	rules := p.Rules(p.Config, p.Contract)
	passes := func(e shell.Effect, key string) bool {
		return e.Op == shell.Folder && rules.Reaches(key) && !p.Contract.ReadOnly ||
			!p.IsProtected(e.Path) && !rules.Check(access.Write, key).Refuses()
	}
	for _, e := range call.Effects {
		_, key := p.Locate(e.Path)
		switch path := snapshot.Path(e.Path); {
		case e.Op == shell.Look:
			if h.Approved {
				h.Reads = append(h.Reads, path)
			}
		case key == "" || e.Listed || !h.Approved && passes(e, key):
		case e.Reach == shell.Itself:
			h.Paths = append(h.Paths, path)
		case h.Approved || e.Throwaway:
			h.Folders = append(h.Folders, path)
		}
	}
}

// endHandoff sweeps a call that was left to a fence which never ran it.
func (e *event) endHandoff(project *task.Project, report task.Report) (task.Report, error) {
	store, key := project.Store(), e.journalCall().Key
	h := store.Unclaimed(key)
	skipped := h != nil && h.Sweep == checkpoint.SweepSkipped
	if skipped { // a call in the background ends before it starts
		await(func() bool { h = store.Unclaimed(key); return h == nil })
	}
	if h == nil {
		return report, nil
	}
	if store.SetFenced(e.Session, false); store.FenceUsed() {
		h.Sweep = checkpoint.NoSweep
		_ = store.HandOff(h) // a call in the background may be about to start
	} else {
		_ = store.Drop(h) // else the turn's end does
	}
	if !skipped {
		return report, nil
	}
	e.slow()
	return project.SweepLate(h.Call, false)
}

// dropHandoffs ends the caller's calls that no fence has taken, once it has gone on. Most never
// ran.
func (e *event) dropHandoffs(project *task.Project, by task.Next) (reports []task.Report) {
	if project.Repo.Dir == "" || by == task.NextCall {
		return nil
	}
	store := project.Store()
	for _, h := range store.Handoffs(e.Session) {
		mayYetRun := by == task.NextDone && h.Sweep != checkpoint.SweepSkipped
		if h.Call.Session != e.Session || h.Call.Agent != e.Agent || mayYetRun ||
			store.Drop(h) != nil || h.Sweep != checkpoint.SweepSkipped {
			continue
		}
		e.slow()
		store.SetFenced(e.Session, false)
		h.Call.Interrupted = by == task.NextPrompt
		if report, err := project.SweepLate(h.Call, true); err == nil {
			reports = append(reports, report)
		}
	}
	return reports
}

// forgetFence is for a session that starts again, which it may do without its wrapper.
func (e *event) forgetFence() {
	if project := e.project(); project != nil && project.Repo.Dir != "" {
		project.Store().SetFenced(e.Session, false)
	}
}
