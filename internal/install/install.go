// Package install puts ratchet's hook and the loop's kit into a harness's
// settings, takes them out again, and checks that they work.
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

func (p *Plan) addHooksAndKit(setup adapters.Setup, program string, shared bool) error {
	wanted := []entry{{Harness: setup.Harness, File: p.place.settings(setup, shared), Program: program}}
	if file := p.place.settings(rulesSetup(setup.Harness), shared); file == wanted[0].File {
		wanted[0].Allows = true
	} else {
		wanted = append(wanted, entry{Harness: setup.Harness, File: file, Allows: true})
	}
	for _, e := range wanted {
		if err := p.addSettings(e); err != nil {
			return fmt.Errorf("%w; mend it and run this again", err)
		}
	}
	return p.addKit(setup, shared)
}

func (p Place) settings(setup adapters.Setup, shared bool) string {
	switch {
	case p.repo.Tree == "":
		return filepath.Join(setup.Home(os.Getenv), setup.User)
	case shared:
		return setup.Shared
	}
	return setup.Local
}

// addSettings brings a harness's part of a settings file up to date.
func (p *Plan) addSettings(want entry) error {
	s, err := p.step(want.File)
	if err != nil {
		return err
	}
	inFile := func(e entry) bool { return e.File == want.File }
	same := func(e entry) bool { return inFile(e) && e.Harness == want.Harness }
	_, data, err := p.place.edit(want, s.data)
	if err != nil {
		return err
	}
	// Rules that the other harness brought are listed too, so that they outlast it.
	borrowed := slices.ContainsFunc(p.manifest.Entries, inFile) && !slices.ContainsFunc(p.manifest.Entries, same)
	if borrowed || !bytes.Equal(data, s.data) {
		if err := p.remove(same); err != nil {
			return err
		}
		if want, data, err = p.place.edit(want, s.data); err != nil {
			return err
		}
		p.record(s, want, data)
	}
	if slices.ContainsFunc(adapters.Setups(), func(s adapters.Setup) bool { return s.Local == want.File }) {
		return p.exclude(want.Harness, want.File)
	}
	return nil
}

// edit returns a settings file with what it lacks of want, and the entry for that.
func (p Place) edit(want entry, data []byte) (_ entry, _ []byte, err error) {
	e := entry{Harness: want.Harness, File: want.File, Program: want.Program, Allows: want.Allows}
	doc, err := parse(data)
	if err == nil && e.Program != "" {
		doc.harness = e.Harness
		err = doc.addHooks(e.moments(), e.Program)
	}
	if err == nil && e.Allows {
		e.Rules, err = doc.addRules(rules(e.Harness))
	}
	if claude := claudeSetup(); err == nil && e.Harness == claude.Harness {
		hidden := ""
		if e.File == claude.Local {
			hidden = theirStatusLine(p.abs(claude.Shared))
		}
		err = doc.addStatusLine(&e, hidden)
	}
	if err != nil {
		return e, nil, fmt.Errorf("%s: %w", e.File, err)
	}
	return e, doc.bytes(), nil
}

func (e entry) moments() []adapters.Moment {
	setup, _ := Setup(string(e.Harness)) // an unknown one has none
	return slices.Concat(setup.Moments, setup.Loop, setup.Route)
}

// exclude tells git to ignore a file.
func (p *Plan) exclude(h adapters.Harness, file string) error {
	s, err := p.step(p.place.rel(filepath.Join(p.place.repo.Common, "info", "exclude")))
	if err != nil {
		return err
	}
	line := "/" + file
	listed := func(e entry) bool { return e.Line == line }
	own := func(e entry) bool { return listed(e) && e.Harness == h }
	switch {
	case len(removeLine(s.data, line)) == len(s.data):
		p.record(s, entry{Harness: h, Line: line}, addLine(s.data, line))
	case slices.ContainsFunc(p.manifest.Entries, listed) && !slices.ContainsFunc(p.manifest.Entries, own):
		p.record(s, entry{Harness: h, Line: line}, s.data) // so that it outlasts the other harness
	}
	return nil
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
	setups = plan.claim(setups, true)
	err = plan.remove(func(e entry) bool {
		return slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness == e.Harness })
	})
	if err == nil {
		err = plan.removeGitHook(setups)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; mend it and run this again", err)
	}
	return plan.settled(), nil
}

// remove undoes the chosen entries. Later ones in the same files were made on
// top of them, so those are undone first, and then made again.
func (p *Plan) remove(chosen func(entry) bool) error {
	var kept, undone []entry
	for _, e := range p.manifest.Entries {
		if chosen(e) || slices.ContainsFunc(undone, func(u entry) bool { return u.File == e.File }) {
			undone = append(undone, e)
		} else {
			kept = append(kept, e)
		}
	}
	p.manifest.Entries = kept
	for _, e := range slices.Backward(undone) {
		if err := p.undo(e); err != nil {
			return err
		}
	}
	for _, e := range slices.DeleteFunc(undone, chosen) {
		if err := p.redo(e); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) undo(e entry) error {
	s, err := p.step(e.File)
	switch {
	case err != nil:
		return err
	case s.gone:
	case bytes.Equal(s.data, e.After) || e.Whole && sameText(s.data, e.After):
		s.data, s.gone = e.Before, e.Created
	case e.Whole:
		s.Note = "it was edited after ratchet wrote it"
	case e.Line != "":
		s.data = removeLine(s.data, e.Line)
	default:
		doc, err := parse(s.data)
		if err == nil {
			err = doc.removeStatusLine(e)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.File, err)
		}
		doc.removeRules(e.Rules, e.Before)
		if e.Program != "" {
			doc.harness = e.Harness
			doc.removeHooks(e.moments(), e.Program, e.Before)
		}
		if s.data, s.gone = doc.bytes(), e.Created && strings.Trim(doc.text, "{} \t\r\n") == ""; s.gone {
			s.data = nil
		}
	}
	return nil
}

func (p *Plan) redo(e entry) error {
	if e.Line != "" {
		return p.exclude(e.Harness, strings.TrimPrefix(e.Line, "/"))
	}
	s, err := p.step(e.File)
	if err != nil {
		return err
	}
	if e.Whole {
		return p.addWhole(e.Harness, s, e.After)
	}
	e, data, err := p.place.edit(e, s.data)
	if err == nil {
		p.record(s, e, data)
	}
	return err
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
				if !slices.Contains(m.Folders, p.place.rel(dir)) {
					m.Folders = append(m.Folders, p.place.rel(dir))
				}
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
	if s.do != nil {
		return s.do()
	}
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
