package loop

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/kit"
)

// This file has a preparer's jobs: writing the criteria, the capture script and the rubric.

func (w *worker) preparerPacket(p *kit.Packet) error {
	w.prepare(p, w.State.CriteriaOf(""))
	return nil
}

// prepare fills in a preparer's packet, including the criteria that judges recently missed in
// calibration.
func (w *worker) prepare(p *kit.Packet, criteria []state.Criterion) {
	w.brief(p, w.round.Piece, criteria)
	w.tellRubric(p)
	for _, short := range w.State.ShortPanels(w.round.Number) {
		for _, t := range short.Tickets {
			if t.Failed() {
				p.Missed = append(p.Missed, t.Record(state.PartCalibration).Score.Missed...)
			}
		}
	}
	slices.Sort(p.Missed)
	p.Missed, p.FirstRound = slices.Compact(p.Missed), w.State.Rubric() == nil
}

func (w *worker) tellRubric(p *kit.Packet) {
	if rubric := w.State.Rubric(); rubric != nil {
		scrubber := w.scrubber(w.round)
		for _, guide := range state.Body[state.RubricBody](rubric).Rubric {
			look := scrubber.Text(guide.Look)
			annotate(p, guide.Criterion, func(c *kit.Criterion) { c.Look = look })
		}
	}
}

func (w *worker) saveCriteria(body *state.CriteriaBody) error {
	if faults := w.State.CheckCriteria(body.Criteria); faults != nil {
		return errors.New(faults[0][0] + ": " + faults[0][1])
	}
	text := criteriaText(body.Criteria)
	w.record.Criteria = &state.Frozen{List: body.Criteria, Hash: files.Hash(text)}
	return files.Write(w.dir.path(layout.Criteria), text, 0o444)
}

// samples returns the commits on which a capture script is to be tried. Their order says nothing.
func (w *worker) samples() []string {
	lineup := w.State.Lineup(w.round)
	commits := w.State.Sides(w.round)
	if !w.State.Digested() && len(lineup.Candidates) > 0 {
		return []string{lineup.Candidates[0].Candidate().Commit}
	} else if !w.State.Digested() || len(commits) == 0 {
		return []string{lineup.Subject}
	}
	draw := func(commit string) string { return files.Key(w.State.Seed, w.ticket.ID, commit) }
	slices.SortFunc(commits, func(a, b string) int { return cmp.Compare(draw(a), draw(b)) })
	return commits
}

// sampleFolder names the folder of the nth of those, from 0.
func sampleFolder(n int) string { return strings.TrimSuffix("work-"+strconv.Itoa(n+1), "-1") }

// giveCapture gives the preparer the versions to try, and the piece's last script to start from.
func (w *worker) giveCapture() error {
	err := cmp.Or(w.giveBar(), w.giveGapFiles(w.gapFilesUpTo(w.round)))
	for i, commit := range w.samples() {
		err = cmp.Or(err, w.giveExport(sampleFolder(i), commit))
	}
	if err != nil {
		return err
	}
	for _, earlier := range slices.Backward(w.State.Rounds) {
		if earlier.Piece != w.round.Piece && earlier.Piece != "" {
			continue
		}
		if script, err := w.script(earlier); err != nil {
			return err
		} else if script != nil {
			return os.WriteFile(w.folder(layout.CaptureScript), script, 0o755)
		}
	}
	return nil
}

func (w *worker) capturePacket(p *kit.Packet) error {
	w.prepare(p, w.criteria())
	w.tellGap(p)
	served := false
	for i, commit := range w.samples() {
		if err := w.tellRecipe(p, commit); err != nil {
			return err
		}
		served = served || p.Served
		p.Versions = append(p.Versions, kit.Note{Head: sampleFolder(i), Text: p.Recipe})
	}
	inputs, err := w.gapFilesUpTo(w.round)
	p.Served, p.HasInputs = served, len(inputs) > 0
	return err
}

func (w *worker) saveCapture(body *state.CaptureBody) error {
	var script []byte
	path, err := w.ownFile(body.Script)
	if err == nil {
		script, err = files.ReadSmall(path, maxRecord)
	}
	if err == nil && len(bytes.TrimSpace(script)) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return inField("script", err)
	}
	w.record.Script = files.Hash(script)
	saved := w.dir.path(layout.InRound(w.round.Number, layout.CaptureScript))
	return files.Write(saved, script, 0o644)
}

// giveSamples gives the rubric's writer all of the round's evidence.
func (w *worker) giveSamples() error {
	folders := map[string]files.Tree{}
	for i, e := range w.round.Slate.Evidence {
		name := "version-" + strconv.Itoa(i+1)
		if e.Of == state.TheBar {
			name = e.Of
		}
		var err error
		if folders[name], err = w.dir.evidence(w.round, e.Of); err != nil {
			return err
		}
	}
	return w.give(samplesFolder, slate.Nest(folders))
}

func (w *worker) rubric(body *state.RubricBody) error {
	w.record.Added = body.States
	return cover("rubric", w.State.CriteriaOf(""), body.Rubric, func(g state.Guide) state.Name {
		return g.Criterion
	})
}
