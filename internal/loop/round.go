package loop

import (
	"errors"
	"os"
	"slices"
	"strconv"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/state"
)

// NextRound opens the next round, unless that would cross the cap.
func (r *Run) NextRound() (round *state.Round, err error) {
	fresh := func() bool { return r.Open() != nil && len(r.Open().Tickets) == 0 }
	err = r.step(state.DoNextRound, fresh, func() error {
		if c := r.Champion(); c != nil {
			if err := r.restore(*c); err != nil {
				return err
			}
		}
		return r.append(r.Opening())
	})
	return r.Open(), err
}

// Adjudicate builds the open round's panel from the ledger, and logs its verdict.
func (r *Run) Adjudicate() (result *adjudicate.Result, err error) {
	judged := func() bool {
		return r.Open() != nil && r.Open().Final() != nil && !r.Open().Final().Escalate
	}
	err = r.step(state.DoAdjudicate, judged, func() error {
		round := r.Open()
		key, err := r.key(round)
		if err != nil {
			return err
		}
		panel := len(round.Verdicts)
		orders := key.Panels[panel]
		return r.append(&state.Judged{Round: round.Number, Orders: orders, Result: adjudicate.Duel(r.Panel(round, panel, orders))})
	})
	if round := r.Open(); round != nil {
		result = round.Final()
	}
	return result, err
}

// pending marks a promotion that is under way.
const pending = "PENDING"

// Promote closes the open round, whatever its verdict, and freezes the
// challenger if it won.
func (r *Run) Promote() (closed *state.Round, err error) {
	between := func() bool { return len(r.Rounds) > 0 && r.Open() == nil }
	err = r.step(state.DoPromote, between, func() error {
		closing := r.Closing(r.Open())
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
	if len(r.Rounds) > 0 {
		closed = r.Rounds[len(r.Rounds)-1]
	}
	return closed, err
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
	if c := r.Champion(); c != nil {
		if err := r.restore(*c); err != nil {
			return err
		}
	}
	if err := errors.Join(r.dropFolders(), r.writeViews()); err != nil {
		return err
	}
	files.Checkpoint()
	return os.Remove(r.path(pending))
}

// recover deals with what a crash left behind. The caller holds the lock, so no
// other step can be under way.
func (r *Run) recover() error {
	if err := r.dropExports(); err != nil {
		return err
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
