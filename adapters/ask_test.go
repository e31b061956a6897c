package adapters_test

import (
	"strings"
	"testing"

	"ratchet/adapters"
)

func TestWhoCanAsk(t *testing.T) {
	const call = `"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}`
	const grok = `"hookEventName":"pre_tool_use","toolName":"bash","toolInput":{"command":"ls"}`
	const pi = `"event":{"type":"tool_call","toolName":"bash","input":{"command":"ls"}}`
	for _, c := range []struct {
		harness           adapters.Harness
		fields, startedBy string
		want              bool
	}{
		{"claude", call + `,"permission_mode":"acceptEdits"`, "cli", true},
		{"claude", call + `,"permission_mode":"default"`, "sdk-cli", false},
		{"claude", call + `,"permission_mode":"newer"`, "cli", false},
		{"claude", call + `,"permission_mode":"default","cursor_version":"1"`, "", false},
		{"", call + `,"permission_mode":"default","turn_id":"1"`, "", false},
		{"codex", call + `,"permission_mode":"default"`, "", false},
		{"script", call + `,"permission_mode":"default"`, "", false},
		{"gemini", strings.Replace(call, "PreToolUse", "BeforeTool", 1), "", false},
		{"copilot", call + `,"timestamp":"1"`, "", true},
		{"grok", grok + `,"permissionMode":"default"`, "", true},
		{"grok", grok + `,"permissionMode":"bypassPermissions"`, "", false},
		{"pi", pi + `,"ctx":{"hasUI":true}`, "", true},
		{"pi", pi, "", false},
	} {
		env := adapters.Env{Dir: "/repo", Getenv: func(string) string { return c.startedBy }}
		ev, err := adapters.Decode(c.harness, []byte("{"+c.fields+"}"), env)
		if err != nil || ev.CanAsk != c.want {
			t.Errorf("%s %s: can ask is %v, %v", c.harness, c.fields, ev.CanAsk, err)
		}
	}
	const flat = `{"permissionDecision":"ask","permissionDecisionReason":"May it?"}` + "\n"
	if r := adapters.Ask(adapters.Copilot, "May it?"); r.Stdout != flat || r.Code != 0 {
		t.Errorf("Copilot is sent %+v", r)
	}
}
