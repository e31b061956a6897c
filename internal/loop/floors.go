package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/loop/brief"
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
		file := brief.FloorsDir + "/" + string(name) + ".toml"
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

func (r *Run) served(commit string) bool {
	recipe, _ := r.recipe(commit) // without one it is not
	return recipe.Serve != ""
}

// floorsOf returns the floors that apply, as checks, if any of the commits is served.
func (r *Run) floorsOf(commits ...string) (checks []state.Check) {
	for _, f := range r.Floors {
		if f.NotApplicable == "" {
			checks = append(checks, f.Check())
		}
	}
	if len(checks) == 0 || !slices.ContainsFunc(commits, r.served) {
		return nil
	}
	return checks
}

// floor returns the floor that a check stands for, if it does.
func (r *Run) floor(check state.Name) (state.Floor, bool) {
	if i := slices.IndexFunc(r.Floors, func(f state.Floor) bool { return f.Check().Name == check }); i >= 0 {
		return r.Floors[i], true
	}
	return state.Floor{}, false
}

// baseline returns the earliest champion that was weighed: round 0's, as a rule.
func (r *Run) baseline() (commit string, load *floors.Load) {
	for _, c := range r.Champions {
		for _, checked := range r.Rounds[c.Round].Checks {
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
func (r *Run) runFloors(ctx context.Context, a *seal.Artifact, checks []state.Check, baseline *floors.Load) (results []state.Result, err error) {
	o := floors.Options{Baseline: baseline}
	for _, c := range checks {
		if f, ok := r.floor(c.Name); ok {
			o.Only, o.Timeout, o.Tolerance = append(o.Only, floors.Name(f.Name)), max(o.Timeout, time.Duration(f.Timeout)), max(o.Tolerance, f.Tolerance/100)
			results = append(results, state.Result{Check: c.Name, Outcome: state.Unrunnable, Binding: c.Binding, Line: cmp.Or(a.Broken, "it is not served")})
		}
	}
	if len(results) == 0 || a.Broken != "" || a.URL == "" {
		return results, nil
	}
	found, err := floors.Run(ctx, a.URL, o)
	for _, f := range found {
		result := &results[slices.Index(o.Only, f.Name)]
		result.Outcome, result.Line = state.Outcome(f.Outcome), plain.Clip(strings.ReplaceAll(f.Evidence, a.URL, ""), 300)
		if f.Load != nil {
			result.Load = new(state.Load(*f.Load))
		}
	}
	return results, err
}

// reweigh gives a candidate that fails a binding weight floor a second try,
// against the baseline as it loads now: the machine may be busier than it was.
func (r *Run) reweigh(ctx context.Context, round *state.Round, commit string, results []state.Result) error {
	i := slices.IndexFunc(results, func(x state.Result) bool { return x.Load != nil && x.Binding && x.Outcome == state.Fail })
	first, baseline := r.baseline()
	if i < 0 || baseline == nil {
		return nil
	}
	weight, _ := r.floor(results[i].Check)
	for _, of := range []string{first, commit} {
		err := r.withArtifact(ctx, round, of, io.Discard, func(a *seal.Artifact) error {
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

// A Floor is a check that comes with every run, and what became of it on the champion.
type Floor struct {
	Name   string        `json:"name"`
	Status string        `json:"status"`
	Result state.Outcome `json:"result,omitempty"` // if it was run
}

func (r *Run) reportFloors(champion *Holder) (all []Floor) {
	for _, name := range floors.Names() {
		check := state.Floor{Name: state.Name(name)}.Check().Name
		row := Floor{Name: string(name), Status: "does not apply: the work is not served"}
		switch f, known := r.floor(check); {
		case f.NotApplicable != "":
			row.Status = "does not apply: " + f.NotApplicable
		case champion == nil:
			row.Status = "has had no champion to run on"
		case !known && r.served(champion.Commit):
			row.Status = "is not run: this run began under a release that had no floors"
		default:
			if i := slices.IndexFunc(champion.Checks, func(x state.Result) bool { return x.Check == check }); i >= 0 {
				row.Result = champion.Checks[i].Outcome
				row.Status = fmt.Sprintf("%s: %s", row.Result, champion.Checks[i].Line)
			}
		}
		all = append(all, row)
	}
	return all
}

// unrun words the floors that were not run. The others are among the champion's checks.
func unrun(all []Floor) (limits []string) {
	for _, f := range all {
		if f.Result == "" {
			limits = append(limits, "the "+f.Name+" floor "+f.Status)
		}
	}
	if len(limits) == len(all) && !slices.ContainsFunc(all, func(f Floor) bool { return f.Status != all[0].Status }) {
		return []string{"each of the five browser floors " + all[0].Status}
	}
	return limits
}
