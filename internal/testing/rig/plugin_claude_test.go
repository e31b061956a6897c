//go:build harnesses

package rig_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// source is this repository's root, where .ci/harnesses runs the tests.
var source, _ = filepath.Abs(".")

// installPlugin has the real Claude Code install the plugin, from a copy of this repository's marketplace.
func (s *scene) installPlugin() {
	s.Helper()
	market, claude := filepath.Join(s.Home, "market"), filepath.Join(s.Harnesses, "claude")
	s.Must("sh", "-c", `mkdir "$0" && cp -R "$1/.claude-plugin" "$1/plugin" "$0"`, market, source)
	for _, path := range []string{market, market + "/plugin"} {
		if said := s.Must(claude, "plugin", "validate", path); !strings.Contains(said, "Validation passed\n") {
			s.Error(said)
		}
	}
	s.Must(claude, "plugin", "marketplace", "add", market)
	s.Must(claude, "plugin", "install", "ratchet@ratchet")
}

func TestClaudePlugin(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*scene){
		"alone": func(s *scene) {
			s.Path += ":" + s.Ratchet
			s.start()
			s.expect("doctor --harness claude", true, "the plugin denied a write")
			s.play(lands(s.h.Write(s.Abs("src/new.txt"), "new"), "src/new.txt"),
				outside(s.h.Write(s.Abs("infra/new.tf"), "new"), "infra/new.tf"),
				denied(s.h.Shell("rm ~/.claude/plugins/cache/ratchet/ratchet/0.2.0/hooks/run.sh"), "infra/new.tf", "protected"),
				denied(s.h.Shell("rm ~/market/plugin/hooks/run.sh"), "infra/new.tf", "protected"))
			c := s.Project.Run(rig.Session{Harness: typing{s.h, "/ratchet:ratchet-loop"}, Script: rig.Calls(s.h.Shell("true"))})[rig.Lead]
			if heard := c.Prompt + c.Turns[0].Answer; !strings.Contains(heard, "## Draft the brief") || !strings.Contains(heard, "ratchet:ratchet-judge") {
				s.Error("the model was not given the skill and the roles")
			}
		},
		"beside an install": func(s *scene) {
			s.Path += ":" + s.Ratchet
			s.guard()
			write := s.h.Write(s.Abs("infra/new.tf"), "new")
			s.Project.Run(rig.Session{Harness: s.h, Script: rig.Play(func(a *rig.Actor) {
				denial := a.Do(write)
				s.Try("ratchet", "allow", find(regexp.MustCompile(`ratchet allow (\w+)`), denial))
				a.Do(write)
			})})
			if calls := s.events(task.KindCall); len(calls) != 2 {
				s.Errorf("two calls were logged as %+v", calls)
			}
			if s.read("infra/new.tf") != "new" {
				s.Error("the call that was allowed once did not run")
			}
		},
		"with no ratchet": func(s *scene) {
			write := s.h.Write(s.Abs("src/new.txt"), "new")
			s.play(denied(write, "src/new.txt", "go install"))
			s.Write(config, `{"of": "another tool"}`)
			s.play(lands(write, "src/new.txt"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, rig.Claude{})
			s.installPlugin()
			test(s)
		})
	}
}

func TestClaudePluginRunsTheLoop(t *testing.T) {
	s := newShop(t, rig.Claude{}, 1)
	s.Must("ratchet", "uninstall", "--harness", "claude")
	s.installPlugin()
	s.run(func(a *agent) {
		a.typePrefix = "ratchet:"
		a.sh("ratchet loop init brief/BRIEF.toml")
		a.lead(nil)
	}, nil)
	s.expect("report", true, "has been landed", "the probe was denied")
}
