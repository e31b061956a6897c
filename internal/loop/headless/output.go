// Package headless reads what a harness prints when it runs without a terminal: what the session
// cost, and why it failed. It goes by the form of the output, since a model's command may be any
// script. Start with [Output].
package headless

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/tidwall/gjson"

	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// An Output is a writer for a harness's standard output. It keeps the end, and adds up the usage
// in all of it. It may be read while it is written.
type Output struct {
	mu    sync.Mutex
	tail  proc.Tail
	whole []byte // in place of tail, if all of it is at hand
	line  []byte // what has come since the last newline
	usage usage
}

// Whole returns an output that is already complete, and keeps all of it.
func Whole(data []byte) *Output {
	o := &Output{whole: data}
	_, _ = o.Write(data) // it never fails
	return o
}

const maxLine = 16 << 20

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for part := range bytes.Lines(p) {
		if len(o.line) < maxLine {
			o.line = append(o.line, part...)
		}
		if part[len(part)-1] == '\n' {
			o.usage.addEvent(o.line)
			o.line = o.line[:0]
		}
	}
	return o.tail.Write(p)
}

// Bytes returns the end of the output.
func (o *Output) Bytes() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.whole != nil {
		return o.whole
	}
	return bytes.Clone(o.tail.Bytes())
}

// split separates output into the JSON values that begin a line, and the other lines. The items of
// a list count as values.
func split(output []byte) (values []gjson.Result, text []string) {
	for rest := bytes.TrimSpace(plain.TrimBOM(output)); len(rest) > 0; {
		var raw json.RawMessage
		dec := json.NewDecoder(bytes.NewReader(rest))
		isJSON := (rest[0] == '{' || rest[0] == '[') && dec.Decode(&raw) == nil
		line, more, _ := bytes.Cut(rest[dec.InputOffset():], []byte("\n"))
		if isJSON {
			values = append(values, gjson.ParseBytes(raw).Array()...)
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			text = append(text, string(line))
		}
		rest = more
	}
	return values, text
}

// Concluded reports whether the harness has printed what it prints last.
func (o *Output) Concluded() bool {
	values, _ := split(o.Bytes())
	for _, v := range values {
		switch v.Get("type").Str {
		case "result", "turn.completed", "agent_end":
			return true
		case "step_finish":
			if v.Get("part.reason").Str == "stop" {
				return true
			}
		}
		if isResult(v) || v.Get("stats.models").Exists() {
			return true
		}
	}
	return false
}
