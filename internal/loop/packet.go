package loop

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/state"
	"ratchet/kit"
	"ratchet/seal"
)

// Packet returns a child's instructions, and readies its folder. The first call
// claims the ticket, and starts its clock if nothing has yet.
func (r *Run) Packet(id string) (text string, err error) {
	err = r.change(func() error {
		t, err := r.held(id)
		if err != nil {
			return err
		}
		if t == nil {
			if t, err = r.launch(id, ""); err != nil {
				return err
			}
		}
		if err := r.usable(t); err != nil {
			return err
		}
		if !t.Claimed {
			if err := r.append(&state.Claim{Ticket: id}); err != nil {
				return err
			}
		}
		text, err = r.packet(t)
		return err
	})
	return text, err
}

// held returns the ticket that a child names, or nil if it is not launched.
func (r *Run) held(id string) (*state.Ticket, error) {
	if own := r.Caller.Ticket; own != "" && own != id {
		return nil, fmt.Errorf("you hold ticket %s, and can hold no other; run `ratchet packet %s`", own, own)
	}
	return r.Ticket(id), nil
}

func (r *Run) launch(id, secret string) (*state.Ticket, error) {
	offer := r.Offer(id, r.now())
	if offer == nil {
		return nil, fmt.Errorf("no ticket %.40q is ready to start; check its spelling against `ratchet next`", id)
	}
	if secret != "" {
		offer.Attest = files.Hash([]byte(secret))
	}
	if err := r.append(offer); err != nil {
		return nil, err
	}
	return r.Ticket(id), nil
}

// usable refuses a ticket that can take no more records.
func (r *Run) usable(t *state.Ticket) error {
	switch {
	case t.Fate == state.Finished:
		return fmt.Errorf("ticket %s has all its records, and they cannot be changed; end your turn", t.ID)
	case t.Fate == state.Void:
		return fmt.Errorf("ticket %s was withdrawn; end your turn", t.ID)
	case t.Fate == state.Dead || t.Late(r.now()):
		return fmt.Errorf("ticket %s is past its deadline or was given up for dead, and takes no record; end your turn", t.ID)
	}
	return nil
}

func (r *Run) packet(t *state.Ticket) (string, error) {
	if err := r.furnish(t); err != nil {
		return "", err
	}
	round := r.Rounds[t.Round]
	p := kit.Packet{Ticket: t.ID, Folder: r.folder(t.ID), Minutes: int(math.Ceil(t.Deadline.Sub(r.now()).Minutes()))}
	criteria := r.CriteriaOf(round.Piece)
	var err error
	switch t.Job.Role() {
	case state.RoleJudge:
		key, keyErr := r.key(round)
		criteria, p.Visit, err = key.Shuffle(criteria, t.Slot), r.Coverage.All()[:1], keyErr
	case state.RoleBuilder:
		r.fillBuilder(&p, round)
	case state.RolePreparer:
		if t.Job != state.WriteCapture {
			criteria = r.CriteriaOf("")
		}
		p.FirstRound, p.Missed = r.Rubric() == nil, r.missed(round)
	case state.RoleCritic:
		p.Visit = t.Visit
		_, p.Blind, err = r.criticsPair(round)
	}
	if t.Job.Role() != state.RoleJudge {
		p.Goal, p.Bar, p.States = r.Goal, kit.Bar{Name: r.Bar.Name, Measure: r.Bar.Measure}, state.Strings(r.Coverage.Own)
	}
	if round.Gap != nil && (t.Job == state.Build || t.Job == state.WriteCapture) {
		p.Gap, p.Aims = round.Aim.Text, state.Strings(round.Aim.Criteria)
	}
	if commit := r.shown(t); commit != "" && err == nil {
		var recipe seal.Recipe
		recipe, err = r.recipe(commit)
		p.Recipe = strings.TrimSpace(string(files.EncodeLine(recipe)))
	}
	if err != nil {
		return "", err
	}
	p.Criteria = r.describe(t, criteria)
	return p.Render(string(t.Due()))
}

func (r *Run) recipe(commit string) (seal.Recipe, error) {
	data, err := r.Repo.Run("cat-file", "blob", commit+":"+seal.RunFile)
	if err != nil {
		return seal.Recipe{}, fmt.Errorf("it has no %s in its root", seal.RunFile)
	}
	return seal.ParseRecipe([]byte(data))
}

// describe words the criteria. Judges and preparers get the rubric with them.
func (r *Run) describe(t *state.Ticket, criteria []state.Criterion) (all []kit.Criterion) {
	look, expect := map[state.Name]string{}, map[state.Name]string{}
	if role := t.Job.Role(); r.Rubric() != nil && (role == state.RoleJudge || role == state.RolePreparer) {
		scrubber := r.scrubber(r.Rounds[t.Round])
		for _, guide := range state.Body[state.RubricBody](r.Rubric()).Rubric {
			look[guide.Criterion] = scrubber.Text(guide.Look)
		}
	}
	if record := t.Record(state.PartExpect); record != nil {
		for _, e := range state.Body[state.ExpectBody](record).Expect {
			expect[e.Criterion] = e.MustShow
		}
	}
	for _, c := range criteria {
		all = append(all, kit.Criterion{ID: string(c.ID), Text: c.Text, Measure: c.Measure, Look: look[c.ID], Expect: expect[c.ID]})
	}
	return all
}

// missed returns the criteria on which the judges of short panels failed the packs.
func (r *Run) missed(round *state.Round) (criteria []string) {
	for _, short := range r.ShortPanels(round.Number) {
		for _, t := range short.Tickets {
			if t.Failed() {
				criteria = append(criteria, t.Record(state.PartCalibration).Score.Missed...)
			}
		}
	}
	slices.Sort(criteria)
	return slices.Compact(criteria)
}

// recentRounds is how far back a builder is told of directions on other gaps.
const recentRounds = 8

func (r *Run) fillBuilder(p *kit.Packet, round *state.Round) {
	p.FirstRound = round.Purpose == state.Begin
	for _, c := range r.Checks {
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
