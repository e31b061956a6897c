package adapters

import (
	"cmp"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"time"

	"ratchet/guard"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// Copilot is GitHub Copilot CLI. Its payloads have two forms: its own, and one that borrows Claude
// Code's names for events and tools, but keeps its own keys for a tool's input.
const Copilot Harness = "copilot"

func init() {
	registered = append(registered, adapter{
		harness: Copilot, decode: (*Event).copilot,
		// COPILOT_CLI in the environment is no sign: a harness started from its shell inherits it.
		recognises: func(p *payload) bool {
			return p.has("timestamp") && (p.has("hook_event_name") || p.has("sessionId")) &&
				!p.has("hookEventName") && !p.has("toolInput") && !p.has("tool_use_id") &&
				!p.has("permission_mode") && !p.has("cursor_version") && !fromGemini(p)
		},
		denial: func(reason string) object {
			return object{"permissionDecision": "deny", "permissionDecisionReason": reason}
		},
		question: func(text string) object {
			return object{"permissionDecision": "ask", "permissionDecisionReason": text}
		},
		contextKey: "additionalContext",
	})
}

var copilotTools = []tool{
	{"create edit Write Edit", guard.WriteFile, "path file_path"},
	{"apply_patch", guard.Patch, "input patch"},
	{"view Read", guard.ReadFile, "path file_path"},
	{"glob Glob", guard.ReadFile, "path"},
	{"grep rg Grep", guard.Search, "path"},
	{"bash Bash", guard.Shell, "command"},
	{"task Agent read_agent write_agent list_agents read_bash stop_bash list_bash skill sql " +
		"session_store_sql fetch_copilot_cli_documentation ask_user AskUserQuestion web_fetch " +
		"WebFetch web_search WebSearch update_todo TodoWrite report_intent task_complete " +
		"exit_plan_mode", guard.Inert, ""},
}

func (ev *Event) copilot(p *payload) error {
	ev.Home, ev.Sent = p.Getenv(harness.Get(Copilot).ProjectVar), copilotTime(p)
	ev.Session = p.text("parent_agent_id", "parentAgentId", "session_id", "sessionId")
	ev.Agent, ev.Moment = p.text("agent_id", "agentId"), copilotMoment(p)
	if ev.Moment == Stop && ev.Agent != "" {
		ev.Moment = ChildStop
	} else if ev.Moment == Stop {
		ev.Text = copilotLastMessage(p.text("transcript_path", "transcriptPath"))
	}
	ev.CanAsk = true // with nobody to answer, it denies
	name, in := p.text("tool_name", "toolName"), p.fields["tool_input"]
	if in == nil {
		in = p.fields["toolArgs"]
	}
	var text string
	switch isText := len(in) > 0 && in[0] == '"' && json.Unmarshal(in, &text) == nil; {
	case isText && strings.HasPrefix(text, "{"): // as older versions send it
		in = input(text)
	case isText && (name == "Edit" || name == "apply_patch"):
		name, in = "apply_patch", jsonx.EncodeLine(map[string]string{"patch": text})
	}
	ev.fill(copilotTools, name, in)
	if ev.Call.Input == "." && ev.Flaw == nil {
		ev.searchIn(in)
	}
	return nil
}

// copilotMoment works out the event, which Copilot's own form does not name.
func copilotMoment(p *payload) Moment {
	switch name := p.text("hook_event_name"); {
	case name != "":
		return pascalCase(name)
	case p.has("toolResult"):
		return After
	case p.has("toolName") && p.has("error"):
		return AfterFailure
	case p.has("toolName") || p.has("toolArgs"):
		return Before
	case p.has("stopReason"):
		return Stop
	case p.has("agentName"):
		return ChildStart
	case p.has("prompt"):
		return Prompt
	}
	return "Other"
}

// copilotLastMessage returns the agent's last message in a session's transcript, or "". The stop
// event does not have it. Copilot writes that file a little late, so this waits for the event to
// appear there, for up to a second.
func copilotLastMessage(transcript string) (text string) {
	const tail = 256 << 10
	type entry struct {
		Type string
		Data struct{ Content, HookType string }
	}
	for stopping, tries := transcript == "", 0; !stopping && tries < 20; tries++ {
		if tries > 0 {
			time.Sleep(50 * time.Millisecond)
		}
		info, err := os.Stat(transcript)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		_, _ = jsonx.ReadLines(transcript, max(info.Size()-tail, 0), func(e entry) {
			stopping = e.Type == "hook.start" && e.Data.HookType == "agentStop"
			switch e.Type {
			case "assistant.message":
				text = e.Data.Content
			case "user.message":
				text = ""
			}
		})
	}
	return text
}

// copilotTime returns the event's time in milliseconds, as Copilot's own form gives it.
func copilotTime(p *payload) string {
	if t, err := time.Parse(time.RFC3339, p.lenient("timestamp")); err == nil {
		return strconv.FormatInt(t.UnixMilli(), 10)
	}
	return string(p.fields["timestamp"])
}

// searchIn reads "paths", which is one path or a list. A call holds only one path, so a list
// becomes a shell command that reads the same files.
func (ev *Event) searchIn(in input) {
	var paths []string
	if json.Unmarshal(harness.Lookup(in, "paths"), &paths) != nil {
		path, _, err := field(in, "paths")
		ev.Call.Input, ev.Flaw = cmp.Or(path, "."), err
		return
	} else if len(paths) == 0 {
		return
	}
	line := "ls --"
	if ev.Call.Action == guard.Search {
		line = "grep -r -e pattern --"
	}
	for _, path := range paths {
		line += " " + plain.Word(cmp.Or(path, "."))
	}
	ev.Call.Action, ev.Call.Input = guard.Shell, line
}
