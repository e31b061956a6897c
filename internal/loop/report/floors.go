package report

import (
	"fmt"
	"slices"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/seal/floors"
)

// A Floor is a check that comes with every run, and its result on the champion.
type Floor struct {
	Name   string        `json:"name"`
	Status string        `json:"status"`
	Result state.Outcome `json:"result,omitempty"` // if it was run
}

func floorRows(r Run, champion *Holder) (all []Floor) {
	for _, name := range floors.Names() {
		check := state.Floor{Name: state.Name(name)}.Check().Name
		row := Floor{Name: string(name), Status: "does not apply: the work is not served"}
		switch f, known := r.Floor(check); {
		case f.NotApplicable != "":
			row.Status = "does not apply: " + f.NotApplicable
		case champion == nil:
			row.Status = "has had no champion to run on"
		case !known && r.Served(champion.Commit):
			row.Status = "is not run: this run began under a release that had no floors"
		default:
			for _, result := range champion.Checks {
				if result.Check == check {
					row.Result, row.Status = result.Outcome, string(result.Outcome)+": "+result.Line
				}
			}
		}
		all = append(all, row)
	}
	return all
}

// notRun describes the floors that were not run. The others are among the champion's checks.
func notRun(all []Floor) (limits []string) {
	for _, f := range all {
		if f.Result == "" {
			limits = append(limits, "the "+f.Name+" floor "+f.Status)
		}
	}
	differs := func(f Floor) bool { return f.Status != all[0].Status }
	if len(limits) == len(all) && !slices.ContainsFunc(all, differs) {
		return []string{"each of the five browser floors " + all[0].Status}
	}
	return limits
}

// unsteady returns a caveat on a round's verdict, if two captures of one version differed.
func unsteady(round *state.Round) []string {
	made := round.Slate
	if made == nil || made.Again == nil || len(made.Unsteady) == 0 {
		return nil
	}
	const text = "in round %d, two captures of %.10s differed in %s, " +
		"so a difference there may be noise"
	return []string{fmt.Sprintf(text, round.Number, made.Again.Of, plain.List(made.Unsteady, 10))}
}
