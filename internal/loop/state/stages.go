package state

import (
	"cmp"
	"slices"

	"ratchet/adjudicate"
)

// criteria has the list written, for a brief that had none.
func criteria(t *turn) bool { return t.Criteria != nil || t.prepare(WriteCriteria) }

// firstBuild is build, unless round 0 is being repeated for something else. A start commit that
// defends is the only candidate.
func firstBuild(t *turn) bool {
	if t.Champion() == nil && t.Defends {
		t.Candidates = []*Ticket{standIn("start", t.Start)}
	}
	return t.Champion() != nil || t.Defends || build(t)
}

// standIn returns a ticket for a candidate that no builder made.
func standIn(id, commit string) *Ticket {
	record := &Record{Part: PartBuild, Candidate: &Candidate{Commit: commit}}
	return &Ticket{Launch: Launch{ID: id}, Records: []*Record{record}}
}

// build collects the candidates that change something. If every build is a no-op, the
// assignment is issued once more.
func build(t *turn) bool {
	for again, why := range []string{"", "every build was a no-op"} {
		built := 0
		for i := range t.Builders(t.Round) {
			slot := Slot{Job: Build, Index: i, Again: again}
			if b := t.fill(Launch{Slot: slot, Model: t.Builder, Why: why}); b != nil {
				if built++; !b.Candidate().NoOp {
					t.Candidates = append(t.Candidates, b)
				}
			}
		}
		if t.busy() || len(t.Candidates) > 0 {
			return !t.busy()
		}
		if built == 0 {
			return t.end(NoBuild, "the builders and their respawns died")
		}
	}
	return t.end(NoOp, "every build was a no-op, twice")
}

// check has the sealed checks run on every candidate, before any judge sees one.
func check(t *turn) bool {
	unchecked := func(c *Ticket) bool { return t.Checked(c) == nil }
	return !slices.ContainsFunc(t.Candidates, unchecked) || t.do(DoSealRun, "run the sealed checks")
}

// eliminate removes the candidates that fail a binding check.
func eliminate(t *turn) bool { return t.remove(Result.blocks) }

// dropRegressions removes round 0's candidates that fail what the start commit passes.
func dropRegressions(t *turn) bool {
	return len(t.Candidates) == 0 || t.remove(func(r Result) bool { return r.Regressed })
}

// remove takes out the candidates that have such a result, and ends the round if none is left.
func (t *turn) remove(such func(Result) bool) bool {
	var stopper Name
	t.Candidates = slices.DeleteFunc(t.Candidates, func(c *Ticket) bool {
		failed := find(t.Checked(c).Results, such).Check
		stopper = cmp.Or(failed, stopper)
		return failed != ""
	})
	if len(t.Candidates) == 0 {
		return t.end(FailedChecks, "stopped by the sealed check "+string(stopper))
	}
	t.Challenger = t.Candidates[0]
	return true
}

// crown makes the first champion, with no duel. This stage comes both before and after the run-off,
// so that there is a champion even if that never happens.
func crown(t *turn) bool {
	if len(t.Candidates) > 0 {
		t.Challenger = cmp.Or(t.Challenger, t.Candidates[0])
		t.closing.Verdict = FirstChampion
		t.closing.Reason = "round 0 has no duel, so it is not duel-proven"
		if t.Defends {
			t.closing.Reason = "the start commit defends, and every build must beat it in a duel"
		}
		t.promote()
	}
	return true
}

func capture(t *turn) bool { return t.prepare(WriteCapture) }

func slate(t *turn) bool {
	return t.Slate != nil || t.do(DoSlate, "capture each side's evidence")
}

// rubric has the rubric written, and sharpened once in a run: when two panels
// within ten duels have seated fewer than four judges.
func rubric(t *turn) bool {
	due := len(t.Rubrics) == 0 || t.started(WriteRubric) ||
		len(t.Rubrics) == 1 && len(t.ShortPanels(t.Number)) > 1
	return !due || t.prepare(WriteRubric)
}

// ShortPanels looks at the last ten duels before a round, and returns the round of each panel that
// seated fewer than four judges.
func (s *State) ShortPanels(before int) (short []*Round) {
	duels := 0
	for _, r := range slices.Backward(s.Rounds[:before]) {
		for _, v := range r.Verdicts {
			if len(v.Result.Judges) < adjudicate.Seats {
				short = append(short, r)
			}
		}
		if len(r.Verdicts) > 0 {
			if duels++; duels == 10 {
				break
			}
		}
	}
	return short
}

// packs has a pack and an alternate made for each version of the rubric.
func packs(t *turn) bool { return t.packsOf == len(t.Rubrics) || t.prepare(WritePacks) }

// critique has the side that will be champion criticised. If the critic and its
// respawn die, the state map picks the next gap.
func critique(t *turn) bool { return t.await(Criticise) }
