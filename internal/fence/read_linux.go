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
	"ratchet/internal/task/snapshot"
)

// This file decides on a read, for a caller from whom something is hidden.

func (q *query) read(file seccomp.File) seccomp.Answer {
	t, tree, rel := q.at(file.Path)
	if t == nil || !t.Hides {
		return seccomp.Answer{}
	}
	p, gitDir := t.Policy, t.Task.Repo.Common
	holds := func(dir string) bool { return files.Within(dir, file.Path) }
	inGitDir := holds(gitDir)
	secret := slices.ContainsFunc(p.Secret, holds) || inGitDir && holds(filepath.Join(gitDir, layout.Checkpoints))
	hidden := tree != "" && t.rules.Check(access.Read, rel).Refuses()
	approved := func(dir snapshot.Path) bool { return holds(string(dir)) }
	switch isObject := inGitDir && strings.Contains(file.Path, "/objects/"); {
	case !secret && !hidden && (!isObject || t.InRun || !q.isGit()), files.Within(file.Path, p.Own), holds(p.Own),
		!secret && slices.ContainsFunc(q.handoff.Reads, approved):
		return seccomp.Answer{}
	case !secret && !t.InRun && q.isGit():
		// Git must read a file to see whether it has changed, and the commits have its content
		// anyway.
		call := q.gitCall(t)
		if call.Rule == guard.Hidden && !call.Allow && !q.runsWhole(t) {
			return q.deny(t, call.Decision, call.line)
		} else if isObject || call.name != "git hash-object" {
			return seccomp.Answer{}
		}
	}
	// To a program that only comes upon a hidden folder, it is empty. An error there would end
	// `go build ./...` or a test runner's search.
	named := func(arg string) bool { return strings.Contains(arg, filepath.Base(file.Path)) }
	if file.Type.IsDir() && q.Op == seccomp.Read && !slices.ContainsFunc(q.argv(), named) &&
		p.Config.Mode != contract.Warn {
		if empty := t.Task.Store().EmptyFolder(); empty != "" {
			return seccomp.Answer{Instead: empty}
		}
	}
	d := t.WithLift(q.lift(t, file.Path)).Decide(&shell.Reading{Effects: []shell.Effect{{Op: shell.Look, Path: file.Path}}})
	return q.deny(t, d, file.Path)
}
