package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"ratchet/internal/demo"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "watch a task from start to done, in a temporary repository", Category: setUp,
		Action: func(c *cli.Context) error {
			ctx, stop := interruptible(c)
			defer stop()
			return demo.Task(ctx, os.Stdout)
		},
		Subcommands: []*cli.Command{{
			Name: "loop", Usage: "watch a whole run, with scripted stand-ins for the agents",
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "tier", Usage: "the `TIER` to run: duel, ratchet or gauntlet", Value: "duel"},
				&cli.StringFlag{Name: "dir", Usage: "make the repository at `FOLDER`, and keep it"},
			},
			Action: func(c *cli.Context) error {
				ctx, stop := interruptible(c)
				defer stop()
				return demo.Loop(ctx, os.Stdout, nameFlag(c, "tier"), c.String("dir"))
			},
		}, {
			Name: "agent", Usage: "be one of the loop demo's stand-ins", Hidden: true,
			Action: func(*cli.Context) error { return demo.Agent() },
		}},
	}
}
