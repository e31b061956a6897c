package loop

import (
	"fmt"
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/loop/state"
	"ratchet/kit"
)

// This file gathers what a builder is told of the rounds before.

// leads set a round's three builders off in different directions.
var leads = []string{
	"Make the smallest change that will do, and make it well.",
	"Rethink the part in question from the ground up.",
	"Start from the bar: study how it does this, and go one better.",
}

// recentRounds is how far back a builder is told of directions on other gaps.
const recentRounds = 8

func (r *Run) fillBuilder(p *kit.Packet, t *state.Ticket, round *state.Round) {
	p.FirstRound, p.MayEscalate = round.Aim == nil && round.Purpose != state.Gather, round.Purpose == state.Attempt
	if r.Builders(round) > 1 {
		p.Lead = leads[t.Index]
	}
	for _, join := range round.Joins {
		if join.Head == t.Merge {
			p.Conflicts = join.Conflicts
		}
	}
	if round.Purpose == state.Gather && t.Merge == "" {
		p.Gap = state.Smoothing
	}
	for _, c := range append(r.checksOf(round), r.floorsOf(round.Base)...) {
		p.Checks = append(p.Checks, kit.Note{Head: string(c.Name), Text: c.Measure})
	}
	var critiqued, checked, judged *state.Round // the latest of each
	for _, earlier := range r.Rounds[:round.Number+1] {
		if earlier.Piece != round.Piece && earlier.Piece != "" {
			continue
		}
		if earlier.Gap == round.Gap || earlier.Number >= round.Number-recentRounds {
			p.Tried = append(p.Tried, directions(earlier)...)
		}
		if earlier.Critic() != nil {
			critiqued = earlier
		}
		if g := earlier.Grade(); g != nil {
			p.Urgent = g.Urgent
		}
		if len(earlier.Checks) > 0 {
			checked = earlier
		}
		if earlier.Final() != nil {
			judged = earlier
		}
	}
	p.Failing = append(shortfalls(critiqued, round), failedChecks(checked)...)
	if judged != nil {
		p.Lost = r.lost(judged)
	}
}

// directions returns what a round's builders tried, and how that ended. Of an
// open round it gives only the no-ops, since its builders are blind to each other.
func directions(round *state.Round) (notes []kit.Note) {
	for _, t := range round.Tickets {
		switch c := t.Candidate(); {
		case c == nil:
		case c.NoOp:
			notes = append(notes, kit.Note{Head: fmt.Sprintf("Round %d, no change", round.Number), Text: c.Direction})
		case round.Closing != nil:
			notes = append(notes, kit.Note{Head: fmt.Sprintf("Round %d, %s", round.Number, round.FateOf(t)), Text: c.Direction})
		}
	}
	return notes
}

func shortfalls(critiqued, round *state.Round) (notes []kit.Note) {
	if critiqued == nil || round.Aim == nil {
		return nil
	}
	for _, f := range state.Body[state.CritiqueBody](critiqued.Critic().Record(state.PartCritique)).Verdicts {
		if f.Met != nil && !*f.Met && slices.Contains(round.Aim.Criteria, f.Criterion) {
			notes = append(notes, kit.Note{Head: "The critic, on " + string(f.Criterion), Text: f.Citation})
		}
	}
	return notes
}

func failedChecks(round *state.Round) (notes []kit.Note) {
	if round == nil {
		return nil
	}
	for _, checked := range round.Checks {
		for _, result := range checked.Results {
			note := kit.Note{Head: fmt.Sprintf("The sealed check %s, in round %d", result.Check, round.Number), Text: result.Line}
			if result.Outcome == state.Fail && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func (r *Run) lost(round *state.Round) (notes []kit.Note) {
	last := len(round.Verdicts) - 1
	for _, ballot := range r.Panel(round, last, round.Verdicts[last].Orders).Ballots {
		for _, ruling := range ballot.Rulings {
			if adjudicate.Unblind(ruling.Pick, ballot.Challenger) == adjudicate.Champion {
				notes = append(notes, kit.Note{Head: fmt.Sprintf("%s (the attempt was %s)", ruling.Criterion, ballot.Challenger), Text: ruling.Citation})
			}
		}
	}
	return notes
}
