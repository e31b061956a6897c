package loop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
	"ratchet/schemas"
)

// A job is what ratchet does for one kind of record: it gives a child what it needs, and checks
// what the child hands back. Its functions are in a file named job_*.go.
type job struct {
	setUp  func(*work) error              // fills the child's folder; may be nil
	packet func(*work, *kit.Packet) error // adds to its instructions
	record func(*work) error              // checks its result, and fills in work.record
}

var jobs = map[state.Part]job{
	state.PartProbe:       {(*work).giveWorktree, (*work).probePacket, takes((*work).probe)},
	state.PartBuild:       {(*work).giveBuilder, (*work).buildPacket, takes((*work).build)},
	state.PartCriteria:    {(*work).giveBar, (*work).preparerPacket, takes((*work).saveCriteria)},
	state.PartCapture:     {(*work).giveCapture, (*work).capturePacket, takes((*work).saveCapture)},
	state.PartRubric:      {(*work).giveSamples, (*work).preparerPacket, takes((*work).rubric)},
	state.PartPacks:       {(*work).giveBlanks, (*work).preparerPacket, takes((*work).savePacks)},
	state.PartCalibration: {(*work).givePack, (*work).duelPacket, takes((*work).calibration)},
	state.PartExpect:      {nil, (*work).duelPacket, takes((*work).expect)},
	state.PartBallot:      {(*work).givePair, (*work).duelPacket, takes((*work).ballot)},
	state.PartRunOff:      {(*work).giveCandidates, (*work).judgePacket, takes((*work).runOff)},
	state.PartPick:        {(*work).givePick, (*work).pickPacket, takes((*work).pick)},
	state.PartCritique:    {(*work).giveSubject, (*work).criticPacket, takes((*work).critique)},
	state.PartGrade:       {(*work).giveSubject, (*work).gradePacket, takes((*work).grade)},
	state.PartSeam:        {(*work).giveSubject, (*work).seamPacket, takes((*work).seam)},
}

// A work is one ticket, as a job sees it.
type work struct {
	inRound
	ticket *state.Ticket
	data   []byte // the result that the child sent
	record state.Record
}

func newWork(r *Run, t *state.Ticket) *work {
	round := &state.Round{Opening: state.Opening{Base: r.State.Start}} // a probe has no real one
	if t.Job != state.Probe {
		round = r.State.Rounds[t.Round]
	}
	return &work{inRound: inRound{r, round}, ticket: t}
}

// folder returns a path in the child's folder.
func (w *work) folder(below ...string) string { return w.dir.ticket(w.ticket.ID, below...) }

// give writes a tree into the child's folder, unless one of errs is set.
func (w *work) give(name string, tree files.Tree, errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return tree.Write(w.folder(name))
}

func (w *work) giveBar() error {
	bar, err := w.dir.tree(barOf(w.State, w.round.Piece))
	return w.give("bar", bar, err)
}

// giveExport gives the child the bar, and a commit's files with no history, since that would hold
// the builders' own words.
func (w *work) giveExport(commit string) error {
	if err := errors.Join(w.giveBar(), w.give("work", nil)); err != nil {
		return err
	}
	return w.Repo.Export(commit, w.folder("work"))
}

// criteria returns those that the round is judged on.
func (w *work) criteria() []state.Criterion { return w.State.CriteriaOf(w.round.Piece) }

// brief tells the child the goal, the bar, the pieces and the criteria. No judge gets this.
func (w *work) brief(p *kit.Packet, piece state.Name, criteria []state.Criterion) {
	s, own := w.State, w.State.Piece(w.round.Piece)
	p.Goal, p.States = s.Goal, state.Strings(s.Coverage.Own)
	p.Bar, p.Compare = kit.Bar{Name: s.Bar.Name, Measure: s.Bar.Measure}, own.Compare
	if own.BarHash != "" {
		p.Bar = kit.Bar{Name: "this piece's own reference", Measure: own.Compare}
	}
	for _, each := range s.Pieces {
		if len(s.Pieces) > 1 && (each.Name == piece || piece == "") {
			goal := cmp.Or(each.Goal, "what its criteria describe")
			p.Pieces = append(p.Pieces, kit.Note{Head: string(each.Name), Text: goal})
		}
	}
	p.Criteria = forPacket(criteria)
}

func forPacket(criteria []state.Criterion) []kit.Criterion {
	return state.Each(criteria, func(c state.Criterion) kit.Criterion {
		return kit.Criterion{ID: string(c.ID), Text: c.Text, Measure: c.Measure}
	})
}

// annotate calls set on the packet's criterion that has the id, if there is one.
func annotate(p *kit.Packet, id state.Name, set func(*kit.Criterion)) {
	i := slices.IndexFunc(p.Criteria, func(c kit.Criterion) bool { return c.ID == string(id) })
	if i >= 0 {
		set(&p.Criteria[i])
	}
}

// tellGap tells the child what the round is to improve.
func (w *work) tellGap(p *kit.Packet) {
	if aim := w.round.Aim; aim != nil {
		p.Gap, p.Aims = aim.Text, state.Strings(aim.Criteria)
	}
}

// tellRecipe tells the child how to run a commit.
func (w *work) tellRecipe(p *kit.Packet, commit string) error {
	recipe, err := recipeOf(w.Repo, commit)
	p.Served, p.Recipe = recipe.Serve != "", strings.TrimSpace(string(jsonx.EncodeLine(recipe)))
	return err
}

// takes makes a job's record step. It decodes the child's result, checks it against its schema,
// and calls check for the rest.
func takes[T any](check func(*work, *T) error) func(*work) error {
	return func(w *work) error {
		body, part := new(T), string(w.record.Part)
		if err := jsonx.Decode(w.data, body); err != nil {
			return err
		}
		// Encoded again, so that letter case does not matter, and what is missing is blank.
		w.record.Body = bytes.TrimSpace(jsonx.EncodeLine(body))
		faults, err := schemas.Faults("record-"+part, w.record.Body)
		if len(faults) > 0 {
			return errors.New(plain.List(faults, 4))
		} else if err != nil {
			return err
		}
		if field := kit.Unfilled(part, w.record.Body); field != "" {
			return fmt.Errorf("%s: is still the example's text, and needs your own", field)
		}
		return check(w, body)
	}
}

// inField names the field of a record that an error is about.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", field, err)
}

// cover requires that a list has one entry for each of the criteria.
func cover[T any](field string, criteria []state.Criterion, list []T, id func(T) state.Name) error {
	named := state.Strings(state.Each(list, id))
	return inField(field, adjudicate.Cover(state.IDs(criteria), named))
}

// ownFile returns the real path of a file that a child names, which must be in its own folder.
func (w *work) ownFile(name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = w.folder(name)
	}
	path, err := filepath.EvalSymlinks(name)
	switch {
	case err != nil || path == w.folder():
		return "", fmt.Errorf("there is no %.200s in your folder, %s", name, w.folder())
	case !files.Within(w.folder(), path):
		return "", fmt.Errorf("%.200s leads outside your folder; give a file in %s",
			name, w.folder())
	}
	return path, nil
}
