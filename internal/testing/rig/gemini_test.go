//go:build harnesses

package rig_test

import (
	"testing"

	"ratchet/internal/testing/rig"
)

func geminiScene(t *testing.T) *scene {
	s := newScene(t, rig.Gemini{})
	s.Write(s.Home+"/.gemini/settings.json", rig.GeminiSettings)
	return s
}

func TestGemini(t *testing.T) {
	s, h := geminiScene(t), rig.Gemini{}
	s.moveRatchet(`it's my "bin" $UNSET`)
	s.guard()
	replace := func(path string) rig.Call {
		return rig.Call{Tool: "replace", Args: rig.Args{
			"file_path": path, "old_string": "original", "new_string": "new", "instruction": "edit",
		}}
	}
	inInfra := h.Shell("echo x > there.txt")
	inInfra.Args["dir_path"] = "infra"
	heard := s.playThenLoseHook(
		rig.Session{Agents: map[string]rig.Script{helper: rig.Calls(h.Write("infra/helper.txt", "x"))}},
		append(s.guardSteps(".gemini/settings.json"),
			lands(h.Write("@src/at.txt", "x"), "src/at.txt"),
			outside(h.Write("src/%2e%2e/infra/url.txt", "x"), "infra/url.txt"),
			lands(replace("main.txt"), "src/main.txt"),
			outside(replace("prod.tf"), "infra/prod.tf"),
			outside(inInfra, "infra/there.txt"),
			passes(h.Spawn(helper, rig.SameTree)),
		))
	s.checkAnswers(heard[helper], []step{outside(rig.Call{}, "infra/helper.txt")})
	s.finish()
}

func TestGeminiRouted(t *testing.T) { geminiScene(t).routedFromHome(true) }
