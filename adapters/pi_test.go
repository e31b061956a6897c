package adapters_test

import (
	"fmt"
	"testing"

	"ratchet/adapters"
)

func TestCapturedPi(t *testing.T) {
	eachPayload(t, "pi", map[string]string{
		"call-bash":           "PreToolUse bash echo hi > out.txt; env | grep -E '^(PI_|AI_AGENT)' | cut -d= -f1",
		"call-write":          "PreToolUse write /repo/src/w.txt",
		"call-edit":           "PreToolUse write /repo/src/a.txt",
		"call-write-at":       "PreToolUse write /repo/src/at.txt",
		"call-write-file-url": "PreToolUse write /repo/src/url.txt",
		"call-write-nbsp":     "PreToolUse write /repo/src/nb sp.txt",
		"call-write-tilde":    "PreToolUse write /home/user/tilde.txt",
		"call-codemode":       "PreToolUse indirect",
		"call-write-nested":   "PreToolUse write /repo/from-js.txt",
		"call-mcp":            "PreToolUse unknown",
		"call-read":           "PreToolUse read /repo/src/a.txt",
		"call-ls":             "PreToolUse read /repo/src",
		"call-find":           "PreToolUse read /repo/src",
		"call-grep":           "PreToolUse search /repo/src",
		"result-bash-exit3":   "PostToolUse bash exit 3",
		"result-edit":         "PostToolUse write /repo/src/a.txt",
		"before-agent-start":  "UserPromptSubmit [[main]] go", "agent-before-settle": "Stop",
		"input": "input", "session-start": "SessionStart", "session-shutdown": "SessionEnd",
	}, func(_, data string) (adapters.Event, error) {
		return adapters.Decode(adapters.Pi, []byte(data), env)
	})
}

func TestPiRewritesPaths(t *testing.T) {
	for typed, want := range map[string]string{
		"a\u00a0b\u2003c":            "/repo/a b c",
		"@@a":                        "/repo/@a",
		"@~/a":                       "/home/user/a",
		"link/../a":                  "/repo/a",
		"@file://localhost/repo/a?b": "/repo/a", "file:///repo/src/%2e%2e/a": "/repo/a",
		"file://elsewhere/a":    "",
		`file:///repo/src/..\a`: "",
		"file:///repo/s\trc":    "",
		"file:///repo/a\u00a0":  "",
	} {
		payload := fmt.Sprintf(`{"ctx":{"cwd":"/repo"},"event":{"type":"tool_call","toolName":"write","input":{"path":%q}}}`, typed)
		if ev, err := adapters.Decode(adapters.Pi, []byte(payload), env); err != nil ||
			ev.Call.Input != want || (ev.Flaw != nil) != (want == "") {
			t.Errorf("%q: got %+v, %v", typed, ev, err)
		}
	}
}

func TestPiIsNotKeptFromAnAbortedRun(t *testing.T) {
	for outcome, want := range map[string]bool{"completed": false, "aborted": true, "error": true} {
		ev, err := adapters.Decode(adapters.Pi,
			fmt.Appendf(nil, `{"event":{"type":"agent_before_settle","outcome":%q}}`, outcome), env)
		if err != nil || ev.Leaving != want {
			t.Errorf("%s: got %+v, %v", outcome, ev, err)
		}
	}
}
