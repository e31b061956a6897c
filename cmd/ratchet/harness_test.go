package main

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// cmdAs sends the hook what the harness in $HARNESS would, for SESSION or SESSION/AGENT:
//
//	as WHO allow|deny TOOL KEY=VALUE...   a call, and the answer that it must get
//	as WHO allow|deny COMMAND             the same for a shell line
//	as WHO run COMMAND                    a shell line between the two hooks; it must be allowed
//	as WHO try COMMAND                    the same, and it runs only if it is
//	as WHO ask COMMAND                    the hook must have the harness ask; the user says no
//	as WHO approve COMMAND                the same, and it runs, as the user says yes
//	as WHO event NAME KEY=VALUE...        any other event, which must exit 0
//
// $MODE is the session's permission mode. For each shell line, `ratchet explain` must give the hook's answer.
func cmdAs(ts *testscript.TestScript, neg bool, args []string) {
	session, agent, _ := strings.Cut(args[0], "/")
	grok := ts.Getenv("HARNESS") == "grok"
	verb, name, pairs := args[1], args[2], map[string]any{}
	for _, pair := range args[3:] {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = value
	}
	fire := func(event string, payload map[string]any) int {
		payload["cwd"], payload["hook_event_name"], payload["session_id"] = ts.MkAbs("."), event,
			session
		payload["permission_mode"] = ts.Getenv("MODE")
		switch {
		case grok && event == "SubagentStart":
			payload["hookEventName"], payload["subagentId"] = event, agent
		case grok && agent != "":
			payload["hookEventName"], payload["sessionId"], payload["subagentType"] = event, agent,
				"general-purpose"
		case grok:
			payload["hookEventName"] = event
		case agent != "":
			payload["agent_id"] = agent
		}
		data, _ := json.Marshal(payload)
		ts.Check(os.WriteFile(ts.Getenv("WORK")+"/payload.json", data, 0o600))
		return exitCode(ts.Exec("sh", "-c", `ratchet-hook auto < "$WORK/payload.json"`))
	}
	if verb == "event" {
		if code := fire(name, pairs); code != 0 {
			ts.Fatalf("exit code %d", code)
		}
		return
	}
	tool := name
	if len(pairs) == 0 {
		tool, pairs["command"] = "Bash", name
	}
	if grok {
		tool = cmp.Or(map[string]string{"Bash": "run_terminal_command", "Agent": "spawn_subagent",
			"Workflow": "workflow"}[tool], tool)
	}
	call := func() map[string]any {
		return map[string]any{"tool_name": tool, "tool_input": pairs, "tool_use_id": "1"}
	}
	asks, explained := verb == "ask" || verb == "approve", ""
	if len(args) == 3 && !asks {
		explained = explainAs(ts, session, agent, name)
	}
	code := fire("PreToolUse", call())
	if said := ts.ReadFile("stderr"); len(args) == 3 &&
		((code == 0) != (explained == "") || !strings.Contains(said, explained)) {
		ts.Fatalf("explain says %q, and the hook %q", explained, said)
	}
	if asked := strings.Contains(ts.ReadFile("stdout"), `"permissionDecision":"ask"`); asked != asks {
		ts.Fatalf("the hook asks: %v", asked)
	}
	if want := map[string]int{"deny": 2}[verb]; code != want && verb != "try" {
		ts.Fatalf("exit code %d, want %d", code, want)
	}
	if code != 0 || verb == "allow" || verb == "ask" {
		return
	}
	err := ts.Exec("sh", "-c", name)
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	if (err != nil) != neg {
		ts.Fatalf("the command's error is %v", err)
	}
	fire("PostToolUse", call())
	_, _ = ts.Stdout().Write([]byte(stdout + ts.ReadFile("stdout")))
	_, _ = ts.Stderr().Write([]byte(stderr))
}

// explainAs returns the reason for which `ratchet explain` denies a line, or "".
func explainAs(ts *testscript.TestScript, session, agent, line string) string {
	argv := []string{"ratchet", "explain", "--json", "--session", session, "--agent", agent, line}
	if ts.Getenv("HARNESS") == "grok" { // whose shell says who is asking
		argv = []string{
			"GROK_SESSION_ID=" + cmp.Or(agent, session), "ratchet", "explain", "--json", line,
		}
	}
	if ts.Exec("env", argv...) == nil {
		return ""
	}
	return cmp.Or(gjson.Get(ts.ReadFile("stdout"), "decision.reason").Str, ts.ReadFile("stderr"))
}
