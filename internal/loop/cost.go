package loop

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/headless"
	"ratchet/internal/loop/state"
)

// This file reads the costs that harnesses report, and logs them.

// ErrNoResult is returned for output that has no result of a harness in it.
var ErrNoResult = errors.New("it has no headless result of a harness; " +
	"run the harness with JSON output, such as `--output-format json`")

// Charge counts the results in a headless harness's output. It returns [ErrDone]
// if they hold nothing new, and counts none if one is invalid.
func (r *Run) Charge(output *headless.Output) error {
	found := output.Results()
	usage, metered := output.Usage(nil)
	if len(found) == 0 && !metered {
		return ErrNoResult
	}
	return r.change(func() error {
		readings := state.Each(found, func(one headless.Result) state.Reading {
			driver, _ := r.State.Drove(one.Session())
			return one.Reading(driver.Harness)
		})
		if len(found) == 0 {
			readings = append(readings, usage)
		}
		for _, e := range readings {
			if err := e.Check(); err != nil {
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
