package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/adjudicate"
	"ratchet/internal/harness"
	"ratchet/internal/loop"
	"ratchet/internal/loop/brief"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
)

// This file has the metric tier's step, and the flags that start such a run.

var sketchFlags = []string{
	"goal", "time", "metric", "lower", "higher", "exact", "build", "check", "frozen", "rounds",
	"dollars", "harness",
}

// sketch reads those flags.
func sketch(c *cli.Context) (s brief.Sketch, err error) {
	s = brief.Sketch{
		Goal: c.String("goal"), Command: c.String("time") + c.String("metric"),
		From: state.FromOutput, Better: adjudicate.Lower, Exact: c.Bool("exact"),
		Build: c.String("build"), Checks: c.StringSlice("check"), Frozen: c.StringSlice("frozen"),
		Cap: state.Cap{Rounds: c.Int("rounds"), Dollars: c.Float64("dollars")},
	}
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch timed := c.IsSet("time"); {
	case c.NArg() > 0 || c.IsSet("piece") || c.IsSet("floors"):
		return s, usage(c, "give either a brief, or --goal and its flags; "+
			"put a command of several words in quotes")
	case isBlank(s.Goal):
		return s, usage(c, "say what to improve, with --goal")
	case timed == c.IsSet("metric") || isBlank(s.Command):
		return s, usage(c, "give one command: with --time to time it, "+
			"or with --metric if it prints a number")
	case slices.ContainsFunc(s.Checks, isBlank):
		return s, usage(c, "--check is blank, and would pass anything")
	case timed && (c.Bool("higher") || s.Exact):
		return s, usage(c, "--higher and --exact are for --metric")
	case !timed && c.Bool("lower") == c.Bool("higher"):
		return s, usage(c, "say which way is better, with either --lower or --higher")
	case c.IsSet("rounds") && s.Cap.Rounds < 2:
		return s, usage(c, "--rounds must be 2 or more, since round 0 only measures the start")
	case c.IsSet("dollars") && !(s.Cap.Dollars > 0):
		return s, usage(c, "--dollars must be above zero")
	case timed:
		s.From = state.FromTime
	case c.Bool("higher"):
		s.Better = adjudicate.Higher
	}
	if c.IsSet("harness") {
		s.Harness, err = builderHarness(string(nameFlag(c, "harness")))
	}
	return s, err
}

func builderHarness(id string) (*harness.Facts, error) {
	var known []string
	for _, h := range harness.All {
		if h.Headless != "" && h.ID == id {
			return harness.Get(id), nil
		} else if h.Headless != "" {
			known = append(known, h.ID)
		}
	}
	return nil, fmt.Errorf("there is no command for the harness %.40q; use one of %v, or leave "+
		"--harness out and give drive.sh your agent's command", id, known)
}

func bench(c *cli.Context, r *loop.Run) error {
	round, err := r.Bench(interruptible(c))
	if round == nil || err != nil && !errors.Is(err, loop.ErrDone) {
		return err
	}
	if round.Closing != nil {
		m := report.NewMetric(r.View())
		return outcome(c, err, m, func() { say("  %s", m.Summary) })
	}
	closing := cmp.Or(r.State.Closing(round), new(state.Closing))
	return outcome(c, err, struct {
		Verdict  state.Verdict   `json:"verdict"`
		Reason   string          `json:"reason"`
		Readings []*state.Sample `json:"readings"`
	}{closing.Verdict, closing.Reason, round.Samples}, func() {
		if t := round.Tested(); t != nil && round.Unreadable(t) == "" {
			say("  %s is %s", r.State.Metric.Name, r.State.Measured(round, t))
		}
		say("  %s", closing.Reason)
	})
}
