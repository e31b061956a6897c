package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/caveat"
	"ratchet/internal/task/checkpoint"
)

func check(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	cfg.CheckTimeout = cmp.Or(contract.Duration(c.Duration("timeout")), cfg.CheckTimeout)
	record, err := t.Check(interruptible(c), cfg, progress(c))
	if err != nil {
		return err
	}
	if len(record.Touched) > 0 {
		defer complain("the checks are already stale: " + record.Staleness() + "; run them again")
	}
	if len(record.Others) > 0 {
		defer complain("note: " + plain.List(record.Others, 3) + " changed while the checks ran; " +
			"that is not this task's work, so leave it as it is")
	}
	return showThenExit(c, record, func() {
		passed := 0
		for _, r := range record.Results {
			if r.Exit == 0 {
				passed++
			}
		}
		say("%d of %s passed.", passed, plain.Count(len(record.Results), "check"))
	}, !record.Passed, exitFailed)
}

func done(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	review, result, err := t.Finish(cfg, time.Now())
	if err != nil {
		return err
	}
	unverified := ""
	if result != nil && !result.Certified {
		unverified = "Nothing was verified. To give later tasks a check, add a command under " +
			`"verify" in their profile in ` + layout.Config + ", or start them with --verify CMD."
	}
	err = showThenExit(c, struct {
		Done bool `json:"done"`
		*task.Review
		Result     *task.Result `json:"result,omitempty"`
		Unverified string       `json:"unverified,omitempty"`
	}{result != nil, review, result, unverified}, func() {
		if result == nil {
			printStrays(review.Strays)
			printOtherChanges(review.Others)
			printCaveats(review.Report)
			return
		}
		verdict := "its checks passed"
		if !result.Certified {
			verdict = "it had no checks, so the work is not certified"
		}
		say("Task %s is done: %s changed, none out of scope, and %s.",
			t.ID, plain.Count(len(result.Changed), "file"), verdict)
		printApproved(review.Approved)
		printOtherChanges(review.Others)
		printSinceChecks(review)
		printCaveats(review.Report)
		if unverified != "" {
			say("%s", unverified)
		}
		printResumed(*result)
	}, result == nil, exitRefused)
	for _, obstacle := range review.Obstacles {
		complain("not done: " + obstacle)
	}
	return err
}

func printStrays(strays []task.Stray) {
	for _, s := range strays[:min(len(strays), maxListed)] {
		line := checkpoint.At(s.Tree, s.Path).String()
		if s.Undo != "" {
			line += "; to put it back, from the root: " + s.Undo
		} else if s.Note != "" {
			line += "; " + s.Note
		}
		field("stray", line)
	}
	printOthers(len(strays) - maxListed)
}

// printOtherChanges lists what has changed that is not the task's doing.
func printOtherChanges(others []task.Other) {
	for _, o := range others[:min(len(others), maxListed)] {
		field("by others", o.String())
	}
	printOthers(len(others) - maxListed)
}

// printCaveats lists the changes that make a pass mean less.
func printCaveats(r caveat.Report) {
	all := slices.Concat(r.DeletedTests, r.ChangedChecks)
	for _, note := range all[:min(len(all), maxListed)] {
		field("review", note.Reason)
	}
	printOthers(len(all) - maxListed)
}

func printApproved(paths []string) {
	if len(paths) > 0 {
		field("approved", plain.List(paths, 8))
	}
}

func printSinceChecks(r *task.Review) {
	if len(r.SinceChecks) > 0 {
		field("unchecked", "others changed "+plain.List(r.SinceChecks, 8)+" after the checks began")
	}
}
