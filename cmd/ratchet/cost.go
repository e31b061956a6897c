package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/install"
	"ratchet/internal/loop"
	"ratchet/internal/loop/headless"
	"ratchet/internal/loop/report"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

func runCost(c *cli.Context) error {
	switch line, run := c.Bool("status-line"), c.IsSet("run"); {
	case c.NArg() > 1 || c.NArg() > 0 && (line || run) || line && run:
		return usage(c, "give only one of a file, --run and --status-line")
	case line:
		return statusLine(c)
	case c.IsSet("then"):
		return usage(c, "--then needs --status-line")
	}
	return withRun(cost)(c)
}

func cost(c *cli.Context, r *loop.Run) (err error) {
	if c.IsSet("run") {
		err = chargeHarness(c, r)
	} else if c.NArg() > 0 {
		err = chargeFile(r, c.Args().First())
	}
	bill := report.Cost(r.State)
	if err = outcome(c, err, bill, func() { printBill(bill) }); err == nil && r.Fault != nil {
		complain("that counts only up to an integrity fault: " + r.Fault.Error())
		return exit(exitIntegrity)
	}
	return err
}

func chargeFile(r *loop.Run, name string) (err error) {
	var data []byte
	if name == "-" {
		name = "standard input"
		data, err = io.ReadAll(os.Stdin)
	} else {
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return fmt.Errorf("%w; name a file of the harness's output, or - for standard input", err)
	}
	if err = r.Charge(headless.Whole(data)); errors.Is(err, loop.ErrNoResult) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

func chargeHarness(c *cli.Context, r *loop.Run) error {
	if strings.TrimSpace(c.String("run")) == "" {
		return errors.New("the harness's command is empty; give it in single quotes")
	}
	ctx, stop := context.WithCancel(interruptible(c))
	defer stop()
	go whenOrphaned(ctx, os.Getppid(), stop)
	output, code, err := r.Orchestrate(ctx, c.String("run"), os.Stderr)
	if err != nil {
		return err
	}
	if code != 0 && ctx.Err() == nil {
		warn(fmt.Sprintf("the harness ended with exit code %d", code))
	}
	if err = r.Charge(output); errors.Is(err, loop.ErrNoResult) {
		return fmt.Errorf("the cost of the harness's output is unknown: %w", err)
	}
	return err
}

// whenOrphaned calls stop once our parent has gone. A parent that is killed sends us no signal.
func whenOrphaned(ctx context.Context, parent int, stop func()) {
	for ctx.Err() == nil && os.Getppid() == parent {
		time.Sleep(100 * time.Millisecond)
	}
	stop()
}

func formatCost(dollars *float64, incomplete bool) string {
	switch {
	case dollars == nil:
		return "unknown"
	case incomplete:
		return fmt.Sprintf("$%.2f (incomplete)", *dollars)
	}
	return fmt.Sprintf("$%.2f", *dollars)
}

func printBill(b report.Bill) {
	say("Spend: %s; %s.", b.Spend, b.Cap)
	subagents := map[string]int{}
	for _, session := range b.Covered {
		subagents[session]++
	}
	for _, a := range b.Orchestrators {
		amount := formatCost(a.Dollars, a.Incomplete)
		if n := subagents[a.Session]; n > 0 {
			amount += ", with " + plain.Count(n, "subagent")
		}
		field("session", strings.TrimSpace(string(a.Harness)+" "+a.Session)+": "+amount)
	}
	var dollars float64
	priced := 0
	for _, child := range b.Children {
		if child != nil {
			dollars, priced = dollars+*child, priced+1
		}
	}
	if priced > 0 {
		field("spawned", fmt.Sprintf("%s: $%.2f", plain.Count(priced, "agent call"), dollars))
	}
}

// statusLine counts the session's cost. An error in the run must not break the user's line.
func statusLine(c *cli.Context) error {
	payload, _ := io.ReadAll(os.Stdin) // what was read is still passed on
	then := cmp.Or(c.String("then"), install.UserStatusLine())
	if then == "" {
		if r := loop.StatusLine(payload); r != nil {
			spend := r.State.Spend()
			more := map[bool]string{true: " or more"}[spend.Incomplete()]
			say("ratchet: round %d, $%.2f%s; %s", r.Next().Round, spend.Dollars, more, r.State.Cap)
		}
		return nil
	}
	// Not proc.Start: a status line may leave a process behind to fill its cache.
	cmd := proc.Shell(c.Context, "", then)
	cmd.Env = append(cmd.Environ(), install.InStatusLine+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(payload), os.Stdout, os.Stderr
	err := cmd.Start()
	loop.StatusLine(payload)
	if err != nil {
		return err
	}
	if cmd.Wait() != nil {
		return exit(max(cmd.ProcessState.ExitCode(), exitFailed))
	}
	return nil
}
