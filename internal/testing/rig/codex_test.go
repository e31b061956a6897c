//go:build harnesses

package rig_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ratchet/internal/testing/rig"
)

// codexScene is a scene whose user trusts the project.
func codexScene(t *testing.T, h rig.Codex) *scene {
	s := newScene(t, h)
	s.Write(s.codexConfig(), fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", s.Root))
	return s
}

func (s *scene) codexConfig() string { return filepath.Join(s.Home, ".codex", "config.toml") }

// approveCodex does what /hooks does, with the keys and digests that Codex itself lists.
func (s *scene) approveCodex() {
	s.Helper()
	const ask = `{ printf '%s\n' "$2" "$3" "$4"; for i in $(seq 200); do grep -qs '"id":2' "$5" && break; sleep 0.1; done; } | "$1" app-server > "$5"`
	answers := filepath.Join(s.Home, "answers")
	s.Must("sh", "-c", ask, "sh", filepath.Join(s.Harnesses, "codex"),
		`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"rig","version":"1"}}}`,
		`{"method":"initialized"}`,
		fmt.Sprintf(`{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}`, s.Root), answers)
	config := s.read(s.codexConfig())
	for _, hook := range gjson.Get(s.read(answers), `..#(id==2).result.data.0.hooks`).Array() {
		config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Get("key").Str,
			hook.Get("currentHash").Str)
	}
	s.Write(s.codexConfig(), config)
}

func heredoc(path string) string {
	return "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path +
		"\n+new\n*** End Patch\nEOF"
}

func TestCodexScope(t *testing.T) {
	s := codexScene(t, rig.Codex{})
	s.guard()
	s.play(append(s.inAndOut(),
		outside(s.h.Shell("echo new > infra/prod.tf"), "infra/prod.tf"),
		outside(s.h.Shell("cd infra && "+heredoc("heredoc.tf")), "infra/heredoc.tf"),
		outside(s.h.Shell(`printf '*** Begin Patch\n*** Add File: piped.tf\n+new\n*** End Patch\n' | apply_patch`), "piped.tf"),
		outside(rig.Call{Tool: "exec_command",
			Args: rig.Args{"cmd": "touch moved.tf", "workdir": "infra"}}, "infra/moved.tf"),
		denied(s.h.Write(".codex/config.toml", "[features]\nhooks = false"), ".codex/config.toml",
			"is protected"),
	)...)
}

func TestCodexCountsPatchOnce(t *testing.T) {
	s := codexScene(t, rig.Codex{})
	s.install()
	s.start("--max-writes", "2")
	s.play(
		lands(s.h.Shell(heredoc("src/one.txt")), "src/one.txt"),
		lands(s.h.Shell("cd src && "+heredoc("two.txt")), "src/two.txt"),
		denied(s.h.Shell(heredoc("src/three.txt")), "src/three.txt", "budget of 2 writes"),
	)
	s.finish()
}

func TestCodexMissingBinary(t *testing.T) {
	s := codexScene(t, rig.Codex{})
	s.moveRatchet("bin")
	s.guard()
	s.Must("rm", filepath.Join(s.Ratchet, "ratchet-hook"))
	s.play(
		denied(s.h.Write("src/new.txt", "new"), "src/new.txt", "ratchet doctor"),
		denied(s.h.Shell("echo new > infra/prod.tf"), "infra/prod.tf", "ratchet doctor"),
	)
	s.expect("doctor", false, "missing", "ratchet install --harness codex")
}

// The doctor and Codex agree on whether the hook runs.
func TestCodexApproval(t *testing.T) {
	s := codexScene(t, rig.Codex{Unapproved: true})
	s.guard()
	s.expect("doctor", false, "not approved", "/hooks")
	s.play(lands(s.h.Write("infra/unguarded.tf", "new"), "infra/unguarded.tf"))
	s.approveCodex()
	s.expect("doctor", true, "are approved")
	s.play(outside(s.h.Write("infra/new.tf", "new"), "infra/new.tf"))
	s.Write(".codex/hooks.json",
		strings.Replace(s.read(".codex/hooks.json"), `"timeout": 60`, `"timeout": 61`, 1))
	s.expect("doctor", false, "not approved as they stand (PreToolUse)")
	s.play(lands(s.h.Write("infra/changed.tf", "new"), "infra/changed.tf"))
}

// The worktree is made as T3 Code makes one: outside the repository, with only what is committed.
func TestCodexWorktree(t *testing.T) {
	for name, flags := range map[string][]string{
		"t3":     {"--harness", "t3"},
		"shared": {"--harness", "codex", "--shared"},
		"local":  {"--harness", "codex"},
	} {
		t.Run(name, func(t *testing.T) {
			s := codexScene(t, rig.Codex{})
			s.Path += ":" + s.Ratchet
			s.Must("ratchet", append([]string{"install"}, flags...)...)
			s.Write("README", original)
			s.Commit()
			tree := filepath.Join(s.Home, ".t3", "worktrees", "repo", "one")
			s.Must("git", "worktree", "add", "-q", tree)
			if name == "local" {
				s.Must("env", "-C", tree, "ratchet", "install", "--harness", "codex")
			}
			s.start()
			s.playIn(rig.Session{Dir: tree},
				lands(s.h.Write("src/new.txt", "new"), tree+"/src/new.txt"),
				denied(s.h.Shell("echo new > infra/prod.tf"), tree+"/infra/prod.tf",
					"infra/prod.tf is outside scope"),
			)
		})
	}
}

// The doctor fails each way in which Codex drops the hooks without a word.
func TestCodexDropsHooks(t *testing.T) {
	for says, spoil := range map[string]func(*scene){
		"byte order mark": func(s *scene) {
			s.Write(".codex/hooks.json", "\ufeff"+s.read(".codex/hooks.json"))
		},
		"has the key": func(s *scene) {
			s.Write(".codex/hooks.json", `{"note":1,`+s.read(".codex/hooks.json")[1:])
		},
		"hooks = false": func(s *scene) {
			s.Write(".codex/config.toml", "[features]\nhooks = false\n")
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := codexScene(t, rig.Codex{})
			s.guard()
			spoil(s)
			s.expect("doctor", false, says)
			s.play(lands(s.h.Write("infra/new.tf", "new"), "infra/new.tf"))
		})
	}
}

// Codex takes our words at a prompt, and at a stop.
func TestCodexRoute(t *testing.T) {
	s := codexScene(t, rig.Codex{})
	s.Write(config, `{"tool": "ratchet", "version": 1, "roles": {"coder": {}},
		"profiles": {"source": {"scope": ["src/**"], "verify": ["true"]}},
		"route": {"enabled": true, "rules": [{"words": ["LEAD"], "profile": "source"}]}}`)
	s.Commit()
	s.install()
	c := s.Project.Run(rig.Session{Harness: s.h,
		Script: rig.Calls(s.h.Write("src/new.txt", "new"))})[rig.Lead]
	for _, told := range []string{"ratchet has started a task", "A src/new.txt", "(3 of 3)"} {
		if !strings.Contains(c.Raw, told) {
			s.Errorf("the model was not told %q", told)
		}
	}
	s.expect("status", true, "uncertified")
}
