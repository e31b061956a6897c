package report

import (
	"fmt"
	"strings"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// Handover returns what a session needs in order to take the run over. Leftovers lists the folders
// and processes that are there to clean up.
func Handover(r Run, leftovers []string) string {
	var out page
	out.line("# Handover of run %s", r.ID)
	out.WriteString("\nA session that takes over runs `ratchet loop resume`, " +
		"and then `ratchet next`. Where this file and the ledger differ, the ledger wins.\n\n")
	if c := r.Champion(); c != nil {
		out.line("- Champion: %s, from round %d.", c.Commit, c.Round)
	}
	opening := r.Opening()
	for _, round := range r.Open() {
		out.line("- Round %d is open.", round.Number)
		opening = &round.Opening
	}
	if len(r.Open()) == 0 {
		out.line("- Round %d is next, and the run is %s; %s.",
			len(r.Rounds), r.Answer.Status, r.Cap)
	}
	if t := r.Answer.Waiting; t != nil {
		out.line("- The run is %s.", strings.TrimSuffix(t.String(), "."))
	} else if r.Answer.Halted != "" {
		out.line("- The run has paused for the user: %s.", strings.TrimSuffix(r.Answer.Halted, "."))
	}
	if r.Criteria != nil {
		out.line("- Criteria: %.12s. Rubric: version %d.", r.Criteria.Hash, len(r.Rubrics))
	}
	out.line("- Coverage: %d of %d states entered.", len(r.Coverage.Visits), len(r.Coverage.All()))
	list(&out, "The board", r.Board(), standing)
	if opening != nil && opening.Aim != nil {
		out.WriteString("\n## The open gap\n\n" + plain.Quote(opening.Aim.Text) + "\n")
		var tried []kit.Note
		for _, earlier := range r.Attempts(opening.Piece, *opening.Aim) {
			tried = append(tried, Directions(earlier)...)
		}
		describe := func(n kit.Note) string { return n.Head + ": " + n.Text }
		list(&out, "Attempts on it", tried, describe)
	}
	list(&out, setAsideTitle, SetAside(r.State), Aside.String)
	list(&out, "To clean up", leftovers, gist)
	return out.String()
}

// Directions returns what a round's builders tried, and how that ended. For an open round it gives
// only the no-ops, since its builders must not see each other's work.
func Directions(round *state.Round) (notes []kit.Note) {
	for _, t := range round.Tickets {
		c, fate := t.Candidate(), state.Verdict("no change")
		if c == nil || !c.NoOp && round.Closing == nil {
			continue
		} else if !c.NoOp {
			fate = round.FateOf(t)
		}
		head := fmt.Sprintf("Round %d, %s", round.Number, fate)
		notes = append(notes, kit.Note{Head: head, Text: c.Direction})
	}
	return notes
}
