package task

import (
	"path/filepath"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// Policy returns what the guard holds the task's caller to.
func (t *Task) Policy(cfg *contract.Config, now time.Time) *guard.Policy {
	p := guard.NewPolicy(t.Repo.Tree, cfg, t.Contract, now)
	if t.Fault != nil {
		p.Lapse = t.Fault.Error()
	}
	return p
}

// bounds applies the path rule to what has changed in one work tree.
type bounds struct {
	site  *guard.Site
	rules *access.Rules
	tree  string
}

// bounds returns a contract's bounds. A nil contract has an empty scope.
func (t *Task) bounds(cfg *contract.Config, c *contract.Contract, tree string) bounds {
	if t.site == nil {
		t.site = &guard.NewPolicy(t.Repo.Tree, cfg, nil, time.Time{}).Site
	}
	return bounds{t.site, t.site.Rules(cfg, c), tree}
}

func (b bounds) protects(path string) bool {
	return filepath.IsAbs(path) || b.site.IsProtected(filepath.Join(b.tree, path))
}

// outside reports whether the task may not change the path.
func (b bounds) outside(path string) bool {
	answer := b.rules.Check(access.Write, path)
	switch {
	case b.protects(path):
		return true
	case answer == access.OutOfScope: // a scope inside a submodule lets that move to a new commit
		return !b.rules.Reaches(path) || !files.Exists(filepath.Join(b.tree, path, ".git"))
	}
	return answer.Refuses()
}

// counts reports whether the path is anything but build output.
func (b bounds) counts(path string) bool {
	return b.rules.Check(access.Write, path) != access.Scratch || b.outside(path)
}

// worthKeeping reports whether a file is the user's: neither build output, nor git's or ratchet's
// own state.
func worthKeeping(cfg *contract.Config, tree, path string) bool {
	within := func(dir string) bool {
		return files.Within(filepath.FromSlash(dir), filepath.FromSlash(path))
	}
	return !cfg.Scratch.Match(path) && !cfg.Scratch.Covers(path) && !within(".git") &&
		!within(layout.State) && (!within(layout.Run) || !layout.Has(tree, layout.Ledger))
}
