package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
	"ratchet/seal"
)

// SealRun runs the sealed checks on each of the open round's candidates that has not had them.
func (r *Run) SealRun(ctx context.Context) (*state.Round, error) {
	return r.step(state.DoSealRun, func(r inRound) error {
		for _, t := range r.State.Lineup(r.round).Candidates {
			if r.round.Checked(t) != nil {
				continue
			}
			e := &state.Checked{Round: r.round.Number, Ticket: t.ID, Commit: t.Candidate().Commit}
			var err error
			if e.Results, err = r.check(ctx, e.Commit); err == nil {
				err = r.append(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, func(round *state.Round) bool { return len(round.Checks) > 0 })
}

// check runs every check on a commit. One that cannot run there is tried on the champion. If it
// runs on that, the candidate is at fault, and fails it.
func (r inRound) check(ctx context.Context, commit string) ([]state.Result, error) {
	// A candidate that is no longer a server still gets the floors, and fails them.
	checks := append(r.checks(r.round), r.floors(commit, r.round.Base)...)
	results, err := r.runChecks(ctx, commit, checks)
	if err == nil {
		err = r.retryWeight(ctx, commit, results)
	}
	if err != nil {
		return nil, err
	}
	var stuck []state.Check
	for i, result := range results {
		if result.Outcome == state.Unrunnable && r.round.Base != r.State.Start {
			stuck = append(stuck, checks[i])
		}
	}
	again, err := r.runChecks(ctx, r.round.Base, stuck)
	for _, onChampion := range again {
		if onChampion.Outcome != state.Unrunnable {
			same := func(result state.Result) bool { return result.Check == onChampion.Check }
			result := &results[slices.IndexFunc(results, same)]
			result.Outcome = state.Fail
			result.Line = "it runs on the champion and not here: " + result.Line
		}
	}
	return results, err
}

// runChecks returns a result for each check. Floors must be last in the list.
func (r inRound) runChecks(ctx context.Context, commit string,
	checks []state.Check) ([]state.Result, error) {
	results := []state.Result{}
	if len(checks) == 0 {
		return results, nil
	}
	sealed, err := r.dir.tree(layout.Sealed, r.State.Sealed)
	if err != nil {
		return nil, err
	}
	var buildLog proc.Tail
	logs := files.Tree{}
	err = r.withArtifact(ctx, commit, &buildLog, func(a *seal.Artifact) error {
		for _, c := range checks {
			if _, isFloor := r.State.Floor(c.Name); isFloor {
				continue
			}
			name := string(c.Name)
			ran, err := a.Run(ctx, sealed[name+"/body"].Data, time.Duration(c.Timeout))
			if err != nil {
				return err
			}
			logs[name+".log"] = files.File{Data: slices.Concat(ran.Stdout, ran.Stderr)}
			results = append(results, resultOf(c, state.Outcome(ran.Outcome), ran.Line))
		}
		// The floors go last, since their clicks may change what the server holds.
		_, baseline := r.baseline()
		ofFloors, err := r.runFloors(ctx, a, checks, baseline)
		results = append(results, ofFloors...)
		return err
	})
	logs["run.json.log"] = files.File{Data: buildLog.Bytes()}
	folder := r.dir.path(layout.InRound(r.round.Number, "checks", commit[:12]))
	return results, errors.Join(err, logs.Write(folder))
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
