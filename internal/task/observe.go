package task

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file works out what has changed since a call began.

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
		reapplied, also := s.Reapplied(before)
		if err = errors.Join(err, also); err != nil {
			return nil, nil, err
		}
		for i, f := range entries { // such a change is recorded, and is nobody's fault
			if slices.Contains(reapplied, string(f.Path)) {
				entries[i].Outside, entries[i].Ignored = false, true
			}
		}
		for _, f := range v.changedBack(pair, changed, meanwhile) {
			entries, changed = append(entries, f), append(changed, string(f.Path))
		}
		all = append(all, entries...)
		strays := slices.DeleteFunc(changed, func(path string) bool {
			return !b.outside(path) || slices.Contains(reapplied, path) ||
				v.covers(r.Approval, checkpoint.At(before.Tree, path)) ||
				pair.allowed != nil && !pair.allowed.outside(path)
		})
		if len(strays) > 0 {
			found = append(found, newFinding(before, strays, r.Call.ID))
		}
	}
	return found, append(all, v.lostWithTrees(r)...), err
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
		before := r.Snapshot(name)
		if before == nil && (slices.Contains(r.Trees, name) || isOthers(tree)) {
			continue
		}
		s, err := v.survey(name)
		if err != nil {
			return nil, err
		} else if s == nil {
			continue
		}
		next := pair{survey: s, before: before}
		if before == nil { // the call made it
			next.before = r.Before[0].Fork(s)
		}
		if first != nil && r.Call.Task != v.ID {
			next.allowed = new(v.bounds(v.cfg, first, tree))
		}
		pairs = append(pairs, next)
	}
	return pairs, nil
}

// entries describes the changed paths for the journal, and adds the ignored files that have
// changed.
func (v *view) entries(s *snapshot.Survey, before *snapshot.Snapshot,
	changed []string) (all []checkpoint.File, err error) {
	b, aside := v.bounds(v.cfg, v.Contract, s.Tree), s.AsideChanges(before)
	origins, err := s.Origins(before, changed)
	for _, path := range changed {
		f := checkpoint.File{Place: checkpoint.At(before.Tree, path), Outside: b.outside(path)}
		if f.Before = origins[path]; f.Before.ID != "" && s.Differs(path, f.Before.Print) ||
			f.Before.Commit != "" {
			_, uncommitted := s.Change(path)
			f.After = s.Print(path)
			f.Deleted = before.Dirty[path].ID == snapshot.Absent && !uncommitted
			all = append(all, f)
			delete(aside, path)
		}
	}
	was := before.Prints()
	for _, f := range all { // a large ignored file that was moved is known by its size and time
		for from, now := range aside {
			if p := was[from]; f.Before.ID == snapshot.Absent && !now.Exists() && !p.WasRead() &&
				p.Size == f.After.Size && snapshot.Retake(s.Tree, string(f.Path), p).ID == p.ID {
				was[from] = f.After
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(aside)) {
		all = append(all, checkpoint.File{
			Place: checkpoint.At(before.Tree, path), Before: snapshot.Origin{Print: was[path]},
			After: aside[path], Ignored: true,
		})
	}
	markSole(all, s.Tree, before.Time)
	return all, err
}

// markSole marks the new files that are older than the call, and that no other change explains.
func markSole(all []checkpoint.File, tree string, began time.Time) {
	sources, fromGit := map[string]bool{}, false
	for _, f := range all {
		sources[f.Before.ID] = true
		fromGit = fromGit || f.Before.Commit != "" && !f.After.Exists()
	}
	began = began.Add(-20 * time.Millisecond) // a disk's clock is coarse
	for i, f := range all {
		if f.Before.ID == snapshot.Absent && !sources[f.After.ID] && !fromGit {
			born := snapshot.Born(filepath.Join(tree, string(f.Path)))
			all[i].Sole = !born.IsZero() && born.Before(began)
		}
	}
}

// lostWithTrees returns the uncommitted files of the work trees that a call has removed.
func (v *view) lostWithTrees(r *checkpoint.Running) (all []checkpoint.File) {
	for _, before := range r.Before {
		if files.Exists(v.treePath(before.Tree)) {
			continue
		}
		for path, was := range before.Prints() {
			if was.Exists() {
				all = append(all, checkpoint.File{
					Place: checkpoint.At(before.Tree, path), Before: snapshot.Origin{Print: was},
					After: snapshot.Print{ID: snapshot.Absent}, Ignored: true,
				})
			}
		}
	}
	return all
}
