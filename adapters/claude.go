package adapters

import (
	"ratchet/guard"
	"ratchet/internal/harness"
)

// Claude is Claude Code.
const Claude Harness = "claude"

func init() {
	registered = append(registered, adapter{
		harness: Claude, decode: (*Event).claude, warnsUser: true,
	})
}

func (ev *Event) claude(p *payload) error {
	ev.standard(p, claudeTools)
	ev.Home = p.Getenv(harness.Get(Claude).ProjectVar)
	// Mode "auto" has been seen to answer for the user. Codex's payloads have a turn_id.
	mode := p.lenient("permission_mode")
	ev.CanAsk = (mode == "default" || mode == "acceptEdits" || mode == "plan") &&
		p.Getenv("CLAUDE_CODE_ENTRYPOINT") != "sdk-cli" && !p.has("turn_id")
	if ev.Call.Tool == "Artifact" || ev.Call.Tool == "Projects" { // they may upload a file
		if _, given, _ := field(p.fields["tool_input"], "file_path local_path"); !given {
			ev.Call.Action, ev.Flaw = guard.Indirect, nil
		}
	}
	if ev.Call.Tool == "Monitor" {
		if _, given, err := field(p.fields["tool_input"], "command"); !given && err == nil {
			ev.Call.Action, ev.Flaw = guard.Inert, nil // it watches a socket
		}
	}
	if ev.Call.Tool == "ExitWorktree" {
		if action, _, _ := field(p.fields["tool_input"], "action"); action != "keep" {
			ev.Call.Action = guard.Indirect // it removes the worktree, with any uncommitted work
		}
	}
	return nil
}

var claudeTools = []tool{
	{"Write Edit MultiEdit", guard.WriteFile, "file_path"},
	{"NotebookEdit", guard.WriteFile, "notebook_path"},
	{"Read", guard.ReadFile, "file_path"},
	{"LSP", guard.ReadFile, "filePath"},
	{"Artifact Projects", guard.ReadFile, "file_path local_path"},
	{"PowerShell REPL", guard.Unknown, ""}, // the guard cannot read their languages
	{"Glob", guard.ReadFile, "path"},
	{"Grep", guard.Search, "path"},
	{"Bash Monitor", guard.Shell, "command"},
	{"apply_patch", guard.Patch, "command patch"}, // from Codex, whose payloads look the same
	{"Skill", guard.Indirect, ""},                 // its inline commands reach no hook
	{"Agent Task Workflow EnterWorktree ExitWorktree ToolSearch ScheduleWakeup ListAgents " +
		"ReportFindings SendMessage CronCreate CronDelete CronList TaskStop TaskCreate TaskGet " +
		"TaskList TaskUpdate TaskOutput TodoWrite WebFetch WebSearch AskUserQuestion " +
		"EnterPlanMode ExitPlanMode StructuredOutput ListMcpResourcesTool ReadMcpResourceTool " +
		"ReadMcpResourceDirTool RefreshMcpTools WaitForMcpServers RemoteTrigger PushNotification " +
		"ReadNotifications SendUserMessage SendUserFile SendFeedback ProposeGoal ProposeSkills " +
		"ShareOnboardingGuide ShowOnboardingRolePicker OfferChromeSetup EndConversation " +
		"SubagentHandback TeamCreate TeamDelete Sleep", guard.Inert, ""},
}
