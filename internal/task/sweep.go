package task

import (
	"errors"
	"slices"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file is the sweep: a comparison of the work tree before and after an opaque call.

// treesToSweep returns the work trees that a call works in, and the others that its task answers
// for.
func (t *Task) treesToSweep(p *guard.Policy, r *shell.Reading) []string {
	trees := []string{t.Repo.Tree}
	if len(p.Trees) > 1 {
		trees = append(trees, WorksIn(p, r)...)
		if base, err := t.base(); err == nil {
			trees = append(trees, t.trees(base)...)
		}
	}
	slices.Sort(trees)
	return slices.Compact(trees)
}

// WorksIn returns the work trees in which a call writes, or runs an opaque program.
func WorksIn(p *guard.Policy, r *shell.Reading) (trees []string) {
	add := func(path string) {
		if tree, _ := locate(p.Trees, path); tree != "" && !slices.Contains(trees, tree) {
			trees = append(trees, tree)
		}
	}
	for _, e := range r.Effects {
		if e.Op != shell.Look {
			add(e.Path)
		}
	}
	for _, call := range r.Unread {
		add(call.Dir)
	}
	return trees
}

// beginSweep takes a snapshot of each of the work trees, and copies what git has no copy of. It
// returns what it had to leave out among the targets.
func (t *Task) beginSweep(cfg *contract.Config, store *checkpoint.Store, r *checkpoint.Running,
	trees []string, targets []target) (unkept []string, err error) {
	v := t.view(cfg, store)
	r.Before, r.Trees = nil, nil
	for _, tree := range t.Repo.Trees(t.Root) {
		r.Trees = append(r.Trees, t.treeName(tree))
	}
	latest := store.Latest(r.Tree)
	store.Mark(r)
	for _, tree := range trees {
		s, err := v.survey(t.treeName(tree))
		if err != nil {
			return nil, err
		} else if s == nil {
			continue
		}
		s.Reuse(latest.Snapshot(t.treeName(tree)))
		snap, left, err := v.checkpoint(s, targets)
		if err != nil {
			return nil, err
		}
		r.Before, unkept = append(r.Before, snap), append(unkept, left...)
	}
	return unkept, nil
}

func (v *view) checkpoint(s *snapshot.Survey,
	targets []target) (snap *snapshot.Snapshot, unkept []string, err error) {
	snap = s.Snapshot(v.boundsIn(s).counts)
	for _, path := range v.unwatched(snap.Tree) {
		snap.Dirty[string(path)] = s.Print(string(path))
	}
	var paths []string
	for _, at := range targets {
		if at.Tree == snap.Tree && !at.vague {
			paths = append(paths, string(at.Path))
		}
	}
	wanted := func(path string) bool { return worthKeeping(v.cfg, s.Tree, path) }
	s.AddIgnored(snap, wanted)
	unkept = s.AddTargets(snap, paths, wanted)
	if err := v.store.KeepSnapshot(snap); err != nil || len(paths) == 0 {
		return snap, nil, err
	}
	for path, p := range snap.Prints() {
		if p.Exists() && !p.IsRepo() && !v.store.Has(p) &&
			slices.ContainsFunc(paths, func(dir string) bool { return holds(dir, path) }) {
			unkept = append(unkept, path)
		}
	}
	return snap, unkept, nil
}

// sweep records what a running call has changed, and keeps what is out of scope as findings. If
// cut, the after-event has not come, and the call is saved to be swept again when it does.
func (p *Project) sweep(store *checkpoint.Store, r *checkpoint.Running, cut bool) (Report, error) {
	call := r.Call
	call.Cut = cut
	if len(r.Before) == 0 {
		store.Forget(r)
		return Report{}, store.End(&call)
	}
	cfg, err := p.Config()
	if err != nil {
		return Report{}, err
	}
	// The call may have ended its task, or started another.
	first, now := p.In(p.treePath(r.Tree)).load(call.Task), p.servingNow(r)
	if first.Contract == nil {
		first = now
	}
	v := first.view(cfg, store)
	v.inForce, call.Task = first.inForce(cfg), first.ID
	found, changed, err := v.observe(r)
	if err != nil {
		return Report{}, err
	}
	call.Files = append(slices.Clip(call.Files), changed...)
	if err := store.End(&call); err != nil {
		return Report{}, err
	}
	report := Report{Task: first, Notice: lossNotice(store, changed), Cut: cut}
	if !first.ended() {
		report.Strays, err = v.blame(found)
	}
	if next := now.view(cfg, store); now.ID != first.ID && err == nil {
		next.inForce, next.surveys = now.inForce(cfg), v.surveys
		var strays []Stray
		if found, _, err = next.observe(r); err == nil {
			strays, err = next.blame(found)
		}
		if len(strays) > 0 {
			report.Task, report.Strays = now, strays
		}
	}
	if cut && err == nil {
		err = now.sweepAgain(cfg, store, r)
	}
	return report, err
}

// sweepAgain saves an overdue call, with new snapshots.
func (t *Task) sweepAgain(cfg *contract.Config, store *checkpoint.Store,
	r *checkpoint.Running) error {
	var trees []string
	for _, before := range r.Before {
		trees = append(trees, t.treePath(before.Tree))
	}
	r.Overdue, r.Call.Task, r.Call.Files = true, t.ID, nil
	if _, err := t.beginSweep(cfg, store, r, trees, nil); err != nil {
		return err
	}
	return store.Save(r)
}

// lossNotice says which of the files that a call destroyed had no copy, if any.
func lossNotice(store *checkpoint.Store, changed []checkpoint.File) string {
	moved := map[string]bool{}
	for _, f := range changed {
		moved[f.After.ID] = true
	}
	var lost []string
	for _, f := range changed {
		// A large ignored file, such as a database, changes all the time.
		if was := f.Before.Print; was.Exists() && !moved[was.ID] && !store.Has(was) &&
			(!f.Ignored && !was.IsRepo() || !f.After.Exists()) {
			lost = append(lost, string(f.Path))
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return noCopyOf(lost) + ", and that call changed or removed it. `ratchet undo` cannot bring " +
		"it back. Tell the user."
}

// blame adds a sweep's findings to the task's, and returns the strays among them that are certainly
// the task's own.
func (v *view) blame(found []finding) (strays []Stray, err error) {
	if len(found) == 0 && !files.Exists(v.file(layout.Findings)) {
		return nil, nil
	}
	defer v.close()
	err = v.updateFindings(func(all []finding) ([]finding, error) {
		open, err := v.stillOpen(merge(all, found))
		for _, s := range v.strays(open) {
			again := func(f finding) bool { return f.Before.Tree == s.Tree && f.has(s.Path) }
			if s.MaybeBy == "" && slices.ContainsFunc(found, again) {
				strays = append(strays, s)
			}
		}
		return open, err
	})
	return strays, errors.Join(err, v.err)
}
