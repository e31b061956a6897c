// Package install puts ratchet's hook and the loop's kit into a harness's settings, takes them out
// again, and checks that they work. It uses the facts in package harness.
//
// [Request.Install] and [Request.Uninstall] return a [Plan], and nothing is written until that is
// applied. [Doctor] checks an installation.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// A Request says what to install or remove, and where.
type Request struct {
	Dir     string // in the project
	Targets []*harness.Facts
	User    bool // in the user's home, and not in the project
	Shared  bool // in the files that a team commits, and not in ones that git ignores
	Fence   bool // install the fence too, or remove only that
}

// A place is a project, or the user's home.
type place struct {
	repo     git.Repo // none for the user's home
	manifest string
}

func inProject(dir string) (place, error) {
	repo, err := git.Require(dir, "; run this in a project, or add --user")
	return place{repo, filepath.Join(repo.Dir, "ratchet", "install.json")}, err
}

func forUser() (place, error) {
	state, err := layout.UserState()
	if err != nil {
		return place{}, fmt.Errorf("%w; set it, or install with --project", err)
	}
	return place{manifest: filepath.Join(state, "install.json")}, nil
}

// A manifest lists what was installed in one place, so that only that is removed.
type manifest struct {
	Version jsonx.V1 `json:"version"`
	Entries []entry  `json:"entries"`
	Folders []string `json:"folders,omitempty"` // made for the entries and the manifest
	// ForT3 lists the harnesses that were installed only as T3 Code's providers.
	ForT3 []string `json:"for_t3,omitempty"`
}

// An entry is our part of one file. Paths in a project are relative to its root.
type entry struct {
	Harness string   `json:"harness"`
	File    string   `json:"file"`
	Program string   `json:"program,omitempty"`           // that its hooks run
	Line    string   `json:"line,omitempty"`              // or, in git's exclude file, its line
	Whole   bool     `json:"whole,omitempty"`             // or the file is all ours
	Allows  bool     `json:"allows,omitempty"`            // it holds the permission rules
	Rules   []string `json:"rules,omitempty"`             // those of them that we added
	Status  string   `json:"status_line,omitempty"`       // the command that we set
	Theirs  string   `json:"their_status_line,omitempty"` // the one that it replaced, as JSON
	Fence   bool     `json:"fence,omitempty"`             // it is there for the fence
	Wrapper string   `json:"wrapper,omitempty"`           // that its setting names
	Shell   string   `json:"their_shell,omitempty"`       // the value that this replaced, as JSON
	Created bool     `json:"created,omitempty"`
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
	runnable  bool
	do        func() error // if set, it makes the edit
}

// A Plan is a set of edits that have been worked out and not yet made.
type Plan struct {
	Request
	Note   string // what the steps do not show
	Starts []Start

	steps    []*Step
	program  string           // that the hooks run
	named    []*harness.Facts // the targets of the whole command
	place    place
	manifest manifest
	home     *Plan // what T3 Code needs in the user's home, beside a project's plan
}

// plan makes a plan for the request, which edit fills in. For T3 Code, it may make two.
func (r Request) plan(edit func(*Plan) error) (p *Plan, err error) {
	p = &Plan{Request: r}
	if r.User {
		p.place, err = forUser()
	} else {
		p.place, err = inProject(r.Dir)
	}
	if err != nil {
		return nil, err
	}
	err = jsonx.Load(p.place.manifest, &p.manifest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; delete it, and take ratchet's hooks out of the settings "+
			"by hand", err)
	}
	if slices.Contains(r.Targets, t3) && !r.User && !r.Shared {
		home := Request{Targets: []*harness.Facts{t3}, User: true}
		if p.home, err = home.plan(edit); err != nil {
			return nil, err
		}
	}
	if err := edit(p); err != nil {
		return nil, err
	}
	p.setActions()
	return p, nil
}

func (p place) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.repo.Tree, path)
}

func (p place) rel(path string) string {
	if rel, ok := files.Under(p.repo.Tree, path); ok {
		return rel
	}
	return path
}

const maxSettings = 8 << 20

// step returns the plan's step for a file, which it reads the first time.
func (p *Plan) step(file string) (*Step, error) {
	if i := slices.IndexFunc(p.steps, func(s *Step) bool { return s.File == file }); i >= 0 {
		return p.steps[i], nil
	}
	data, err := files.ReadSmall(p.place.abs(file), maxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s := &Step{File: file, was: data, data: data, existed: err == nil, gone: err != nil}
	p.steps = append(p.steps, s)
	return s, nil
}

// Install plans the hooks and the loop's kit.
func (r Request) Install() (plan *Plan, err error) {
	program := command.HookProgram
	if !r.Shared {
		if program, err = hookPath(); err != nil {
			return nil, err
		}
	}
	return r.plan(func(p *Plan) error {
		p.program, p.named = program, r.Targets
		p.forgetT3(p.Targets)
		for _, h := range p.Targets {
			if err := installerOf(h).plan(p, h); err != nil {
				return err
			}
		}
		return p.addFences()
	})
}

// Next returns what the user must do, once an installation is applied, before the hooks run.
func (p *Plan) Next() string {
	if Names(p.Targets) == gitGate.ID {
		return "Git now checks each commit against the task. `ratchet doctor` checks that it works."
	}
	next := []string{"Start a new session to load the hook. `ratchet doctor` checks that it works."}
	loop := ""
	for _, h := range p.Targets {
		if p.User {
			next = append(next, h.NextForUser)
		} else {
			next = append(next, h.Next)
		}
		if h.LoopEvents != nil {
			loop = "To start a run, type /" + kit.Skill + " and what to build."
		}
	}
	return plain.Squeeze(strings.Join(append(next, p.t3Next(), loop), " "))
}

func (p *Plan) record(s *Step, e entry, data []byte) {
	e.File, e.Created, e.Before, e.After = s.File, s.gone, s.data, data
	s.data, s.gone = data, false
	p.manifest.Entries = append(p.manifest.Entries, e)
}
