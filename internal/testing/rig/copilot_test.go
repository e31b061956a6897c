//go:build harnesses

package rig_test

import (
	"strings"
	"testing"

	"ratchet/internal/testing/rig"
)

func TestCopilot(t *testing.T) {
	h := rig.Copilot{}
	s := newScene(t, h)
	s.moveRatchet(`it's my "bin" $UNSET`)
	s.guard()
	heard := s.playThenLoseHook(
		rig.Session{Agents: map[string]rig.Script{helper: rig.Calls(h.Write("infra/helper.txt", "x"))}},
		asked(append(s.guardSteps(".github/hooks/ratchet.local.json"),
			passes(h.Spawn(helper, rig.SameTree)))...))
	s.checkAnswers(heard[helper], asked(outside(rig.Call{}, "infra/helper.txt")))
	s.finish()
}

// asked has the steps expect our question about a write outside the scope, and not our denial. With
// nobody to answer, Copilot CLI denies the call and shows the model that question.
func asked(steps ...step) []step {
	for i := range steps {
		steps[i].told = strings.Replace(steps[i].told, " is outside scope", ", outside the task's scope", 1)
	}
	return steps
}

func TestCopilotRouted(t *testing.T) { newScene(t, rig.Copilot{}).routedFromHome(true) }

// Copilot CLI also runs the hook in Claude Code's settings. With both, a write counts once.
func TestCopilotWithClaudesHook(t *testing.T) {
	t.Parallel()
	for _, installed := range []string{"claude", "claude,copilot"} {
		t.Run(installed, func(t *testing.T) {
			h := rig.Copilot{}
			s := newScene(t, h)
			s.Must("ratchet", "install", "--yes", "--harness", installed)
			s.start("--hide", "tools/noop.sh", "--max-writes", "2")
			grep := func(paths ...string) rig.Call {
				return rig.Call{Tool: "grep", Args: rig.Args{"pattern": "true", "paths": paths}}
			}
			s.play(asked(append(s.inAndOut(),
				lands(h.Shell("echo line > src/line.txt"), "src/line.txt"),
				outside(h.Shell("echo line > infra/line.txt"), "infra/line.txt"),
				denied(h.Write("src/third.txt", "x"), "src/third.txt", "budget of 2 writes"),
				denied(h.Read(s.Abs("tools/noop.sh")), "", "is hidden"),
				passes(grep("src", "infra")),
				denied(grep("src", "tools"), "", "hidden"),
			)...)...)
		})
	}
}
