// Package adapters translates between the guard and each agent harness: a
// hook's payload into a call, a decision into a reply, and a hook command into
// the settings that install it. It holds no policy.
//
// Start with [Decode] and [Reply]. Each harness has a file of its own.
package adapters

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// A Harness is a program that runs an agent, or its payload format.
type Harness string

// An adapter is the code for one harness. Each registers itself, from its own file.
type adapter struct {
	harness Harness
	// recognises, if set, reports whether a payload is this harness's.
	recognises func(*payload) bool
	decode     func(*Event, *payload) error
	plugin     bool // its payloads come from ratchet's own plugin, so need no detection

	// These are set where its replies differ from Claude Code's.
	denial      func(reason string) object
	question    func(text string) object
	contextKey  string // holds text for the model
	stopsByExit bool   // exit code 2 keeps its agent from stopping
	warnsUser   bool   // it shows a "systemMessage" to the user
}

// An object is a reply in flat JSON.
type object = map[string]string

var registered = make([]adapter, 0, 10)

func (h Harness) adapter() adapter {
	if i := slices.IndexFunc(registered, func(a adapter) bool { return a.harness == h }); i >= 0 {
		return registered[i]
	}
	return adapter{}
}

// Parse returns the harness of that name, in any letter case.
func Parse(name string) (Harness, error) {
	h := Harness(strings.ToLower(strings.TrimSpace(name)))
	if h == Script || h.adapter().decode != nil {
		return h, nil
	}
	var known []string
	for _, f := range harness.All {
		known = append(known, f.ID)
	}
	return "", fmt.Errorf("there is no format %q; use %s or script",
		plain.Clip(name, 40), strings.Join(known, ", "))
}

// A Moment is when a hook fires. Its values are the event names that the
// harnesses share; one that is not listed here needs no answer.
type Moment string

// The moments that the hook answers.
const (
	Before       Moment = harness.Before
	After        Moment = harness.After
	AfterFailure Moment = harness.AfterFailure
	ChildStart   Moment = harness.ChildStart
	SettingsEdit Moment = harness.SettingsEdit
	Prompt       Moment = harness.Prompt
	Start        Moment = harness.Start
	Compacted    Moment = harness.Compacted
	Stop         Moment = harness.Stop
	ChildStop    Moment = harness.ChildStop
	End          Moment = harness.End
)

const maxIdentifier = 1024

// An Event is what a harness sends its hook.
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
	// Sent is the event's timestamp, if the harness gives calls no id. It is the same in both
	// payloads when one call reaches two installed hooks.
	Sent string
	File string // the settings file that was edited

	// CanAsk says that the harness will put a question to the user, and will not run the call
	// unless they say yes.
	CanAsk bool

	Text      string // the prompt or, at a stop, the agent's last message
	Child     *Child // the subagent that the call starts
	Steers    bool   // the call messages or resumes an agent, or runs a workflow
	Compacted bool   // the session goes on with a summary in place of its context
	Leaving   bool   // the stop is the harness exiting, and not the end of a turn
}

// An Env is what the hook's process knows besides the payload.
type Env struct {
	Dir    string              // its working directory
	Getenv func(string) string // nil for an empty environment
}

// Decode reads a payload. It detects the harness from the payload's keys, since several harnesses
// run Claude Code's hooks. If the keys do not tell, it assumes expected, which may be "". A
// [Script] payload is answered as expected too. Even with an error, the event has a Harness.
func Decode(expected Harness, data []byte, env Env) (Event, error) {
	if env.Getenv == nil {
		env.Getenv = func(string) string { return "" }
	}
	ev := Event{Harness: cmp.Or(expected, Script), Moment: Before}
	p := &payload{data: data, Env: env}
	if a := expected.adapter(); a.plugin {
		if err := a.decode(&ev, p); err != nil {
			return ev, fmt.Errorf("the payload is unreadable: %w; run `ratchet doctor`", err)
		}
		return ev.validated()
	}
	err := jsonx.Skim(data, &p.fields)
	if err == nil {
		a := p.sender(expected)
		ev.Harness, ev.Call.Dir = a.harness, cmp.Or(p.text("cwd"), env.Dir)
		if err = a.decode(&ev, p); err == nil {
			err = p.err
		}
		if a.harness == Script || expected == Script {
			ev.Harness = cmp.Or(expected, Script)
		}
	}
	if err != nil {
		return ev, fmt.Errorf("the payload is unreadable: %w; send one JSON object", err)
	}
	reason := p.lenient("reason")
	if ev.Moment != Stop {
		ev.Text = p.lenient("prompt")
	} else if ev.Text == "" {
		ev.Text = cmp.Or(p.lenient("last_assistant_message"), p.lenient("lastAssistantMessage"),
			p.lenient("prompt_response"))
	}
	ev.CanAsk = ev.CanAsk && ev.Harness != Script
	ev.Compacted = ev.Moment == Compacted || ev.Moment == Start && p.lenient("source") == "compact"
	ev.Leaving = ev.Leaving || ev.Moment == Stop && reason != "" && reason != "end_turn"
	return ev.validated()
}

// sender returns the adapter for a payload.
func (p *payload) sender(expected Harness) adapter {
	named := expected.adapter()
	if named.recognises != nil && named.recognises(p) {
		return named
	}
	for _, a := range registered {
		if a.recognises != nil && a.recognises(p) {
			return a
		}
	}
	switch {
	case p.text("hook_event_name")+p.text("tool_name") == "":
		return adapter{harness: Script, decode: (*Event).script}
	case named.decode == nil:
		return Claude.adapter()
	}
	return named
}

func (ev *Event) validated() (Event, error) {
	if ev.Moment == Before && ev.Call.Tool == "" {
		return *ev, errors.New(`the payload names no tool; ` +
			`send {"tool":"write","input":{"path":"..."}} or a harness's own payload`)
	}
	if len(ev.Session)+len(ev.Agent)+len(ev.CallID)+len(ev.Call.Tool) > maxIdentifier {
		return Event{Harness: ev.Harness, Moment: ev.Moment},
			errors.New("the payload's ids and tool name are over 1 KiB; send shorter ones")
	}
	return *ev, nil
}
