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
	}
}
