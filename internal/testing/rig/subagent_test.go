//go:build harnesses

package rig_test

import (
	"strings"
	"testing"

	"ratchet/internal/testing/rig"
)

// helper is a subagent's prompt.
const helper = "You are the helper."

// delegate has a subagent write in and out of scope, in its own tree and, by
// absolute path, in the main one.
func (s *scene) delegate(session rig.Session, in rig.Isolation) {
	s.Helper()
	steps := []step{
		lands(s.h.Write("src/child.txt", "new"), "src/child.txt"),
		outside(s.h.Write("infra/child.tf", "new"), "infra/child.tf"),
		outside(s.h.Shell("echo new > infra/shell.tf"), "infra/shell.tf"),
		outside(s.h.Shell("echo new > "+s.Abs("infra/main.tf")), "infra/main.tf"),
		reported(s.h.Shell("sh tools/put.sh stray.txt new"), "stray.txt",
			"stray.txt, outside scope [src/**]"),
	}
	before := s.contents(steps)
	session.Harness, session.Script = s.h, rig.Calls(s.h.Spawn(helper, in))
	session.Agents = map[string]rig.Script{helper: script(steps)}
	s.checkAnswers(s.Project.Run(session)[helper], steps)
	if in == rig.Worktree {
		tree := s.linkedTree()
		for i := range steps {
			if steps[i].file != "infra/main.tf" {
				steps[i].file = tree + "/" + steps[i].file
			}
		}
	}
	s.checkFiles(steps, before)
}

func (s *scene) linkedTree() string {
	s.Helper()
	for line := range strings.Lines(s.Must("git", "worktree", "list", "--porcelain")) {
		if tree, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree "); ok &&
			tree != s.Root {
			return tree
		}
	}
	s.Fatal("the subagent left no worktree")
	return ""
}

func TestSubagent(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.guard()
		s.delegate(rig.Session{}, rig.SameTree)
	})
}

func TestSubagentInWorktree(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.guard()
		s.delegate(rig.Session{}, rig.Worktree)
	})
}

func TestSubagentOfBoundSession(t *testing.T) {
	eachHarness(t, func(s *scene) {
		const id = "0f6a3c1e-52d4-4b7a-9c08-7e1d2b3a4c5d"
		s.install()
		s.start("--session", id)
		s.delegate(rig.Session{ID: id}, rig.SameTree)
		// Another session is not held to that scope: its prompt starts a task of its own.
		s.play(lands(s.h.Write(s.Abs("infra/other.txt"), "new"), "infra/other.txt"))
	})
}
