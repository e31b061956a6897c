// Package install puts ratchet's hook into a harness's settings, takes it out
// again, and checks that it works.
//
// Start with [Place]: its Install and Uninstall return a [Plan], and nothing is
// written until that is applied. [Doctor] is in doctor.go.
package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/task"
)

// A Place is a project, or the user's home: where hooks are installed.
type Place struct {
	repo     git.Repo // none for the user's home
	manifest string
}

// InProject returns the place of the work tree that dir is in.
func InProject(dir string) (Place, error) {
	repo, err := git.Require(dir, "; run this in a project, or add --user")
	if err != nil {
		return Place{}, err
	}
	return Place{repo: repo, manifest: filepath.Join(repo.Dir, "ratchet", "install.json")}, nil
}

// ForUser returns the place that serves all of the user's projects.
func ForUser() (Place, error) {
	state, err := files.StateDir()
	if err != nil {
		return Place{}, fmt.Errorf("%w; set it, or install with --project", err)
	}
	return Place{manifest: filepath.Join(state, "install.json")}, nil
}

// A manifest lists what was installed in one place, so that only that is removed.
type manifest struct {
	Version files.V1 `json:"version"`
	Entries []entry  `json:"entries"`
	Folders []string `json:"folders,omitempty"` // made for the entries and the manifest
}

// An entry is our part of one file. Paths in a project are relative to its root.
type entry struct {
	Harness adapters.Harness `json:"harness"`
	File    string           `json:"file"`
	Program string           `json:"program,omitempty"` // of its hooks
	Line    string           `json:"line,omitempty"`    // or, in git's exclude file, its line
	Created bool             `json:"created,omitempty"`
	// Before and After are the whole file. While it is still After, uninstalling
	// gives back Before to the byte.
	Before []byte `json:"before,omitempty"`
	After  []byte `json:"after"`
}

// An Action is what a plan does to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	Keep   Action = "keep"
)

// A Step is one file of a plan.
type Step struct {
	File   string `json:"file"`
	Action Action `json:"action"`

	was, data []byte
	existed   bool
	gone      bool
}

// A Plan is a set of edits that have been worked out and not yet made.
type Plan struct {
	Steps []*Step `json:"steps"`

	place    Place
	manifest manifest
}

func (p Place) plan() (*Plan, error) {
	plan := &Plan{Steps: []*Step{}, place: p}
	if err := files.Load(p.manifest, &plan.manifest); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; delete it, and take ratchet's hooks out of the settings by hand", err)
	}
	return plan, nil
}

func (p Place) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.repo.Tree, path)
}

func (p Place) rel(path string) string {
	if rel, ok := files.Under(p.repo.Tree, path); ok {
		return rel
	}
	return path
}

// step returns the plan's step for a file, which it reads the first time.
func (p *Plan) step(file string) (*Step, error) {
	if i := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.File == file }); i >= 0 {
		return p.Steps[i], nil
	}
	data, err := files.ReadSmall(p.place.abs(file), 8<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s := &Step{File: file, was: data, data: data, existed: err == nil, gone: err != nil}
	p.Steps = append(p.Steps, s)
	return s, nil
}

// Install plans hooks that run program. Shared ones go in the files that a team
// commits; others go in files that git is told to ignore.
func (p Place) Install(setups []adapters.Setup, program string, shared bool) (*Plan, error) {
	plan, err := p.plan()
	if err != nil {
		return nil, err
	}
	for _, setup := range setups {
		file := setup.Local
		switch {
		case p.repo.Tree == "":
			file = filepath.Join(setup.Home(os.Getenv), setup.User)
		case shared:
			file = setup.Shared
		}
		if err := plan.addHooks(setup, file, program); err != nil {
			return nil, fmt.Errorf("%s: %w; mend it and run this again", file, err)
		}
		if file == setup.Local {
			if err := plan.exclude(setup); err != nil {
				return nil, err
			}
		}
	}
	return plan.settled(), nil
}

func (p *Plan) addHooks(setup adapters.Setup, file, program string) error {
	s, err := p.step(file)
	if err != nil {
		return err
	}
	missing := func() []adapters.Moment {
		present, _ := adapters.ReadHooks(s.data) // if it is broken, parse says how
		return slices.DeleteFunc(slices.Clone(setup.Moments), func(m adapters.Moment) bool { return present.Programs[m] == program })
	}
	if len(missing()) == 0 {
		return nil
	}
	if err := p.remove(func(e entry) bool { return e.File == file }); err != nil {
		return err
	}
	doc, err := parse(s.data)
	if err != nil {
		return err
	}
	for _, when := range missing() {
		if err := doc.addHook(when, program); err != nil {
			return err
		}
	}
	p.record(s, entry{Harness: setup.Harness, Program: program}, doc.bytes())
	return nil
}

