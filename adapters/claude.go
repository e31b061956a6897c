package adapters

import "ratchet/guard"

var claudeTools = []tool{
	{"Write Edit MultiEdit", guard.WriteFile, "file_path"},
	{"NotebookEdit", guard.WriteFile, "notebook_path"},
	{"Read", guard.ReadFile, "file_path"},
	{"Glob", guard.ReadFile, "path"},
	{"Grep", guard.Search, "path"},
	{"Bash Monitor", guard.Shell, "command"},
	{"apply_patch", guard.Patch, "command patch"}, // from Codex, whose payloads look the same
	{"Skill", guard.Indirect, ""},                 // a skill's inline commands run with no hook of their own
	{"Agent Task Workflow EnterWorktree ExitWorktree ToolSearch ScheduleWakeup ListAgents ReportFindings SendMessage " +
		"CronCreate CronDelete CronList TaskStop TaskCreate TaskGet TaskList TaskUpdate TaskOutput TodoWrite " +
		"WebFetch WebSearch AskUserQuestion EnterPlanMode ExitPlanMode StructuredOutput", guard.Inert, ""},
}
