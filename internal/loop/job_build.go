package loop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// floorSteps is a builder's copy of the steps that the floors take.
const floorSteps = "floor-steps.json"

func (w *worker) giveBuilder() error {
	err := w.giveGapFiles(w.dir.gapFiles(w.round.Aim))
	if w.State.Bar.Hash != "" {
		err = cmp.Or(err, w.giveBar())
	}
	if steps := w.State.Steps; steps != "" {
		err = cmp.Or(err, files.Write(w.folder(floorSteps), []byte(steps), 0o644))
	}
	if err != nil {
		return err
	}
	return w.giveWorktree()
}

func (w *worker) base() string { return cmp.Or(w.ticket.Base, w.round.Base) }

func (w *worker) giveWorktree() error {
	tree := w.folder(layout.Worktree)
	if err := files.RemoveAll(tree); err != nil {
		return err
	}
	err := w.Repo.Lend(w.base(), tree)
	if worktree, ok := git.At(tree); ok && w.ticket.Merge != "" {
		// This fails at the conflicts, which are what the builder is to resolve.
		_, _ = asRatchet(worktree).Run("merge", "--no-commit", "--no-ff", w.ticket.Merge)
	}
	return err
}

// leads send a round's three builders in different directions.
var leads = []string{
	"Make the smallest change that will do, and make it well.",
	"Rethink the part in question from the ground up.",
	"Start from the bar: study how it does this, and go one better.",
}

// recentRounds is for how many rounds back a builder is told what was tried on other gaps.
const recentRounds = 8

func (w *worker) buildPacket(p *kit.Packet) error {
	t, round := w.ticket, w.round
	w.brief(p, round.Piece, w.criteria())
	w.tellGap(p)
	p.FirstRound = round.Aim == nil && round.Purpose != state.Gather
	p.MayEscalate, p.Served = round.Purpose == state.Attempt, w.served(round.Base)
	for _, join := range round.Joins {
		if join.Head == t.Merge {
			p.Conflicts = join.Conflicts
		}
	}
	if round.Purpose == state.Gather && t.Merge == "" {
		p.Gap = state.Smoothing
	}
	for _, c := range append(w.checks(w.round), w.floors(round.Base)...) {
		p.Checks = append(p.Checks, kit.Note{Head: string(c.Name), Text: c.Measure})
	}
	p.Recipe = strings.TrimSpace(w.State.Recipe)
	if w.State.Steps != "" {
		p.FloorSteps = floorSteps
	}
	ways := leads
	if w.State.Metric == nil {
		w.tellHistory(p)
	} else {
		ways = metricLeads
		w.tellMetric(p)
	}
	if w.State.Builders(round) > 1 {
		p.Lead = ways[t.Index%len(ways)]
	}
	return nil
}

