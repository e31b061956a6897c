package adapters

import "ratchet/guard"

// Codex is OpenAI's Codex. Its payloads look like Claude Code's, so it must be named.
const Codex Harness = "codex"

func init() {
	registered = append(registered, adapter{
		harness: Codex, decode: (*Event).codex, stopsByExit: true,
	})
}

var codexTools = []tool{
	{"Bash", guard.Shell, "command"},
	{"apply_patch", guard.Patch, "command"},
	{"view_image", guard.ReadFile, "path"},
	{"spawn_agent collaborationspawn_agent collaborationwait_agent multi_agent_v1wait_agent " +
		"update_plan", guard.Inert, ""},
}

func (ev *Event) codex(p *payload) error {
	ev.standard(p, codexTools)
	ev.Home = p.Dir // the payload's cwd is the call's, and may be anywhere
	if ev.Call.Action == guard.Patch {
		// A patch in a shell line comes twice: as that line, and then by itself.
		ev.CallID = p.text("parent_tool_use_id", "tool_use_id")
	}
	return nil
}
