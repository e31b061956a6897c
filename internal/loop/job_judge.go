package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/loop/reading"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/kit"
)

// This file has a judge's jobs. In a duel it is calibrated, says what it expects of a winner, and
// then casts its ballot. In a run-off it only casts one.

// judgePacket gives a judge the criteria, in an order of its own, and nothing about the work.
func (w *worker) judgePacket(p *kit.Packet) error {
	key, err := w.dir.key(w.round)
	p.Criteria = forPacket(key.Shuffle(w.criteria(), w.ticket.Slot))
	if p.Visit = w.State.Coverage.All()[:1]; w.ticket.Job == state.Choose {
		p.Sides = len(key.RunOff)
	}
	if w.round.Purpose == state.Improve {
		for _, c := range p.Criteria {
			if slices.Contains(w.round.Aim.Criteria, state.Name(c.ID)) {
				p.Aims = append(p.Aims, c.ID)
			}
		}
	}
	return err
}

func (w *worker) duelPacket(p *kit.Packet) error {
	err := w.judgePacket(p)
	w.tellRubric(p)
	w.tellStates(p)
	if record := w.ticket.Record(state.PartExpect); record != nil {
		for _, e := range state.Body[state.ExpectBody](record).Expect {
			annotate(p, e.Criterion, func(c *kit.Criterion) { c.Expect = e.MustShow })
		}
	}
	return err
}

// itemOrder returns the pack's place of each item that a judge is shown.
func (r *loaded) itemOrder(t *state.Ticket) ([]int, error) {
	key, err := r.dir.key(r.State.Rounds[t.Round])
	order := key.ItemOrder(t.Slot)
	if !r.State.Digested() {
		slices.Sort(order)
	}
	return order, err
}

func (w *worker) givePack() error {
	pack, err := w.dir.pack(w.State.Pack(w.ticket.Pack))
	order, orderErr := w.itemOrder(w.ticket)
	control := reading.Side{Name: slate.Control, Files: slate.Folder(pack, slate.Control)}
	folders := map[string]files.Tree{slate.Control: control.Files}
	var items []reading.Comparison
	for i, place := range order {
		name := strconv.Itoa(i + 1)
		folders[name] = slate.Folder(pack, strconv.Itoa(place+1))
		items = append(items, reading.Comparison{
			Title: "Item " + name, Folder: "the folder `" + packFolder + "/" + name + "`",
			Sides: []reading.Side{control, {Name: "item " + name, Files: folders[name]}},
		})
	}
	if err := w.give(packFolder, slate.Nest(folders), err, orderErr); err != nil {
		return err
	}
	return w.giveReading(items...)
}

// score marks a judge's ratings, which are in the order that it was shown.
func (r *loaded) score(t *state.Ticket, shown []adjudicate.Rating) (adjudicate.Score, error) {
	key, keyErr := r.dir.packKey(r.State.Pack(t.Pack))
	order, err := r.itemOrder(t)
	if err = cmp.Or(keyErr, err); err != nil {
		return adjudicate.Score{}, err
	}
	ratings := slices.Clone(shown)
	if len(shown) == len(order) { // or else they are refused
		for i, place := range order {
			ratings[place] = shown[i]
		}
	}
	return adjudicate.Calibrate(key.Items, ratings)
}

func (w *worker) calibration(body *state.CalibrationBody) error {
	score, err := w.score(w.ticket, body.Ratings)
	w.record.Score = &score
	return err
}

func (w *worker) expect(body *state.ExpectBody) error {
	return cover("expect", w.criteria(), body.Expect, func(e state.Expectation) state.Name {
		return e.Criterion
	})
}

func (w *worker) duelSides() (files.Tree, error) {
	key, keyErr := w.dir.key(w.round)
	commit := w.State.Lineup(w.round).Challenger.Candidate().Commit
	challenger, err := w.dir.evidence(w.round, commit)
	champion, championErr := w.dir.evidence(w.round, w.round.Base)
	label := key.Panels[w.ticket.Panel][w.ticket.Index]
	return slate.Pair(challenger, champion, label), cmp.Or(keyErr, err, championErr)
}

func (w *worker) givePair() error { return w.giveSlate(w.duelSides()) }

// checkQuotes checks those of a ballot against the sides.
func (w *worker) checkQuotes(body *state.BallotBody, sidesOf func() (files.Tree, error)) error {
	quotes := func(r state.Ruling) bool { return r.Quotation != state.Quotation{} }
	if !slices.ContainsFunc(body.Rulings, quotes) {
		return nil
	}
	sides, err := sidesOf()
	for i, ruling := range body.Rulings {
		if wrong := w.checkQuote(sides, ruling.Quotation); err == nil && wrong != nil {
			err = fmt.Errorf("rulings.%d.%w", i, wrong)
		}
	}
	return err
}

func (w *worker) ballot(body *state.BallotBody) error {
	err := adjudicate.CheckRulings(state.IDs(w.criteria()), state.Each(body.Rulings, state.Ruling.Bare))
	return cmp.Or(err, w.visits(body.States), w.checkQuotes(body, w.duelSides))
}

func (w *worker) runOffSides() (files.Tree, error) {
	key, err := w.dir.key(w.round)
	candidates, folders := w.State.Lineup(w.round).Candidates, map[string]files.Tree{}
	for i, n := range state.SeatOrder(key.RunOff, w.ticket.Index) {
		evidence, readErr := w.dir.evidence(w.round, candidates[n].Candidate().Commit)
		folders[string(adjudicate.Labels(len(candidates))[i])], err = evidence, cmp.Or(err, readErr)
	}
	return slate.Nest(folders), err
}

func (w *worker) giveCandidates() error { return w.giveSlate(w.runOffSides()) }

func (w *worker) runOff(body *state.BallotBody) error {
	labels := append(adjudicate.Labels(len(w.State.Lineup(w.round).Candidates)), adjudicate.Tie)
	for i, ruling := range body.Rulings {
		if !slices.Contains(labels, ruling.Pick) {
			return fmt.Errorf("rulings.%d.pick: must be one of %v", i, labels)
		}
	}
	criterion := func(r state.Ruling) state.Name { return state.Name(r.Criterion) }
	return cmp.Or(cover("rulings", w.criteria(), body.Rulings, criterion),
		w.checkQuotes(body, w.runOffSides))
}
