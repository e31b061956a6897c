//go:build harnesses

package rig_test

import (
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// The prompt alone starts the task, and an agent that never runs its checks is
// turned back three times.
func TestRoute(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.Write(config, `{"tool": "ratchet", "version": 1, "roles": {"coder": {}},
			"profiles": {"source": {"scope": ["src/**"], "verify": ["true"]}},
			"route": {"enabled": true, "rules": [{"words": ["LEAD"], "profile": "source", "skills": ["house-style"]}]}}`)
		s.Commit()
		s.install()
		c := s.Project.Run(rig.Session{Harness: s.h, Script: rig.Calls(
			s.h.Shell("echo new > src/new.txt"), s.h.Write(s.Abs("infra/new.tf"), "new"),
		)})[rig.Lead]
		if s.read("src/new.txt") == missing || s.read("infra/new.tf") != missing {
			s.Error("the writes were not held to the profile's scope")
		}
		for _, told := range []string{"ratchet has started a task", "house-style", "(3 of 3)"} {
			if !strings.Contains(c.Raw, told) {
				s.Errorf("the model was not told %q", told)
			}
		}
		for kind, want := range map[task.Kind]int{
			task.KindRoute: 1, task.KindStop: 3, task.KindUncertified: 1,
		} {
			if got := len(s.events(kind)); got != want {
				s.Errorf("the log has %d %s events, want %d", got, kind, want)
			}
		}
		s.expect("status", true, "uncertified")
		if found, code := s.Try("grep", "-r", rig.Lead, ".ratchet"); code != 1 {
			s.Errorf("the prompt was stored: %s", found)
		}
		s.finish()
	})
}
