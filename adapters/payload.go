package adapters

import (
	"cmp"
	"encoding/json"
	"fmt"

	"ratchet/internal/harness"
)

// A payload is a hook's input. It is decoded into a map, since reflection on a struct with every
// harness's keys would add 5% to the hook's time.
type payload struct {
	Env
	data   []byte
	fields map[string]input
	err    error // for the first key that should have held a string
}

// input is a JSON value, left unparsed until it is known to matter.
type input = json.RawMessage

func (p *payload) has(key string) bool { return p.fields[key] != nil }

// text returns the first non-empty string under any of the keys.
func (p *payload) text(keys ...string) (s string) {
	for _, key := range keys {
		if raw := p.fields[key]; raw != nil && json.Unmarshal(raw, &s) != nil && p.err == nil {
			p.err = fmt.Errorf("%q must be a string", key)
		}
		if s != "" {
			break
		}
	}
	return s
}

// lenient is like text, but a value that is not a string is not an error.
func (p *payload) lenient(key string) (s string) {
	if raw := p.fields[key]; raw != nil {
		_ = json.Unmarshal(raw, &s)
	}
	return s
}

// standard reads the keys that Claude Code's payloads have, and most others have copied.
func (ev *Event) standard(p *payload, tools []tool) {
	ev.Moment = cmp.Or(Moment(harness.Get(ev.Harness).EventOf(p.text("hook_event_name"))), Before)
	ev.Session, ev.Agent = p.text("session_id"), p.text("agent_id")
	ev.CallID, ev.File = p.text("tool_use_id"), p.text("file_path")
	ev.fill(tools, p.text("tool_name"), p.fields["tool_input"])
}
