package main

import (
	"errors"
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
				&cli.BoolFlag{Name: "web", Usage: "build a web page, judged from a browser's captures", DisableDefaultText: true},
			},
			Action: func(c *cli.Context) error {
				ctx, stop := interruptible(c)
				defer stop()
				switch {
				case c.Bool("web") && c.String("tier") != "duel":
					return errors.New("the web demo runs on the duel tier only; leave out --tier or --web")
				case c.Bool("web"):
					return demo.WebLoop(ctx, os.Stdout, c.String("dir"))
				}
				return demo.Loop(ctx, os.Stdout, nameFlag(c, "tier"), c.String("dir"))
			},
		}, {
			Name: "agent", Usage: "be one of the loop demo's stand-ins", Hidden: true,
			Flags: []cli.Flag{&cli.BoolFlag{Name: "web", Usage: "in the web demo"}},
			Action: func(c *cli.Context) error {
				if c.Bool("web") {
					return demo.WebAgent()
				}
				return demo.Agent()
			},
		}, {
			Name: "serve", Usage: "serve this folder at $PORT, for the web demo", Hidden: true,
			Action: func(*cli.Context) error { return demo.Serve() },
		}},
	}
}
