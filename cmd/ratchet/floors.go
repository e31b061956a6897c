package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/internal/browser"
	"ratchet/seal"
	"ratchet/seal/floors"
)

// exitUnrunnable is the code by which a sealed check says that it could not run.
const exitUnrunnable = 77

func floorsCommand() *cli.Command {
	return &cli.Command{
		Name: "floors", Usage: "check a served page against the five floors", Category: running, ArgsUsage: "URL",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.StringFlag{Name: "baseline", Usage: "compare the weight with that of the page at `URL`"},
			&cli.DurationFlag{Name: "timeout", Usage: "the `TIME` that each floor may take", Value: floors.DefaultTimeout},
		},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usageError(c, errors.New("give the address of one served page"), false)
			}
			if c.Duration("timeout") <= 0 {
				return usageError(c, errors.New("--timeout must be more than zero"), false)
			}
			results, err := runFloors(c)
			if err != nil {
				return err
			}
			return reportFloors(c, results)
		},
	}
}

func runFloors(c *cli.Context) ([]floors.Result, error) {
	if _, err := browser.ParseURL(c.Args().First()); err != nil {
		return nil, err
	}
	ctx, stop := interruptible(c)
	defer stop()
	o := floors.Options{Timeout: c.Duration("timeout")}
	var unweighed []floors.Result
	if c.IsSet("baseline") {
		base, err := floors.Run(ctx, c.String("baseline"), floors.Options{Timeout: o.Timeout, Only: []floors.Name{floors.Weight}})
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
		if o.Baseline = base[0].Load; o.Baseline == nil {
			o.Only = slices.DeleteFunc(floors.Names(), func(name floors.Name) bool { return name == floors.Weight })
			unweighed = []floors.Result{{Name: floors.Weight, Outcome: seal.Unrunnable, Evidence: "the baseline was not measured: " + base[0].Evidence}}
		}
	}
	results, err := floors.Run(ctx, c.Args().First(), o)
	if err != nil {
		return nil, errors.New("stopped before the floors were done; run the command again")
	}
	return append(results, unweighed...), nil
}

func reportFloors(c *cli.Context, results []floors.Result) error {
	err := report(c, map[string][]floors.Result{"floors": results}, func() {
		for _, r := range results {
			say("%-11s  %-10s  %s", r.Name, r.Outcome, r.Evidence)
		}
	})
	some := func(o seal.Outcome) bool {
		return slices.ContainsFunc(results, func(r floors.Result) bool { return r.Outcome == o })
	}
	switch {
	case err != nil:
		return err
	case some(seal.Fail):
		return exit(exitFailed)
	case some(seal.Unrunnable):
		return exit(exitUnrunnable)
	}
	return nil
}
