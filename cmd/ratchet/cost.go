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
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

func costCommand() *cli.Command {
	return &cli.Command{
		Name: "cost", Usage: "show spend against the cap, after counting a headless result in FILE, or - for standard input",
		Category: running, ArgsUsage: "[FILE]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "run", Usage: "run this headless harness `COMMAND`, and count its result"},
			switchFlag("status-line", "count Claude Code's status line, read from standard input"),
			&cli.StringFlag{Name: "then", Usage: "with --status-line, show the output of this `COMMAND`, given the same input"},
			jsonFlag(),
		},
		Action: func(c *cli.Context) error {
			switch line, run := c.Bool("status-line"), c.IsSet("run"); {
			case c.NArg() > 1 || c.NArg() > 0 && (line || run) || line && run:
				return usageError(c, errors.New("give only one of a file, --run and --status-line"), false)
			case line:
				return statusLine(c)
			case c.IsSet("then"):
				return usageError(c, errors.New("--then needs --status-line"), false)
			}
			return withRun(cost)(c)
		},
	}
}

func cost(c *cli.Context, r *loop.Run) (err error) {
	if c.IsSet("run") {
		err = chargeHarness(c, r)
	} else if c.NArg() > 0 {
		err = chargeFile(r, c.Args().First())
	}
	bill := r.Bill()
	if err = outcome(c, err, bill, func() { printBill(bill) }); err == nil && r.Fault != nil {
		complain("that is as far as the ledger holds, after an integrity fault: " + r.Fault.Error())
		return exit(exitIntegrity)
	}
	return err
}

func chargeFile(r *loop.Run, name string) (err error) {
	var output []byte
	if name == "-" {
		name = "standard input"
		output, err = io.ReadAll(os.Stdin)
	} else {
		output, err = os.ReadFile(name)
	}
	if err != nil {
		return fmt.Errorf("%w; name a file that has the harness's output, or - for standard input", err)
	}
	if err = r.Charge(output); errors.Is(err, loop.ErrNoResult) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

func chargeHarness(c *cli.Context, r *loop.Run) error {
	if strings.TrimSpace(c.String("run")) == "" {
		return errors.New("the harness's command is empty; give it in single quotes")
	}
	ctx, stop := interruptible(c)
	defer stop()
	go whenOrphaned(ctx, os.Getppid(), stop)
	output, code, err := r.Orchestrate(ctx, c.String("run"))
	if err != nil {
		return err
	}
	if code != 0 && ctx.Err() == nil {
		complain(fmt.Sprintf("warning: the harness ended with exit code %d", code))
	}
	if err = r.Charge(output); errors.Is(err, loop.ErrNoResult) {
		return fmt.Errorf("the cost of the harness's output is unknown: %w", err)
	}
	return err
}

// whenOrphaned calls stop if our parent is killed outright, which sends us no signal.
func whenOrphaned(ctx context.Context, parent int, stop func()) {
	for ctx.Err() == nil && os.Getppid() == parent {
		time.Sleep(100 * time.Millisecond)
	}
	stop()
}

func printBill(b loop.Bill) {
	say("Spend: %s; %s.", b.Spend, b.Cap)
	subagents := map[string]int{}
	for _, session := range b.Covered {
		subagents[session]++
	}
	for _, a := range b.Orchestrators {
		amount := "unknown"
		if a.Dollars != nil {
			if amount = fmt.Sprintf("$%.2f", *a.Dollars); a.Incomplete {
				amount += " (incomplete)"
			}
		}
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

// statusLine lets nothing about a run get in the way of the user's own line.
func statusLine(c *cli.Context) error {
	payload, _ := io.ReadAll(os.Stdin) // what was read is still passed on
	then := cmp.Or(c.String("then"), install.UserStatusLine())
	if then == "" {
		if r := loop.StatusLine(payload); r != nil {
			spend := r.Spend()
			say("ratchet: round %d, $%.2f%s; %s", r.Next().Round, spend.Dollars, map[bool]string{true: " or more"}[spend.Incomplete()], r.Cap)
		}
		return nil
	}
	// Not proc.Start: a status line may leave a process behind to fill its cache.
	cmd := proc.Shell(c.Context, "", then)
	cmd.Env = append(cmd.Environ(), install.InStatusLine+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(payload), os.Stdout, os.Stderr
	err := cmd.Start()
	if loop.StatusLine(payload); err != nil {
		return err
	}
	if cmd.Wait() != nil {
		return exit(max(cmd.ProcessState.ExitCode(), exitFailed))
	}
	return nil
}