// tellHistory tells a builder what was tried in the piece's earlier rounds, and what fell short.
func (w *worker) tellHistory(p *kit.Packet) {
	round := w.round
	var critiqued, checked, judged *state.Round // the latest of each
	for _, earlier := range w.State.Rounds[:round.Number+1] {
		if earlier.Piece != round.Piece && earlier.Piece != "" {
			continue
		}
		if earlier.Gap == round.Gap || earlier.Number >= round.Number-recentRounds {
			p.Tried = append(p.Tried, report.Directions(earlier)...)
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
		inGap := func(n kit.Note) bool { return strings.Contains(p.Gap, ") "+plain.Squeeze(n.Text)) }
		p.Lost = slices.DeleteFunc(lost(w.State, judged), inGap)
	}
}

func shortfalls(critiqued, round *state.Round) (notes []kit.Note) {
	if critiqued == nil || round.Aim == nil {
		return nil
	}
	critique := state.Body[state.CritiqueBody](critiqued.Critic().Record(state.PartCritique))
	for _, f := range critique.Verdicts {
		if f.Met != nil && !*f.Met && slices.Contains(round.Aim.Criteria, f.Criterion) {
			head := "The critic, on " + string(f.Criterion)
			notes = append(notes, kit.Note{Head: head, Text: f.Citation})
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
			head := fmt.Sprintf("The sealed check %s, in round %d", result.Check, round.Number)
			note := kit.Note{Head: head, Text: result.Line}
			if result.Outcome == state.Fail && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// lost returns the rulings that went against a round's challenger.
func lost(s *state.State, round *state.Round) (notes []kit.Note) {
	for _, ballot := range s.FinalPanel(round).Ballots {
		for _, ruling := range ballot.Rulings {
			if adjudicate.Unblind(ruling.Pick, ballot.Challenger) == adjudicate.Champion {
				head := fmt.Sprintf("%s (the attempt was %s)", ruling.Criterion, ballot.Challenger)
				notes = append(notes, kit.Note{Head: head, Text: ruling.Citation})
			}
		}
	}
	return notes
}

func (w *worker) build(body *state.BuildBody) error {
	w.record.Needs = strings.TrimSpace(body.Needs)
	if w.record.Needs != "" && w.round.Purpose != state.Attempt {
		return errors.New("needs: nobody is there to ask; leave it out, and do what you can")
	}
	c, err := w.candidate(body.Commit)
	if err != nil {
		return inField("commit", err)
	}
	capture, err := w.buildersCapture(body.Capture)
	if err != nil {
		return inField("capture", err)
	}
	c.Direction, w.record.Candidate = strings.TrimSpace(body.Direction), c
	files.BeforeWrite()
	if _, err := w.keepCandidate(c.Commit); err != nil || capture == nil {
		return err
	}
	return capture.Write(w.dir.path(layout.InRound(w.round.Number, "builds", w.ticket.ID)))
}

// buildersCapture reads what a builder saw. The metric tier has no use for that.
func (w *worker) buildersCapture(name string) (files.Tree, error) {
	if w.State.Rules().Measured {
		return nil, nil
	}
	path, err := w.ownFile(name)
	if err != nil {
		return nil, err
	}
	return files.ReadTree(path)
}

// candidate checks the commit that a builder names.
func (w *worker) candidate(name string) (*state.Candidate, error) {
	tree, ok := git.At(w.folder(layout.Worktree))
	commit, err := tree.Commit(name)
	switch {
	case !ok || err != nil || !tree.Descends("HEAD", commit):
		return nil, fmt.Errorf("%.60q is not a commit of your worktree; "+
			"commit there, and give HEAD", name)
	case !tree.Descends(commit, w.base()):
		return nil, fmt.Errorf("it does not descend from %.10s, where your worktree began; "+
			"rebase your work onto that commit", w.base())
	}
	if err := w.Repo.Take(tree, commit); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.checkResolution(commit), w.checkSubmodules(commit)); err != nil {
		return nil, err
	}
	c := &state.Candidate{Commit: commit}
	if c.NoOp, err = noOp(w.Repo, w.base(), commit); err != nil || c.NoOp && w.record.Needs != "" {
		return c, err
	} else if !c.NoOp {
		_, err = w.recipeOf(commit)
		return c, err
	}
	status, _ := tree.Status()
	forgotten := func(c git.Change) bool { return !c.Untracked || w.base() == w.State.Start }
	if slices.ContainsFunc(status.Changes, forgotten) {
		return nil, errors.New("it changes nothing, and your worktree has uncommitted changes; " +
			"commit them")
	}
	return c, nil
}

// checkSubmodules refuses a commit that moves a submodule to where the user's clone cannot follow.
func (w *worker) checkSubmodules(commit string) error {
	modules, err := w.Repo.Submodules(commit)
	for _, m := range modules {
		was, _ := w.Repo.Line("rev-parse", "-q", "--verify", w.base()+":"+m.Path) // it may be new
		if m.Repo == nil && was != m.Commit {
			return fmt.Errorf("it moves the submodule %.80s to a commit that the project does not "+
				"have; put that back, and make your change outside the submodule", m.Path)
		}
	}
	return err
}
