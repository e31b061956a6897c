package main

import (
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/loop"
	"ratchet/internal/loop/state"
)

func packet(c *cli.Context, r *loop.Run) error {
	id := c.Args().First()
	text, err := r.Packet(id)
	result := map[string]string{"ticket": id, "packet": text}
	return outcome(c, err, result, func() { fmt.Print(text) })
}

func record(c *cli.Context, r *loop.Run) error {
	receipt, err := r.Record(c.Args().First(), os.Stdin)
	return outcome(c, err, receipt, func() {
		if receipt.Packet == "" {
			say("Recorded. Your ticket takes no more; end your turn.")
		} else {
			fmt.Print("Recorded. Go on with this packet.\n\n" + receipt.Packet)
		}
	})
}

func spawn(c *cli.Context, r *loop.Run) error {
	t, err := r.Spawn(interruptible(c), c.Args().First(), c.String("command"))
	return reportChild(c, t, err)
}

func wait(c *cli.Context, r *loop.Run) error {
	if c.Bool("retry") {
		return waitOut(c, r)
	}
	seen := loop.End{Ended: c.Bool("ended") || c.IsSet("error"), Error: c.String("error")}
	t, err := r.Wait(interruptible(c), c.Args().First(), c.Duration("timeout"), seen)
	return reportChild(c, t, err)
}

func waitOut(c *cli.Context, r *loop.Run) error {
	if c.Args().Present() || c.Bool("ended") || c.IsSet("error") {
		return usage(c, "--retry takes no ticket, --ended or --error")
	}
	if trouble := r.Next().Waiting; trouble != nil && !c.Bool("json") {
		say("  %s", trouble)
	}
	err := r.WaitOut(interruptible(c), c.Duration("timeout"))
	return outcome(c, err, r.Next(), func() {})
}

// reportChild prints a child's status, but never how it voted.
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
	case t.Interrupted:
		status, detail = "outage", ": "+t.Cause
	case t.Failed():
		detail = ", and failed calibration"
	case t.Candidate() != nil:
		detail = ": " + t.Candidate().Direction
	}
	result := map[string]string{"ticket": t.ID, "status": status, "cause": t.Cause}
	err = outcome(c, err, result, func() { say("  %s on %s: %s%s", t.ID, t.Model, status, detail) })
	if err == nil && (t.Fate == state.Dead || t.Interrupted) {
		return exit(exitFailed)
	}
	return err
}
