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
	"ratchet/seal"
)

// A job is what ratchet does for one kind of record: it gives a child what it needs, and checks
// what the child hands back. Its functions are in a file named job_*.go.
type job struct {
	setUp  func(*worker) error              // fills the child's folder; may be nil
	packet func(*worker, *kit.Packet) error // adds to its instructions
	record func(*worker) error              // checks its result, and fills in worker.record
}

var jobs = map[state.Part]job{
	state.PartProbe:       {(*worker).giveWorktree, (*worker).probePacket, takes((*worker).probe)},
	state.PartBuild:       {(*worker).giveBuilder, (*worker).buildPacket, takes((*worker).build)},
	state.PartCriteria:    {(*worker).giveBar, (*worker).preparerPacket, takes((*worker).saveCriteria)},
	state.PartCapture:     {(*worker).giveCapture, (*worker).capturePacket, takes((*worker).saveCapture)},
	state.PartRubric:      {(*worker).giveSamples, (*worker).preparerPacket, takes((*worker).rubric)},
	state.PartPacks:       {(*worker).giveBlanks, (*worker).preparerPacket, takes((*worker).savePacks)},
	state.PartCalibration: {(*worker).givePack, (*worker).duelPacket, takes((*worker).calibration)},
	state.PartExpect:      {(*worker).giveNoReading, (*worker).duelPacket, takes((*worker).expect)},
	state.PartBallot:      {(*worker).givePair, (*worker).duelPacket, takes((*worker).ballot)},
	state.PartRunOff:      {(*worker).giveCandidates, (*worker).judgePacket, takes((*worker).runOff)},
	state.PartPick:        {(*worker).givePick, (*worker).pickPacket, takes((*worker).pick)},
	state.PartCritique:    {(*worker).giveSubject, (*worker).criticPacket, takes((*worker).critique)},
	state.PartGrade:       {(*worker).giveSubject, (*worker).gradePacket, takes((*worker).grade)},
	state.PartSeam:        {(*worker).giveSubject, (*worker).seamPacket, takes((*worker).seam)},
}

// A worker is one ticket's child, as its job sees it.
type worker struct {
	*loaded
	round  *state.Round
	ticket *state.Ticket
	data   []byte // the result that the child sent
	record state.Record
}

func newWorker(r *Run, t *state.Ticket) *worker {
	round := &state.Round{Opening: state.Opening{Base: r.State.Start}} // a probe has no real one
	if t.Job != state.Probe {
		round = r.State.Rounds[t.Round]
	}
	return &worker{loaded: &r.loaded, round: round, ticket: t}
}

// folder returns a path in the child's folder.
func (w *worker) folder(below ...string) string { return w.dir.ticket(w.ticket.ID, below...) }

// give writes a tree into the child's folder, unless one of errs is set.
func (w *worker) give(name string, tree files.Tree, errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return tree.Write(w.folder(name))
}

func (w *worker) giveBar() error {
	bar, err := w.dir.tree(barOf(w.State, w.round.Piece))
	return w.give("bar", bar, err)
}

// giveExport gives the child a commit's files with no history, since that would hold the builders'
// own words.
func (w *worker) giveExport(name, commit string) error {
	if err := w.give(name, nil); err != nil {
		return err
	}
	err := w.Repo.Export(commit, w.folder(name))
	if recipe := w.folder(name, seal.RunFile); err == nil && w.State.Recipe != "" && !files.Exists(recipe) {
		err = files.Write(recipe, []byte(w.State.Recipe), 0o644) // for `ratchet capture --work`
	}
	return err
}

// criteria returns those that the round is judged on. A critic keeps to its piece's own.
func (w *worker) criteria() []state.Criterion {
	if w.ticket.Job.Role() == state.RoleCritic {
		return w.State.CriteriaOf(w.round.Piece)
	}
	return w.State.JudgedOn(w.round.Piece)
}

// brief tells the child the goal, the bar, the pieces and the criteria. No judge gets this.
func (w *worker) brief(p *kit.Packet, piece state.Name, criteria []state.Criterion) {
	s, own := w.State, w.State.Piece(w.round.Piece)
	p.Goal = s.Goal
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
	w.tellStates(p)
	p.Criteria = forPacket(criteria)
	for i, c := range criteria {
		p.Criteria[i].Keep = c.Keep && s.Rules().Judged && w.ticket.Job == state.Build
	}
}

func (w *worker) tellStates(p *kit.Packet) {
	p.States = state.Strings(w.State.Coverage.Own)
	for _, axis := range w.State.Coverage.Axes {
		p.Axes = append(p.Axes, kit.Axis{Name: string(axis.Name), Values: state.Strings(axis.Values)})
	}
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
func (w *worker) tellGap(p *kit.Packet) {
	if aim := w.round.Aim; aim != nil {
		p.Gap, p.Aims, p.GapFiles = aim.Text, state.Strings(aim.Criteria), aim.Files
	}
}

// tellRecipe tells the child how to run a commit.
func (w *worker) tellRecipe(p *kit.Packet, commit string) error {
	recipe, err := w.recipeOf(commit)
	p.Served, p.Recipe = recipe.Serve != "", strings.TrimSpace(string(jsonx.EncodeLine(recipe)))
	return err
}

// takes makes a job's record step. It decodes the child's result, checks it against its schema,
// and calls check for the rest.
func takes[T any](check func(*worker, *T) error) func(*worker) error {
	return func(w *worker) error {
		body, part := new(T), string(w.record.Part)
		if w.record.Part == state.PartBuild && w.State.Rules().Measured {
			part = string(state.Optimize) // which has its own packet and schema
		}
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
		if err := check(w, body); err != nil {
			return err
		}
		return w.keepGapFiles()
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
func (w *worker) ownFile(name string) (string, error) {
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
