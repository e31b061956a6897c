package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
)

// This file installs the commit gate. It has no entry in the manifest: git's hooks are shared by
// worktrees and even clones, so the hook's own text says what was installed.

// keptSuffix ends the name of the hook that was there before ours.
const keptSuffix = ".before-ratchet"

// A gitHook is a repository's pre-commit hook, as it is now.
type gitHook struct {
	path   string
	data   []byte
	husky  bool // it is run by sh, whatever its mode and first line
	inTree bool // it may be committed, so it must not name this machine's paths
}

func findGitHook(repo git.Repo) (h gitHook, err error) {
	dir, err := repo.Line("rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return h, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return h, fmt.Errorf("git looks for hooks in %s, which is not a folder; "+
			"run `git config --unset core.hooksPath`", dir)
	}
	// Husky writes its "_" folder afresh at each npm install, and runs the hooks above it.
	if h.husky = filepath.Base(dir) == "_" && files.Exists(filepath.Join(dir, "h")); h.husky {
		dir = filepath.Dir(dir)
	}
	h.path = filepath.Join(dir, "pre-commit")
	h.inTree = files.Within(repo.Tree, dir) && !files.Within(repo.Common, dir)
	if h.data, err = os.ReadFile(h.path); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return h, err
}

func (h gitHook) runs() bool {
	info, err := os.Stat(h.path)
	return err == nil && (h.husky || info.Mode()&0o100 != 0 || filepath.Separator != '/')
}

func (p *Plan) addGitHook(*harness.Facts) error {
	if p.User {
		return errors.New("git's hooks belong to a repository; run this in one, without --user")
	}
	h, err := findGitHook(p.place.repo)
	if err != nil {
		return err
	}
	kept := h.path + keptSuffix
	script, ours := parseGateScript(h.data)
	switch {
	case ours:
	case runsGate(h.data):
		p.gitStep(h.path, h.data, h.data, nil).Note = "it already runs the gate"
		return nil
	case !files.Exists(h.path):
		data, _ := os.ReadFile(kept) // there is one only if an installation was cut short
		script.chain = h.chain(kept, data)
		for dir := filepath.Dir(h.path); !files.Exists(dir); dir = filepath.Dir(dir) {
			script.folders++
		}
	case files.Exists(kept):
		return fmt.Errorf("%s has replaced ratchet's hook, and %s holds an earlier one; "+
			"delete or rename the one that you do not need", p.place.rel(h.path), p.place.rel(kept))
	default:
		script.chain = h.chain(h.path, h.data)
		p.gitStep(kept, nil, []byte("moved"), func() error { return os.Rename(h.path, kept) })
	}
	script.program = command.Program
	if !h.inTree {
		script.program = ratchetBeside(p.program)
	}
	data := script.bytes()
	if ours && !h.runs() {
		h.data = []byte("switched off")
	}
	p.gitStep(h.path, h.data, data, func() error { return files.Write(h.path, data, 0o755) })
	return nil
}

func (p *Plan) removeGitHook() error {
	if p.User || !slices.Contains(p.Targets, gitGate) {
		return nil
	}
	h, err := findGitHook(p.place.repo)
	if err != nil && len(p.Targets) == 1 { // with more targets, still remove the others
		return err
	}
	kept := h.path + keptSuffix
	script, ours := parseGateScript(h.data)
	switch {
	case !ours && runsGate(h.data):
		p.gitStep(h.path, h.data, h.data, nil).Note = notOurs + "; take the gate out by hand"
	case !ours:
	case files.Exists(kept):
		restore := func() error { return os.Rename(kept, h.path) }
		p.gitStep(h.path, h.data, []byte("restored"), restore)
		p.gitStep(kept, []byte("moved"), nil, func() error { return nil })
	default:
		p.gitStep(h.path, h.data, nil, func() error {
			err, dir := os.Remove(h.path), h.path
			for range script.folders {
				dir = filepath.Dir(dir)
				_ = os.Remove(dir) // one that holds anything stays
			}
			return err
		})
	}
	return nil
}

// gitStep adds a step that do carries out, since a hook may be a link or a binary and is moved
// whole. Was and data only decide the step's action; nil stands for no file.
func (p *Plan) gitStep(path string, was, data []byte, do func() error) *Step {
	s := &Step{File: p.place.rel(path), do: do,
		was: was, data: data, existed: was != nil, gone: data == nil}
	p.steps = append(p.steps, s)
	return s
}

func (d *doctor) checkGitHook(*harness.Facts) bool {
	if d.root == "" {
		return false
	}
	h, err := findGitHook(d.repo)
	if err != nil || !runsGate(h.data) {
		return false
	}
	fix := runInstall(gitGate.ID)
	name := d.rel(h.path)
	switch script, ours := parseGateScript(h.data); {
	case !h.runs():
		d.add(Fail, name+" is not executable, so git skips it", fix)
	case !ours:
		d.add(Warn, name+" names the gate, but is not as ratchet wrote it, so it was not tried", "")
	case !script.works(d.root):
		d.add(Fail, name+" runs "+script.program+", which is missing or has no gate, "+
			"so every commit is refused", buildAdvice+", then "+fix)
	default:
		d.add(OK, name+" runs the gate before each commit", "")
	}
	return true
}
