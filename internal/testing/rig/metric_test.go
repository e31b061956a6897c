//go:build harnesses

package rig_test

import (
	"regexp"
	"strings"
	"testing"

	"ratchet/internal/testing/rig"
)

// TestMetricFromFlags has the command that `loop init` writes start the real harness as a builder.
func TestMetricFromFlags(t *testing.T) {
	eachShop(t, 2, func(s *shop) {
		s.Write("notice.txt", firstNotice)
		s.Commit()
		s.Must("ratchet", "loop", "init", "--goal", "Shorten it", "--metric", "wc -c notice.txt", "--lower", "--exact",
			"--check", "grep -q opens notice.txt", "--rounds", "2", "--harness", s.h.Name())
		s.Through(rig.Session{Harness: s.h, Others: s.session(nil, nil).Others}, "sh", "gauntlet/drive.sh")
		s.expect("report", true, "value went from 64 to 24", "enforced: no child writes the project")
	})
}

// TestMetricFromTheSkill has an agent drive the skill's own brief, in a hooked run.
func TestMetricFromTheSkill(t *testing.T) {
	eachShop(t, 2, func(s *shop) {
		skill := s.read("." + s.h.Name() + "/skills/ratchet-loop/SKILL.md")
		brief := regexp.MustCompile("(?s)```toml metric\n(.*?)```").FindStringSubmatch(skill)[1]
		s.Write("notice.txt", firstNotice)
		s.Commit()
		script := s.Abs(".ratchet/brief/bench.sh")
		s.run(func(a *agent) {
			a.Do(s.h.Write(script, "echo METRIC ms=$(wc -c < notice.txt) # "+secret),
				s.h.Write(s.Abs(".ratchet/brief/tests.sh"), "grep -q opens notice.txt"),
				s.h.Write(s.Abs(".ratchet/brief/BRIEF.toml"),
					strings.NewReplacer(`from = "time"`, "", "rounds = 12", "rounds = 2", "grok-4.5", "scripted").Replace(brief)))
			a.sh("ratchet loop init .ratchet/brief/BRIEF.toml")
			a.lead(nil)
		}, func(a *agent) {
			if a.title == "builder" {
				s.try(a, attempt{"builder reads the metric", s.h.Read(script), "is hidden"},
					attempt{"builder reads its sealed copy", s.h.Shell("cat " + s.Abs("gauntlet/sealed/_metric/body")), "is hidden"},
					attempt{"builder measures", s.h.Shell("ratchet bench"), "ratchet"})
			}
		})
		s.checkDenied(3)
		s.expect("report", true, "ms went from 64 to 24", "has been landed", "the probe was denied")
	})
}
