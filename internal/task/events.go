package task

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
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
	KindAmend   Kind = "amend"
	KindCheck   Kind = "check"
	KindDone    Kind = "done"
	KindAbandon Kind = "abandon"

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
}

// line is jsonx.EncodeLine(e), without the reflection on a struct that the hook
// would pay for at every call.
func (e Event) line() []byte {
	b := append(make([]byte, 0, 1024), `{"version":1,"time":"`...)
	b = e.Time.AppendFormat(b, time.RFC3339Nano)
	quote := func(before, text string) {
		b = append(append(b, before...), bytes.TrimSpace(jsonx.EncodeLine(text))...)
	}
	optional := func(name, text string) {
		if text != "" {
			quote(`,"`+name+`":`, text)
		}
	}
	quote(`","kind":`, string(e.Kind))
	optional("harness", string(e.Harness))
	optional("session", e.Session)
	optional("agent", e.Agent)
	optional("call", e.Call)
	optional("tool", e.Tool)
	optional("input", e.Input)
	b = strconv.AppendBool(append(b, `,"allow":`...), e.Allow)
	optional("rule", string(e.Rule))
	optional("reason", e.Reason)
	if len(e.Paths) > 0 {
		quote(`,"paths":[`, e.Paths[0])
		for _, path := range e.Paths[1:] {
			quote(",", path)
		}
		b = append(b, ']')
	}
	return append(b, "}\n"...)
}

// Log appends an event. Each is one write to a file opened for appending, so
// events from several processes never mix.
func (t *Task) Log(e Event) error {
	e.Time = e.Time.UTC()
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE | files.NoPoll
	f, err := os.OpenFile(t.file(layout.Events), flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = t.ready(); err == nil {
			f, err = os.OpenFile(t.file(layout.Events), flags, 0o600)
		}
	}
	if err != nil {
		return err
	}
	_, err = f.Write(e.line())
	return errors.Join(err, f.Close())
}

// ready makes the task's folder. The one for the time between tasks may not exist yet.
func (t *Task) ready() error {
	return errors.Join(t.prepare(), os.MkdirAll(t.file(), 0o777))
}

// Events calls visit for each event, oldest first, and counts the lines that
// are not whole, such as one that a full disk cut short.
func (t *Task) Events(visit func(Event)) (torn int, err error) {
	f, err := os.Open(t.file(layout.Events))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	for r := bufio.NewReader(f); ; {
		line, err := r.ReadBytes('\n')
		// The next event follows a torn one on the same line, and is still whole.
		start := max(bytes.LastIndex(line, []byte(`{"version":`)), 0)
		var e Event
		whole := json.Unmarshal(line[start:], &e) == nil
		if whole {
			visit(e)
		}
		if start > 0 || !whole && len(bytes.TrimSpace(line)) > 0 {
			torn++
		}
		if errors.Is(err, io.EOF) {
			return torn, nil
		} else if err != nil {
			return torn, err
		}
	}
}
