package adapters

import (
	"fmt"
	"strings"

	"ratchet/guard"
)

// Script is ratchet's own format, for any other program.
const Script Harness = "script"

var scriptTools = []tool{
	{"write edit", guard.WriteFile, "path"},
	{"read", guard.Search, "path"},
	{"bash", guard.Shell, "command"},
	{"patch", guard.Patch, "patch"},
}

func (ev *Event) script(p *payload) error {
	ev.Session, ev.Agent, ev.CallID = p.text("session_id"), p.text("agent_id"), p.text("call_id")
	ev.Call.Dir = absolute(p.Dir, ev.Call.Dir)
	switch event := p.text("event"); strings.ToLower(event) {
	case "", "before":
	case "after":
		ev.Moment = After
	default:
		return fmt.Errorf(`its "event" is %.40q, and must be "before" or "after"`, event)
	}
	ev.fill(scriptTools, strings.ToLower(p.text("tool")), p.fields["input"])
	if namesPath(ev.Call.Action) {
		ev.Call.Input = expandHome(ev.Call.Input, p.Env)
	}
	return nil
}
