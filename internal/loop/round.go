package loop

import (
	"errors"
	"os"
	"slices"
	"strconv"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// NextRound opens the next round, unless that would cross the cap.
func (r *Run) NextRound() (round *state.Round, err error) {
	err = r.change(func() error {
		if open := r.State.Open(); !r.Next().Has(state.DoNextRound) {
			if len(open) > 0 && len(open[len(open)-1].Tickets) == 0 {
				round = open[len(open)-1]
				return ErrDone
			}
			return outOfTurn(r, "`ratchet next-round` is not due")
		}
		err := inOrder(hookLink{r}.requireHook, func() error { return dropProbes(r) },
			champions{r}.restoreAll, func() error { return r.append(r.State.Opening()) })
		if err == nil {
			round = r.State.Rounds[len(r.State.Rounds)-1]
		}
		return err
	})
	return round, err
}

// Adjudicate works out the open round's run-off or duel from the ledger, and logs it.
func (r *Run) Adjudicate() (*state.Round, error) {
	return r.step(state.DoAdjudicate, inRound.adjudicate, func(round *state.Round) bool {
		if final := round.Final(); final != nil {
			return !final.Escalate
		}
		isJudge := func(t *state.Ticket) bool { return t.Job == state.Judge }
		return round.Selection != nil && !slices.ContainsFunc(round.Tickets, isJudge)
	})
}

func (r inRound) adjudicate() error {
	round := r.round
	key, err := r.dir.key(round)
	if err != nil {
		return err
	}
	candidates := r.State.Lineup(round).Candidates
	if len(candidates) > 1 && round.Selection == nil {
		e := &state.Selected{Round: round.Number, Order: key.RunOff}
		e.Selection = round.Select(key.RunOff)
		e.Ticket = candidates[e.Winner].ID
		return r.append(e)
	}
	orders := key.Panels[len(round.Verdicts)]
	result := adjudicate.Duel(r.State.Panel(round, len(round.Verdicts), orders))
	return r.append(&state.Judged{Round: round.Number, Orders: orders, Result: result})
}

// Promote closes a round, whatever its verdict, and freezes the challenger if it won.
func (r *Run) Promote() (round *state.Round, err error) {
	err = r.change(func() error {
		s := r.State
		if round = s.Due(state.DoPromote); round == nil && len(s.Rounds) > 0 && len(s.Open()) == 0 {
			round = s.Rounds[len(s.Rounds)-1]
			return ErrDone
		} else if round == nil {
			return outOfTurn(r, "`ratchet promote` is not due")
		}
		closing, pending := s.Closing(round), strconv.Itoa(round.Number)+"\n"
		err := files.Write(r.dir.path(layout.Pending), []byte(pending), 0o600)
		if err == nil && closing.Champion != nil {
			err = champions{r}.freeze(closing.Champion)
		}
		if err == nil {
			err = r.append(closing)
		}
		if err != nil {
			return err
		}
		return finishPromotion(r)
	})
	return round, err
}

// finishPromotion does what follows a round's closing line. If a crash came before that line, the
// same steps abandon the promotion.
func finishPromotion(r *Run) error {
	err := champions{r}.restoreAll()
	if err != nil {
		return err
	}
	folders, _ := os.ReadDir(r.dir.path(layout.Tickets)) // there may be none yet
	for _, folder := range folders {
		if t := r.State.Ticket(folder.Name()); t != nil && newWorker(r, t).round.Closing != nil {
			err = errors.Join(err, r.dir.dropTicket(r.Repo, t.ID))
		}
	}
	if err = errors.Join(err, r.writeViews()); err != nil {
		return err
	}
	files.BeforeWrite()
	return os.Remove(r.dir.path(layout.Pending))
}

// recover deals with what a crash left behind. The caller holds the run's lock.
func (r *Run) recover() error {
	if layout.Has(string(r.dir), layout.Cleanup) && !files.Held(r.dir.path(layout.StepLock)) {
		if err := errors.Join(dropExport(r.dir), writeHandover(r)); err != nil {
			return err
		}
	}
	// A builder that an earlier release started has a linked worktree, which may have been moved.
	for _, t := range r.State.Live() {
		if t.Job.Role() == state.RoleBuilder {
			if err := r.Repo.Reclaim(r.dir.ticket(t.ID, layout.Worktree)); err != nil {
				return err
			}
		}
	}
	frozen, _ := os.ReadDir(r.dir.path(layout.Champions)) // there may be none yet
	for _, folder := range frozen {
		named := slices.ContainsFunc(r.State.Champions, func(c state.Champion) bool {
			return c.Folder == folder.Name()
		})
		if !named && folder.IsDir() && !slices.Contains(r.State.Orphans, folder.Name()) {
			if err := r.append(&state.Orphan{Folder: folder.Name()}); err != nil {
				return err
			}
		}
	}
	if files.Exists(r.dir.path(layout.Pending)) {
		return finishPromotion(r)
	}
	return nil
}
