// Package adapters translates between the guard and each agent harness: a
// hook's payload into a call, a decision into a reply, and a hook command into
// the settings that install it. It holds no policy.
//
// Start with [Decode] and [Reply]. Each harness has a file of its own.
package adapters

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// A Harness is a program that runs an agent, or the format that it speaks.
type Harness string

// The harnesses. Script is ratchet's own format, for anything else.
const (
	Script Harness = "script"
	Claude Harness = "claude"
	Grok   Harness = "grok"
	Codex  Harness = "codex"
)

// Parse returns the harness of that name, in any letter case.
func Parse(name string) (Harness, error) {
	h := Harness(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains([]Harness{Script, Claude, Grok, Codex, OpenCode, Pi}, h) {
		return "", fmt.Errorf("there is no format %q; use claude, grok, codex, opencode, pi or script", plain.Clip(name, 40))
	}
	return h, nil
}

// A Moment is when a hook fires. Its values are the event names that the
// harnesses share; one that is not listed here needs no answer.
type Moment string

// The moments that matter.
const (
	Before       Moment = "PreToolUse"
	After        Moment = "PostToolUse"
	AfterFailure Moment = "PostToolUseFailure"
	ChildStart   Moment = "SubagentStart"
	SettingsEdit Moment = "ConfigChange"
	Prompt       Moment = "UserPromptSubmit"
	Start        Moment = "SessionStart"
	Compacted    Moment = "PostCompact"
	Stop         Moment = "Stop"
	ChildStop    Moment = "SubagentStop"
	End          Moment = "SessionEnd"
)

const maxIdentifier = 1024

// An Event is one firing of a hook.
type Event struct {
	Harness Harness
	Moment  Moment
	Call    guard.Call
	// Flaw, if set, says why the call's input could not be read.
	Flaw error

	Home    string // where the session was started, if the harness says
	Session string
	Agent   string // the subagent that makes the call, or that is starting
	CallID  string
	File    string // the settings file that was edited

	Text      string // of the prompt
	Child     *Child // that the call starts
	Steers    bool   // the call gives words to agents in another way: a message, a resumption or a workflow
	Compacted bool   // the session goes on with a summary in place of its context
	Leaving   bool   // the stop is the harness's own exit, and no end of a turn
}

// An Env is what the hook's process knows besides the payload.
type Env struct {
	Dir    string // its working directory
	Getenv func(string) string
}

// payload has the fields of every harness's payloads.
type payload struct {
	Event                             Moment
	Dir, Session, Agent, Tool, CallID string
	File, Source, Reason, Prompt      string
	ParentCallID                      string
	Input                             input

	GrokEvent, GrokSession, GrokRoot, GrokTool, GrokCallID string
	GrokChild, GrokChildType                               string
	GrokInput                                              input
	GrokTruncated                                          bool

	ScriptEvent, ScriptTool, ScriptCallID string
	ScriptInput                           input
}

// read goes by way of a map, since having encoding/json learn a struct of this
// size would take a twentieth of the hook's time.
func (p *payload) read(data []byte) error {
	var fields map[string]json.RawMessage
	if err := jsonx.Skim(data, &fields); err != nil {
		return err
	}
	p.Input, p.GrokInput, p.ScriptInput = fields["tool_input"], fields["toolInput"], fields["input"]
	p.GrokTruncated = string(fields["toolInputTruncated"]) == "true"
	for _, f := range [...]struct {
		key  string
		into *string
	}{
		{"cwd", &p.Dir}, {"hook_event_name", (*string)(&p.Event)}, {"session_id", &p.Session}, {"agent_id", &p.Agent},
		{"tool_name", &p.Tool}, {"tool_use_id", &p.CallID}, {"file_path", &p.File}, {"source", &p.Source}, {"reason", &p.Reason},
		{"hookEventName", &p.GrokEvent}, {"sessionId", &p.GrokSession}, {"workspaceRoot", &p.GrokRoot}, {"toolName", &p.GrokTool},
		{"toolUseId", &p.GrokCallID}, {"subagentId", &p.GrokChild}, {"subagentType", &p.GrokChildType},
		{"prompt", &p.Prompt},
		{"parent_tool_use_id", &p.ParentCallID},
		{"event", &p.ScriptEvent}, {"tool", &p.ScriptTool}, {"call_id", &p.ScriptCallID},
	} {
		if raw, ok := fields[f.key]; ok && json.Unmarshal(raw, f.into) != nil && f.into != &p.Source && f.into != &p.Reason && f.into != &p.Prompt {
			return fmt.Errorf("%q must be a string", f.key)
		}
	}
	return nil
}

// Decode reads a payload. It tells the harness from the payload's own keys,
// since Grok Build runs Claude Code's hooks. Expected, which may be "", parts
// Codex from Claude Code and is the harness to answer a [Script] payload as.
// Even with an error, the event has a Harness.
func Decode(expected Harness, data []byte, env Env) (Event, error) {
	var p payload
	ev := Event{Harness: cmp.Or(expected, Script), Moment: Before}
	if read := plugins[expected]; read != nil {
		if err := read(&ev, data, env); err != nil {
			return ev, fmt.Errorf("the payload is unreadable: %w; run `ratchet doctor`", err)
		}
		return ev.vetted()
	}
	if err := p.read(data); err != nil {
		return ev, fmt.Errorf("the payload is unreadable: %w; send one JSON object", err)
	}
	ev.Call.Dir = cmp.Or(p.Dir, env.Dir)
	switch {
	case p.GrokEvent+p.GrokTool+p.Tool == "" && p.Event == "":
		err := p.script(&ev, env)
		if ev.Harness = cmp.Or(expected, Script); err != nil {
			return ev, err
		}
	case p.GrokEvent != "" || p.GrokTool != "" || expected == Grok:
		p.grok(&ev, env)
	case expected == Codex:
		p.codex(&ev, env)
	default:
		p.shared(&ev, Claude, claudeTools)
		ev.Home = env.Getenv("CLAUDE_PROJECT_DIR")
	}
	ev.Text = cmp.Or(ev.Text, p.Prompt)
	ev.Compacted = ev.Moment == Compacted || ev.Moment == Start && p.Source == "compact"
	ev.Leaving = ev.Moment == Stop && p.Reason != "" && p.Reason != "end_turn"
	if expected == Script {
		ev.Harness = Script
	}
	return ev.vetted()
}

// plugins reads the payloads that ratchet's own plugins send. They always name their harness.
var plugins = map[Harness]func(*Event, []byte, Env) error{OpenCode: (*Event).openCode, Pi: (*Event).pi}

func (ev *Event) vetted() (Event, error) {
	if ev.Moment == Before && ev.Call.Tool == "" {
		return *ev, errors.New(`the payload names no tool; send {"tool":"write","input":{"path":"..."}} or a harness's own payload`)
	}
	if len(ev.Session)+len(ev.Agent)+len(ev.CallID)+len(ev.Call.Tool) > maxIdentifier {
		return Event{Harness: ev.Harness, Moment: ev.Moment}, errors.New("the payload's ids and tool name are over 1 KiB; send shorter ones")
	}
	return *ev, nil
}

func (p *payload) shared(ev *Event, h Harness, tools []tool) {
	ev.Harness, ev.Moment = h, cmp.Or(p.Event, Before)
	ev.Session, ev.Agent, ev.CallID, ev.File = p.Session, p.Agent, p.CallID, p.File
	ev.fill(tools, p.Tool, p.Input)
}
