package loop

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/loop/state"
)

// NextRound opens the next round, unless that would cross the cap.
func (r *Run) NextRound() (round *state.Round, err error) {
	err = r.change(func() error {
		if open := r.Open(); !r.Next().Has(state.DoNextRound) {
			if len(open) > 0 && len(open[len(open)-1].Tickets) == 0 {
				round = open[len(open)-1]
				return ErrDone
			}
			return r.outOfTurn("`ratchet next-round` is not due")
		}
		if err := cmp.Or(r.witnessed(), r.dropProbes(), r.restoreChampion()); err != nil {
			return err
		}
		if err := r.append(r.Opening()); err != nil {
			return err
		}
		round = r.Rounds[len(r.Rounds)-1]
		return nil
	})
	return round, err
}

// Adjudicate works out the open round's run-off or duel from the ledger, and logs it.
func (r *Run) Adjudicate() (*state.Round, error) {
	judged := func(round *state.Round) bool {
		if final := round.Final(); final != nil {
			return !final.Escalate
		}
		return round.Selection != nil && !slices.ContainsFunc(round.Tickets, func(t *state.Ticket) bool { return t.Job == state.Judge })
	}
	return r.step(state.DoAdjudicate, judged, func(round *state.Round) error {
		key, err := r.key(round)
		if err != nil {
			return err
		}
		if candidates := r.Lineup(round).Candidates; len(candidates) > 1 && round.Selection == nil {
			result := round.Select(key.RunOff)
			return r.append(&state.Selected{Round: round.Number, Order: key.RunOff, Selection: result, Ticket: candidates[result.Winner].ID})
		}
		panel := len(round.Verdicts)
		orders := key.Panels[panel]
		return r.append(&state.Judged{Round: round.Number, Orders: orders, Result: adjudicate.Duel(r.Panel(round, panel, orders))})
	})
}

// pending marks a promotion that is under way.
const pending = "PENDING"

// Promote closes a round, whatever its verdict, and freezes the challenger if it won.
func (r *Run) Promote() (round *state.Round, err error) {
	err = r.change(func() error {
		if round = r.Due(state.DoPromote); round == nil && len(r.Rounds) > 0 && len(r.Open()) == 0 {
			round = r.Rounds[len(r.Rounds)-1]
			return ErrDone
		} else if round == nil {
			return r.outOfTurn("`ratchet promote` is not due")
		}
		closing := r.Closing(round)
		if err := files.Write(r.path(pending), []byte(strconv.Itoa(closing.Round)+"\n"), 0o600); err != nil {
			return err
		}
		if closing.Champion != nil {
			if err := r.freezeChampion(closing.Champion); err != nil {
				return err
			}
		}
		if err := r.append(closing); err != nil {
			return err
		}
		return r.finishPromotion()
	})
	return round, err
}

// restoreChampion sets the refs of the champion and, in the gauntlet, of each piece.
func (r *Run) restoreChampion() error {
	if c := r.Champion(); c != nil {
		if err := r.restore(*c); err != nil {
			return err
		}
	}
	for _, b := range r.board() {
		if b.Head != "" {
			// A clone lacks a piece's commits, and needs none once they are merged.
			_, _ = r.Repo.Run("update-ref", "refs/ratchet/"+r.ID+"/pieces/"+string(b.Piece), b.Head)
		}
	}
	return nil
}

// board returns the gauntlet's board, and nothing in other tiers.
func (r *Run) board() []state.Standing {
	if r.Tier != state.Gauntlet {
		return nil
	}
	return r.Board()
}

func (r *Run) candidateRef(commit string) string {
	return "refs/ratchet/" + r.ID + "/candidates/" + commit[:12]
}

func (r *Run) freezeChampion(c *state.Champion) error {
	c.Folder = strconv.Itoa(c.Round) + "-" + c.Commit[:12]
	for files.Exists(r.path("champions", c.Folder)) { // an orphan is never used
		c.Folder += "+"
	}
	if _, err := r.Repo.Run("update-ref", r.candidateRef(c.Commit), c.Commit); err != nil {
		return err
	}
	bundle, err := r.Repo.Run("bundle", "create", "-q", "-", r.candidateRef(c.Commit), "^"+r.Start)
	if err != nil {
		return err
	}
	c.Checksum = files.Hash([]byte(bundle))
	return files.Write(r.bundle(*c), []byte(bundle), 0o600)
}

// finishPromotion does what follows the closing line. If that was never
// written, the same things abandon the promotion.
func (r *Run) finishPromotion() error {
	if err := r.restoreChampion(); err != nil {
		return err
	}
	if err := errors.Join(r.dropFolders(), r.writeViews()); err != nil {
		return err
	}
	files.BeforeWrite()
	return os.Remove(r.path(pending))
}

// recover deals with what a crash left behind. The caller holds the lock, so no
// other step can be under way.
func (r *Run) recover() error {
	if err := r.dropExports(); err != nil {
		return err
	}
	for _, t := range r.Live() { // the run may have been copied or moved
		if t.Job.Role() == state.RoleBuilder {
			if err := r.Repo.Reclaim(r.folder(t.ID, "tree")); err != nil {
				return err
			}
		}
	}
	frozen, _ := os.ReadDir(r.path("champions")) // none yet
	for _, folder := range frozen {
		named := slices.ContainsFunc(r.Champions, func(c state.Champion) bool { return c.Folder == folder.Name() })
		if !named && folder.IsDir() && !slices.Contains(r.Orphans, folder.Name()) {
			if err := r.append(&state.Orphan{Folder: folder.Name()}); err != nil {
				return err
			}
		}
	}
	if files.Exists(r.path(pending)) {
		return r.finishPromotion()
	}
	return nil
}
