package hook

import (
	"os"
	"slices"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/harness"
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
	case r.task.Store().IsFenced(e.Session) && !harness.Get(e.Harness).Wrapper.Partial:
		return checkpoint.SweepSkipped
	}
	return checkpoint.SweepSpare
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
	return store.HandOff(&h)
}

// grant lists what the hook has allowed of a call beyond the path rule.
func grant(h *checkpoint.Handoff, p *guard.Policy, call *shell.Reading) {
	rules := p.Rules(p.Config, p.Contract)
	for _, e := range call.Effects {
		_, key := p.Locate(e.Path)
		switch path := snapshot.Path(e.Path); {
		case e.Op == shell.Look:
			if h.Approved {
				h.Reads = append(h.Reads, path)
			}
		case key == "" || e.Listed || e.Op == shell.Folder && rules.Reaches(key) && !p.Contract.ReadOnly:
		case !p.IsProtected(e.Path) && !rules.Check(access.Write, key).Refuses():
		case e.Reach == shell.Itself:
			h.Paths = append(h.Paths, path)
		case h.Approved || e.Throwaway:
			h.Folders = append(h.Folders, path)
		}
	}
}

// endHandoff sweeps a call that was left to a fence which never ran it.
func (e *event) endHandoff(project *task.Project, report task.Report) (task.Report, error) {
	store := project.Store()
	h := store.Unclaimed(e.journalCall().Key)
	if h == nil {
		return report, nil
	}
	skipped := h.Sweep == checkpoint.SweepSkipped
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
	return project.SweepLate(h.Call)
}

// dropHandoffs forgets the caller's calls that never ran. A session that starts again may do so
// without its wrapper.
func (e *event) dropHandoffs() {
	project := e.project()
	if project == nil || project.Repo.Dir == "" {
		return
	}
	store, fenced := project.Store(), e.Moment != adapters.Start
	for _, h := range store.Handoffs(e.Session) {
		if h.Call.Session == e.Session && h.Call.Agent == e.Agent && store.Drop(h) == nil {
			fenced = fenced && h.Sweep != checkpoint.SweepSkipped
		}
	}
	if !fenced {
		store.SetFenced(e.Session, false)
	}
}
