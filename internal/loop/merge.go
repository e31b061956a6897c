package loop

import (
	"fmt"
	"strings"

	"ratchet/internal/git"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// asRatchet has git commit under our name, so that the user need not have set one.
func asRatchet(repo git.Repo) git.Repo {
	return repo.With("GIT_AUTHOR_NAME=ratchet", "GIT_AUTHOR_EMAIL=ratchet@invalid",
		"GIT_COMMITTER_NAME=ratchet", "GIT_COMMITTER_EMAIL=ratchet@invalid")
}

// Merge joins the pieces, as far as the first conflict. It touches no work tree.
func (r *Run) Merge() (*state.Round, error) {
	done := func(round *state.Round) bool { return len(round.Joins) > 0 }
	return r.step(state.DoMerge, inRound.merge, done)
}

func (r inRound) merge() (err error) {
	for err == nil {
		join := r.State.Lineup(r.round).Join
		if join == nil {
			break
		}
		e := &state.Joined{Round: r.round.Number, Join: *join}
		message := "Merge the piece " + string(join.Piece)
		e.Commit, e.Conflicts, err = asRatchet(r.Repo).Merge(join.Onto, join.Head, message)
		if err == nil && e.Commit != "" {
			_, err = r.keepCandidate(e.Commit)
		}
		if err == nil {
			err = r.append(e)
		}
	}
	return err
}

// checkResolution checks the commit of a builder who was given a conflict. It must be the merge,
// with no conflict left in it and nothing else left out.
func (w *worker) checkResolution(commit string) error {
	for _, join := range w.round.Joins {
		if join.Head != w.ticket.Merge {
			continue
		}
		if !w.Repo.Descends(commit, join.Head) {
			return fmt.Errorf("it lacks the piece %s; finish the merge of %.10s, and commit that",
				join.Piece, join.Head)
		}
		for _, name := range join.Conflicts {
			text, _ := w.Repo.Run("cat-file", "blob", commit+":"+name)
			if strings.Contains("\n"+text, "\n<<<<<<< ") {
				return fmt.Errorf("%s still has conflict markers; fix them, and commit again", name)
			}
		}
		dropped, err := w.Repo.Dropped(commit, join.Onto, join.Head)
		if err == nil && len(dropped) > 0 {
			err = fmt.Errorf("it drops a piece's change to %s, where there was no conflict; "+
				"put that back", plain.List(dropped, 4))
		}
		return err
	}
	return nil
}
