package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// This file has a critic's jobs. It first picks blind between the work and the bar. Then it runs
// the work, and writes a critique or, in the gauntlet, a grade.

// pair returns the work and the bar as the critic sees them, and the work's label.
func (w *worker) pair() (pair files.Tree, label adjudicate.Label, blind bool, err error) {
	key, keyErr := w.dir.key(w.round)
	ours, oursErr := w.dir.evidence(w.round, w.subject())
	bar, barErr := w.dir.evidence(w.round, state.TheBar)
	ours, bar, blind = slate.Match(ours, bar)
	return slate.Pair(ours, bar, key.Critic), key.Critic, blind, cmp.Or(keyErr, oursErr, barErr)
}

// subject returns the commit that will be champion once the round closes.
func (w *worker) subject() string { return w.State.Lineup(w.round).Subject }

func (w *worker) givePick() error {
	pair, _, _, err := w.pair()
	return w.giveSlate(pair, err)
}

func (w *worker) pickPacket(p *kit.Packet) (err error) {
	w.brief(p, w.round.Piece, w.criteria())
	_, _, p.Blind, err = w.pair()
	return err
}

func (w *worker) pick(body *state.PickBody) error {
	pair, label, blind, err := w.pair()
	w.record.Pick = &state.Pick{
		Prefers: adjudicate.Unblind(body.Pick, label), CouldTell: body.CouldTell,
		Blind: blind && (body.CouldTell == nil || !*body.CouldTell),
	}
	return cmp.Or(err, w.checkQuote(pair, body.Quotation))
}

func (w *worker) giveSubject() error { return cmp.Or(w.giveBar(), w.giveExport("work", w.subject())) }

func (w *worker) criticPacket(p *kit.Packet) error {
	w.brief(p, w.round.Piece, w.criteria())
	p.Visit = w.ticket.Visit
	return w.tellRecipe(p, w.subject())
}

func (w *worker) critique(body *state.CritiqueBody) error {
	w.record.Added = body.NewStates
	criterion := func(f state.Finding) state.Name { return f.Criterion }
	err := cmp.Or(w.known("gap.criteria", body.Gap.Criteria),
		cover("verdicts", w.criteria(), body.Verdicts, criterion), w.visits(body.States))
	for i, seen := range body.Seen {
		err = cmp.Or(err, w.known(fmt.Sprintf("seen.%d.criteria", i), seen.Criteria))
	}
	for _, name := range w.ticket.Visit {
		reported := func(v state.Visit) bool { return string(v.State) == name }
		if err == nil && !slices.ContainsFunc(body.States, reported) {
			err = fmt.Errorf("states: there is no report on %s", name)
		}
	}
	c := &state.Critique{Gap: body.Gap, Seen: body.Seen}
	if !*body.ReachedEnd { // not reaching the end is then the gap
		c.Gap.Text = "The critic could not reach the end: " + body.Reached
		c.Seen = append(c.Seen, body.Gap)
	}
	for _, f := range body.Verdicts {
		if !*f.Met {
			c.Failing = append(c.Failing, f.Criterion)
		}
	}
	w.record.Critique = c
	return err
}

// visits checks the states that a child reports on, and notes those that it entered.
func (w *worker) visits(visits []state.Visit) error {
	for i, v := range visits {
		name, coverage := string(v.State), &w.State.Coverage
		if !coverage.Has(name, w.record.Added...) {
			values := state.Each(coverage.Axes, func(a state.Axis) []state.Name { return a.Values })
			return fmt.Errorf("states.%d.state: %.80q is unknown; a state is one of %v, "+
				"then one of each of %s, joined by /", i, name, coverage.Own, plain.List(values, len(values)))
		}
		if *v.Entered && !slices.Contains(w.record.Entered, name) {
			w.record.Entered = append(w.record.Entered, name)
		}
	}
	return nil
}

// known checks the criteria that a gap names.
func (w *worker) known(field string, named []state.Name) error {
	allowed := w.State.CriteriaOf("")
	if w.State.Rules().Pieces { // a gap then stays with its piece
		allowed = w.criteria()
	}
	return inField(field, state.CheckKnown(state.IDs(allowed), state.Strings(named)...))
}

func (w *worker) gradePacket(p *kit.Packet) error {
	p.Failing = failedChecks(w.round)
	return w.criticPacket(p)
}

func (w *worker) grade(body *state.GradeBody) error {
	g := &state.Grade{Verdict: state.Verdict(body.Verdict), Gap: body.Gap}
	g.Cosmetic = body.Weight == "cosmetic"
	for _, seen := range body.Seen {
		if seen.Urgent {
			g.Urgent = append(g.Urgent, seen.Text)
		}
	}
	w.record.Grade, w.record.Needs = g, strings.TrimSpace(body.Needs)
	return w.known("gap.criteria", body.Gap.Criteria)
}
