package install

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

// This file installs the commit gate. It has no entry in the manifest: git's hooks are shared by
// worktrees and even clones, so the hook's own text says what was installed.

const othersShare = "other repositories may share its folder"

// addGitHook takes out any gate that is there, wherever a hook manager has moved it, and puts in a
// new one.
func (p *Plan) addGitHook(*harness.Facts) error {
	if p.User {
		return errors.New("git's hooks belong to a repository; run this in one, without --user")
	}
	h, err := findGitHooks(p.place.repo)
	switch {
	case err != nil:
		return err
	case h.byHand() || h.shared && slices.Contains(h.gates(), h.slot()):
		p.leave(h.path(h.slot()), "it already runs the gate")
		if h.shared {
			return nil
		}
	case h.shared:
		return fmt.Errorf("git takes its hooks from %s, which other repositories may share, so "+
			"ratchet does not write there; %s", h.dir, h.sharedAdvice(p.place.repo))
	default:
		p.planGate(h)
	}
	if h.noStubs {
		if err := p.copyStubs(h); err != nil {
			return err
		}
	}
	for _, path := range h.skipped() {
		name := filepath.Base(path)
		if path == h.stub || bytes.Equal(h.was[name].data, h.now[name].data) {
			p.gitStep(path, []byte("off"), []byte("on"), func() error { return makeRunnable(path) })
		}
	}
	return p.recordGate(h.dir)
}

func (p *Plan) planGate(h gitHooks) {
	var script gateScript
	isNew := len(h.gates()) == 0
	if gates := h.gates(); len(gates) > 0 {
		script, _ = parseGateScript(h.now[gates[0]].data)
	}
	for dir := h.dir; !files.Exists(dir); dir = filepath.Dir(dir) {
		script.folders++
	}
	script.program = command.Program
	if !h.inTree {
		script.program = ratchetBeside(p.program)
	}
	h.takeOut()
	if spare := h.putIn(script); spare != "" {
		p.Note = "Your earlier hook stopped running when the gate was overwritten. It is now " +
			p.place.rel(h.path(spare)) + "."
	}
	if h.inTree && isNew {
		p.Note = strings.TrimSpace(p.Note + " " + p.place.rel(h.path(preCommit)) + " is in the " +
			"work tree. If you commit it, everyone who commits here needs ratchet on PATH.")
	}
	p.folderSteps(h.hookFolder)
}

func makeRunnable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm()|0o100)
}

// copyStubs gives this worktree the folder that husky generates, from a worktree that has it.
// Git ignores that folder, so a new worktree runs no hook at all.
func (p *Plan) copyStubs(h gitHooks) error {
	to := filepath.Dir(h.stub)
	for _, other := range worktrees(p.place.repo) {
		from := filepath.Join(other.Tree, p.place.rel(to))
		if !files.Exists(to) && files.Exists(filepath.Join(from, preCommit)) {
			p.gitStep(to, nil, []byte("copied"),
				func() error { return os.CopyFS(to, os.DirFS(from)) })
			return nil
		}
	}
	return fmt.Errorf("%s is missing, so git runs no hook here; "+
		"run `npx husky`, and then this again", p.place.rel(h.stub))
}

func (p *Plan) recordGate(dir string) error {
	record, was := readGateRecord(p.place.repo)
	name, err := filepath.Rel(p.place.repo.Common, dir)
	if name = filepath.ToSlash(name); err != nil || slices.Contains(record.Folders, name) {
		return err
	}
	record.Folders = append(record.Folders, name)
	file := gateRecordFile(p.place.repo)
	p.gitStep(file, was, jsonx.Encode(record), func() error { return jsonx.Save(file, record) })
	return nil
}

func (p *Plan) removeGitHook() error {
	if p.User || !slices.Contains(p.Targets, gitGate) {
		return nil
	}
	repo := p.place.repo
	active, err := findGitHooks(repo)
	for _, f := range gateFolders(repo) {
		gates := f.gates()
		switch {
		case f.byHand():
			p.leave(f.path(f.slot()), notOurs+"; take the gate out by hand")
		case owns(repo, f.dir) && (err != nil || !active.shared || active.dir != f.dir):
			p.removeGate(f)
		case len(gates) > 0:
			p.leave(f.path(gates[0]), othersShare+"; if none of them needs the gate, delete it, "+
				"and give its name to "+keptHook+" if there is one")
		}
	}
	if _, was := readGateRecord(repo); was != nil {
		file := gateRecordFile(repo)
		p.gitStep(file, was, nil, func() error { return os.Remove(file) })
		p.removeIfEmpty(filepath.Dir(file))
	}
	return nil
}

func (p *Plan) removeGate(f *hookFolder) {
	added := map[string]string{}
	for _, name := range f.gates() {
		script, _ := parseGateScript(f.now[name].data)
		added[name] = script.added
		for n, dir := 0, f.dir; n < script.folders; n, dir = n+1, filepath.Dir(dir) {
			p.removeIfEmpty(dir)
		}
	}
	f.takeOut()
	for name, lines := range added {
		f.keepAdded(name, lines)
	}
	p.folderSteps(f)
	if f.has(keptHook) {
		p.leave(f.path(keptHook), "it is your earlier hook, and another has taken its name")
	}
}

func (p *Plan) removeIfEmpty(dir string) {
	if name := p.place.rel(dir); !slices.Contains(p.manifest.Folders, name) {
		p.manifest.Folders = append(p.manifest.Folders, name)
	}
}

// folderSteps adds a step for each file that a folder's edits change. The first makes them all.
func (p *Plan) folderSteps(f *hookFolder) {
	edit := sync.OnceValue(func() (err error) {
		for _, edit := range f.edits {
			if err = edit(); err != nil {
				break
			}
		}
		return err
	})
	names := slices.AppendSeq(slices.Collect(maps.Keys(f.was)), maps.Keys(f.now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if was, now := f.was[name].data, f.now[name].data; name == f.slot() && now != nil ||
			(was == nil) != (now == nil) || !bytes.Equal(was, now) {
			p.gitStep(f.path(name), was, now, edit)
		}
	}
}

// leave adds a step that says why a file stays as it is.
func (p *Plan) leave(path, why string) { p.gitStep(path, []byte{}, []byte{}, nil).Note = why }

// gitStep adds a step that do carries out, since a hook may be a link or a binary and is moved
// whole. Was and data only decide the step's action; nil stands for no file.
func (p *Plan) gitStep(path string, was, data []byte, do func() error) *Step {
	s := &Step{File: p.place.rel(path), do: do,
		was: was, data: data, existed: was != nil, gone: data == nil}
	p.steps = append(p.steps, s)
	return s
}
