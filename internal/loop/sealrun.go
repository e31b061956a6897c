package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
	"ratchet/seal"
)

// SealRun runs the sealed checks on each of the open round's candidates that
// has not had them, and returns the round.
func (r *Run) SealRun(ctx context.Context) (*state.Round, error) {
	checked := func(round *state.Round) bool { return len(round.Checks) > 0 }
	return r.step(state.DoSealRun, checked, func(round *state.Round) error {
		for _, candidate := range r.Lineup(round).Candidates {
			if round.Checked(candidate) != nil {
				continue
			}
			results, err := r.check(ctx, round, candidate.Candidate().Commit)
			if err != nil {
				return err
			}
			if err := r.append(&state.Checked{Round: round.Number, Ticket: candidate.ID, Commit: candidate.Candidate().Commit, Results: results}); err != nil {
				return err
			}
		}
		return nil
	})
}

// check runs every check on a commit. One that cannot run there is tried on the
// champion: if it runs on that, the candidate is at fault, and fails it.
func (r *Run) check(ctx context.Context, round *state.Round, commit string) ([]state.Result, error) {
	// A candidate that stops serving has its floors all the same, and cannot run them.
	checks := append(r.checksOf(round), r.floorsOf(commit, round.Base)...)
	results, err := r.runChecks(ctx, round, commit, checks)
	if err == nil {
		err = r.reweigh(ctx, round, commit, results)
	}
	var stuck []state.Check
	for i, result := range results {
		if result.Outcome == state.Unrunnable && round.Base != r.Start {
			stuck = append(stuck, checks[i])
		}
	}
	if err != nil {
		return nil, err
	}
	again, err := r.runChecks(ctx, round, round.Base, stuck)
	for _, onChampion := range again {
		if onChampion.Outcome != state.Unrunnable {
			result := &results[slices.IndexFunc(results, func(result state.Result) bool { return result.Check == onChampion.Check })]
			result.Outcome, result.Line = state.Fail, "it runs on the champion and not here: "+result.Line
		}
	}
	return results, err
}

// runChecks returns a result for each check. Floors must be last in the list.
func (r *Run) runChecks(ctx context.Context, round *state.Round, commit string, checks []state.Check) ([]state.Result, error) {
	results := []state.Result{}
	if len(checks) == 0 {
		return results, nil
	}
	sealed, err := r.kept(r.path("sealed"), r.Sealed)
	if err != nil {
		return nil, err
	}
	var built proc.Tail
	logs := files.Tree{}
	err = r.withArtifact(ctx, round, commit, &built, func(a *seal.Artifact) error {
		for _, c := range checks {
			if _, isFloor := r.floor(c.Name); isFloor {
				continue
			}
			result, err := a.Run(ctx, sealed[string(c.Name)+"/body"].Data, time.Duration(c.Timeout))
			if err != nil {
				return err
			}
			logs[string(c.Name)+".log"] = files.File{Data: slices.Concat(result.Stdout, result.Stderr)}
			results = append(results, state.Result{Check: c.Name, Outcome: state.Outcome(result.Outcome), Binding: c.Binding, Line: result.Line})
		}
		// The floors go last, since their clicks may change what the server holds.
		_, baseline := r.baseline()
		floored, err := r.runFloors(ctx, a, checks, baseline)
		results = append(results, floored...)
		return err
	})
	logs["run.json.log"] = files.File{Data: built.Bytes()}
	return results, errors.Join(err, logs.Write(r.roundPath(round.Number, "checks", commit[:12])))
}

// checksOf returns a round's checks: all, but for a gauntlet's piece, whose
// branch lacks the others.
func (r *Run) checksOf(round *state.Round) []state.Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c state.Check) bool {
		return round.Purpose == state.Attempt && len(c.Pieces) > 0 && !slices.Contains(c.Pieces, round.Piece)
	})
}
