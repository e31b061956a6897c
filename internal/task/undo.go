package task

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/plain"
	"ratchet/internal/task/checkpoint"
)

// This file is `ratchet undo`.

// An UndoRequest says what to put back.
type UndoRequest struct {
	Last  bool     // what the latest destructive call discarded
	To    string   // what the call with this id discarded; with neither, the task's strays
	Paths []string // absolute; if any, only what is at or below them
	// Agent is the caller, if an agent is asking. It may undo only its own task's calls.
	Agent         *Caller
	Force, DryRun bool
}

// Undone is what an undo did, or would do.
type Undone struct {
	DryRun bool `json:"dry_run"`
	// Of is the call whose losses were restored, for --last and --to.
	Of    *checkpoint.Summary `json:"of,omitempty"`
	Steps []checkpoint.Step   `json:"files"`
	// Checkpoint is the id that undoes this undo.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Committed lists the strays that are put back in the work tree, but are still in a commit.
	Committed []string `json:"committed,omitempty"`
}

// MayUndo reports whether a call is one that the task's agent may undo. With no task open, those
// are the ones that it made itself under a task that has ended, or under none.
func (t *Task) MayUndo(who Caller, c *checkpoint.Call) bool {
	if t.ID != "" {
		return c.Task == t.ID
	}
	return c.Session == who.Session && c.Agent == who.Agent && c.Harness != "" &&
		(c.Task == "" || t.load(c.Task).ended())
}

// Checkpoint returns the call with that id, or nil.
func (p *Project) Checkpoint(id string) (*checkpoint.Call, error) {
	if id == "" {
		return nil, nil
	}
	j, err := p.Store().ReadAll()
	if err != nil {
		return nil, err
	}
	defer j.Close()
	return j.Call(id), nil
}

// Checkpoints lists the calls that discarded content that git has no copy of, the latest first. It
// keeps to the request's paths and, for an agent, to the calls that the agent may undo.
func (t *Task) Checkpoints(req UndoRequest) ([]checkpoint.Summary, error) {
	j, err := t.Store().ReadAll()
	if err != nil {
		return nil, err
	}
	defer j.Close()
	chosen, _ := t.chooser(req.Paths)
	return j.Destructive(t.undoable(req.Agent), chosen)
}

func (t *Task) undoable(agent *Caller) func(*checkpoint.Call) bool {
	return func(c *checkpoint.Call) bool { return agent == nil || t.MayUndo(*agent, c) }
}

// Undo puts files back. With a nil config, as when the project has lost its own, it can still
// restore what a call discarded.
func (t *Task) Undo(cfg *contract.Config, req UndoRequest) (*Undone, error) {
	v := t.view(cfg, t.Store())
	defer v.close()
	u := &Undone{DryRun: req.DryRun}
	var open []finding
	var err error
	if cfg != nil && t.Fault == nil {
		open, err = v.openFindings()
	}
	switch {
	case req.Last || req.To != "":
		err = v.planLoss(req, u) // trouble with the task must not keep anyone from their work
	case err == nil:
		err = cmp.Or(t.Fault, v.planStrays(req, open, u))
	}
	if u.Steps = append([]checkpoint.Step{}, u.Steps...); err != nil || req.DryRun {
		return u, err
	}
	return u, v.apply(req, places(open), u)
}

// chooser returns a test for the places that a request names, and a function that gives an error
// for the first of its paths that no tested place has matched.
func (p *Project) chooser(paths []string) (func(checkpoint.Place) bool, func(what string) error) {
	unused := slices.Clone(paths)
	chosen := func(at checkpoint.Place) bool {
		holdsIt := func(dir string) bool {
			return files.Within(dir, filepath.Join(p.treePath(at.Tree), string(at.Path)))
		}
		unused = slices.DeleteFunc(unused, holdsIt)
		return len(paths) == 0 || slices.ContainsFunc(paths, holdsIt)
	}
	return chosen, func(what string) error {
		if len(unused) == 0 {
			return nil
		}
		name, _ := files.Under(p.Repo.Tree, unused[0])
		return fmt.Errorf("%s is not among %s", plain.Line(cmp.Or(name, unused[0])), what)
	}
}

func (v *view) planStrays(req UndoRequest, open []finding, u *Undone) error {
	if v.journal == nil {
		return v.Fault
	}
	chosen, unmatched := v.chooser(req.Paths)
	var changes, related []checkpoint.File
	calls := map[*checkpoint.Call]bool{}
	for _, r := range v.repairs(open) {
		s, _ := v.survey(r.Tree) // an open finding's work tree has been surveyed
		_, uncommitted := s.Change(string(r.Path))
		switch {
		// Between tasks nothing ends a finding, so it may be long settled, or another session's.
		case v.ID == "" && (r.Call == nil || !uncommitted && !r.Before.Exists() ||
			!v.undoable(req.Agent)(r.Call)):
		case !chosen(r.Place):
		case r.obstacle == stillCommitted: // the result says so
		case r.obstacle != "" && (!r.forcible || !req.Force):
			if r.forcible {
				r.obstacle += "; a person can add --force"
			}
			u.Steps = append(u.Steps, checkpoint.Skipped(r.Place, r.obstacle))
		default:
			changes, calls[r.Call] = append(changes, *r.File), true
		}
	}
	if err := unmatched("what this task changed out of scope; `ratchet status` lists that, " +
		"and `ratchet undo --list` what calls have discarded"); err != nil {
		return err
	}
	for call := range calls {
		related = append(related, v.journal.Changes(call)...)
	}
	steps, err := v.journal.Plan(changes, related)
	u.Steps = append(steps, u.Steps...)
	return errors.Join(err, v.err)
}

