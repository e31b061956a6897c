package task

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/snapshot"
)

// accept excuses the out-of-scope changes at or below the paths, which the user says are theirs.
func (t *Task) accept(cfg *contract.Config, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	r, err := t.Review(cfg, time.Time{})
	if err != nil {
		return err
	}
	chosen := map[string][]string{}
	for _, path := range paths {
		found := false
		for _, s := range r.Strays {
			if s.Path == path || files.Within(path, filepath.Join(cmp.Or(s.Tree, t.Root), s.Path)) {
				chosen[s.Tree], found = append(chosen[s.Tree], s.Path), true
			}
		}
		if !found {
			return fmt.Errorf("%s has not changed out of scope; `ratchet status` lists what has",
				plain.Line(path))
		}
	}
	for tree, paths := range chosen {
		err = errors.Join(err, t.Excuse(cmp.Or(tree, t.Root), paths...))
	}
	return err
}

// Excuse stops counting files, as they are now, against the task. Their paths are relative to tree.
func (t *Task) Excuse(tree string, paths ...string) error {
	base, err := t.base()
	if err != nil {
		return err
	}
	name := snapshot.Name(t.Root, tree)
	s, err := t.resurvey(name, false)
	if s == nil {
		return err
	}
	dirty := base.Dirty
	if name != base.Tree {
		other := base.Others[name]
		if other.Accepted == nil {
			other.Accepted = snapshot.Prints{}
		}
		if base.Others == nil {
			base.Others = map[string]snapshot.OtherTree{}
		}
		base.Others[name], dirty = other, other.Accepted
	}
	return t.updateFindings(func(all []finding) ([]finding, error) {
		guarded := s.Guarded()
		for _, path := range paths {
			if _, ok := base.Guarded[path]; ok {
				base.Guarded[path] = guarded[path]
			}
			if _, ok := guarded[path]; !ok || snapshot.GitMayList(path) {
				dirty[path] = s.Print(path)
			}
			for _, f := range all {
				if f.Before.Tree == name {
					delete(f.Paths, path)
				}
			}
		}
		return all, jsonx.Save(t.file(layout.Base), base)
	})
}
