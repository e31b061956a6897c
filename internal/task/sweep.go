package task

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// This file is the sweep: a comparison of the work tree before and after an opaque call.

// Policy returns what the guard holds the task's caller to.
func (t *Task) Policy(cfg *contract.Config, now time.Time) *guard.Policy {
	p := guard.NewPolicy(t.Repo.Tree, cfg, t.Contract, now)
	if p.Undoes = t.undoer(); t.Fault != nil {
		p.Lapse = t.Fault.Error()
	}
	return p
}

// bounds applies the path rule to what has changed in one work tree.
type bounds struct {
	site  *guard.Site
	rules *access.Rules
	tree  string
}

// bounds returns a contract's bounds. A nil contract has an empty scope.
func (t *Task) bounds(cfg *contract.Config, c *contract.Contract, tree string) bounds {
	if t.site == nil {
		t.site = &guard.NewPolicy(t.Repo.Tree, cfg, nil, time.Time{}).Site
	}
	terms := access.Terms{Scratch: cfg.Scratch, FoldsCase: t.site.FoldsCase}
	if c != nil {
		terms.Limits = c.Limits
	}
	return bounds{t.site, access.New(terms), tree}
}

// outside reports whether the task may not change the path.
func (b bounds) outside(path string) bool {
	full, answer := filepath.Join(b.tree, path), b.rules.Check(access.Write, path)
	switch {
	case filepath.IsAbs(path) || b.site.IsProtected(full):
		return true
	case answer == access.OutOfScope: // git names a submodule for any change inside it
		return !b.rules.Reaches(path) || !files.Exists(filepath.Join(full, ".git"))
	}
	return answer.Refuses()
}

// counts reports whether the path is anything but build output.
func (b bounds) counts(path string) bool {
	return b.rules.Check(access.Write, path) != access.Scratch || b.outside(path)
}

// keepCopies saves the uncommitted files that the task may not change, since git has no copy of
// them. It leaves out hidden ones, which an agent could read from the copy.
func (t *Task) keepCopies(cfg *contract.Config, snap *snapshot.Snapshot) {
	b := t.bounds(cfg, t.Contract, t.treeOf(snap))
	snap.Keep(b.tree, t.file(layout.Saved), func(path string) bool {
		return b.outside(path) && !b.rules.Check(access.Read, path).Refuses()
	})
}

func (t *Task) pending(call []string) string {
	return t.file(layout.Calls, files.Key(call...)+".json")
}

// BeginSweep takes a snapshot before a call that the guard could not read. The parts of call
// identify it.
func (t *Task) BeginSweep(p *guard.Policy, call ...string) error {
	if t.Repo.Dir == "" {
		return errors.New("the project is no longer a git repository")
	}
	s, err := snapshot.Look(t.Repo, t.Root, false)
	if err != nil {
		return err
	}
	var base snapshot.Snapshot
	_ = jsonx.Load(t.file(layout.Base), &base) // it only saves reading files again
	t.site = &p.Site
	snap := s.Snapshot(t.bounds(p.Config, p.Contract, s.Tree).outside, base.Dirty)
	if err := t.ready(); err != nil {
		return err
	}
	t.keepCopies(p.Config, snap)
	dropOlder(t.file(layout.Calls), 24*time.Hour) // snapshots for calls that never ran
	return jsonx.Save(t.pending(call), snap)
}

func dropOlder(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir) // there may be none yet
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

// Sweeping reports whether a call has a sweep to end.
func (t *Task) Sweeping(call ...string) bool { return files.Exists(t.pending(call)) }

// EndSweep returns what the call changed out of scope, and keeps that as a finding until it is
// put back. It reverts nothing.
func (t *Task) EndSweep(p *guard.Policy, call ...string) (found []Stray, err error) {
	t.site = &p.Site
	err = files.Locked(t.file(layout.SweepLock), func() error {
		before := new(snapshot.Snapshot)
		if err := jsonx.Load(t.pending(call), before); errors.Is(err, fs.ErrNotExist) {
			return nil // the hook fired twice, and the other one has swept
		} else if err != nil {
			return err
		}
		found, err = t.sweep(p, before)
		return errors.Join(err, os.Remove(t.pending(call)))
	})
	return found, err
}

func (t *Task) sweep(p *guard.Policy, before *snapshot.Snapshot) ([]Stray, error) {
	s, err := t.resurvey(before.Tree, false)
	if s == nil {
		return nil, err
	}
	changed, err := s.Since(before, t.bounds(p.Config, p.Contract, s.Tree).outside)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	earlier, open, err := t.openFindings(p.Config, p.Contract)
	if err != nil {
		return nil, err
	}
	// A path that was found before is still compared with its state before that first change.
	var found []Stray
	fresh := slices.DeleteFunc(changed, func(path string) bool {
		holds := func(f finding) bool { return f.Before.Tree == before.Tree && f.has(path) }
		if i := slices.IndexFunc(open, holds); i >= 0 {
			found = append(found, t.strays(open[i].Before, []string{path})...)
		}
		return slices.ContainsFunc(earlier, holds)
	})
	if len(fresh) > 0 {
		open = append(open, newFinding(before, fresh))
	}
	return append(found, t.strays(before, fresh)...), t.saveFindings(open)
}
