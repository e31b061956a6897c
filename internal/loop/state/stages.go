package state

import (
	"cmp"
	"slices"

	"ratchet/adjudicate"
)

// criteria has the list written, for a brief that had none.
func criteria(t *turn) bool { return t.Criteria != nil || t.prepare(WriteCriteria) }

// firstBuild is build, unless round 0 is being repeated for something else.
func firstBuild(t *turn) bool { return t.Champion() != nil || build(t) }

// build collects the material candidates. If every build is a no-op, the
// assignment is issued once more.
func build(t *turn) bool {
	for again, why := range []string{"", "every build was a no-op"} {
		built := 0
		for i := range t.Builders(t.Round) {
			if b := t.fill(Launch{Slot: Slot{Job: Build, Index: i, Again: again}, Model: t.Builder, Why: why}); b != nil {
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
	if slices.ContainsFunc(t.Candidates, func(c *Ticket) bool { return t.Checked(c) == nil }) {
		return t.do(DoSealRun, "run the sealed checks")
	}
	return true
}

// eliminate removes the candidates that fail a binding check.
func eliminate(t *turn) bool {
	var stopper Name
	t.Candidates = slices.DeleteFunc(t.Candidates, func(c *Ticket) bool {
		failed := t.Checked(c).Stoppers()
		if len(failed) > 0 {
			stopper = failed[0].Check
		}
		return len(failed) > 0
	})
	if len(t.Candidates) == 0 {
		return t.end(FailedChecks, "stopped by the sealed check "+string(stopper))
	}
	t.Challenger = t.Candidates[0]
	return true
}

// crown makes the first champion, with no duel. Round 0's checks are only the
// baseline. It comes twice, so that a champion is made even if no run-off can be.
func crown(t *turn) bool {
	if len(t.Candidates) > 0 {
		t.Challenger = cmp.Or(t.Challenger, t.Candidates[0])
		t.closing.Verdict, t.closing.Reason = FirstChampion, "round 0 has no duel, so it is not duel-proven"
		t.promote()
	}
	return true
}

func capture(t *turn) bool { return t.prepare(WriteCapture) }

func slate(t *turn) bool {
	return t.Slate != nil || t.do(DoSlate, "capture each side's evidence")
}

// rubric has the rubric written, and sharpened once in a run: when two panels
// within ten duels have fallen short of four.
func rubric(t *turn) bool {
	if len(t.Rubrics) == 0 || t.started(WriteRubric) || len(t.Rubrics) == 1 && len(t.ShortPanels(t.Number)) > 1 {
		return t.prepare(WriteRubric)
	}
	return true
}

// ShortPanels returns, for each panel that fell short of four in the ten duels
// before a round, its round.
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
func critique(t *turn) bool {
	t.fill(Launch{Slot: Slot{Job: Criticise}})
	return !t.busy()
}
