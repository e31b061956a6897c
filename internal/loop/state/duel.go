package state

import (
	"cmp"
	"fmt"
	"slices"

	"ratchet/adjudicate"
)

// maxReplaced is how many judges who fail calibration are replaced in one duel.
const maxReplaced = 2

// duel seats a panel and has it adjudicated; and a second one, if the first
// calls for that.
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

// adjudicate adds the step that counts the ballots, once no judge is awaited.
func (t *turn) adjudicate(why string) bool {
	if !t.busy() {
		t.steps = append(t.steps, Step{Do: DoAdjudicate, Why: why, Command: "ratchet adjudicate --round"})
	}
	return false
}

// A seat is how one place on a panel ended up.
type seat struct {
	judge *Ticket // who cast a ballot
	// lost is set if its judge and the respawn both died after taking up their
	// tickets. Only that authorises a missing seat.
	lost bool
}

func (t *turn) seat(panel int) (seats [adjudicate.Seats]seat) {
	mended := t.mendPack()
	failures := t.failures()
	for i := range seats {
		offer := Launch{Slot: Slot{Job: Judge, Index: i, Panel: panel}, Model: t.judgeModel(i), Pack: t.Packs.Packs[0].ID}
		for mended || offer.Again+panel == 0 || len(t.inSlot(offer.Slot)) > 0 {
			judge := t.fill(offer)
			if judge == nil {
				tickets := t.inSlot(offer.Slot)
				seats[i].lost = t.Rules().Retry.spent(tickets) &&
					!slices.ContainsFunc(tickets, func(t *Ticket) bool { return t.Fate == Dead && !t.Claimed })
				break
			}
			nth := slices.Index(failures, judge)
			if nth < 0 {
				seats[i].judge = judge
			}
			if nth < 0 || nth >= maxReplaced {
				break
			}
			offer.Again, offer.Pack, offer.Why = offer.Again+1, t.Packs.Packs[1].ID, "the seat's judge failed calibration"
			// Another model, unless that could leave the panel with only one.
			if pool, _ := t.Judges(); nth == 0 || len(pool) > 2 {
				offer.Model = t.judgeModel(i + offer.Again)
			}
		}
	}
	return seats
}

// failures returns the round's judges who failed calibration, as they came.
func (t *turn) failures() []*Ticket {
	failed := slices.DeleteFunc(slices.Clone(t.Tickets), func(t *Ticket) bool { return !t.Failed() })
	slices.SortFunc(failed, func(a, b *Ticket) int { return cmp.Compare(a.Records[0].seq, b.Records[0].seq) })
	return failed
}

// mendPack has the packs rebuilt, once a round, if a judge told the twin from the
// control. It reports whether more judges may start.
func (t *turn) mendPack() bool {
	broken := slices.ContainsFunc(t.Tickets, func(judge *Ticket) bool {
		r := judge.Record(PartCalibration)
		return r != nil && r.Score.TwinMissed
	})
	before := len(t.steps)
	if broken {
		t.fill(Launch{Slot: Slot{Job: WritePacks, Again: 1}, Why: "a judge told the twin from the control"})
	}
	return len(t.steps) == before
}

// Panel returns the ballots of one of a round's panels, once they are all in.
// The orders come from the key, which the state does not hold before the verdict.
func (s *State) Panel(r *Round, panel int, orders Orders) adjudicate.Panel {
	p := adjudicate.Panel{
		Criteria: IDs(s.CriteriaOf(r.Piece)), BuilderModel: s.Builder, SingleModel: len(s.Models) == 1, Escalation: panel > 0,
		Ballots: []adjudicate.Ballot{},
	}
	t := &turn{State: s, Round: r}
	for i, seat := range t.seat(panel) {
		if seat.lost {
			p.MissingSeat = fmt.Sprintf("the judge in seat %d and its respawn died", i+1)
		}
		if j := seat.judge; j != nil {
			p.Ballots = append(p.Ballots, adjudicate.Ballot{
				Judge: j.Judge, Model: j.Model, Challenger: orders[i], Calibration: &j.Record(PartCalibration).Score.Right,
				Rulings: Body[BallotBody](j.Record(PartBallot)).Rulings,
			})
		}
	}
	return p
}
