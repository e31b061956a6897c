package adapters_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ratchet/adapters"
	"ratchet/internal/files"
)

// recognisedAs decodes a payload as Claude Code's hook would get it.
func recognisedAs(h adapters.Harness) func(name, data string) (adapters.Event, error) {
	return func(_, data string) (adapters.Event, error) {
		ev, err := adapters.Decode(adapters.Claude, []byte(data), env)
		if err == nil && ev.Harness != h {
			err = fmt.Errorf("it was taken for %s's", ev.Harness)
		}
		return ev, err
	}
}

func TestCapturedGemini(t *testing.T) {
	eachPayload(t, "gemini", map[string]string{
		"before-write":          "PreToolUse write /repo/src/new.txt",
		"before-write-at":       "PreToolUse write /repo/src/at.txt",
		"before-write-percent":  "PreToolUse write /repo/src/url.txt",
		"before-edit":           "PreToolUse write /repo/src/a.txt",
		"before-edit-bare-name": "PreToolUse write /repo/a.txt",
		"before-read":           "PreToolUse read /repo/src/a.txt",
		"before-grep":           "PreToolUse search /repo/src",
		"before-shell":          "PreToolUse bash echo hi > b.txt; env | grep -i -E 'gemini|agent' /src",
		"before-subagent":       "PreToolUse inert",
		"before-mcp":            "PreToolUse unknown",
		"after-shell-exit3":     "PostToolUse bash exit 3",
		"before-agent":          "UserPromptSubmit unknown go",
		"after-agent":           "Stop unknown done",
		"session-start":         "SessionStart unknown",
	}, recognisedAs(adapters.Gemini))
}

func TestGeminiRepairsPaths(t *testing.T) {
	dir := t.TempDir()
	tree := files.Tree{"src/one": {}, "src/twice": {}, "lib/twice": {}, "@types/a": {}}
	if err := tree.Write(dir); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"one": "src/one", "@one": "src/one", "rc/one": "src/one", "src/twice": "src/twice",
		"absent": "absent", "@/src/x": "src/x", "@types/b": "@types/b", "@": "@", "100%": "100%",
		"%ff": "%ff", "src/%2e%2e/x": "x",
		"twice": "", "src/%252e%252e/x": "", "src/a/%2e%2e/../x": "",
	} {
		payload := fmt.Sprintf(`{"hook_event_name":"BeforeTool","cwd":%q,"tool_name":"replace",`+
			`"tool_input":{"file_path":%q,"old_string":"x"}}`, dir, typed)
		ev, err := adapters.Decode("", []byte(payload), adapters.Env{Getenv: os.Getenv})
		if err != nil || (ev.Flaw != nil) != (want == "") ||
			want != "" && ev.Call.Input != filepath.Join(dir, want) {
			t.Errorf("%q: got %q, %v, %v", typed, ev.Call.Input, ev.Flaw, err)
		}
	}
}
