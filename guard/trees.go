package guard

import (
	"slices"
	"strings"

	"ratchet/guard/shell"
)

// This file lets a task make linked work trees. Each has the task's scope.

// addsTree reports whether an effect makes a work tree of the project, out of the way of its files:
// outside it, in a hidden folder or in one for work trees.
func (p *Policy) addsTree(e shell.Effect) bool {
	if !e.Worktree || p.Strict || p.Contract == nil || p.Contract.ReadOnly ||
		!slices.Contains(p.Trees, e.From) {
		return false
	}
	entries, _ := p.Host.ReadDir(e.Path) // git takes a folder that is empty, or not there
	if len(entries) > 0 {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(p.Trees), func(t string) bool { return t == e.Path })
	_, key := (&Site{Trees: others, FoldsCase: p.FoldsCase}).Locate(e.Path)
	top, _, _ := strings.Cut(key, "/")
	return key == "" || (top[0] == '.' || strings.HasSuffix(top, "trees")) && top != ".git" &&
		!p.Rules(p.Config, p.Contract).Forbids(key)
}

// withNewTrees returns the policy for the rest of a call that makes work trees.
func (p *Policy) withNewTrees(call *shell.Reading) *Policy {
	for _, e := range call.Effects {
		if p.addsTree(e) {
			next := *p
			next.Trees = append(slices.Clip(p.Trees), e.Path)
			p = &next
		}
	}
	return p
}
