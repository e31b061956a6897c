package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ratchet/contract"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

// This file has the commands that look at any task, open or ended.

func taskList(c *cli.Context, t *task.Task, _ *contract.Config) error {
	all := t.List(time.Now())
	return show(c, struct {
		Tasks []task.Summary `json:"tasks"`
	}{all}, func() {
		if len(all) == 0 {
			say("No task has been started. Start one with `ratchet task start`.")
		}
		ended := 0
		for _, s := range all {
			if !s.Open {
				ended++
			}
			if s.Open || ended <= maxListed {
				say("%s  %-9s  %s", s.ID, s.State, describeTask(s))
			}
		}
		printOthers(ended - maxListed)
	})
}

// describeTask says what a task is for, and whom it serves.
func describeTask(s task.Summary) string {
	text := plain.Clip(s.Title, 160)
	switch {
	case s.Agent != "":
		text += " (subagent " + plain.Clip(s.Agent, 40) + ")"
	case s.Session != "":
		text += " (session " + plain.Clip(s.Session, 40) + ")"
	}
	if s.Tree != "" {
		text += " (in " + s.Tree + ")"
	}
	return text
}

// chosenTask returns the task that the operand names, else the caller's, else the latest.
func chosenTask(c *cli.Context, t *task.Task) (*task.Task, error) {
	var err error
	switch {
	case c.NArg() > 1:
		return nil, usage(c, "give one task, as `ratchet task list` names it")
	case c.NArg() == 1:
		t, err = t.ByID(c.Args().First())
	default:
		t = t.OrLatest(callerOf(c, t.Project))
	}
	if err != nil {
		return nil, err
	}
	return t, t.Need()
}

func taskShow(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	t, err := chosenTask(c, t)
	if err != nil {
		return err
	}
	r := struct {
		task.Summary
		Contract *contract.Contract `json:"contract"`
		Review   *task.Review       `json:"review,omitempty"` // while it is open
		Result   *task.Result       `json:"result,omitempty"` // once it has ended
	}{Summary: t.Summary(time.Now()), Contract: t.Contract}
	if r.Result, err = t.Result(); r.Open {
		r.Review, err = t.FullReview(cfg, time.Now())
	}
	if err != nil {
		return err
	}
	return show(c, r, func() {
		say("Task %s is %s: %s", t.ID, r.State, describeTask(r.Summary))
		printContract(t.Contract)
		if r.Open {
			printReview(t.Contract, r.Review)
		} else {
			printResult(r.Result)
		}
	})
}

func printResult(r *task.Result) {
	field("ended", r.Time.Local().Format(dateTime))
	if r.Reason != "" {
		field("reason", r.Reason)
	}
	if r.Outcome == task.Done {
		field("changed", listChanged(r.Changed))
		printApproved(r.Approved)
		printOtherChanges(r.Others)
		field("certified", map[bool]string{true: "yes", false: "no"}[r.Certified])
	}
}

func taskDiff(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	t, err := chosenTask(c, t)
	if err != nil {
		return err
	}
	d, err := t.Diff(cfg)
	if err != nil {
		return err
	}
	if len(d.Omitted) > 0 {
		defer warn("the patch leaves out " + plain.List(d.Omitted, 5) +
			": hidden by a task, too large, no longer kept, or a submodule")
	}
	return show(c, d, func() {
		if !term.IsTerminal(int(os.Stdout.Fd())) { // where it must be exact, for `git apply`
			fmt.Print(d.Patch)
			return
		}
		for line := range strings.Lines(d.Patch) {
			cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			for i, cell := range slices.Clone(cells) {
				cells[i] = plain.Line(cell)
			}
			fmt.Println(strings.Join(cells, "\t"))
		}
	})
}
