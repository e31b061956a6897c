package task

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// clockSlack is how far a clock may go back unremarked, as when it is corrected.
const clockSlack = 5 * time.Minute

// Policy returns what the guard holds the task's caller to.
func (t *Task) Policy(cfg *contract.Config, now time.Time) *guard.Policy {
	p := &guard.Policy{Site: t.site(), Host: shell.Local(), Config: cfg, Contract: t.Contract, Undoes: t.undoer()}
	p.Drafts = t.path(layout.Drafts)
	switch {
	case t.Fault != nil:
		p.Lapse = t.Fault.Error()
	case t.Expired(now):
		p.Contract = nil
		p.Lapse = fmt.Sprintf("task %s expired at %s. Ask the user to run `ratchet task amend --ttl 8h`, or `ratchet task start` for a new one.",
			t.ID, t.Contract.Expires.Format(time.RFC3339))
	case t.Contract != nil && t.Contract.Created.Sub(now) > clockSlack:
		p.Contract = nil
		p.Lapse = fmt.Sprintf("the clock has gone back to before %s, when task %s began, so the task may have expired. "+
			"Ask the user to set the clock, or to run `ratchet task amend --ttl 8h`.", t.Contract.Created.Format(time.RFC3339), t.ID)
	}
	return p
}

// Expired reports whether the task has a contract whose time is up.
func (t *Task) Expired(now time.Time) bool {
	return t.Contract != nil && !now.Before(t.Contract.Expires)
}

// gitGuarded is what, in a git folder, can turn off hooks or blind the sweep.
var gitGuarded = []string{"hooks", "config", "config.worktree", "info/exclude", "ratchet"}

func (p *Project) site() guard.Site { return p.siteOf(p.trees()) }

func (p *Project) siteOf(trees []string) guard.Site {
	resolve := p.resolve
	s := guard.Site{Trees: trees, ProtectedNames: append(make([]string, 0, 24), layout.State), Protected: make([]string, 0, 64)}
	protect := func(dir string, names ...string) {
		for _, name := range names {
			s.Protected = append(s.Protected, resolve(filepath.Join(dir, name)))
		}
	}
	var user listing
	userHome := os.Getenv("HOME")
	if filepath.IsAbs(userHome) {
		user = listed(resolve(userHome), resolve)
	}
	for _, setup := range adapters.Setups() {
		s.ProtectedNames = append(s.ProtectedNames, setup.Settings...)
		home := setup.Home(os.Getenv)
		if home == "" {
			continue
		}
		if rel, below := strings.CutPrefix(home, userHome+"/"); below && filepath.IsLocal(rel) && rel == filepath.Clean(rel) && rel != "." && user.lacks(rel) {
			home = user.real(rel)
			for _, name := range setup.UserSettings {
				s.Protected = append(s.Protected, home+"/"+name)
			}
		} else {
			protect(home, setup.UserSettings...)
			home = resolve(home)
		}
		for _, glob := range setup.Notes {
			s.FreeGlobs = append(s.FreeGlobs, filepath.ToSlash(home)+"/"+glob)
		}
	}
	var root listing
	for _, tree := range s.Trees {
		top := listed(resolve(tree), resolve)
		for _, name := range s.ProtectedNames {
			s.Protected = append(s.Protected, top.real(name))
		}
		if tree == p.Root {
			root = top
		}
	}
	if p.Repo.Dir != "" {
		protect(p.Repo.Common, "hooks") // the only one that people make a link
		for _, name := range gitGuarded {
			s.Protected = append(s.Protected, p.Repo.Common+filepath.FromSlash("/"+name))
		}
	}
	if p.Repo.Dir != p.Repo.Common {
		protect(p.Repo.Tree, ".git")
		protect(p.Repo.Dir, gitGuarded...)
	}
	for _, tree := range slices.Compact([]string{p.Root, p.Repo.Tree}) {
		if (tree != p.Root || !root.lacks("gauntlet")) && files.Exists(filepath.Join(tree, "gauntlet", "log.jsonl")) {
			protect(tree, "gauntlet")
		}
	}
	if self, err := os.Executable(); err == nil {
		if runtime.GOOS != "linux" { // where it is real already
			self = resolve(self)
		}
		for _, name := range []string{"ratchet", adapters.HookProgram} {
			s.Protected = append(s.Protected, filepath.Join(filepath.Dir(self), name+filepath.Ext(self)))
		}
	}
	s.Free, s.Kept = p.tempFolders(resolve)
	s.FoldsCase = p.foldsCase()
	return s
}

func (p *Project) trees() []string {
	trees := []string{p.Root, p.Repo.Tree}
	if p.Repo.Dir != "" {
		trees = append(trees, p.Repo.Linked()...)
	}
	slices.Sort(trees)
	return slices.Compact(trees)
}

// tempFolders returns TMPDIR and the system's usual temp folders. A home is
// never one of them, wherever it is, and nor are the project's neighbours when
// it lies in a temp folder other than the one in use.
func (p *Project) tempFolders(resolve func(string) string) (free, kept []string) {
	free = []string{resolve(os.TempDir())}
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		if dir = resolve(dir); dir == free[0] {
			continue
		}
		free = append(free, dir)
		for top := p.Root; files.Within(dir, top) && top != dir; top = filepath.Dir(top) {
			if filepath.Dir(top) == dir && !files.Within(free[0], p.Root) {
				kept = append(kept, top)
			}
		}
	}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		kept = append(kept, resolve(home))
	}
	return free, kept
}

func (p *Project) foldsCase() bool {
	other, err := os.Stat(filepath.Join(p.Root, ".RATCHET"))
	if err != nil {
		return false
	}
	ours, err := os.Stat(p.path(layout.State))
	return err == nil && os.SameFile(ours, other)
}
