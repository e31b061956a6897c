package task

import (
	"errors"
	"os"
	"strconv"
	"time"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// A Kind is what an event is about.
type Kind string

// The kinds of event.
const (
	KindCall    Kind = "call"
	KindSweep   Kind = "sweep" // only one that found something
	KindFence   Kind = "fence" // a write or a read that the fence refused, or warned of
	KindAmend   Kind = "amend"
	KindCheck   Kind = "check"
	KindDone    Kind = "done"
	KindAbandon Kind = "abandon"

	KindGrant    Kind = "grant"    // a person ran `ratchet allow`
	KindApproved Kind = "approved" // a call that needed their consent has run

	KindRoute       Kind = "route"
	KindStop        Kind = "stop"        // turned back, or then stopped with the checks passed
	KindUncertified Kind = "uncertified" // allowed to stop without passing them
)

// An Event is one line of events.jsonl.
type Event struct {
	Version jsonx.V1         `json:"version"`
	Time    time.Time        `json:"time"`
	Kind    Kind             `json:"kind"`
	Harness adapters.Harness `json:"harness,omitempty"`
	Session string           `json:"session,omitempty"`
	Agent   string           `json:"agent,omitempty"`
	Call    string           `json:"call,omitempty"`
	Tool    string           `json:"tool,omitempty"`
	Input   string           `json:"input,omitempty"` // the path, or the clipped command
	Allow   bool             `json:"allow"`
	Rule    guard.Rule       `json:"rule,omitempty"`
	Reason  string           `json:"reason,omitempty"`
	Paths   []string         `json:"paths,omitempty"`
	// Denial is set if a person can lift the denial. It identifies the call and what was refused.
	Denial string `json:"denial,omitempty"`
	// Ask is set on a denial that the harness was to put to the user.
	Ask bool `json:"ask,omitempty"`
	// Untouched is set on a run of the checks before the task had changed anything.
	Untouched bool `json:"untouched,omitempty"`
}

// Decides reports whether the event is a decision, of the hook's or of the fence's.
func (e Event) Decides() bool { return e.Kind == KindCall || e.Kind == KindFence }

// line is jsonx.EncodeLine(e), without the reflection on a struct that the hook
// would pay for at every call.
func (e Event) line() []byte {
	l := jsonx.NewLine().Time("time", e.Time).Raw("kind", "").Quote(string(e.Kind)).
		Text("harness", string(e.Harness)).Text("session", e.Session).Text("agent", e.Agent).
		Text("call", e.Call).Text("tool", e.Tool).Text("input", e.Input).
		Raw("allow", strconv.FormatBool(e.Allow)).
		Text("rule", string(e.Rule)).Text("reason", e.Reason)
	return l.List("paths", len(e.Paths), func(l jsonx.Line, i int) jsonx.Line {
		return l.Quote(e.Paths[i])
	}).Text("denial", e.Denial).Flag("ask", e.Ask).Flag("untouched", e.Untouched).End()
}

// Log appends an event.
func (t *Task) Log(e Event) error {
	e.Time = e.Time.UTC()
	return files.Append(t.file(layout.Events), e.line(), t.ready)
}

// ready makes the task's folder. The one for the time between tasks may not exist yet.
func (t *Task) ready() error {
	return errors.Join(t.prepare(), os.MkdirAll(t.file(), 0o777))
}

// Events calls visit for each event, oldest first, and counts the lines that
// are not whole, such as one that a full disk cut short.
func (t *Task) Events(visit func(Event)) (torn int, err error) {
	return jsonx.ReadLines(t.file(layout.Events), 0, visit)
}
