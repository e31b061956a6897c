package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// accept takes the files at or below the paths, as they are now, into the base
// and out of the findings. It is for changes that the user made.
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
			return fmt.Errorf("%s has not changed out of scope; `ratchet status` lists what has", plain.Line(path))
		}
	}
	for tree, paths := range chosen {
		err = errors.Join(err, t.Excuse(cmp.Or(tree, t.Root), paths...))
	}
	return err
}

// Excuse takes files, as they are now, into the task's base and out of its
// findings. Their paths are relative to the work tree.
func (t *Task) Excuse(tree string, paths ...string) error {
	base, err := t.base()
	if err != nil {
		return err
	}
	name := t.nameOf(tree)
	s, err := t.resurvey(&snapshot{Tree: name}, false)
	if s == nil {
		return err
	}
	dirty := base.Dirty
	if name != base.Tree {
		other := otherTree{Older: base.Others[name].Older, Accepted: prints{}}
		maps.Copy(other.Accepted, base.Others[name].Accepted)
		all := map[string]otherTree{}
		maps.Copy(all, base.Others)
		all[name], base.Others, dirty = other, all, other.Accepted
	}
	return files.Locked(t.file(layout.SweepLock), func() error {
		all, err := t.findings()
		if err != nil {
			return err
		}
		guarded := s.guarded()
		for _, path := range paths {
			if _, ok := base.Guarded[path]; ok {
				base.Guarded[path] = guarded[path]
			}
			if _, ok := guarded[path]; !ok || gitMayList(path) {
				dirty[path] = s.print(path, fingerprint{})
			}
			for _, f := range all {
				delete(f.Paths, path)
			}
		}
		return errors.Join(jsonx.Save(t.file(layout.Base), base), t.saveFindings(all))
	})
}
