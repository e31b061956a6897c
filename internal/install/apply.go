package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/task"
)

// This file applies a plan.

// setActions works out each step's action.
func (p *Plan) setActions() {
	for _, s := range p.steps {
		switch {
		case s.gone == !s.existed && (s.gone || bytes.Equal(s.data, s.was)):
			s.Action = Keep
		case s.gone:
			s.Action = Delete
		case s.existed:
			s.Action = Update
		default:
			s.Action = Create
		}
	}
}

// Steps returns every file that the plan concerns.
func (p *Plan) Steps() []*Step {
	if p.home == nil {
		return append([]*Step{}, p.steps...)
	}
	return slices.Concat(p.steps, p.home.steps)
}

// Changes reports whether the plan changes any file.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.Steps(), func(s *Step) bool { return s.Action != Keep })
}

// Apply makes the edits.
func (p *Plan) Apply() error {
	m := &p.manifest
	if len(m.Entries) > 0 {
		p.noteFolders(p.place.manifest)
		for _, s := range p.steps {
			if s.Action == Create {
				p.noteFolders(p.place.abs(s.File))
			}
		}
		// Saved first, so that nothing is ever installed and not listed.
		if err := jsonx.Save(p.place.manifest, m); err != nil {
			return err
		}
	}
	for _, s := range p.steps {
		if err := s.apply(p.place.abs(s.File)); err != nil {
			return err
		}
	}
	if len(m.Entries) == 0 {
		if err := os.Remove(p.place.manifest); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	slices.SortFunc(m.Folders, func(a, b string) int { return len(b) - len(a) })
	for _, dir := range m.Folders {
		_ = os.Remove(p.place.abs(dir)) // one that holds anything stays
	}
	p.excuse()
	if p.home != nil {
		return p.home.Apply()
	}
	return nil
}

// noteFolders adds to the manifest the folders that must be made to hold a file.
func (p *Plan) noteFolders(file string) {
	for dir := filepath.Dir(file); !files.Exists(dir); dir = filepath.Dir(dir) {
		if name := p.place.rel(dir); !slices.Contains(p.manifest.Folders, name) {
			p.manifest.Folders = append(p.manifest.Folders, name)
		}
	}
}

// excuse keeps the edits from counting against the tasks that are open.
func (p *Plan) excuse() {
	if p.User {
		return
	}
	project := task.Find(p.place.repo.Tree)
	if project == nil {
		return
	}
	var edited []string
	for _, s := range p.steps {
		if s.Action != Keep && !filepath.IsAbs(s.File) {
			edited = append(edited, s.File)
		}
		if s.Action != Keep && s.do != nil { // a task watches git's hooks as one folder
			edited = append(edited, ".git/hooks")
		}
	}
	for _, t := range project.All() {
		if result, err := t.Result(); err == nil && result == nil && len(edited) > 0 {
			_ = t.Excuse(p.place.repo.Tree, edited...) // this fails only for a damaged task
		}
	}
}

func (s *Step) apply(path string) error {
	switch {
	case s.Action == Keep:
		return nil
	case s.do != nil:
		return s.do()
	case s.Action == Delete:
		return os.Remove(path)
	case s.runnable:
		return files.Write(path, s.data, 0o755)
	case s.Action == Create:
		return files.Write(path, s.data, 0o644)
	}
	// The file may be a link into the user's dotfiles, and may be private.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return files.Write(path, s.data, info.Mode().Perm())
}
