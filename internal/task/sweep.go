package task

import (
	"errors"
	"maps"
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
		for _, earlier := range latest {
			if earlier.Tree == t.treeName(tree) {
				s.Reuse(earlier)
			}
		}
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

// observe compares the work trees with how a running call found them. It returns a finding for each
// that has changes out of scope, and all the files that have changed.
func (v *view) observe(r *checkpoint.Running) (found []finding, all []checkpoint.File, err error) {
	pairs, err := v.sweepPairs(r)
	if err != nil {
		return nil, nil, err
	}
	meanwhile, err := v.store.Meanwhile(r)
	for _, pair := range pairs {
		s, before := pair.survey, pair.before
		b := v.boundsIn(s)
		changed, err := s.Since(before, b.counts)
		if err != nil {
			return nil, nil, err
		}
		entries, err := v.entries(s, before, changed)
		if err != nil {
			return nil, nil, err
		}
		for _, f := range v.changedBack(pair, changed, meanwhile) {
			entries, changed = append(entries, f), append(changed, string(f.Path))
		}
		all = append(all, entries...)
		strays := slices.DeleteFunc(changed, func(path string) bool {
			return !b.outside(path) || pair.allowed != nil && !pair.allowed.outside(path)
		})
		if len(strays) > 0 {
			found = append(found, newFinding(before, strays, r.Call.ID))
		}
	}
	return found, all, err
}

// changedBack returns the files that another call changed during this one, and that are now as they
// were before both. Snapshots alone do not show that the other's work was taken away.
func (v *view) changedBack(pair pair, changed []string,
	meanwhile map[checkpoint.Place]snapshot.Print) (all []checkpoint.File) {
	s, before := pair.survey, pair.before
	for at, left := range meanwhile {
		path := string(at.Path)
		if _, listed := slices.BinarySearch(changed, path); listed || at.Tree != before.Tree ||
			s.Print(path).ID == left.ID || s.Ignores(path) || before.Ignores(path) {
			continue
		}
		f := checkpoint.File{Place: at, Before: snapshot.Origin{Print: s.Print(path)}}
		if _, dirty := before.Dirty[path]; !dirty && f.Before.Exists() {
			f.Before.Commit = before.Head
		}
		f.After, f.Outside = f.Before.Print, v.bounds(v.cfg, v.Contract, s.Tree).outside(path)
		all = append(all, f)
	}
	return all
}

// sweepPairs returns what to compare, for the part of a running call that the task answers for.
func (v *view) sweepPairs(r *checkpoint.Running) (pairs []pair, err error) {
	if len(r.Before) == 0 {
		return nil, nil
	}
	first := v.load(r.Call.Task).Contract
	if k := v.Contract; k != nil && r.Call.Task != v.ID && k.Created.After(r.Call.Time) {
		return v.basePairs(v.survey) // it began during the call
	}
	isOthers := v.othersTrees()
	for _, tree := range v.Repo.Trees(v.Root) {
		name := v.treeName(tree)
		i := slices.IndexFunc(r.Before, func(snap *snapshot.Snapshot) bool { return snap.Tree == name })
		if i < 0 && (slices.Contains(r.Trees, name) || isOthers(tree)) {
			continue
		}
		s, err := v.survey(name)
		if err != nil {
			return nil, err
		} else if s == nil {
			continue
		}
		next := pair{survey: s}
		if i >= 0 {
			next.before = r.Before[i]
		} else { // the call made it
			next.before = r.Before[0].Fork(s)
		}
		if first != nil && r.Call.Task != v.ID {
			next.allowed = new(v.bounds(v.cfg, first, tree))
		}
		pairs = append(pairs, next)
	}
	return pairs, nil
}

// entries describes the changed paths for the journal, and adds the ignored files that have changed.
func (v *view) entries(s *snapshot.Survey, before *snapshot.Snapshot,
	changed []string) (all []checkpoint.File, err error) {
	b, aside := v.bounds(v.cfg, v.Contract, s.Tree), s.AsideChanges(before)
	origins, err := s.Origins(before, changed)
	for _, path := range changed {
		f := checkpoint.File{Place: checkpoint.At(before.Tree, path), Outside: b.outside(path)}
		if f.Before = origins[path]; f.Before.ID != "" || f.Before.Commit != "" {
			_, uncommitted := s.Change(path)
			f.After = s.Print(path)
			f.Deleted = before.Dirty[path].ID == snapshot.Absent && !uncommitted
			all = append(all, f)
			delete(aside, path)
		}
	}
	was := before.Prints()
	for _, path := range slices.Sorted(maps.Keys(aside)) {
		all = append(all, checkpoint.File{
			Place: checkpoint.At(before.Tree, path), Before: snapshot.Origin{Print: was[path]},
			After: aside[path], Ignored: true,
		})
	}
	return all, err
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
