package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/loop"
	"ratchet/internal/loop/state"
)

func ticketCommands() []*cli.Command {
	command := func(name, usage string, open func(func(*cli.Context, *loop.Run) error) cli.ActionFunc,
		action func(*cli.Context, *loop.Run, string) error, flags ...cli.Flag,
	) *cli.Command {
		return &cli.Command{
			Name: name, Usage: usage, Category: stepping, ArgsUsage: "TICKET", Flags: append(flags, jsonFlag()),
			Action: open(func(c *cli.Context, r *loop.Run) error {
				if c.NArg() != 1 {
					return usageError(c, errors.New("give one ticket, as `ratchet next` names it"), false)
				}
				return action(c, r, c.Args().First())
			}),
		}
	}
	return []*cli.Command{
		command("packet", "print a child's instructions, and take up its ticket", anyCaller, packet),
		command("record", "log a child's result, read as JSON from standard input", anyCaller, record),
		command("spawn", "run a child by its model's command, under its deadline", withRun, spawn,
			&cli.StringFlag{Name: "command", Usage: "the `COMMAND` for a model that has none", EnvVars: []string{"RATCHET_AGENT"}}),
		command("wait", "wait for a child that the harness started", withRun, wait,
			&cli.DurationFlag{Name: "timeout", Usage: "return after this `TIME` at most", Value: loop.MaxWait},
			switchFlag("ended", "the child has ended: if its ticket is open, it is dead")),
	}
}

func packet(c *cli.Context, r *loop.Run, id string) error {
	text, err := r.Packet(id)
	return outcome(c, err, map[string]string{"ticket": id, "packet": text}, func() { fmt.Print(text) })
}

func record(c *cli.Context, r *loop.Run, id string) error {
	receipt, err := r.Record(id, os.Stdin)
	return outcome(c, err, receipt, func() {
		if receipt.Packet == "" {
			say("Recorded. Your ticket takes no more; end your turn.")
		} else {
			fmt.Print("Recorded. Go on with this packet.\n\n" + receipt.Packet)
		}
	})
}

func spawn(c *cli.Context, r *loop.Run, id string) error {
	ctx, stop := interruptible(c)
	defer stop()
	t, err := r.Spawn(ctx, id, c.String("command"))
	return reportChild(c, t, err)
}

func wait(c *cli.Context, r *loop.Run, id string) error {
	ctx, stop := interruptible(c)
	defer stop()
	t, err := r.Wait(ctx, id, c.Duration("timeout"), c.Bool("ended"))
	return reportChild(c, t, err)
}

// reportChild says how a child stands, and nothing of how it voted.
func reportChild(c *cli.Context, t *state.Ticket, err error) error {
	if t == nil {
		return err
	}
	status, detail := string(t.Fate), ""
	switch {
	case t.Fate == state.Live:
		status, detail = "working", ", until "+t.Deadline.Format(time.RFC3339)
	case t.Fate == state.Dead:
		detail = ": " + t.Cause
	case t.Failed():
		detail = ", and failed calibration"
	case t.Candidate() != nil:
		detail = ": " + t.Candidate().Direction
	}
	err = outcome(c, err, map[string]string{"ticket": t.ID, "status": status, "cause": t.Cause}, func() {
		say("  %s on %s: %s%s", t.ID, t.Model, status, detail)
	})
	if err == nil && t.Fate == state.Dead {
		return exit(exitFailed)
	}
	return err
}
