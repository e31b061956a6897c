package loop

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
	"ratchet/seal"
	"ratchet/seal/floors"
)

// WriteFloors writes the floors' criterion files in dir, for the user to edit,
// and returns the paths of those that were not there.
func WriteFloors(dir string) (written []string, err error) {
	for _, name := range floors.Names() {
		file := layout.Floors + "/" + string(name) + ".toml"
		if path := filepath.Join(dir, file); !files.Exists(path) {
			data, readErr := kit.Files.ReadFile(file)
			if err = errors.Join(readErr, files.Write(path, data, 0o644)); err != nil {
				return written, err
			}
			written = append(written, path)
		}
	}
	return written, nil
}

// floors returns the floors that apply, as checks, if any of the commits is served.
func (r *loaded) floors(commits ...string) (checks []state.Check) {
	for _, f := range r.State.Floors {
		if f.NotApplicable == "" {
			checks = append(checks, f.Check())
		}
	}
	if len(checks) == 0 || !slices.ContainsFunc(commits, r.served) {
		return nil
	}
	return checks
}

// baseline returns the first champion that the weight floor measured, which is usually round 0's.
func (r inRound) baseline() (commit string, load *floors.Load) {
	for _, c := range r.State.Champions {
		for _, checked := range r.State.Rounds[c.Round].Checks {
			for _, result := range checked.Results {
				if checked.Commit == c.Commit && result.Load != nil {
					return c.Commit, new(floors.Load(*result.Load))
				}
			}
		}
	}
	return "", nil
}

// runFloors runs those of the checks that are floors.
func (r inRound) runFloors(ctx context.Context, a *seal.Artifact, checks []state.Check,
	baseline *floors.Load) (results []state.Result, err error) {
	o := floors.Options{Baseline: baseline, Steps: []byte(r.State.Steps)}
	for _, c := range checks {
		if f, ok := r.State.Floor(c.Name); ok {
			o.Only = append(o.Only, floors.Name(f.Name))
			o.Timeout = max(o.Timeout, time.Duration(f.Timeout))
			o.Tolerance = max(o.Tolerance, f.Tolerance/100)
			why := cmp.Or(a.Broken, "it is not served")
			results = append(results, resultOf(c, state.Unrunnable, why))
		}
	}
	if len(results) == 0 || a.Broken != "" || a.URL == "" {
		return results, nil
	}
	found, err := floors.Run(ctx, a.URL, o)
	for _, f := range found {
		result := &results[slices.Index(o.Only, f.Name)]
		result.Outcome = state.Outcome(f.Outcome)
		result.Line = plain.Clip(strings.ReplaceAll(f.Evidence, a.URL, ""), 300)
		if f.Load != nil {
			result.Load = new(state.Load(*f.Load))
		}
	}
	return results, err
}

// retryWeight gives a candidate that fails a binding weight floor a second try,
// against the baseline as it loads now: the machine may be busier than it was.
func (r inRound) retryWeight(ctx context.Context, commit string, results []state.Result) error {
	i := slices.IndexFunc(results, func(x state.Result) bool {
		return x.Load != nil && x.Binding && x.Outcome == state.Fail
	})
	first, baseline := r.baseline()
	if i < 0 || baseline == nil {
		return nil
	}
	weight, _ := r.State.Floor(results[i].Check)
	for _, of := range []string{first, commit} {
		err := r.withArtifact(ctx, side{of: of}, io.Discard, func(a *seal.Artifact) error {
			again, err := r.runFloors(ctx, a, []state.Check{weight.Check()}, baseline)
			switch {
			case err != nil || again[0].Load == nil:
			case of == first:
				baseline.Millis = max(baseline.Millis, again[0].Load.Millis)
			default:
				results[i] = again[0]
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
