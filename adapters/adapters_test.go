package adapters_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/adapters"
	"ratchet/guard"
)

var env = adapters.Env{Dir: "/repo", Getenv: func(name string) string {
	return map[string]string{"HOME": "/home/user"}[name]
}}

// captured gives, for each captured call, its action, how its input ends, and its folder.
var captured = map[string]string{
	"claude/Agent": "inert", "claude/Agent.isolated": "inert", "claude/Agent.subagent": "inert",
	"claude/EnterWorktree": "inert", "claude/ExitWorktree": "inert", "claude/ToolSearch": "inert",
	"claude/Skill": "indirect", "claude/mcp__demo__put": "unknown",
	"claude/Bash":           "bash|echo hi",
	"claude/Bash.subagent":  "bash|cd src && pwd",
	"claude/Bash.after-cd":  "bash||/repo/src",
	"claude/Bash.worktree":  "bash||/repo/.claude/worktrees/agent-a144e648259aa051b",
	"claude/Monitor":        "bash|echo m",
	"claude/Write":          "write|.txt",
	"claude/Write.after-cd": "write|.txt|/repo/src",
	"claude/Write.subagent": "write|/repo/src/s2.txt",
	"claude/Write.worktree": "write|/src/s3.txt",
	"claude/Edit":           "write|/repo/src/a.txt",
	"claude/NotebookEdit":   "write|/repo/n.ipynb",
	"claude/Read":           "read|/repo/src/a.txt",
	"claude/Read.subagent":  "read|README.md",
	"claude/Read.worktree":  "read|secret.txt",
	"claude/Glob":           "read|src", "claude/Grep": "search|gauntlet",

	"grok/spawn_subagent":          "inert",
	"grok/spawn_subagent.isolated": "inert",
	"grok/search_tool":             "inert",
	"grok/todo_write":              "inert",
	"grok/demo__put":               "unknown",
	"grok/write.truncated":         "flaw",
	"grok/write.truncated-no-path": "flaw",
	"grok/write":                   "write|/repo/src/new.txt",
	"grok/write.relative":          "write|src/rel.txt",
	"grok/write.subagent":          "write|/repo/src/s2.txt",
	"grok/write.worktree":          "write|src/s3.txt",
	"grok/write.via-use_tool":      "write|viause.txt",
	"grok/search_replace":          "write|/repo/src/a.txt",
	"grok/hashline_edit":           "write|src/h.txt",
	"grok/edit.opencode":           "write|/repo/README.md",
	"grok/Write.cursor":            "write|/repo/c.txt",
	"grok/StrReplace.cursor":       "write|/repo/c.txt",
	"grok/Delete.cursor":           "delete|/repo/c.txt",
	"grok/apply_patch.codex":       "patch|*** End Patch",
	"grok/read_file":               "read|/repo/src/a.txt",
	"grok/read_file.subagent":      "read|/repo/README.md",
	"grok/read_file.worktree":      "read|secret.txt",
	"grok/hashline_read":           "read|src/a.txt",
	"grok/read.opencode":           "read|/repo/README.md",
	"grok/Read.cursor":             "read|/repo/c.txt",
	"grok/list_dir":                "read|src", "grok/grep": "search|gauntlet",
	"grok/run_terminal_command":          "bash|echo hi",
	"grok/run_terminal_command.subagent": "bash|cd src && pwd",
	"grok/run_terminal_command.worktree": "bash|xargs", "grok/monitor": "bash|echo m",
	"grok/bash.opencode": "bash|pwd|/repo/src", "grok/Shell.cursor": "bash|pwd|/repo/src",
}

