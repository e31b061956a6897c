package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
	"ratchet/schemas"
)

type pieceForm struct {
	Name                              state.Name
	Goal, Bar, Compare, Capture, Time string
	Rounds                            int
}

func (r *reader) pieces() {
	r.applyCut()
	unique(r, "pieces.%d.name", r.form.Pieces, func(p pieceForm) state.Name { return p.Name })
	r.Plan.Tier, r.Plan.Smooth = cmp.Or(r.form.Tier, state.TierFor(len(r.form.Pieces))), r.form.Smooth
	if !slices.Contains(state.Tiers(), r.Plan.Tier) {
		r.fail("tier", "there is no tier %q; use one of %v", r.Plan.Tier, state.Tiers())
	}
	if len(r.form.Pieces) == 0 {
		r.form.Pieces = []pieceForm{{Name: "whole", Compare: r.form.Bar.Measure, Rounds: r.form.Cap.Rounds}}
	}
	r.PieceBars = map[string]files.Tree{}
	for i, form := range r.form.Pieces {
		piece := state.Piece{Name: form.Name, Goal: form.Goal}
		if r.Plan.Rules().Pieces {
			r.gauntletPiece(fmt.Sprint("pieces.", i), form, &piece)
		}
		r.Plan.Pieces = append(r.Plan.Pieces, piece)
	}
	if !slices.ContainsFunc(r.Plan.Pieces, func(p state.Piece) bool { return p.Unready == "" }) {
		r.fail("pieces", "none can start: %s", r.Plan.Pieces[0].Unready)
	}
}

// gauntletPiece fills in what a piece needs to start. One that lacks any of it
// stays out, and the others go on.
func (r *reader) gauntletPiece(field string, form pieceForm, p *state.Piece) {
	p.Compare, p.Capture, p.Rounds, p.Time = form.Compare, form.Capture, form.Rounds, r.duration(field+".time", form.Time, 0)
	var lacks []string
	if form.Bar != "" {
		path, err := r.resolve(form.Bar)
		var bar files.Tree
		if err == nil {
			bar, err = readBar(path)
		}
		if err != nil {
			lacks = append(lacks, fmt.Sprintf("a reference that can be opened (%v)", err))
		} else if r.locate(field+".bar", form.Bar) != "" {
			p.Bar, p.BarHash, r.PieceBars[string(p.Name)] = r.portable(path), bar.Hash(), bar
		}
	}
	if p.Compare == "" {
		lacks = append(lacks, `a way to compare (compare = "...")`)
	}
	if p.Rounds <= 0 {
		lacks = append(lacks, "a ceiling (rounds = N)")
	}
	if len(lacks) > 0 {
		p.Unready = "it lacks " + strings.Join(lacks, " and ")
		r.warn(field, "%s will not start: %s", p.Name, p.Unready)
	}
}

// applyCut takes the pieces from the command line, as if the brief had them.
func (r *reader) applyCut() {
	if len(r.cut) > 0 && len(r.form.Pieces) > 0 {
		r.fail("pieces", "the brief has made the cut; leave out --piece")
		return
	}
	for _, cut := range r.cut {
		name, ids, _ := strings.Cut(strings.ToLower(cut), "=")
		piece := pieceForm{Name: state.Name(strings.TrimSpace(name)), Compare: r.form.Bar.Measure, Rounds: r.form.Cap.Rounds}
		if schemas.Validate("name", jsonx.Encode(piece.Name)) != nil {
			r.fail("--piece", "%.40q is no name; use letters, digits, - and _", name)
		}
		for id := range strings.FieldsFuncSeq(ids, func(c rune) bool { return c == ',' || c == ' ' }) {
			i := slices.IndexFunc(r.form.Criteria, func(c state.Criterion) bool { return string(c.ID) == id })
			if i < 0 {
				r.fail("--piece", "criterion %.40q is unknown; the criteria are %v", id, state.IDs(r.form.Criteria))
				continue
			}
			r.form.Criteria[i].Pieces = append(r.form.Criteria[i].Pieces, piece.Name)
		}
		r.form.Pieces = append(r.form.Pieces, piece)
	}
}
