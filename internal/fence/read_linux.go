package fence

import (
	"path/filepath"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/seccomp"
)

// This file decides on a read, for a caller from whom something is hidden.

func (q *query) read(file seccomp.File) (a seccomp.Answer) {
	t, tree, rel := q.at(file.Path)
	if t == nil || !t.Hides {
		return a
	}
	p, gitDir := t.Policy, t.Task.Repo.Common
	holds := func(dir string) bool { return files.Within(dir, file.Path) }
	secret := slices.ContainsFunc(p.Secret, holds) ||
		holds(gitDir) && holds(filepath.Join(gitDir, layout.Checkpoints))
	hidden := tree != "" && t.rules.Check(access.Read, rel).Refuses()
	isObject := holds(gitDir) && strings.Contains(file.Path, "/objects/")
	switch {
	case holds(p.Own), files.Within(file.Path, p.Own):
		return a
	case secret:
	case !hidden && !isObject, anyHolds(q.handoff.Reads, file.Path):
		return a
	case q.isGit() && !t.InRun:
		// Git must read a file to see whether it has changed. So its command decides.
		if call := q.gitCall(t); call.Rule == guard.Hidden && !call.Allow && !q.runsWhole(t) {
			return q.deny(t, call.Decision, call.line)
		} else if !hidden || call.name != "git hash-object" {
			return a
		}
	case !hidden:
		return a
	}
	// To a program that only comes upon a hidden folder, it is empty. An error there would end
	// `go build ./...` or a test runner's search.
	isListing := file.Type.IsDir() && q.Op == seccomp.Read
	if isListing && p.Config.Mode != contract.Warn && !q.names(file) {
		if a.Instead = t.Task.Store().EmptyFolder(); a.Instead != "" {
			return a
		}
	}
	look := &shell.Reading{Effects: []shell.Effect{{Op: shell.Look, Path: file.Path}}}
	return q.deny(t, t.WithLift(q.lift(t, file.Path)).Decide(look), file.Path)
}

// names reports whether the process was told to open a folder, and has not found it in another.
func (q *query) names(dir seccomp.File) bool {
	return !q.InFolder && slices.ContainsFunc(q.argv(), func(arg string) bool {
		return strings.Contains(arg, filepath.Base(dir.Path))
	})
}
