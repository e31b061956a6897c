package adapters_test

import (
	"os"
	"testing"

	"ratchet/adapters"
)

func TestCapturedCopilot(t *testing.T) {
	want := map[string]string{
		"claude-before-grep":       "PreToolUse search src",
		"claude-before-mcp":        "PreToolUse unknown",
		"claude-after-shell-exit3": "PostToolUse bash pwd; exit 3",
		"claude-prompt":            "UserPromptSubmit unknown go",
		"claude-session-start":     "SessionStart unknown",
		"claude-stop-subagent":     "SubagentStop unknown",
		"claude-subagent-start":    "SubagentStart unknown",
	}
	for name, call := range map[string]string{
		"before-write": "write /repo/src/new.txt", "before-edit": "write /repo/src/a.txt",
		"before-read": "read /repo/src/a.txt", "before-shell-subagent": "bash echo sub",
		"before-patch": "patch *** Begin Patch *** Add File: src/p.txt +p *** End Patch",
		"before-shell": "bash echo hi > src/b.txt; cd src; env | grep -i -E 'copilot_[cal]|agent'",
	} {
		want[name], want["claude-"+name] = "PreToolUse "+call, "PreToolUse "+call
		var ids [2][3]string
		for i, form := range []string{"", "claude-"} {
			data, _ := os.ReadFile("../testdata/payloads/copilot/" + form + name + ".json")
			ev, _ := adapters.Decode("", data, env)
			ids[i] = [3]string{ev.Session, ev.Agent, ev.Sent}
		}
		if ids[0] != ids[1] || ids[0][0] == ids[0][1] {
			t.Errorf("%s: the two forms have the ids %q", name, ids)
		}
	}
	eachPayload(t, "copilot", want, recognisedAs(adapters.Copilot))
}

func TestCopilotInputs(t *testing.T) {
	for call, want := range map[string]string{
		`"grep","toolArgs":{"paths":["a b","-c"]}`: "bash grep -r -e pattern -- 'a b' -c",
		`"glob","toolArgs":{"paths":["a",""]}`:     "bash ls -- a .",
		`"rg","toolArgs":{"paths":[]}`:             "search .",
		`"rg","toolArgs":{"paths":null}`:           "search .",
		`"rg","toolArgs":{"paths":[1]}`:            "flaw",
		`"create","toolArgs":"{\"path\":\"a\"}"`:   "write a",
		`"create","toolArgs":"a"`:                  "flaw",
	} {
		payload := `{"sessionId":"s","timestamp":1,"cwd":"/repo","toolName":` + call + `}`
		got := summary(adapters.Decode("", []byte(payload), env))
		if got != want && got != "PreToolUse "+want {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}
