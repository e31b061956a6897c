package adapters

import (
	"fmt"
	"strings"

	"ratchet/guard"
)

var scriptTools = []tool{
	{"write edit", guard.WriteFile, "path"},
	{"read", guard.Search, "path"},
	{"bash", guard.Shell, "command"},
	{"patch", guard.Patch, "patch"},
}

func (p *payload) script(ev *Event, env Env) error {
	ev.Harness, ev.Session, ev.Agent, ev.CallID = Script, p.Session, p.Agent, p.ScriptCallID
	ev.Call.Dir = against(env.Dir, ev.Call.Dir)
	switch strings.ToLower(p.ScriptEvent) {
	case "", "before":
	case "after":
		ev.Moment = After
	default:
		return fmt.Errorf(`the payload's "event" is %.40q; send "before" or "after"`, p.ScriptEvent)
	}
	if ev.fill(scriptTools, strings.ToLower(p.ScriptTool), p.ScriptInput); namesPath(ev.Call.Action) {
		ev.Call.Input = expandHome(ev.Call.Input, env)
	}
	return nil
}