func TestCapturedCalls(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/payloads/*/PreToolUse.*.json")
	if len(paths) != len(captured) {
		t.Errorf("%d payloads and %d expectations", len(paths), len(captured))
	}
	for _, path := range paths {
		harness := filepath.Base(filepath.Dir(path))
		name := harness + "/" +
			strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "PreToolUse."), ".json")
		data, _ := os.ReadFile(path)
		ev, err := adapters.Decode("", data, env)
		if ev.Flaw != nil {
			ev.Call.Action = "flaw"
		}
		want := strings.Split(captured[name]+"||", "|")
		if err != nil || string(ev.Harness) != harness || ev.Moment != adapters.Before ||
			ev.Session == "" || ev.CallID == "" ||
			string(ev.Call.Action) != want[0] || !strings.HasSuffix(ev.Call.Input, want[1]) ||
			!strings.HasSuffix(ev.Call.Dir, want[2]) {
			t.Errorf("%s: got %+v, %v", name, ev, err)
		}
		if child := strings.HasSuffix(name, ".subagent") ||
			strings.HasSuffix(name, ".worktree"); child != (ev.Agent != "") {
			t.Errorf("%s: the agent is %q", name, ev.Agent)
		}
	}
}

func TestCodexPatches(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/payloads/codex/pre-patch-*.json")
	if len(paths) == 0 {
		t.Fatal("no payloads")
	}
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		for _, expected := range []adapters.Harness{adapters.Codex, ""} {
			if ev, err := adapters.Decode(expected, data, env); err != nil ||
				ev.Call.Action != guard.Patch ||
				!strings.Contains(ev.Call.Input, "*** Begin Patch") {
				t.Errorf("%s: got %+v, %v", path, ev, err)
			}
		}
	}
}

func TestGrokRepairsPaths(t *testing.T) {
	for typed, want := range map[string]string{
		`" a "`: "a", `"a\n"`: "a", `"\"a\""`: "a", `"'gauntlet/a"`: "gauntlet/a",
		`"~/a"`:             "/home/user/a",
		`"repo/gauntlet/a"`: "/repo/gauntlet/a",
		`"repository/a"`:    "repository/a",
	} {
		payload := `{"hookEventName":"pre_tool_use","cwd":"/repo","toolName":"write","toolInput":{"file_path":` + typed + `}}`
		ev, err := adapters.Decode(adapters.Claude, []byte(payload), env)
		if got := ev.Call.Input; err != nil || ev.Harness != adapters.Grok ||
			got != want && got != "/repo/"+want {
			t.Errorf("%s: got %+v, %v", typed, ev, err)
		}
	}
}

func TestTwoTargetsAreAFlaw(t *testing.T) {
	payload := `{"hookEventName":"pre_tool_use","cwd":"/repo","toolName":"edit","toolInput":{"file_path":"src/a","filePath":"lib/a"}}`
	if ev, _ := adapters.Decode("", []byte(payload), env); ev.Flaw == nil {
		t.Errorf("got %+v", ev)
	}
}

func TestCommandRoundTrip(t *testing.T) {
	for _, program := range []string{
		"ratchet-hook", "/opt/my tools/ratchet-hook", `/it's "$HOME"/*/ratchet-hook`,
	} {
		for _, when := range []adapters.Moment{adapters.Before, adapters.After} {
			command := adapters.Command(program, when)
			if got := adapters.Program(command, when); got != program ||
				strings.Contains(command, "$H") {
				t.Errorf("%s was read back as %q", command, got)
			}
		}
	}
	for _, command := range []string{
		"ratchet-hook || true", "true ratchet-hook || exit 2", "not-ratchet-hook || exit 2",
	} {
		if got := adapters.Program(command, adapters.Before); got != "" {
			t.Errorf("%s was taken for ours", command)
		}
	}
}

// Several harnesses run Claude Code's hook command, so each payload must show its own sender.
func TestEveryPayloadIsRecognised(t *testing.T) {
	const resumed = `{"hookEventName":"session_start","hook_event_name":"SessionStart",` +
		`"timestamp":"2026-01-01T00:00:00Z","transcript_path":"/t"}`
	if ev, _ := adapters.Decode("", []byte(resumed), env); ev.Harness != adapters.Grok {
		t.Errorf("Grok Build's resumed session is taken for %s's", ev.Harness)
	}
	for _, h := range []adapters.Harness{"claude", "grok", "gemini", "copilot", "cursor"} {
		paths, _ := filepath.Glob("../testdata/payloads/" + string(h) + "/*.json")
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			isEvent := bytes.Contains(data, []byte(`"cwd"`)) && !strings.Contains(path, "status")
			if ev, _ := adapters.Decode("", data, env); isEvent && ev.Harness != h {
				t.Errorf("%s is taken for %s's", path, ev.Harness)
			}
		}
	}
}
