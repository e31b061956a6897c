package main

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/plain"
	"ratchet/internal/task"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "run the task's checks, and record how they ended", Category: tasks, Action: check,
		Flags: callerFlags(&cli.DurationFlag{Name: "timeout", Usage: "give each check this `TIME`", DefaultText: "the config's"}),
	}
}

func check(c *cli.Context) error {
	t, cfg, err := open(c)
	if err != nil {
		return err
	}
	if c.IsSet("timeout") && c.Duration("timeout") <= 0 {
		return errors.New("--timeout must be above zero; give a length of time such as 10m")
	}
	progress := os.Stdout
	if c.Bool("json") {
		progress = os.Stderr
	}
	ctx, stop := interruptible(c)
	defer stop()
	record, err := t.Check(ctx, cfg, cmp.Or(c.Duration("timeout"), time.Duration(cfg.CheckTimeout)), progress)
	if err != nil {
		return err
	}
	err = report(c, record, func() {
		passed := 0
		for _, r := range record.Results {
			if r.Exit == 0 {
				passed++
			}
		}
		say("%d of %s passed.", passed, plain.Count(len(record.Results), "check"))
	})
	if len(record.Touched) > 0 {
		complain(plain.List(record.Touched, 3) + " changed while the checks ran, so they are already stale; " +
			"have git ignore whatever they generate, and run them again")
	}
	if err == nil && !record.Passed {
		return exit(exitFailed)
	}
	return err
}

func doneCommand() *cli.Command {
	return &cli.Command{
		Name: "done", Usage: "end the task, if its checks hold and nothing changed out of scope", Category: tasks,
		Flags: callerFlags(), Action: done,
	}
}

func done(c *cli.Context) error {
	t, cfg, err := open(c)
	if err != nil {
		return err
	}
	review, result, err := t.Finish(cfg, time.Now())
	if err != nil {
		return err
	}
	err = report(c, struct {
		Done bool `json:"done"`
		*task.Review
		Result *task.Result `json:"result,omitempty"`
	}{result != nil, review, result}, func() {
		if result == nil {
			printUndos(review.Strays)
			return
		}
		verdict := "its checks passed"
		if !result.Certified {
			verdict = "it had no checks, so the work is not certified"
		}
		say("Task %s is done: %s changed, none out of scope, and %s.", t.ID, plain.Count(len(result.Changed), "file"), verdict)
		printResumed(*result)
	})
	for _, obstacle := range review.Obstacles {
		complain("not done: " + obstacle)
	}
	if err == nil && result == nil {
		return exit(exitRefused)
	}
	return err
}

func printUndos(strays []task.Stray) {
	const most = 50
	for _, s := range strays[:min(len(strays), most)] {
		line := s.Path
		if s.Tree != "" {
			line += " (in " + s.Tree + ")"
		}
		if s.Undo != "" {
			line += "; to put it back, from the root: " + s.Undo
		}
		field("stray", line)
	}
	if len(strays) > most {
		field("", plain.Count(len(strays)-most, "other")+"; --json lists them all")
	}
}
