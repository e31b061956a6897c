package hook

import (
	"errors"
	"strconv"

	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
)

// This file records a decision, before the call runs.

// record returns the final decision, which denies a call that is over budget or cannot be recorded.
func (e *event) record(r ruling) guard.Decision {
	if r.task == nil {
		return r.Decision
	}
	var err error
	if t := r.task; t.ID == "" && t.Contract != nil {
		e.slow()
		if r.task, err = t.Reopen(r.policy.Config, t.Contract); err != nil {
			return unrecorded(err)
		}
	}
	if r.caller.takesPart() {
		if err = e.recordInRun(r); err == nil && r.Allow {
			c := task.Call{Reading: r.call.Reading}
			c.Call = e.journalCall()
			err = e.handOff(r, &c, checkpoint.NoSweep)
		}
	} else {
		r.Decision, err = e.recordInTask(r)
	}
	if err != nil {
		r.Decision = unrecorded(err)
	}
	line := e.logLine(task.KindCall, r.Decision)
	line.Denial, line.Ask = e.denial(r), r.Ask
	if r.caller.takesPart() && (r.caller.Role == roles.Judge || r.policy == nil) {
		line.Input = "" // it may hold a ballot
	}
	if err := r.task.Log(line); err != nil && (r.Allow || r.Ask) && !harmless(r.call) {
		return unrecorded(err)
	}
	return r.Decision
}

func unrecorded(err error) guard.Decision {
	if errors.Is(err, hookstate.ErrTaken) {
		return guard.Deny(guard.Role, err.Error())
	}
	return guard.Deny(guard.Unreadable, "the guard cannot keep its records ("+
		files.Advise(err.Error())+"). Ask the user to run `ratchet doctor`.")
}

func (e *event) recordInTask(r ruling) (guard.Decision, error) {
	t := r.task
	if e.Agent == "" {
		t.Use()
	}
	earlier, err := e.settle(t.Project, r.next())
	if err != nil {
		if r.Ask = false; !r.Allow || harmless(r.call) {
			err = nil
		}
		return r.Decision, err
	}
	if r.Allow {
		r.Decision, err = e.charge(r, r.Decision)
	}
	switch {
	case err != nil || r.policy == nil:
		return r.Decision, err
	case !r.Allow:
		return e.consent(r, earlier)
	}
	return e.begin(r, r.Decision, earlier, nil)
}

// charge counts an allowed call against the task's budgets.
func (e *event) charge(r ruling, d guard.Decision) (guard.Decision, error) {
	return r.task.Charge(r.policy, d, e.budgetID()...)
}

// budgetID identifies a call for the budget, so that one that reaches the hook twice counts once.
// It is empty if the harness gives no way to tell.
func (e *event) budgetID() []string {
	switch {
	case e.CallID == "" && e.Sent == "":
		return nil
	case harness.Get(e.Harness).FiresTwice:
		return e.identity()
	case e.CallID == "":
		return []string{e.Session, e.Agent, e.Sent, e.Call.Input}
	}
	return append(e.identity(), e.Call.Input)
}

// nth identifies one of the commands in the call.
func (e *event) nth(i int) []string { return append(e.identity(), strconv.Itoa(i)) }

// recordInRun notes what the call does in the run, for the ratchet command that it runs to find.
func (e *event) recordInRun(r ruling) (err error) {
	c, call := r.caller, r.call
	switch {
	case c.err != nil || r.policy == nil:
	case !r.Allow && c.Ticket.Probe:
		for _, effect := range call.Effects {
			err = errors.Join(err, c.run.Denied(c.Ticket.ID, effect.Path).Set())
		}
	case r.Allow && c.Role == roles.Orchestrator:
		if c.Owner != e.Session {
			err = c.run.SetOwner(e.who())
		}
		if call.Count("loop resume") > 0 {
			c.run.Restarted().Take()
			err = errors.Join(err, c.run.Resuming().Set())
		}
		if t, ok := c.Starts(call); ok {
			err = errors.Join(err, c.run.Briefed(t.ID).Set())
		}
	case r.Allow && c.Holds():
		if r.claims() {
			err = c.run.Bind(e.who(), c.Ticket)
		}
		for i := 0; err == nil && i < call.Count("record"); i++ {
			err = c.run.Attestation(c.Ticket.ID, e.nth(i)...).Set()
		}
	}
	return err
}

func (e *event) logLine(kind task.Kind, d guard.Decision) task.Event {
	const maxInput, maxPaths = 500, 20
	line := task.Event{
		Time: e.now, Kind: kind, Harness: e.Harness, Session: e.Session, Agent: e.Agent,
		Call: e.CallID, Tool: e.Call.Tool, Allow: d.Allow, Rule: d.Rule, Reason: d.Reason,
		Paths: d.Paths[:min(len(d.Paths), maxPaths)],
	}
	if e.Call.Action != guard.Patch {
		line.Input = plain.Clip(e.Call.Input, maxInput)
	}
	return line
}
