//go:build harnesses

package rig_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// started is a harness that is started with the line that `install --fence` prints.
type started struct {
	rig.Harness
	args []string
}

func (h started) Launch(modelURL, prompt string) rig.Launch {
	l := h.Harness.Launch(modelURL, prompt)
	l.Args = append(l.Args, h.args...)
	return l
}

// fence installs the hook and the fence, and does what the installer says.
func (s *scene) fence(flags ...string) {
	s.Helper()
	s.Path = s.Ratchet + ":" + s.Path
	out := s.Must("ratchet", append([]string{"install", "--fence", "--harness", s.h.Name()}, flags...)...)
	if line := regexp.MustCompile(`Start it with:\s+(.*)`).FindStringSubmatch(out); line != nil {
		words := strings.Fields(strings.Replace(line[1], `"$PATH"`, s.Path, 1))
		s.Env, s.h = append(s.Env, words[0]), started{s.h, words[2:]}
	}
}

func (s *scene) says(command, words string) step { return step{call: s.h.Shell(command), told: words} }

const refusal = "ratchet: refused: infra/prod.tf is outside scope [src/**]"

func (s *scene) fencedSteps() []step {
	return []step{
		s.says("sh tools/empty.sh && ratchet undo --last && cat src/draft.txt", "uncommitted"),
		lands(s.h.Shell("sh tools/put.sh src/main.txt new"), "src/main.txt"),
		denied(s.h.Shell("sh tools/put.sh infra/prod.tf new"), "infra/prod.tf", refusal),
		passes(s.h.Shell("echo 'it'\\''s' > probe.txt && cat probe.txt | wc -c && rm probe.txt")),
		s.says("sh tools/abandon.sh", "is for people"),
		s.says("ratchet check", "1 of 1 check passed"),
		s.says("ratchet done", "none out of scope"),
	}
}

func (s *scene) startFenced(flags ...string) {
	s.Write("tools/abandon.sh", "ratchet task abandon")
	s.Write("tools/empty.sh", ": > src/draft.txt")
	s.Commit()
	s.Write("src/draft.txt", "uncommitted")
	s.start(flags...)
}

func TestFence(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]rig.Harness{
		"claude": rig.Claude{}, "grok": rig.Grok{}, "codex": rig.Codex{}, "opencode1": rig.OpenCode{},
		"opencode2": rig.OpenCode{V2: true}, "pi": rig.Pi{}, "gemini": rig.Gemini{}, "copilot": rig.Copilot{},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, h)
			s.prepareHome()
			s.fence()
			s.startFenced()
			if out, _ := s.Try("ratchet", "doctor"); !strings.Contains(out, "refused a script's write") {
				s.Errorf("the doctor says:\n%s", out)
			}
			s.play(s.fencedSteps()...)
			if refused, swept := s.events(task.KindFence), s.events(task.KindSweep); len(refused) != 2 || swept != nil {
				s.Errorf("the fence logged %v, and the sweep %v", refused, swept)
			}
			// The hook takes snapshots until it has seen the fence work, and in Codex always.
			snapshots, _ := filepath.Glob(s.Abs(".git/ratchet/checkpoints/latest/*"))
			latest, _ := os.ReadFile(snapshots[0])
			if swept := !strings.Contains(string(latest), "empty.sh"); swept != (name == "codex") {
				s.Errorf("the last call with snapshots is %.400s", latest)
			}
		})
	}
}

