package task

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
)

// This file has what the gates need to know of tasks.

// ProtectedNames returns what no contract lets a change touch, by how the paths end.
func ProtectedNames(repo git.Repo) []string {
	p := &Project{Root: repo.Tree, Repo: repo, resolve: filepath.Clean}
	return p.siteOf([]string{repo.Tree}).ProtectedNames
}

// RunCheck runs one verify command in dir, and records nothing.
func RunCheck(ctx context.Context, dir, command string, timeout time.Duration, out io.Writer) (Check, error) {
	return runCheck(ctx, dir, command, timeout, out)
}

// InTicket reports whether the project was found from a loop builder's
// worktree, which answers to its ticket and to no task.
func (p *Project) InTicket() bool {
	return slices.ContainsFunc(p.trees(), func(tree string) bool {
		return files.Within(filepath.Join(tree, layout.Tickets), p.Repo.Tree)
	})
}

// JustDone returns the task that ended last, if it was done and HEAD was then
// at head, which is "" before the first commit. Else it returns nil.
func (p *Project) JustDone(head string) *Task {
	var last *Task
	var ended Result
	for _, t := range p.All() {
		// A record that cannot be read is of a task that nobody can mend any more.
		if r, _ := t.Result(); r != nil && !r.Time.Before(ended.Time) {
			last, ended = t, *r
		}
	}
	if ended.Outcome != Done || ended.Head != head {
		return nil
	}
	return last
}

// NotItsDoing returns a test for the files that the task does not answer for,
// as they are on the disk: those that stood so when it began or were accepted
// since, and those that another task wrote.
func (t *Task) NotItsDoing() (func(path string) bool, error) {
	base, err := t.base()
	if err != nil {
		return nil, err
	}
	known := base.Dirty
	if name := t.nameOf(t.Repo.Tree); name != base.Tree {
		known = base.Others[name].Accepted
	}
	s, others := &survey{Repo: t.Repo, project: t.Project, taken: prints{}}, t.writtenByOthers()
	return func(path string) bool {
		was := known[path]
		return others[path] || was.ID != "" && s.print(path, was).ID == was.ID
	}, nil
}
