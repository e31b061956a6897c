package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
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
			if err := r.append(r.claim(t)); err != nil {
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
	} else if err := r.witnessed(); err != nil {
		return nil, err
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
	p := kit.Packet{Ticket: t.ID, Folder: r.folder(t.ID), Minutes: int(math.Ceil(t.Deadline.Sub(r.now()).Minutes()))}
	if t.Job == state.Probe {
		r.fillProbe(&p, t)
		return p.Render(string(t.Due()))
	}
	round := r.Rounds[t.Round]
	criteria := r.CriteriaOf(round.Piece)
	var err error
	switch t.Job.Role() {
	case state.RoleJudge:
		key, keyErr := r.key(round)
		criteria, p.Visit, err = key.Shuffle(criteria, t.Slot), r.Coverage.All()[:1], keyErr
		p.Sides = len(key.RunOff)
	case state.RoleBuilder:
		r.fillBuilder(&p, t, round)
		p.Served = r.served(round.Base)
	case state.RolePreparer:
		if t.Job != state.WriteCapture {
			criteria = r.CriteriaOf("")
		}
		p.FirstRound, p.Missed = r.Rubric() == nil, r.missed(round)
	case state.RoleCritic:
		if p.Visit = t.Visit; t.Due() == state.PartPick {
			_, p.Blind, err = r.criticsPair(round)
		} else if t.Job == state.Cohere {
			criteria = r.CriteriaOf("")
		} else if t.Job == state.Compare {
			p.Failing = failedChecks(round)
		}
	}
	if t.Job.Role() != state.RoleJudge {
		p.Goal, p.Bar, p.States = r.Goal, kit.Bar{Name: r.Bar.Name, Measure: r.Bar.Measure}, state.Strings(r.Coverage.Own)
		r.fillPieces(&p, t, round)
	}
	if round.Aim != nil && (t.Job == state.Build || t.Job == state.WriteCapture) {
		p.Gap, p.Aims = round.Aim.Text, state.Strings(round.Aim.Criteria)
	}
	if commit := r.shown(t); commit != "" && err == nil {
		var recipe seal.Recipe
		recipe, err = r.recipe(commit)
		p.Served = recipe.Serve != ""
		p.Recipe = strings.TrimSpace(string(jsonx.EncodeLine(recipe)))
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
	if role := t.Job.Role(); r.Rubric() != nil && (t.Job == state.Judge || role == state.RolePreparer) {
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

// fillPieces says which piece a round is for, or lists them all for the whole.
func (r *Run) fillPieces(p *kit.Packet, t *state.Ticket, round *state.Round) {
	piece := r.Piece(round.Piece)
	if p.Compare = piece.Compare; piece.BarHash != "" {
		p.Bar = kit.Bar{Name: "this piece's own reference", Measure: piece.Compare}
	}
	for _, each := range r.Pieces {
		if len(r.Pieces) > 1 && (each.Name == round.Piece || round.Piece == "" || t.Job == state.Cohere) {
			p.Pieces = append(p.Pieces, kit.Note{Head: string(each.Name), Text: cmp.Or(each.Goal, "what its criteria describe")})
		}
	}
}
