package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"ratchet/internal/demo"
	"ratchet/internal/loop/state"
)

func demoTask(c *cli.Context) error { return demo.Task(interruptible(c), os.Stdout) }

func demoLoop(c *cli.Context) error {
	switch tier := cmp.Or(nameFlag(c, "tier"), state.Duel); {
	case !c.Bool("web"):
		return demo.Loop(interruptible(c), os.Stdout, tier, c.String("dir"))
	case tier != state.Duel:
		return errors.New("the web demo runs on the duel tier only; leave out --tier or --web")
	}
	return demo.WebLoop(interruptible(c), os.Stdout, c.String("dir"))
}

func demoAgent(c *cli.Context) error { return demo.Agent(c.Bool("web")) }

func demoServe(*cli.Context) error { return demo.Serve() }