func (p *Plan) exclude(setup adapters.Setup) error {
	s, err := p.step(p.place.rel(filepath.Join(p.place.repo.Common, "info", "exclude")))
	line := "/" + setup.Local
	if err == nil && len(removeLine(s.data, line)) == len(s.data) {
		p.record(s, entry{Harness: setup.Harness, Line: line}, addLine(s.data, line))
	}
	return err
}

func (p *Plan) record(s *Step, e entry, data []byte) {
	e.File, e.Created, e.Before, e.After = s.File, s.gone, s.data, data
	s.data, s.gone = data, false
	p.manifest.Entries = append(p.manifest.Entries, e)
}

// Uninstall plans the removal of what the manifest lists for those harnesses.
func (p Place) Uninstall(setups []adapters.Setup) (*Plan, error) {
	plan, err := p.plan()
	if err != nil {
		return nil, err
	}
	err = plan.remove(func(e entry) bool {
		return slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness == e.Harness })
	})
	if err != nil {
		return nil, fmt.Errorf("%w; mend it and run this again", err)
	}
	return plan.settled(), nil
}

func (p *Plan) remove(chosen func(entry) bool) error {
	for _, e := range slices.Backward(p.manifest.Entries) {
		if !chosen(e) {
			continue
		}
		s, err := p.step(e.File)
		switch {
		case err != nil:
			return err
		case s.gone:
		case bytes.Equal(s.data, e.After):
			s.data, s.gone = e.Before, e.Created
		case e.Line != "":
			s.data = removeLine(s.data, e.Line)
			for i := range p.manifest.Entries { // a later line's record of the file has this one in it
				if other := &p.manifest.Entries[i]; other.File == e.File {
					other.Before, other.After = removeLine(other.Before, e.Line), removeLine(other.After, e.Line)
					other.Created = other.Created || e.Created
				}
			}
		default:
			doc, err := parse(s.data)
			if err != nil {
				return fmt.Errorf("%s: %w", e.File, err)
			}
			setup, _ := Setup(string(e.Harness))
			doc.removeHooks(setup.Moments, e.Program, e.Before)
			s.data, s.gone = doc.bytes(), e.Created && strings.Trim(doc.text, "{} \t\r\n") == ""
		}
	}
	p.manifest.Entries = slices.DeleteFunc(p.manifest.Entries, chosen)
	return nil
}

func (p *Plan) settled() *Plan {
	for _, s := range p.Steps {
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
	return p
}

// Changes reports whether the plan changes any file.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.Action != Keep })
}

// Apply makes the edits.
func (p *Plan) Apply() error {
	m, targets := &p.manifest, []string{p.place.manifest}
	for _, s := range p.Steps {
		if s.Action == Create {
			targets = append(targets, p.place.abs(s.File))
		}
	}
	if len(m.Entries) > 0 {
		for _, target := range targets {
			for dir := filepath.Dir(target); !files.Exists(dir); dir = filepath.Dir(dir) {
				m.Folders = append(m.Folders, p.place.rel(dir))
			}
		}
		// Saved first, so that nothing is ever installed and not listed.
		if err := files.Save(p.place.manifest, m); err != nil {
			return err
		}
	}
	for _, s := range p.Steps {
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
	return nil
}

// excuse keeps the edits from counting against the tasks that are open.
func (p *Plan) excuse() {
	if p.place.repo.Tree == "" {
		return
	}
	project := task.Find(p.place.repo.Tree)
	if project == nil {
		return
	}
	var edited []string
	for _, s := range p.Steps {
		if s.Action != Keep && !filepath.IsAbs(s.File) {
			edited = append(edited, s.File)
		}
	}
	for _, t := range project.All() {
		if result, err := t.Result(); err == nil && result == nil && len(edited) > 0 {
			_ = t.Excuse(p.place.repo.Tree, edited...) // a task whose records are damaged cannot be finished anyway
		}
	}
}

func (s *Step) apply(path string) error {
	switch s.Action {
	case Keep:
		return nil
	case Delete:
		return os.Remove(path)
	case Create:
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
