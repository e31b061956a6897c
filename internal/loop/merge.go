package loop

import (
	"fmt"
	"strings"

	"ratchet/internal/git"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// asRatchet makes git's commits ours, whether or not the user has told it a name.
func asRatchet(repo git.Repo) git.Repo {
	return repo.With("GIT_AUTHOR_NAME=ratchet", "GIT_AUTHOR_EMAIL=ratchet@invalid", "GIT_COMMITTER_NAME=ratchet", "GIT_COMMITTER_EMAIL=ratchet@invalid")
}

// Merge joins the gauntlet's pieces, as far as the first conflict. It touches no
// work tree.
func (r *Run) Merge() (*state.Round, error) {
	joined := func(round *state.Round) bool { return len(round.Joins) > 0 }
	return r.step(state.DoMerge, joined, func(round *state.Round) error {
		for join := r.Lineup(round).Join; join != nil; join = r.Lineup(round).Join {
			e := &state.Joined{Round: round.Number, Join: *join}
			var err error
			if e.Commit, e.Conflicts, err = asRatchet(r.Repo).Merge(join.Onto, join.Head, "Merge the piece "+string(join.Piece)); err != nil {
				return err
			}
			if e.Commit != "" {
				if _, err := r.Repo.Run("update-ref", r.candidateRef(e.Commit), e.Commit); err != nil {
					return err
				}
			}
			if err := r.append(e); err != nil {
				return err
			}
		}
		return nil
	})
}

// settles requires that the commit of a builder who was given a conflict is the
// merge, with no conflict left in it and nothing else left out.
func (s *submission) settles(commit string) error {
	for _, join := range s.round.Joins {
		if join.Head != s.ticket.Merge {
			continue
		}
		if !s.Repo.Descends(commit, join.Head) {
			return fmt.Errorf("commit: it lacks the piece %s; finish the merge of %.10s, and commit that", join.Piece, join.Head)
		}
		for _, name := range join.Conflicts {
			if text, _ := s.Repo.Run("cat-file", "blob", commit+":"+name); strings.Contains("\n"+text, "\n<<<<<<< ") {
				return fmt.Errorf("commit: %s still has conflict markers; settle them, and commit again", name)
			}
		}
		dropped, err := s.Repo.Dropped(commit, join.Onto, join.Head)
		if err == nil && len(dropped) > 0 {
			err = fmt.Errorf("commit: it drops a piece's change to %s, where there was no conflict; put that back", plain.List(dropped, 4))
		}
		return err
	}
	return nil
}
