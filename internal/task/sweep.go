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
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// A judge says which of a work tree's paths the task may change.
type judge struct {
	site                       guard.Site
	tree                       string
	scope, deny, hide, scratch contract.Globs
}

// judge holds paths to c, which is nil for an empty scope.
func (t *Task) judge(cfg *contract.Config, c *contract.Contract, tree string) *judge {
	j := &judge{site: t.site(), tree: tree}
	if j.scratch = j.site.Globs(cfg.Scratch); c != nil {
		j.scope, j.deny, j.hide = j.site.Globs(c.Scope), j.site.Globs(c.Deny), j.site.Globs(c.Hide)
	}
	return j
}

func (j *judge) key(path string) string { return j.site.Globs(contract.Globs{path})[0] }

// outside reports whether the task may not change the path.
func (j *judge) outside(path string) bool {
	key, full := j.key(path), filepath.Join(j.tree, path)
	switch {
	case filepath.IsAbs(path) || j.deny.Match(key) || j.hide.Match(key) || j.site.IsProtected(full):
		return true
	case j.scope.Match(key) || j.scratch.Match(key):
		return false
	}
	// Git names a submodule for any change in it, which may be in scope.
	return !j.scope.Reaches(key) || !files.Exists(filepath.Join(full, ".git"))
}

// counts reports whether the path is anything but build output.
func (j *judge) counts(path string) bool { return !j.scratch.Match(j.key(path)) || j.outside(path) }

func (t *Task) pending(call []string) string { return t.file(layout.Calls, files.Key(call...)+".json") }

// BeginSweep notes how the work tree stands before a call that the guard could
// not read. The parts of call tell it from other calls.
func (t *Task) BeginSweep(p *guard.Policy, call ...string) error {
	if t.Repo.Dir == "" {
		return errors.New("the project is no git repository any more")
	}
	s, err := t.survey(t.Repo, false)
	if err != nil {
		return err
	}
	var base snapshot
	_ = jsonx.Load(t.file(layout.Base), &base) // only to spare reading files again
	snap := s.snapshot(t.judge(p.Config, p.Contract, s.Tree).outside, base.Dirty)
	if err := t.ready(); err != nil {
		return err
	}
	t.keepCopies(p.Config, snap)
	t.dropStale()
	return jsonx.Save(t.pending(call), snap)
}

// dropStale removes the snapshots of calls that never ran.
func (t *Task) dropStale() {
	entries, _ := os.ReadDir(t.file(layout.Calls)) // none yet
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(t.file(layout.Calls, e.Name()))
		}
	}
}

// Sweeping reports whether a call has a sweep to end.
func (t *Task) Sweeping(call ...string) bool { return files.Exists(t.pending(call)) }

// EndSweep returns what the call changed out of scope, and keeps that as a
// finding until it is put back. It reverts nothing.
func (t *Task) EndSweep(p *guard.Policy, call ...string) (found []Stray, err error) {
	err = files.Locked(t.file(layout.SweepLock), func() error {
		before := new(snapshot)
		if err := jsonx.Load(t.pending(call), before); errors.Is(err, fs.ErrNotExist) {
			return nil // the hook fired twice, and the other has swept
		} else if err != nil {
			return err
		}
		found, err = t.sweep(p, before)
		return errors.Join(err, os.Remove(t.pending(call)))
	})
	return found, err
}

func (t *Task) sweep(p *guard.Policy, before *snapshot) ([]Stray, error) {
	s, err := t.resurvey(before, false)
	if s == nil {
		return nil, err
	}
	changed, err := s.since(before, t.judge(p.Config, p.Contract, s.Tree).outside)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	earlier, err := t.findings()
	if err != nil {
		return nil, err
	}
	open, err := t.stillOpen(p.Config, p.Contract, earlier)
	if err != nil {
		return nil, err
	}
	// A path that was already found has been put back, or is still measured against how it first stood.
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
