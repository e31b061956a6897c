package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/loop/brief"
	"ratchet/internal/loop/state"
	"ratchet/seal"
)

// This file tries a metric on the start commit before its run is set up, while the user is there.

const inCleanExport = ". That was in a clean export of HEAD, which has only committed files, and " +
	"what the build command of a " + seal.RunFile + " (or --build) makes. Nothing was written"

// rehearse refuses a metric that cannot be read. It returns a warning for each binding check that
// the start commit does not pass or, if mustPass is set, refuses that too.
func rehearse(ctx context.Context, repo git.Repo, b *brief.Brief,
	mustPass bool) (warnings []string, err error) {
	plan := &b.Plan
	g := &gauge{Metric: plan.Metric, script: b.Sealed[layout.SealedMetric].Data}
	if g.stage, err = seal.NewStage(repo.Tree, sealOptions(plan, &g.buildLog)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, g.stage.Close()) }()
	want := state.Want{Series: state.Baseline, Commit: plan.Start}
	sample, output, err := g.read(ctx, want)
	if first := sample; err == nil && sample.Failure == "" && g.Exact {
		if sample, output, err = g.read(ctx, want); sample.Failure == "" {
			sample.Failure = g.Disagrees(first, sample)
		}
	}
	if err != nil {
		return nil, err
	} else if sample.Failure != "" {
		return nil, fmt.Errorf("the metric cannot be read on the start commit: %s. %s%s",
			sample.Failure, lastOutput(output), inCleanExport)
	}
	for _, c := range plan.Checks {
		if !c.Binding {
			continue
		}
		body := b.Sealed[layout.SealedCheck(string(c.Name))].Data
		ran, err := g.stage.Run(ctx, plan.Start, body, time.Duration(c.Timeout))
		text := fmt.Sprintf("the start commit does not pass the check %s: %s", c.Name, ran.Ending)
		switch {
		case err != nil:
			return nil, err
		case ran.Outcome == seal.Pass:
		case mustPass:
			return nil, fmt.Errorf("%s. %s%s", text,
				lastOutput(slices.Concat(ran.Stdout, ran.Stderr)), inCleanExport)
		case ran.Outcome == seal.Fail:
			warnings = append(warnings, text+"; only an attempt that passes it can win")
		default:
			warnings = append(warnings, text+"; while it cannot run, it stops no attempt")
		}
	}
	return warnings, nil
}
