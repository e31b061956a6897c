package loop

import (
	"context"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
	"ratchet/seal"
)

// SealRun runs the sealed checks on each of the open round's candidates that has not had them.
func (r *Run) SealRun(ctx context.Context) (*state.Round, error) {
	return r.slowStep(state.DoSealRun, func(r inRound) (state.Event, error) {
		candidates := r.State.Lineup(r.round).Candidates
		unchecked := func(t *state.Ticket) bool { return r.round.Checked(t) == nil }
		return r.check(ctx, candidates[slices.IndexFunc(candidates, unchecked)])
	}, func(round *state.Round) bool { return len(round.Checks) > 0 })
}

// check assesses one candidate.
func (r inRound) check(ctx context.Context, t *state.Ticket) (e state.Event, err error) {
	commit := t.Candidate().Commit
	if changed, err := r.changesFrozen(commit); err != nil || len(changed) > 0 {
		line := "it changes " + plain.Clip(plain.List(changed, 3), 200) + ", which may not change"
		failed := resultOf(state.Check{Name: state.FrozenCheck, Binding: true}, state.Fail, line)
		return &state.Checked{
			Round: r.round.Number, Ticket: t.ID, Commit: commit, Results: []state.Result{failed},
		}, err
	}
	e = r.State.Assess(r.round, t, r.allChecks(commit), r.runner(ctx, commit, &err))
	return e, err
}

// changesFrozen returns the frozen paths in which a commit differs from the start commit.
func (r *loaded) changesFrozen(commit string) ([]string, error) {
	m := r.State.Metric
	if m == nil || len(m.Frozen) == 0 {
		return nil, nil
	}
	paths, err := r.Repo.Differing(r.State.Start, commit)
	frozen := m.Frozen.Recursive()
	return slices.DeleteFunc(paths, func(path string) bool { return !frozen.Match(path) }), err
}

// allChecks returns a candidate's checks and floors. One that is no longer a server still gets the
// floors, and fails them.
func (r inRound) allChecks(candidate string) []state.Check {
	return append(r.checks(r.round), r.floors(candidate, r.round.Base)...)
}

// runner returns the means to run checks for a decision on a candidate. After the first error, which
// it leaves in err, it runs nothing more; the decision must then be dropped.
func (r inRound) runner(ctx context.Context, candidate string, err *error) state.Runner {
	broken := false
	return func(commit string, checks []state.Check) (x state.Execution) {
		if commit == candidate && broken {
			pause(ctx, r.State.BuildPause())
		}
		if *err == nil {
			x, *err = r.execute(ctx, commit, candidate, checks)
		}
		if broken = broken || commit == candidate && x.Broken != ""; *err != nil {
			x.Results = state.Each(checks, func(c state.Check) state.Result {
				return resultOf(c, state.Unrunnable, "")
			})
		}
		return x
	}
}

// execute runs checks on a commit, in the course of assessing a candidate.
func (r inRound) execute(ctx context.Context, commit, candidate string,
	checks []state.Check) (state.Execution, error) {
	if _, err := r.recipeOf(commit); err == nil || commit != r.State.Start {
		x, err := r.runChecks(ctx, side{of: commit}, checks)
		if err == nil && commit == candidate {
			err = r.retryWeight(ctx, commit, x.Results)
		}
		return x, err
	}
	// A project that works need not have a run.json yet. So the start commit is run as the
	// candidate is and, for the checks that fail then, as it lies.
	borrowed, _ := r.recipeOf(candidate) // its builder's record has been checked for that
	x, err := r.runChecks(ctx, side{commit, &borrowed}, checks)
	for i, result := range x.Results {
		if err == nil && result.Outcome != state.Pass {
			var bare state.Execution
			bare, err = r.runChecks(ctx, side{commit, new(seal.Recipe)}, checks[i:i+1])
			if err == nil && bare.Results[0].Outcome == state.Pass {
				x.Results[i] = bare.Results[0]
			}
		}
	}
	return x, err
}

// runChecks builds a side, and returns a result for each check. Floors must be last in the list.
func (r inRound) runChecks(ctx context.Context, s side,
	checks []state.Check) (state.Execution, error) {
	x := state.Execution{Results: []state.Result{}}
	sealed, err := r.dir.tree(layout.Sealed, r.State.Sealed)
	if err != nil {
		return x, err
	}
	saveLog := func(name string, output ...[]byte) error {
		path := r.dir.path(layout.InRound(r.round.Number, "checks", s.of[:12], name+".log"))
		return files.Write(path, slices.Concat(output...), 0o644)
	}
	var buildLog proc.Tail
	err = r.withArtifact(ctx, s, &buildLog, func(a *seal.Artifact) error {
		x.Broken = a.Broken
		for _, c := range checks {
			if _, isFloor := r.State.Floor(c.Name); isFloor {
				continue
			}
			name := string(c.Name)
			ran, err := a.Run(ctx, sealed[layout.SealedCheck(name)].Data, time.Duration(c.Timeout))
			if err != nil {
				return err
			}
			x.Results = append(x.Results, resultOf(c, state.Outcome(ran.Outcome), ran.Line))
			if err := saveLog(name, ran.Stdout, ran.Stderr); err != nil {
				return err
			}
		}
		// The floors go last, since their clicks may change what the server holds.
		_, baseline := r.baseline()
		ofFloors, err := r.runFloors(ctx, a, checks, baseline)
		x.Results = append(x.Results, ofFloors...)
		return err
	})
	if err != nil {
		return x, err
	}
	return x, saveLog(seal.RunFile, buildLog.Bytes())
}

func resultOf(c state.Check, outcome state.Outcome, line string) state.Result {
	return state.Result{Check: c.Name, Outcome: outcome, Binding: c.Binding, Line: line}
}

// checks returns the round's sealed checks. A piece on its own branch gets only its own.
func (r *loaded) checks(round *state.Round) []state.Check {
	return slices.DeleteFunc(slices.Clone(r.State.Checks), func(c state.Check) bool {
		return round.Purpose == state.Attempt && len(c.Pieces) > 0 &&
			!slices.Contains(c.Pieces, round.Piece)
	})
}
