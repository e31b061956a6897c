package hook

import (
	"cmp"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
)

// This file tells a task where each call begins and ends, and words what that reports.

// slow gives the hook the time for git and for copying files.
func (e *event) slow() {
	if e.deadline != nil { // `explain` has none
		e.deadline.Reset(timeToSweep)
	}
}

// journalCall describes the call for the project's journal.
func (e *event) journalCall() checkpoint.Call {
	c := checkpoint.Call{
		Key: files.Key(e.identity()...), Harness: string(e.Harness),
		Session: e.Session, Agent: e.Agent, Tool: e.Call.Tool,
	}
	if e.Call.Action == guard.Shell {
		c.Input = plain.Clip(e.Call.Input, 200)
	}
	return c
}

// begin takes the checkpoint for an allowed call, and adds to the decision what the agent must
// know.
func (e *event) begin(r ruling, d guard.Decision, earlier string,
	approval *checkpoint.Approval) (guard.Decision, error) {
	for _, cmd := range r.call.Commands {
		if cmd.Is(command.StartsTask) && r.task.Contract != nil {
			if err := r.task.MarkStart(cmd.Request()); err != nil {
				return d, err
			}
		}
	}
	c := task.Call{Reading: r.call.Reading, Sweep: d.Sweep, Slow: e.slow}
	c.Call, c.Finishes, c.Approval = e.journalCall(), r.next() == task.NextDone, approval
	c.Commits = slices.ContainsFunc(r.call.Git, func(g shell.GitCall) bool {
		return g.Command == "commit"
	})
	c.Undoes = slices.ContainsFunc(r.call.Commands, func(cmd command.Call) bool {
		return cmd.Is(command.Restores)
	})
	if r.call.Count("check") > 0 && len(r.call.Opaque) == 0 && !r.call.Writes() {
		c.Call.Kind = checkpoint.Check
	}
	sweep := e.planSweep(r, d.Sweep, approval != nil)
	c.Sweep = c.Sweep && sweep != checkpoint.SweepSkipped
	notice, err := r.task.Begin(r.policy, &c)
	if err == nil {
		err = e.handOff(r, &c, sweep)
	}
	d.Sweep, d.Reason = c.Sweep, guard.Deny(d.Rule, cmp.Or(d.Reason, notice, earlier)).Reason
	return d, err
}

func (r ruling) next() task.Next {
	if r.call.Count("done") > 0 {
		return task.NextDone
	}
	return task.NextCall
}

// settle ends the caller's calls whose after-events never came, and returns what they did wrong.
func (e *event) settle(project *task.Project, by task.Next) (reason string, err error) {
	if project == nil {
		return "", nil
	}
	reports, err := project.Settle(e.holder(), by, e.slow)
	for _, report := range append(reports, e.dropHandoffs(project, by)...) {
		reason = cmp.Or(reason, e.answerTo(report).Reason)
	}
	return reason, err
}

// sweep ends the call. A denial here only reports what was found.
func (e *event) sweep(project *task.Project) guard.Decision {
	var report task.Report
	switch action := e.Call.Action; action {
	case guard.ReadFile, guard.Search, guard.Inert:
	default:
		writes := action == guard.WriteFile || action == guard.DeleteFile || action == guard.Patch
		var err error
		report, err = project.End(e.journalCall(), writes, e.slow)
		if err == nil && action == guard.Shell {
			report, err = e.endHandoff(project, report)
		}
		if err != nil {
			return guard.Deny(guard.Unreadable, "the sweep could not run ("+
				files.Advise(err.Error())+"). `ratchet status` shows what has changed.")
		}
	}
	return e.answerTo(report)
}

// answerTo logs a report on a call, and returns it as a decision.
func (e *event) answerTo(report task.Report) guard.Decision {
	d := guard.Deny(guard.Swept, report.Notice)
	if d.Allow = len(report.Strays) == 0; !d.Allow {
		d = guard.Deny(guard.OutOfScope, strayReason(report), task.StrayPaths(report.Strays)...)
	}
	if d.Reason != "" {
		_ = report.Task.Log(e.logLine(task.KindSweep, d)) // the finding itself is saved
	}
	return d
}

func strayReason(report task.Report) string {
	k, strays := report.Task.Contract, report.Strays
	paths := plain.Clip(plain.List(task.StrayPaths(strays), 3), 70)
	if report.Cut && k != nil {
		return paths + " changed out of scope after an earlier call began. If that call ran, see " +
			"`ratchet status`. If not, leave it, and ask the user to run " +
			"`ratchet task amend --accept`."
	}
	reason := "that call changed " + paths
	if k == nil {
		return reason + ", and no task is open. Nothing was reverted. " +
			"Tell the user, and start no more work without a task."
	}
	limits, _ := task.Overstepped(k, strays)
	reason += ", outside scope " + plain.Clip(limits, 40) + ". `ratchet done` will refuse until "
	undo := "`" + k.Command("undo") + "`"
	switch {
	case report.Notice != "":
		return reason + "the user amends the task. No copy could be kept of some of it; tell them."
	case !slices.ContainsFunc(strays, func(s task.Stray) bool { return s.Undo != "" }):
		return reason + "the user puts that back or amends the task. Tell them."
	case len(reason+undo) > 210 || strings.Count(undo, "`") > 2:
		undo = "`ratchet undo`" // which knows who is calling
	}
	reason += undo + " puts it back or the user amends the task."
	if doubt := " If it may be the user's own edit, ask them first."; len(reason+doubt) <= 256 {
		reason += doubt
	}
	return reason
}
