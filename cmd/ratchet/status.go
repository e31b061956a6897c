package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

type statusReport struct {
	Mode   contract.Mode      `json:"mode"`
	Task   *contract.Contract `json:"task"` // null if none is open
	Review *task.Review       `json:"review,omitempty"`
	Calls  struct {
		Allowed int `json:"allowed"`
		Denied  int `json:"denied"`
		Warned  int `json:"warned"`
		Asked   int `json:"asked,omitempty"`
	} `json:"calls"`
	Spent *guard.Spent         `json:"spent,omitempty"`
	Bound []*contract.Contract `json:"bound,omitempty"` // open for other sessions or agents
	// Others has those, and the tasks of other work trees.
	Others []task.Summary `json:"other_tasks,omitempty"`
}

func status(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	if t.Fault != nil {
		return t.Fault
	}
	r := statusReport{Mode: cfg.Mode, Task: t.Contract}
	for _, other := range t.Bound() {
		if other.ID != t.ID {
			r.Bound = append(r.Bound, other.Contract)
		}
	}
	for _, other := range t.Serving() {
		if other.ID != t.ID {
			r.Others = append(r.Others, other.Summary(time.Now()))
		}
	}
	if t.Contract != nil {
		if err := r.fill(t, cfg); err != nil {
			return err
		}
	}
	return show(c, r, r.print)
}

func (r *statusReport) fill(t *task.Task, cfg *contract.Config) (err error) {
	if r.Review, err = t.FullReview(cfg, time.Now()); err != nil {
		return err
	}
	if t.Contract.MaxFiles+t.Contract.MaxWrites > 0 {
		spent, err := t.Spent()
		if err != nil {
			return err
		}
		r.Spent = &guard.Spent{Writes: spent.Writes, Files: append([]string{}, spent.Files...)}
	}
	_, err = t.Events(func(e task.Event) {
		switch {
		case e.Ask:
			r.Calls.Asked++
		case !e.Decides():
		case !e.Allow:
			r.Calls.Denied++
		case e.Reason != "":
			r.Calls.Warned++
		default:
			r.Calls.Allowed++
		}
	})
	return err
}

func (r *statusReport) print() {
	switch {
	case r.Task == nil && len(r.Others) > 0:
		say("The open tasks serve other sessions or worktrees. An agent with none can only read.")
	case r.Task == nil:
		say("No task is open, so agents can read but not write. " +
			"Start one with `ratchet task start`.")
	default:
		say("Task %s is open.", r.Task.ID)
		printContract(r.Task)
		calls := fmt.Sprintf("%d allowed, %d denied, %d warned",
			r.Calls.Allowed, r.Calls.Denied, r.Calls.Warned)
		if r.Calls.Asked > 0 {
			calls += fmt.Sprintf(", %d put to the user", r.Calls.Asked)
		}
		field("calls", calls)
		if r.Spent != nil {
			files, writes := len(r.Spent.Files), r.Spent.Writes
			field("spent", plain.Count(files, "file")+", "+plain.Count(writes, "write"))
		}
		printReview(r.Task, r.Review)
	}
	for _, other := range r.Others {
		say("Task %s is open for another caller: %s; see `ratchet task show %s`.",
			other.ID, describeTask(other), other.ID)
	}
	if r.Mode == contract.Warn {
		say("The config is in warn mode: a task's denials are logged, and the calls run.")
	}
}

func printReview(k *contract.Contract, r *task.Review) {
	field("changed", listChanged(r.Changed))
	printApproved(r.Approved)
	printStrays(r.Strays)
	printOtherChanges(r.Others)
	printSinceChecks(r)
	printCaveats(r.Report)
	if r.Uncertified != "" {
		field("stopped", "uncertified: "+r.Uncertified)
	}
	field("not done", r.Obstacles...)
	if len(r.Obstacles) == 0 {
		field("ready", "`"+k.Command("done")+"` would pass")
	}
}

func listChanged(paths []string) string { return cmp.Or(plain.List(paths, 8), "nothing in scope") }

func showLog(c *cli.Context, t *task.Task, _ *contract.Config) (err error) {
	switch {
	case c.String("task") == "none":
		t = &task.Task{Project: t.Project}
	case c.IsSet("task"):
		t, err = t.ByID(c.String("task"))
	default:
		t = t.OrLatest(task.Caller{})
	}
	if err != nil {
		return err
	}
	shown := 0
	damaged, err := t.Events(func(e task.Event) {
		warns := e.Reason != "" && (e.Decides() || e.Kind == task.KindSweep)
		if c.Bool("denied") && e.Allow && !warns {
			return
		}
		shown++
		if c.Bool("json") {
			_, _ = os.Stdout.Write(jsonx.EncodeLine(e))
		} else {
			printEvent(e)
		}
	})
	if shown == 0 && err == nil && !c.Bool("json") {
		say("No events.")
	}
	if damaged > 0 {
		complain("skipped " + plain.Count(damaged, "damaged line") + " of events.jsonl")
	}
	return err
}

func printEvent(e task.Event) {
	verdict := string(e.Kind)
	switch {
	case e.Ask:
		verdict = "ask"
	case e.Decides() && !e.Allow:
		verdict = "deny"
	case e.Decides() && e.Reason != "":
		verdict = "warn"
	case e.Kind == task.KindCall:
		verdict = "allow"
	case e.Kind == task.KindCheck && e.Allow:
		e.Reason = "passed"
	case e.Kind == task.KindDone && !e.Allow:
		e.Reason = "refused: " + e.Reason
	}
	head := fmt.Sprintf("%s  %-7s ", e.Time.Local().Format(logTime), verdict)
	if e.Tool == "" {
		say("%s", strings.TrimSpace(head+e.Reason))
		return
	}
	say("%s%s %s", head, e.Tool, plain.Clip(cmp.Or(e.Input, plain.List(e.Paths, 3)), 100))
	if e.Reason != "" {
		say("%*s%s", len(head), "", e.Reason)
	}
}
