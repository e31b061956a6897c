package adapters

import (
	"cmp"
	"strings"

	"ratchet/guard"
)

var codexTools = []tool{
	{"Bash", guard.Shell, "command"},
	{"apply_patch", guard.Patch, "command"},
	{"view_image", guard.ReadFile, "path"},
	{"spawn_agent collaborationspawn_agent collaborationwait_agent multi_agent_v1wait_agent update_plan", guard.Inert, ""},
}

// codexSetup has no Local file: Codex reads one file in a project, whether git tracks it or not.
// The whole folder is protected, since a linked worktree without it has no hooks.
var codexSetup = Setup{
	Harness: Codex, Title: "Codex",
	Moments: []Moment{Before, After, Prompt, Stop},
	HomeVar: "CODEX_HOME", HomeDir: ".codex",
	User: "hooks.json", Shared: ".codex/hooks.json",
	Settings:     []string{".codex", ".codex/hooks.json", ".codex/config.toml"},
	UserSettings: []string{"hooks.json", "config.toml"},
}

func (p *payload) codex(ev *Event, env Env) {
	p.shared(ev, Codex, codexTools)
	ev.Home = env.Dir // cwd is the call's, which may be anywhere
	if ev.Call.Action == guard.Patch {
		// A patch in a shell line comes twice: as that line, and then by itself.
		ev.CallID = cmp.Or(p.ParentCallID, ev.CallID)
	}
}

// codexFailClosed is [failClosed] for Codex, which takes exit code 2 for a denial
// only if there are words on standard error.
const codexFailClosed = " || { test $? = 2 || echo 'ratchet-hook failed. Ask the user to run ratchet doctor.' >&2; exit 2; }"

// Command is [Command] for one harness. Codex's names it, since its payloads
// look like Claude Code's.
func (h Harness) Command(program string, when Moment) string {
	if h != Codex {
		return Command(program, when)
	}
	command := strings.TrimSuffix(Command(program, After), "auto") + string(Codex)
	if when == Before {
		command += codexFailClosed
	}
	return command
}
