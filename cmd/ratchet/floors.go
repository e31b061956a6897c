package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/internal/browser"
	"ratchet/internal/jsonx"
	"ratchet/seal"
	"ratchet/seal/floors"
)

func runFloors(c *cli.Context) error {
	if c.NArg() != 1 {
		return usage(c, "give the address of one served page")
	}
	if _, err := browser.ParseURL(c.Args().First()); err != nil {
		return err
	}
	ctx, o := interruptible(c), floors.Options{Timeout: c.Duration("timeout")}
	if c.IsSet("steps") {
		plan, err := readSteps(c.String("steps"))
		if err != nil {
			return fmt.Errorf("--steps: %w", err)
		}
		o.Steps = jsonx.Encode(plan)
	}
	var extra []floors.Result
	if c.IsSet("baseline") {
		weigh := o
		weigh.Only = []floors.Name{floors.Weight}
		base, err := floors.Run(ctx, c.String("baseline"), weigh)
		if err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
		if o.Baseline = base[0].Load; o.Baseline == nil {
			isWeight := func(n floors.Name) bool { return n == floors.Weight }
			o.Only = slices.DeleteFunc(floors.Names(), isWeight)
			why := "the baseline was not measured: " + base[0].Evidence
			extra = []floors.Result{{Name: floors.Weight, Outcome: seal.Unrunnable, Evidence: why}}
		}
	}
	results, err := floors.Run(ctx, c.Args().First(), o)
	if err != nil {
		return errors.New("stopped before the floors were done; run the command again")
	}
	results = append(results, extra...)
	code := 0
	for _, r := range results {
		if r.Outcome == seal.Fail {
			code = exitFailed
		} else if r.Outcome == seal.Unrunnable && code == 0 {
			code = exitUnrunnable
		}
	}
	return showThenExit(c, map[string][]floors.Result{"floors": results}, func() {
		for _, r := range results {
			say("%-11s  %-10s  %s", r.Name, r.Outcome, r.Evidence)
		}
	}, code != 0, code)
}
