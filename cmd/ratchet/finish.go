package main

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

func check(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	cfg.CheckTimeout = cmp.Or(contract.Duration(c.Duration("timeout")), cfg.CheckTimeout)
	record, err := t.Check(interruptible(c), cfg, progress(c))
	if err != nil {
		return err
	}
	if len(record.Touched) > 0 {
		defer complain(plain.List(record.Touched, 3) + " changed while the checks ran, so they " +
			"are already stale; have git ignore whatever they generate, and run them again")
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
	err = showThenExit(c, struct {
		Done bool `json:"done"`
		*task.Review
		Result *task.Result `json:"result,omitempty"`
	}{result != nil, review, result}, func() {
		if result == nil {
			printStrays(review.Strays)
			return
		}
		verdict := "its checks passed"
		if !result.Certified {
			verdict = "it had no checks, so the work is not certified"
		}
		say("Task %s is done: %s changed, none out of scope, and %s.",
			t.ID, plain.Count(len(result.Changed), "file"), verdict)
		printResumed(*result)
	}, result == nil, exitRefused)
	for _, obstacle := range review.Obstacles {
		complain("not done: " + obstacle)
	}
	return err
}

func printStrays(strays []task.Stray) {
	const limit = 50
	for _, s := range strays[:min(len(strays), limit)] {
		line := s.Path
		if s.Tree != "" {
			line += " (in " + s.Tree + ")"
		}
		if s.Undo != "" {
			line += "; to put it back, from the root: " + s.Undo
		}
		field("stray", line)
	}
	printOthers(len(strays) - limit)
}
