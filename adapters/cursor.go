package adapters

import (
	"encoding/json"

	"ratchet/guard"
)

// Cursor runs Claude Code's hooks, and has no installer of its own. This adapter is written from
// its documentation, which gives the input's keys for the Shell tool only.
const Cursor Harness = "cursor"

func init() {
	registered = append(registered, adapter{
		harness: Cursor, decode: (*Event).cursor,
		recognises: func(p *payload) bool { return p.has("cursor_version") },
		denial: func(reason string) object {
			return object{"permission": "deny", "agent_message": reason, "user_message": reason}
		},
		contextKey: "additional_context",
	})
}

var cursorTools = []tool{
	{"Write Edit StrReplace EditNotebook", guard.WriteFile, "file_path path target_notebook"},
	{"Delete", guard.DeleteFile, "file_path path"},
	{"Read Glob", guard.ReadFile, "file_path path target_directory"},
	{"Grep", guard.Search, "file_path path"},
	{"Shell Bash", guard.Shell, "command"},
	{"Task TodoWrite SwitchMode AskQuestion AwaitShell WebFetch WebSearch", guard.Inert, ""},
}

func (ev *Event) cursor(p *payload) error {
	var roots []string
	_ = json.Unmarshal(p.fields["workspace_roots"], &roots) // without them, cwd is used
	if len(roots) == 1 {
		ev.Home = roots[0]
	}
	if len(roots) > 0 && p.text("cwd") == "" { // a user's hook is not started in the project
		ev.Call.Dir = roots[0]
	}
	ev.standard(p, cursorTools)
	ev.Session, ev.Call.Adrift = p.text("conversation_id", "session_id"), true
	ev.workdir(p.fields["tool_input"], "working_directory", ev.cleanDir)
	status := p.lenient("status")
	ev.Leaving = status == "aborted" || status == "error"
	return nil
}
