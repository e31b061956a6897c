package loop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// This file reads the costs that harnesses report, and logs them.

// A result is the last thing that `claude -p` or `grok -p` prints, in any of their JSON formats.
type result struct {
	Type    string   `json:"type"`
	Dollars *float64 `json:"total_cost_usd"`

	// These are Claude Code's format. Grok Build can copy it, but leaves out the denials.
	Session string          `json:"session_id"`
	UUID    string          `json:"uuid"`
	Denials json.RawMessage `json:"permission_denials"`

	GrokSession string `json:"sessionId"`
	Request     string `json:"requestId"`

	raw []byte
}

// results finds the results in a harness's output. It looks at each JSON value that begins a line
// or, if that is a list, at its items.
func results(output []byte) (all []result) {
	for rest := bytes.TrimSpace(plain.TrimBOM(output)); len(rest) > 0; {
		var raw json.RawMessage
		var values []json.RawMessage
		dec := json.NewDecoder(bytes.NewReader(rest))
		if (rest[0] == '{' || rest[0] == '[') && dec.Decode(&raw) == nil &&
			json.Unmarshal(raw, &values) != nil {
			values = append(values, raw)
		}
		for _, value := range values {
			r := result{raw: value}
			if json.Unmarshal(value, &r) == nil && (r.Dollars != nil || r.Type == "result" ||
				r.GrokSession != "" && slices.Contains([]string{"", "end", "error"}, r.Type)) {
				all = append(all, r)
			}
		}
		_, rest, _ = bytes.Cut(rest[dec.InputOffset():], []byte("\n"))
	}
	return all
}

// reading says what a result means: a session's total, or one prompt's cost. From names the
// harness that printed it, or is "" if that is not known.
func (r result) reading(from state.Name) state.Reading {
	e := state.Reading{Session: cmp.Or(r.GrokSession, r.Session), Dollars: r.Dollars}
	copied := r.GrokSession == "" &&
		(harness.Get(from).CostPerPrompt || from == "" && r.UUID != "" && r.Denials == nil)
	if r.GrokSession != "" || copied {
		e.Prompt = cmp.Or(r.Request, r.UUID, files.Hash(r.raw))
	}
	if copied && r.Dollars != nil && *r.Dollars == 0 { // in the copied format, 0 means unknown
		e.Dollars = nil
	}
	return e
}

// childCost returns the last cost in a child's output, or nil.
func childCost(ticket string, output []byte) *state.Cost {
	for _, r := range slices.Backward(results(output)) {
		if e := r.reading(""); e.Dollars != nil && *e.Dollars >= 0 {
			return &state.Cost{Ticket: ticket, Dollars: *e.Dollars, Session: e.Session}
		}
	}
	return nil
}

// ErrNoResult is returned for output that has no result of a harness in it.
var ErrNoResult = errors.New("it has no headless result of Claude Code or Grok Build; " +
	"run the harness with `--output-format json`")

// Charge counts the results in a headless harness's output. It returns [ErrDone]
// if they hold nothing new, and counts none if one is invalid.
func (r *Run) Charge(output []byte) error {
	found := results(output)
	if len(found) == 0 {
		return ErrNoResult
	}
	return r.change(func() error {
		readings := make([]state.Reading, len(found))
		for i, one := range found {
			driver, _ := r.State.Drove(one.Session)
			readings[i] = one.reading(driver.Harness)
			if err := readings[i].Check(); err != nil {
				return fmt.Errorf("a result cannot be counted: %w; "+
					"give the harness's output as it was printed", err)
			}
		}
		return count(r, readings...)
	})
}

func count(r *Run, readings ...state.Reading) error {
	before := len(r.log.Lines)
	for _, e := range readings {
		if !r.State.NeedsLogging(e) {
			continue
		}
		if err := r.append(&e); err != nil {
			return err
		}
	}
	if len(r.log.Lines) == before {
		return ErrDone
	}
	return r.writeViews()
}

// Orchestrate runs a headless harness, with $RATCHET_PROMPT on its standard input, and returns the
// end of its output. All the output also goes to log. When the context ends, the harness has a
// moment to finish before it is killed.
func Orchestrate(ctx context.Context, command string, log io.Writer) ([]byte, int, error) {
	const grace = 2 * time.Second
	alive, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	var tail proc.Tail
	cmd := proc.Shell(alive, "", command)
	cmd.Stdin = strings.NewReader(os.Getenv("RATCHET_PROMPT") + "\n")
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&tail, log), log
	cmd.Env = proc.Environ(harness.ShellVars()...)
	wait, err := proc.Start(cmd)
	if err != nil {
		return nil, 0, err
	}
	defer context.AfterFunc(ctx, func() {
		_ = proc.Terminate(cmd.Process) // if this fails, the kill ends it
		time.AfterFunc(grace, kill)
	})()
	code := wait()
	return tail.Bytes(), code, nil
}

// StatusLine counts the cost in what Claude Code sends its status line, and
// returns the run that the session is driving, or nil. It never waits or fails:
// the next total includes any that was missed.
//
// A session that has left the run, or whose run has stopped, is an ordinary one
// again, and is read only until its last ticket is accounted for.
func StatusLine(payload []byte) *Run {
	var line struct {
		Session   string `json:"session_id"`
		Dir       string `json:"cwd"`
		Workspace struct {
			Project string `json:"project_dir"`
		} `json:"workspace"`
		Cost struct {
			Dollars *float64 `json:"total_cost_usd"`
		} `json:"cost"`
	}
	if jsonx.Skim(payload, &line) != nil {
		return nil
	}
	e := state.Reading{Session: line.Session, Dollars: line.Cost.Dollars}
	here, _ := os.Getwd() // on an error, "" is skipped below
	for _, dir := range slices.Compact([]string{line.Dir, line.Workspace.Project, here}) {
		if dir == "" {
			continue
		}
		r, err := Open(dir)
		if err != nil || r.Fault != nil {
			continue
		}
		if _, drove := r.State.Drove(e.Session); !drove {
			continue
		}
		driving := r.State.Driver().ID == e.Session && r.Next().Status == state.Running
		counts := driving || r.State.Owes(e.Session)
		if counts && e.Dollars != nil && e.Check() == nil && r.State.NeedsLogging(e) {
			_ = r.changeBy(files.TryLocked, func() error { return count(r, e) })
		}
		if driving && r.Fault == nil {
			return r
		}
	}
	return nil
}
