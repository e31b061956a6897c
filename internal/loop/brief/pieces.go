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
	if r.form.Metric != nil {
		r.form.Tier = cmp.Or(r.form.Tier, state.ByMetric)
	}
	r.Plan.Tier = cmp.Or(r.form.Tier, state.TierFor(len(r.form.Pieces)))
	r.Plan.Smooth = r.form.Smooth
	if !slices.Contains(state.Tiers(), r.Plan.Tier) {
		r.fail("tier", "there is no tier %q; use one of %v", r.Plan.Tier, state.Tiers())
	}
	if len(r.form.Pieces) == 0 {
		r.addPiece("whole")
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

// addPiece adds a piece that takes its comparison and its ceiling from the run.
func (r *reader) addPiece(name state.Name) {
	bar := cmp.Or(r.form.Bar, new(state.Bar))
	piece := pieceForm{Name: name, Compare: bar.Measure, Rounds: r.form.Cap.Rounds}
	r.form.Pieces = append(r.form.Pieces, piece)
}

// gauntletPiece fills in what a piece needs to start. One that lacks any of it
// stays out, and the others go on.
func (r *reader) gauntletPiece(field string, form pieceForm, p *state.Piece) {
	p.Compare, p.Capture, p.Rounds = form.Compare, form.Capture, form.Rounds
	p.Time = r.duration(field+".time", form.Time, 0)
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
		r.fail("pieces", "the brief has pieces already; leave out --piece")
		return
	}
	known := state.IDs(r.form.Criteria)
	isSeparator := func(c rune) bool { return c == ',' || c == ' ' }
	for _, cut := range r.cut {
		name, ids, _ := strings.Cut(strings.ToLower(cut), "=")
		piece := state.Name(strings.TrimSpace(name))
		if schemas.Validate("name", jsonx.Encode(piece)) != nil {
			r.fail("--piece", "%.40q is not a name; use letters, digits, - and _", name)
		}
		for id := range strings.FieldsFuncSeq(ids, isSeparator) {
			if i := slices.Index(known, id); i >= 0 {
				r.form.Criteria[i].Pieces = append(r.form.Criteria[i].Pieces, piece)
			} else {
				r.fail("--piece", "criterion %.40q is unknown; the criteria are %v", id, known)
			}
		}
		r.addPiece(piece)
	}
}
