package task

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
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
	var chosen []string
	for _, path := range paths {
		before := len(chosen)
		for _, s := range r.Strays {
			if s.Path == path || files.Within(path, filepath.Join(cmp.Or(s.Tree, t.Root), s.Path)) {
				chosen = append(chosen, s.Path)
			}
		}
		if len(chosen) == before {
			return fmt.Errorf("%s has not changed out of scope; `ratchet status` lists what has", plain.Line(path))
		}
	}
	return t.Excuse(chosen...)
}

// Excuse takes files, as they are now, into the task's base and out of its
// findings. Their paths are relative to the work tree.
func (t *Task) Excuse(paths ...string) error {
	base, err := t.base()
	if err != nil {
		return err
	}
	s, err := t.survey(t.Repo, false)
	if err != nil {
		return err
	}
	return files.Locked(t.file("sweep.lock"), func() error {
		all, err := t.findings()
		if err != nil {
			return err
		}
		guarded := s.guarded()
		for _, path := range paths {
			if _, ok := base.Guarded[path]; ok {
				base.Guarded[path] = guarded[path]
			}
			if _, ok := guarded[path]; !ok {
				base.Dirty[path] = s.print(path, fingerprint{})
			}
			for _, f := range all {
				delete(f.Paths, path)
			}
		}
		return errors.Join(files.Save(t.file("base.json"), base), t.saveFindings(all))
	})
}
