package main

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

func allow(c *cli.Context, t *task.Task, _ *contract.Config) error {
	if c.NArg() > 1 || c.NArg() == 1 && c.Args().First() == "" {
		return usage(c, "give one id, as the denial has it, or none for the last denied call")
	}
	denial, err := t.Allow(c.Args().First(), time.Now())
	if err != nil {
		return err
	}
	return show(c, struct {
		ID   string     `json:"id"`
		Call task.Event `json:"call"`
	}{denial.ID(), denial}, func() {
		say("Allowed %s, once. Tell the agent to make the same call again.", denial.ID())
		field("call", denial.Tool+" "+cmp.Or(denial.Input, plain.List(denial.Paths, 8)))
		field("denied", denial.Time.Local().Format(dateTime)+", by rule "+string(denial.Rule))
		if len(denial.Paths) > 0 {
			field("paths", plain.List(denial.Paths, len(denial.Paths)))
		}
	})
}
