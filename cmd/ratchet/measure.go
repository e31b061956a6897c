package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/loop"
	"ratchet/internal/loop/report"
	"ratchet/internal/plain"
)

func measure(c *cli.Context) error {
	if c.NArg() == 0 {
		return usage(c, "name the folder of each run")
	}
	runs, err := loop.Measure(c.Args().Slice())
	if err != nil {
		return err
	}
	warn(runs.Warnings...)
	return show(c, runs, func() { printMeasurements(runs.Runs) })
}

func printMeasurements(runs []report.Measurement) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "run\ttier\tstatus\trounds\tcost\twall time\t"+
		"agent calls\thuman decisions\tcheck regressions")
	for _, m := range runs {
		regressions := "no checks"
		if m.Regressions != nil {
			regressions = strconv.Itoa(*m.Regressions)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%v\t%d\t%d\t%s\n",
			plain.Line(m.Dir), m.Tier, m.Status, m.Rounds, formatCost(m.Dollars, m.Incomplete),
			time.Duration(math.Round(m.Seconds))*time.Second, m.Calls, m.Decisions, regressions)
	}
	_ = table.Flush()
	say("These say what each run took, and not how good its result is.")
}