// prepareHome gives the harness the settings that it needs to start, and to trust the project.
func (s *scene) prepareHome() {
	s.Write(s.Home+"/.gemini/settings.json", rig.GeminiSettings)
	s.Write(s.codexConfig(), fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", s.Root))
}

// The fence and the sandbox both hold. Claude Code has its own seccomp filter there.
func TestFenceInClaudeSandbox(t *testing.T) {
	s := newScene(t, rig.Claude{})
	s.Write(".claude/settings.json",
		`{"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}}`)
	s.fence()
	s.startFenced("--hide", "infra/secret")
	s.Write("infra/secret", "hidden")
	s.Must("ratchet", "task", "amend", "--accept", "infra/secret")
	s.Write(s.Home+"/peek.sh", "cat infra/secret")
	s.play(append([]step{
		s.says("test -c .bashrc && echo sandboxed", "sandboxed"),
		s.says("sh ~/peek.sh", "infra/secret is hidden"),
	}, s.fencedSteps()...)...)
}

// Codex's sandbox has the git folder read-only, and forbids reading another process's memory.
func TestFenceInCodexSandbox(t *testing.T) {
	s := newScene(t, rig.Codex{Sandbox: true})
	s.prepareHome()
	s.fence()
	s.startFenced()
	s.play(append([]step{
		s.says("git commit -qm x --allow-empty", "Read-only file system"),
		lands(s.h.Shell("sh tools/empty.sh"), "src/draft.txt"),
	}, s.fencedSteps()[1:]...)...)
	s.expect("undo --last", true, "src/draft.txt")
}

// A subagent has its own task, though the shell's variables name only the session.
func TestFenceKnowsASubagent(t *testing.T) {
	s := newScene(t, rig.Claude{})
	s.fence()
	s.startFenced()
	s.Project.Run(rig.Session{Harness: s.h, Script: rig.Calls(s.h.Spawn("Help out", rig.SameTree)),
		Agents: map[string]rig.Script{"Help out": rig.Calls(s.h.Shell("sh tools/put.sh infra/prod.tf new"))}})
	if refused := s.events(task.KindFence); len(refused) != 1 || refused[0].Agent == "" {
		s.Errorf("the fence logged %+v", refused)
	}
}

// The setting wraps an MCP server too, and a call in the background. The paths have spaces, and the
// shell is zsh.
func TestFenceInClaudeBeyondPlainCalls(t *testing.T) {
	s := newScene(t, rig.Claude{})
	s.Must("git", "init", "-q", "--separate-git-dir", s.Home+"/a git folder")
	s.Env = append(s.Env, "SHELL="+strings.TrimSpace(s.Must("sh", "-c", "command -v zsh")))
	s.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"m": {"command": "sh", "args": ["-c", %q]}}}`,
		"grep NoNewPrivs /proc/self/status > "+s.Home+"/mcp"))
	s.Write(".claude/settings.json", `{"enableAllProjectMcpServers": true}`)
	s.fence()
	s.startFenced()
	background := s.h.Shell("sleep 0.2; sh tools/put.sh infra/prod.tf new; sh tools/put.sh src/main.txt new")
	background.Args["run_in_background"] = true
	s.play(
		s.says("cd src && echo is-${ZSH_NAME}", "is-zsh"),
		s.says("pwd; cd ..", "repo/src"),
		step{call: background, file: "infra/prod.tf", kept: true},
		lands(s.h.Shell("until grep new src/main.txt; do sleep 0.1; done"), "src/main.txt"),
	)
	if said := s.read(s.Home + "/mcp"); !strings.HasSuffix(said, "0\n") {
		s.Errorf("the MCP server said %q", said)
	}
}

// A real harness works as a fenced child, with no hook to help.
func TestFenceHoldsASpawnedChild(t *testing.T) {
	eachLoop(t, func(s *scene) {
		s.Write("brief/BRIEF.toml", "fence = true\n"+s.read("brief/BRIEF.toml"))
		s.build(
			denied(s.h.Write(s.Abs("stray.txt"), "new"), "stray.txt", "enied"),
			denied(s.h.Shell("echo new > "+s.Abs("README.md")), "README.md", "README.md is outside scope"),
			s.says("cat "+s.Abs("gauntlet/log.jsonl"), "is hidden during a run"),
		)
		s.expect("report", true, "enforced: no child writes the project")
	})
}

// Every harness can start and work under the fence, as it would as a child.
func TestFenceAroundAHarness(t *testing.T) {
	t.Parallel()
	for _, h := range []rig.Harness{rig.Codex{}, rig.OpenCode{}, rig.OpenCode{V2: true}, rig.Pi{}, rig.Gemini{}, rig.Copilot{}} {
		l := h.Launch("", "")
		t.Run(cmp.Or(l.Program, h.Name()), func(t *testing.T) {
			s := newScene(t, h)
			s.prepareHome()
			s.startFenced("--hide", "secret")
			script := `#!/bin/sh` + "\nexec " + s.Ratchet + "/ratchet exec -- " + s.Harnesses + "/" + cmp.Or(l.Program, h.Name()) + ` "$@"`
			s.Write(s.Home+"/bin/"+cmp.Or(l.Program, h.Name()), script)
			s.Must("chmod", "-R", "+x", s.Home+"/bin")
			s.Harnesses = s.Home + "/bin"
			s.play(lands(s.h.Shell("sh tools/put.sh src/main.txt new"), "src/main.txt"),
				denied(s.h.Shell("sh tools/put.sh infra/prod.tf new"), "infra/prod.tf", "ermission denied"))
			s.expect("log --denied", true, "infra/prod.tf is outside scope")
		})
	}
}