func (v *view) planLoss(req UndoRequest, u *Undone) error {
	v.close()
	j, err := v.store.ReadAll()
	if v.journal = j; err != nil {
		return err
	}
	call, err := v.pickCall(req)
	if err != nil {
		return err
	}
	chosen, unmatched := v.chooser(req.Paths)
	var changes, related []checkpoint.File
	for _, f := range j.Changes(call) {
		// What a call created is no loss, but an undo is taken back whole.
		if (f.Lost() || call.Kind == checkpoint.Undo) && chosen(f.Place) {
			changes = append(changes, f)
		} else {
			related = append(related, f)
		}
	}
	err = unmatched("what call " + call.ID + " discarded; see `ratchet undo --list`")
	if err != nil {
		return err
	}
	u.Of = new(j.Summarize(call, changes))
	if u.Steps, err = j.Plan(changes, related); err != nil || req.Agent == nil {
		return err
	}
	var touched []checkpoint.Place
	for _, step := range u.Steps {
		touched = append(touched, step.Place)
	}
	if err := j.ResolveShared(touched); err != nil {
		return err
	}
	for i, step := range u.Steps {
		doubt := j.Doubt(call, step.Place, v.undoable(req.Agent))
		named := func(f checkpoint.File) bool { return f.Place == step.Place && f.Named }
		by := v.mayAccountFor(step.Place, call)
		if by != "" && !slices.ContainsFunc(call.Files, named) {
			doubt = "it may be the work of task " + by
		}
		if doubt != "" && step.Action != checkpoint.Skip {
			u.Steps[i] = checkpoint.Skipped(step.Place,
				doubt+"; ask the user to run this in their own terminal")
		}
	}
	return nil
}

// pickCall returns the call that --to or --last names.
func (v *view) pickCall(req UndoRequest) (*checkpoint.Call, error) {
	if req.To != "" {
		call := v.journal.Call(req.To)
		if call == nil {
			return nil, fmt.Errorf("there is no checkpoint %q; `ratchet undo --list` shows them",
				plain.Clip(req.To, 40))
		} else if !v.undoable(req.Agent)(call) {
			return nil, ErrNotOwnCall
		}
		return call, nil
	}
	within := req.Paths
	if within == nil && req.Agent == nil && v.Repo.Tree != v.Root {
		within = []string{v.Repo.Tree} // a linked work tree's own calls
	}
	chosen, _ := v.chooser(within)
	last, err := v.journal.Last(v.undoable(req.Agent), chosen)
	if err == nil && last == nil {
		whose := "no call"
		if req.Agent != nil {
			whose = "no call of this task"
		}
		err = errors.New(whose + " has discarded anything there that git has no copy of; " +
			"`git restore` brings back what was committed")
	}
	return last, err
}

// ErrNotOwnCall refuses an agent that would undo someone else's call.
var ErrNotOwnCall = errors.New("an agent may undo only the calls of its own task; " +
	"ask the user to run this in their own terminal")

// apply takes an undo's steps. The blamed places are those of the task's open findings.
func (v *view) apply(req UndoRequest, blamed map[checkpoint.Place]bool, u *Undone) error {
	call := &checkpoint.Call{Kind: checkpoint.Undo, Tool: "ratchet undo", Input: "put back strays"}
	if u.Of != nil {
		call.Input = "undid " + u.Of.ID
	}
	if req.Agent != nil {
		call.Task, call.Session, call.Agent = v.ID, req.Agent.Session, req.Agent.Agent
		call.Harness = "agent"
	}
	isBlamed := func(at checkpoint.Place) bool { return blamed[at] }
	if err := v.journal.Apply(call, u.Steps, isBlamed); err != nil {
		return err
	}
	if len(call.Files) > 0 {
		u.Checkpoint = call.ID
	}
	if len(blamed) == 0 {
		return nil
	}
	return errors.Join(v.unstage(call, blamed), v.closeFindings(u))
}

// unstage takes the strays that an undo has put back, and the files that it has removed, out of the
// index if they were staged.
func (v *view) unstage(undo *checkpoint.Call, blamed map[checkpoint.Place]bool) (err error) {
	staged := map[string][]string{}
	for _, f := range undo.Files {
		s := v.surveys[f.Tree] // as it was before the undo
		if s != nil && f.Changed() && (blamed[f.Place] || !f.After.Exists()) {
			if c, _ := s.Change(string(f.Path)); c.Staged {
				staged[f.Tree] = append(staged[f.Tree], c.Path)
			}
		}
	}
	for tree, paths := range staged {
		err = errors.Join(err, v.surveys[tree].Unstage(paths))
	}
	return err
}

// closeFindings drops the findings that an undo has settled, so that a later edit of those files by
// someone else does not open them again.
func (v *view) closeFindings(u *Undone) error {
	after := v.view(v.cfg, v.store)
	defer after.close()
	return v.updateFindings(func(all []finding) ([]finding, error) {
		open, err := after.stillOpen(all)
		if err != nil {
			return nil, err
		}
		for _, r := range after.repairs(open) {
			if err == nil {
				err = after.journal.Resolve([]*checkpoint.File{r.File})
			}
			if !r.ignored && r.Before.ID == v.store.Now(r.Place).ID {
				u.Committed = append(u.Committed, string(r.Path))
			}
		}
		return after.toStore(all, open), err
	})
}
