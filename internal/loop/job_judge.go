package loop

import (
	"cmp"
	"fmt"
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/files"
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
	p.Visit, p.Sides = w.State.Coverage.All()[:1], len(key.RunOff)
	return err
}

func (w *worker) duelPacket(p *kit.Packet) error {
	err := w.judgePacket(p)
	w.tellRubric(p)
	if record := w.ticket.Record(state.PartExpect); record != nil {
		for _, e := range state.Body[state.ExpectBody](record).Expect {
			annotate(p, e.Criterion, func(c *kit.Criterion) { c.Expect = e.MustShow })
		}
	}
	return err
}

func (w *worker) givePack() error {
	pack, err := w.dir.pack(w.State.Pack(w.ticket.Pack))
	return w.give("calibration", pack, err)
}

func (w *worker) calibration(body *state.CalibrationBody) error {
	key, err := w.dir.packKey(w.State.Pack(w.ticket.Pack))
	if err != nil {
		return err
	}
	score, err := adjudicate.Calibrate(key.Items, body.Ratings)
	w.record.Score = &score
	return err
}

func (w *worker) expect(body *state.ExpectBody) error {
	return cover("expect", w.criteria(), body.Expect, func(e state.Expectation) state.Name {
		return e.Criterion
	})
}

func (w *worker) givePair() error {
	key, keyErr := w.dir.key(w.round)
	commit := w.State.Lineup(w.round).Challenger.Candidate().Commit
	challenger, err := w.dir.evidence(w.round, commit)
	champion, championErr := w.dir.evidence(w.round, w.round.Base)
	label := key.Panels[w.ticket.Panel][w.ticket.Index]
	return w.give("slate", slate.Pair(challenger, champion, label), keyErr, err, championErr)
}

func (w *worker) ballot(body *state.BallotBody) error {
	err := adjudicate.CheckRulings(state.IDs(w.criteria()), body.Rulings)
	return cmp.Or(err, w.visits(body.States))
}

func (w *worker) giveCandidates() error {
	key, err := w.dir.key(w.round)
	candidates, folders := w.State.Lineup(w.round).Candidates, map[string]files.Tree{}
	for i, n := range state.SeatOrder(key.RunOff, w.ticket.Index) {
		evidence, readErr := w.dir.evidence(w.round, candidates[n].Candidate().Commit)
		folders[string(adjudicate.Labels(len(candidates))[i])], err = evidence, cmp.Or(err, readErr)
	}
	return w.give("slate", slate.Nest(folders), err)
}

func (w *worker) runOff(body *state.BallotBody) error {
	labels := append(adjudicate.Labels(len(w.State.Lineup(w.round).Candidates)), adjudicate.Tie)
	for i, ruling := range body.Rulings {
		if !slices.Contains(labels, ruling.Pick) {
			return fmt.Errorf("rulings.%d.pick: must be one of %v", i, labels)
		}
	}
	return cover("rulings", w.criteria(), body.Rulings, func(r adjudicate.Ruling) state.Name {
		return state.Name(r.Criterion)
	})
}
