package task

import (
	"errors"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file is the sweep: a comparison of the work tree before and after an opaque call.

// beginSweep takes a snapshot of each of the work trees, and copies what git has no copy of. It
// returns what it had to leave out among the targets.
func (v *view) beginSweep(r *checkpoint.Running, trees []string,
	targets []target) (unkept []string, err error) {
	r.Before, r.Trees = nil, nil
	for _, tree := range v.Repo.Trees(v.Root) {
		r.Trees = append(r.Trees, v.treeName(tree))
	}
	latest := v.store.Latest(r.Tree)
	v.store.Mark(r)
	for _, tree := range trees {
		s, err := v.survey(v.treeName(tree))
		if err != nil {
			return nil, err
		} else if s == nil {
			continue
		}
		s.Reuse(latest.Snapshot(v.treeName(tree)))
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
	if base, err := v.base(); err == nil { // between tasks there is none
		snap.Branches = base.Branches
		for _, path := range base.Unwatched {
			if base.Tree == snap.Tree {
				snap.Dirty[string(path)] = s.Print(string(path))
			}
		}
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
		if p.Exists() && !p.IsRepo() && !strings.HasSuffix(path, "/") && !v.store.Has(p) &&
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
		return Report{}, p.endUnswept(store, r, cut)
	}
	if !cut || r.TurnEnded || !harness.Get(call.Harness).Overlaps {
		if err := p.endSpare(call.Key, !cut); err != nil {
			return Report{}, err
		}
	}
	// The call may have ended its task, or started another.
	first, now := p.In(p.treePath(r.Tree)).load(call.Task), p.servingNow(r)
	wiped := first.Fault != nil && now.ID == ""
	if first.Contract == nil {
		first = now
	}
	cfg, err := first.Config()
	if first.Unguarded(err) {
		store.Forget(r)
		return Report{}, nil
	} else if err != nil {
		return Report{}, err
	}
	v := first.view(cfg, store)
	v.inForce, call.Task = first.inForce(cfg), first.ID
	found, changed, err := v.observe(r)
	if err != nil {
		return Report{}, err
	}
	if err := errors.Join(v.noteReach(r), v.endApproval(r, changed, !cut)); err != nil {
		return Report{}, err
	}
	// A whole ignored folder is only told of, since nothing could be done about it later.
	isFolder := func(f checkpoint.File) bool { return strings.HasSuffix(string(f.Path), "/") }
	call.Files = slices.DeleteFunc(slices.Concat(call.Files, changed), isFolder)
	if len(call.Files) > 0 || r.Overdue { // the journal has the latter as cut short
		if err := store.End(&call); err != nil {
			return Report{}, err
		}
	}
	report := Report{Task: first, Notice: lossNotice(store, changed), Cut: cut}
	if wiped {
		report.Notice = "that call removed the open task's records from " + layout.State +
			". Tell the user: `ratchet undo --last` brings back their files, but not the task."
	}
	if !first.ended() {
		report.Strays, err = v.blame(found)
	}
	next := now.view(cfg, store)
	if next.surveys = v.surveys; now.ID != first.ID && err == nil {
		next.inForce = now.inForce(cfg)
		var strays []Stray
		if found, _, err = next.observe(r); err == nil {
			strays, err = next.blame(found)
		}
		if len(strays) > 0 {
			report.Task, report.Strays = now, strays
		}
	}
	if cut && err == nil {
		err = next.sweepAgain(r)
	}
	return report, err
}

// endUnswept ends a call that has no snapshots. One that awaits the user's answer is kept, in case
// its after-event is only late.
func (p *Project) endUnswept(store *checkpoint.Store, r *checkpoint.Running, cut bool) (err error) {
	call := r.Call
	call.Cut = cut
	if store.Forget(r); len(call.Files) > 0 {
		err = store.End(&call)
	}
	if r.Approval == nil || err != nil {
		return err
	}
	t := p.In(p.treePath(r.Tree)).load(call.Task)
	cfg, err := t.Config()
	if err == nil {
		err = t.view(cfg, store).endApproval(r, nil, !cut)
	}
	if r.Overdue = true; err == nil && cut && !r.TurnEnded {
		return store.Save(r)
	}
	return err
}

// sweepAgain saves an overdue call. Its new snapshots are of the surveys that have just been
// compared, so that no change falls between the two.
func (v *view) sweepAgain(r *checkpoint.Running) error {
	var trees []string
	for _, before := range r.Before {
		trees = append(trees, v.treePath(before.Tree))
	}
	r.Overdue, r.Call.Task, r.Call.Files, r.Call.Interrupted = true, v.ID, nil, false
	if _, err := v.beginSweep(r, trees, nil); err != nil {
		return err
	}
	return v.store.Save(r)
}

// lossNotice says which of the files that a call destroyed had no copy, if any.
func lossNotice(store *checkpoint.Store, changed []checkpoint.File) string {
	moved := map[string]bool{}
	for _, f := range changed {
		if moved[f.After.ID] = true; f.Sole {
			return "" // what is gone may only have moved
		}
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
	return noCopyOf(lost) + ", and that call has changed or removed that. `ratchet undo` cannot " +
		"bring it back. Tell the user."
}

// blame adds a sweep's findings to the task's, and returns the strays among them that are certainly
// the task's own.
func (v *view) blame(found []finding) (strays []Stray, err error) {
	if len(found) == 0 && !files.Exists(v.file(layout.Findings)) {
		return nil, nil
	}
	defer v.close()
	err = v.updateFindings(func(all []finding) ([]finding, error) {
		all = merge(all, found)
		open, err := v.stillOpen(all)
		if err != nil {
			return nil, err
		}
		for _, s := range v.strays(open) {
			again := func(f finding) bool { // and not by another call
				itself := func(c *checkpoint.Call) bool { return c.ID == f.Call }
				return f.Before.Tree == s.Tree && f.has(s.Path) &&
					(v.since(f, s.Path) == nil || len(v.journal.Shares(f.at(s.Path), itself)) > 0)
			}
			if s.MaybeBy == "" && slices.ContainsFunc(found, again) {
				strays = append(strays, s)
			}
		}
		return v.toStore(all, open), nil
	})
	return strays, errors.Join(err, v.err)
}
