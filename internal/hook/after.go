package hook

import (
	"strings"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

// This file answers the end of a tool call.

// after answers the end of a call. With it goes all that the agent could not be told earlier.
func (e *event) after() (guard.Decision, adapters.Response) {
	project := e.project()
	d, text := e.afterTask(project)
	if run := e.run(project); run != "" {
		if e.afterInRun(run); d.Allow {
			text = strings.TrimSpace(text + "\n" + e.lateHandover(run))
		}
	}
	if !d.Allow || text == "" {
		return d, silence
	}
	return d, adapters.Tell(e.Harness, e.Moment, text)
}

// afterTask sweeps, and passes on any text that the agent could not be given at its prompt.
func (e *event) afterTask(project *task.Project) (guard.Decision, string) {
	if project == nil {
		return unguarded, ""
	}
	t, text := project.Lookup(e.holder()), ""
	// A routed task that began during this command came from the command, and not from the user.
	if e.Agent == "" && e.Call.Action == guard.Shell && t.Use() {
		const why = "it was started during one of the agent's commands, not by the user's prompt"
		if _, err := t.Abandon(why, e.now); err == nil {
			text = "ratchet has ended task " + t.ID + ": " + why + ". Ask the user how to go on."
			t = project.Lookup(e.holder())
		}
	}
	project.EndGrant(e.budgetID()...)
	d := e.sweep(project)
	if d.Reason == "" && e.Agent == "" && text == "" {
		text = t.Dequeue(e.Session)
	}
	return d, text
}

// afterInRun withdraws the attestations that a call did not use, and gives a hooked run to the
// session that has just started it.
func (e *event) afterInRun(run hookstate.Dir) {
	if e.Child != nil {
		e.afterChild(run)
	}
	relevant := strings.Contains(e.Call.Input, "record") || strings.Contains(e.Call.Input, "init")
	if e.Call.Action != guard.Shell || !relevant {
		return
	}
	call, err := e.read()
	c, unknown := run.Identify(e.who())
	if err != nil || unknown != nil {
		return
	}
	for i := range call.Count("record") {
		run.Attestation(c.Ticket.ID, e.nth(i)...).Take()
	}
	if call.Count("loop init") > 0 && c.Hooked && c.Fresh && c.Owner == "" && !e.isChild() {
		_ = run.SetOwner(e.who()) // if this fails, its first step tries again and says why
	}
}

// afterChild keeps the error with which the call that started a child has failed. No event says
// that such a child has stopped, and `ratchet wait` tells an outage by that text.
func (e *event) afterChild(run hookstate.Dir) {
	var failed struct{ Error string }
	c, err := run.Identify(e.who())
	if err != nil || c.Role != roles.Orchestrator || jsonx.Skim(e.payload, &failed) != nil ||
		failed.Error == "" {
		return
	}
	for _, t := range c.Tickets {
		if strings.Contains(e.Child.Prompt, t.ID) {
			_ = run.SetFailure(t.ID, plain.Clip(failed.Error, 4096)) // else its deadline ends it
		}
	}
}
