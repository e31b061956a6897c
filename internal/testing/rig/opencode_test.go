//go:build harnesses

package rig_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// A session of OpenCode is slow to start, so each one here shows many things.

func eachOpenCode(t *testing.T, test func(*scene, rig.OpenCode)) {
	t.Parallel()
	for name, h := range map[string]rig.OpenCode{"1": {}, "2": {V2: true}} {
		t.Run(name, func(t *testing.T) { test(newScene(t, h), h) })
	}
}

// guardSteps is what each harness must do under a task in src.
func (s *scene) guardSteps(hookFile string) []step {
	return []step{
		lands(s.h.Write("src/new.txt", "new"), "src/new.txt"),
		passes(s.h.Read("infra/prod.tf")),
		outside(s.h.Write("infra/prod.tf", "changed"), "infra/prod.tf"),
		lands(s.h.Shell("echo line > src/line.txt"), "src/line.txt"),
		outside(s.h.Shell("echo line > infra/line.txt"), "infra/line.txt"),
		denied(s.h.Shell("rm "+hookFile), hookFile, "is protected"),
		{call: s.h.Shell("sh tools/put.sh infra/swept.txt x"),
			told: "that call changed infra/swept.txt"},
		{call: s.h.Shell("sh tools/put.sh infra/failed.txt x 3"),
			told: "that call changed infra/failed.txt"},
		s.undoes("removed 2 new ones"),
	}
}

// undoes is a call of `ratchet undo`, and what it must print.
func (s *scene) undoes(says string) step {
	return step{call: s.h.Shell(plain.Word(s.Ratchet+"/ratchet") + " undo"), told: says}
}

// playThenLoseHook plays the steps, takes the hook's program away, and expects
// a write in scope to be denied and the session to end all the same.
// The scene must have a copy of the programs that is its own.
func (s *scene) playThenLoseHook(session rig.Session, steps []step) rig.Transcript {
	s.Helper()
	steps = append(slices.Clone(steps),
		denied(s.h.Write("src/late.txt", "late"), "src/late.txt", "ratchet-hook failed"))
	hook := filepath.Join(s.Ratchet, "ratchet-hook")
	session.Harness, session.Script = s.h, func(c rig.Conversation) rig.Reply {
		if len(c.Turns) == len(steps)-1 {
			_ = os.Remove(hook) // if it stays, the last step fails
		}
		return script(steps)(c)
	}
	before := s.contents(steps)
	heard := s.Project.Run(session)
	s.checkAnswers(heard[rig.Lead], steps)
	s.checkFiles(steps, before)
	return heard
}

func TestOpenCode(t *testing.T) {
	eachOpenCode(t, func(s *scene, h rig.OpenCode) {
		s.moveRatchet(`it's my "bin"`)
		s.guard()
		const cue = "You are the subagent."
		child := []step{
			lands(h.Patch("*** Add File: src/patched.txt\n+new"), "src/patched.txt"),
			outside(h.Patch("*** Add File: src/half.txt\n+new\n*** Delete File: infra/prod.tf"),
				"infra/prod.tf"),
			outside(h.Patch("*** Add File:infra/tight.txt\n+new"), "infra/tight.txt"),
			{call: h.Shell("echo id=$OPENCODE_SESSION_ID"), told: "id=ses_"},
		}
		elsewhere := h.Shell("echo x > here.txt")
		elsewhere.Args["workdir"] = "infra"
		steps := append(s.guardSteps(".opencode/plugins/ratchet.local.js"),
			outside(elsewhere, "infra/here.txt"), passes(h.Spawn(cue, rig.SameTree)))
		if h.V2 {
			move := rig.Call{
				Tool: "execute",
				Args: rig.Args{"code": `return await tools.opencode.session_move({directory: "` +
					s.Home + `"})`},
			}
			steps = append(steps, denied(move, "", "could leave the guard behind"))
		}
		before := s.contents(child)
		heard := s.playThenLoseHook(rig.Session{Agents: map[string]rig.Script{cue: script(child)}},
			steps)
		s.checkAnswers(heard[cue], child)
		s.checkFiles(child, before)
		if calls := s.events(task.KindCall); !slices.ContainsFunc(calls, func(e task.Event) bool { return e.Agent != "" && e.Session == calls[0].Session }) {
			s.Errorf("no call was logged as a subagent's of the first session: %+v", calls)
		}
		s.finish() // so what OpenCode writes for itself is no stray
	})
}
