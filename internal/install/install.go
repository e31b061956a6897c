// Package install puts ratchet's hook and the loop's kit into a harness's
// settings, takes them out again, and checks that they work.
//
// Start with [Place]: its Install and Uninstall return a [Plan], and nothing is
// written until that is applied. [Doctor] is in doctor.go.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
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
	state, err := layout.UserState()
	if err != nil {
		return Place{}, fmt.Errorf("%w; set it, or install with --project", err)
	}
	return Place{manifest: filepath.Join(state, "install.json")}, nil
}

// A manifest lists what was installed in one place, so that only that is removed.
type manifest struct {
	Version jsonx.V1 `json:"version"`
	Entries []entry  `json:"entries"`
	Folders []string `json:"folders,omitempty"` // made for the entries and the manifest
	// ForT3 lists the harnesses that were installed only as T3 Code's providers.
	ForT3 []adapters.Harness `json:"for_t3,omitempty"`
}

// An entry is our part of one file. Paths in a project are relative to its root.
type entry struct {
	Harness adapters.Harness `json:"harness"`
	File    string           `json:"file"`
	Program string           `json:"program,omitempty"`           // of its hooks
	Line    string           `json:"line,omitempty"`              // or, in git's exclude file, its line
	Whole   bool             `json:"whole,omitempty"`             // or the file is all ours
	Allows  bool             `json:"allows,omitempty"`            // the file holds the harness's permission rules
	Rules   []string         `json:"rules,omitempty"`             // those of them that it did not have
	Status  string           `json:"status_line,omitempty"`       // the command that we set
	Theirs  string           `json:"their_status_line,omitempty"` // the one that was there, as JSON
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
	Note   string `json:"note,omitempty"` // why a file of the user's is left alone

	was, data []byte
	existed   bool
	gone      bool
	do        func() error // if set, it makes the edit
}

// A Plan is a set of edits that have been worked out and not yet made.
type Plan struct {
	Steps []*Step `json:"steps"`

	place    Place
	manifest manifest
}

func (p Place) plan() (*Plan, error) {
	plan := &Plan{Steps: []*Step{}, place: p}
	if err := jsonx.Load(p.manifest, &plan.manifest); err != nil && !errors.Is(err, fs.ErrNotExist) {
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

const maxSettings = 8 << 20

// step returns the plan's step for a file, which it reads the first time.
func (p *Plan) step(file string) (*Step, error) {
	if i := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.File == file }); i >= 0 {
		return p.Steps[i], nil
	}
	data, err := files.ReadSmall(p.place.abs(file), maxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s := &Step{File: file, was: data, data: data, existed: err == nil, gone: err != nil}
	p.Steps = append(p.Steps, s)
	return s, nil
}

// Install plans hooks that run program, and the loop's kit. Shared ones go in
// the files that a team commits; others go in files that git is told to ignore.
func (p Place) Install(setups []adapters.Setup, program string, shared bool) (*Plan, error) {
	plan, err := p.plan()
	if err != nil {
		return nil, err
	}
	for _, setup := range plan.claim(setups, false) {
		if err := installerOf(setup.Harness).plan(plan, setup, program, shared); err != nil {
			return nil, err
		}
	}
	return plan.settled(), nil
}

func (p *Plan) record(s *Step, e entry, data []byte) {
	e.File, e.Created, e.Before, e.After = s.File, s.gone, s.data, data
	s.data, s.gone = data, false
	p.manifest.Entries = append(p.manifest.Entries, e)
}
