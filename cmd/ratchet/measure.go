package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/loop"
	"ratchet/internal/plain"
)

func measureCommand() *cli.Command {
	return &cli.Command{
		Name: "measure", Usage: "compare what runs took; changes nothing", Category: running, ArgsUsage: "DIR...", Flags: []cli.Flag{jsonFlag()},
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 {
				return usageError(c, errors.New("name the folder of each run"), false)
			}
			runs, err := loop.Measure(c.Args().Slice())
			if err != nil {
				return err
			}
			for _, warning := range runs.Warnings {
				complain("warning: " + warning)
			}
			return report(c, runs, func() { printMeasurements(runs.Runs) })
		},
	}
}

func printMeasurements(runs []loop.Measurement) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "run\ttier\tstatus\trounds\tcost\twall time\tagent calls\thuman decisions\tcheck regressions")
	for _, m := range runs {
		cost, regressions := "unknown", "no checks"
		if m.Dollars != nil {
			if cost = fmt.Sprintf("$%.2f", *m.Dollars); m.Incomplete {
				cost += " (incomplete)"
			}
		}
		if m.Regressions != nil {
			regressions = strconv.Itoa(*m.Regressions)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%v\t%d\t%d\t%s\n", plain.Line(m.Dir), m.Tier, m.Status, m.Rounds, cost,
			time.Duration(m.Seconds*float64(time.Second)).Round(time.Second), m.Calls, m.Decisions, regressions)
	}
	_ = table.Flush()
	say("These say what each run took, and not how good its result is.")
}
