package state

import (
	"fmt"
	"slices"

	"ratchet/adjudicate"
)

// maxReplaced is how many judges who fail calibration are replaced in one duel.
const maxReplaced = 2

// duel seats a panel and has its ballots counted. It seats a second if the first escalates.
func duel(t *turn) bool {
	for panel := 0; ; panel++ {
		if panel == len(t.Verdicts) {
			t.seat(panel)
			return t.adjudicate("work out the verdict")
		}
		if result := t.Verdicts[panel].Result; !result.Escalate {
			t.closing.Verdict, t.closing.Reason = Verdict(result.Verdict), result.Reason
			t.closing.SetAside = result.Verdict == adjudicate.Unseated
			if result.Verdict == adjudicate.Promote {
				t.promote()
			}
			return true
		}
	}
}

// adjudicate adds the step that counts the ballots, once no judge is still at work.
func (t *turn) adjudicate(why string) bool {
	if !t.busy() {
		step := Step{Do: DoAdjudicate, Why: why, Command: "ratchet adjudicate --round"}
		t.steps = append(t.steps, step)
	}
	return false
}

// A seat is how one place on a panel ended up.
type seat struct {
	judge *Ticket // the one who cast a ballot, if any
	// lost means that its judge and the respawn both died after claiming their tickets. Nothing
	// else excuses an empty seat.
	lost bool
}

func (t *turn) seat(panel int) (seats [adjudicate.Seats]seat) {
	packsReady := t.rebuildPacks()
	failures := filter(t.Tickets, (*Ticket).Failed)
	slices.SortFunc(failures, func(a, b *Ticket) int { return a.Records[0].seq - b.Records[0].seq })
	diedUnclaimed := func(t *Ticket) bool { return t.Fate == Dead && !t.Claimed }
	for i := range seats {
		slot := Slot{Job: Judge, Index: i, Panel: panel}
		offer := Launch{Slot: slot, Model: t.judgeModel(i), Pack: t.Packs.Packs[0].ID}
		for packsReady || offer.Again+panel == 0 || len(t.inSlot(offer.Slot)) > 0 {
			judge := t.fill(offer)
			if judge == nil {
				tickets := t.inSlot(offer.Slot)
				seats[i].lost = t.Rules().Retry.usedUp(tickets) &&
					!slices.ContainsFunc(tickets, diedUnclaimed)
				break
			}
			nth := slices.Index(failures, judge)
			if nth < 0 {
				seats[i].judge = judge
			}
			if nth < 0 || nth >= maxReplaced {
				break
			}
			offer.Again++
			offer.Pack, offer.Why = t.Packs.Packs[1].ID, "the seat's judge failed calibration"
			// Switch to another model, unless that could leave the panel with only one.
			if pool, _ := t.Judges(); nth == 0 || len(pool) > 2 {
				offer.Model = t.judgeModel(i + offer.Again)
			}
		}
	}
	return seats
}

// rebuildPacks has the packs made again, once a round, if a judge rated the identical copy as
// different from the control. It reports whether more judges may start.
func (t *turn) rebuildPacks() bool {
	broken := slices.ContainsFunc(t.Tickets, func(judge *Ticket) bool {
		r := judge.Record(PartCalibration)
		return r != nil && r.Score.TwinMissed
	})
	before := len(t.steps)
	if broken {
		const why = "a judge rated the identical copy as different"
		t.fill(Launch{Slot: Slot{Job: WritePacks, Again: 1}, Why: why})
	}
	return len(t.steps) == before
}

// Panel returns the ballots of one of a round's panels, once they are all in.
// The orders come from the key, which the state does not hold before the verdict.
func (s *State) Panel(r *Round, panel int, orders Orders) adjudicate.Panel {
	p := adjudicate.Panel{
		Criteria: IDs(s.JudgedOn(r.Piece)), Ballots: []adjudicate.Ballot{},
		BuilderModel: s.Builder, SingleModel: len(s.Models) == 1, Escalation: panel > 0,
	}
	p.Keep = IDs(filter(s.CriteriaOf(""), func(c Criterion) bool { return c.Keep }))
	t := &turn{State: s, Round: r}
	for i, seat := range t.seat(panel) {
		if seat.lost {
			p.MissingSeat = fmt.Sprintf("the judge in seat %d and its respawn died", i+1)
		}
		if j := seat.judge; j != nil {
			p.Ballots = append(p.Ballots, adjudicate.Ballot{
				Judge: j.Judge, Model: j.Model, Challenger: orders[i],
				Calibration: &j.Record(PartCalibration).Score.Right,
				Rulings:     Each(Body[BallotBody](j.Record(PartBallot)).Rulings, Ruling.Plain),
			})
		}
	}
	return p
}

// FinalPanel returns the ballots that gave a round's verdict. The round must have one.
func (s *State) FinalPanel(r *Round) adjudicate.Panel {
	return s.Panel(r, len(r.Verdicts)-1, last(r.Verdicts).Orders)
}
