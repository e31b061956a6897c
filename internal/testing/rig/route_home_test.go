//go:build harnesses

package rig_test

import (
	"strings"
	"testing"

	"ratchet/internal/testing/rig"
)

// routedFromHome shows the rest of a harness's events, with the user's own copy
// and a session that starts in a subfolder: the prompt starts a task, a warning
// reaches the model, a stop is turned back if the harness allows that, and the task ends with the
// session.
func (s *scene) routedFromHome(holdsStops bool) {
	s.Helper()
	s.Write(config, `{"tool": "ratchet", "version": 1, "mode": "warn", "roles": {"coder": {}},
		"profiles": {"code": {"scope": ["src/**"], "verify": ["true"]}},
		"route": {"enabled": true, "fallback": {"profile": "code"}}}`)
	s.Commit()
	s.install("--user")
	s.Path += ":" + s.Ratchet
	c := s.Project.Run(rig.Session{Harness: s.h, Dir: "src", Script: rig.Play(func(a *rig.Actor) {
		a.Do(s.h.Write("new.txt", "new"))
		a.Do(s.h.Write("../infra/new.txt", "new"))
		a.Do(s.h.Shell("rm ../infra/new.txt"))
		a.Stop()
		a.Do(s.h.Shell("ratchet check"))
	})})[rig.Lead]
	if !strings.Contains(c.Prompt, "ratchet has started a task") {
		s.Errorf("the model was not given the brief:\n%s", c.Prompt)
	}
	want := map[int]string{1: "warn mode: infra/new.txt is outside scope"}
	// it keeps file tools below its folder, and gives the model no warning
	if s.h == (rig.Gemini{}) {
		clear(want)
	}
	turns := 3
	if holdsStops {
		want[3], turns = "ratchet holds this turn open", 5
	}
	if len(c.Turns) != turns {
		s.Fatalf("the agent had %d turns, want %d", len(c.Turns), turns)
	}
	for i, text := range want {
		if !strings.Contains(c.Turns[i].Answer, text) {
			s.Errorf("after turn %d the model was not told %q", i, text)
		}
	}
	if _, neverEnds := s.h.(rig.OpenCode); !neverEnds {
		s.expect("task list", true, " done ", "changed src/new.txt")
	}
}

func TestRoutedTaskEndsWithItsSession(t *testing.T) {
	ends := func(s *scene) {
		s.Write(config, `{"tool": "ratchet", "version": 1, "roles": {"coder": {}},
			"profiles": {"code": {"scope": ["src/**"]}},
			"route": {"enabled": true, "fallback": {"profile": "code"}}}`)
		s.Commit()
		s.install()
		s.Project.Run(rig.Session{Harness: s.h, Script: rig.Calls(s.h.Shell("echo new > src/new.txt"))})
		s.expect("task list", true, " done ", "changed src/new.txt")
	}
	eachHarness(t, ends)
	t.Run("codex", func(t *testing.T) { ends(codexScene(t, rig.Codex{})) })
}

func TestOpenCodeRouted(t *testing.T) {
	eachOpenCode(t, func(s *scene, h rig.OpenCode) { s.routedFromHome(h.V2) })
}

func TestPiRouted(t *testing.T) { newScene(t, rig.Pi{}).routedFromHome(true) }
