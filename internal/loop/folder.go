package loop

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
)

func (r *Run) ticketsDir() string { return r.hook().Folder("") }

// folder returns a path in the one place where a ticket's holder may write.
func (r *Run) folder(ticket string, parts ...string) string {
	return filepath.Join(r.ticketsDir(), ticket, filepath.Join(parts...))
}

func (r *Run) makeFolder(ticket string) error {
	if ignore := filepath.Join(r.ticketsDir(), ".gitignore"); !files.Exists(ignore) {
		if err := files.Write(ignore, []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
	return os.MkdirAll(r.folder(ticket), 0o755)
}

// dropFolders removes the folders and worktrees of the tickets of closed rounds.
func (r *Run) dropFolders() (err error) {
	entries, _ := os.ReadDir(r.ticketsDir()) // none yet
	for _, e := range entries {
		if t := r.Ticket(e.Name()); t != nil && r.round(t).Closing != nil {
			err = errors.Join(err, r.dropFolder(t.ID))
		}
	}
	return err
}

func (r *Run) dropFolder(ticket string) error {
	return errors.Join(r.Repo.ForgetWorktrees(ticket), files.RemoveAll(r.folder(ticket)), r.hook().Forget(ticket))
}

// furnish puts in a ticket's folder what its next record needs. It does so once,
// so that asking for the packet again never undoes the child's work.
func (r *Run) furnish(t *state.Ticket) error {
	marker := r.folder(t.ID, ".ready-"+string(t.Due()))
	if files.Exists(marker) {
		return nil
	}
	folders, err := r.furniture(t, r.round(t))
	if err = cmp.Or(err, r.makeFolder(t.ID)); err != nil {
		return err
	}
	for name, tree := range folders {
		if err := tree.Write(r.folder(t.ID, name)); err != nil {
			return err
		}
	}
	if err := r.checkOut(t, r.round(t)); err != nil {
		return err
	}
	if err := (files.Tree{}).Write(marker); err != nil {
		return err
	}
	return r.writeHandover()
}

func (r *Run) furniture(t *state.Ticket, round *state.Round) (map[string]files.Tree, error) {
	one := func(name string) func(files.Tree, error) (map[string]files.Tree, error) {
		return func(tree files.Tree, err error) (map[string]files.Tree, error) {
			return map[string]files.Tree{name: tree}, err
		}
	}
	switch t.Due() {
	case state.PartRubric:
		return one("evidence")(r.samples(round))
	case state.PartPacks:
		control, err := r.control(round)
		return map[string]files.Tree{slate.Control: control, "pack": slate.Blanks(control), "alternate": slate.Blanks(control)}, err
	case state.PartCalibration:
		pack := r.Pack(t.Pack)
		return one("calibration")(r.kept(r.path("packs", pack.ID), pack.Hash))
	case state.PartExpect, state.PartProbe:
		return nil, nil
	case state.PartBallot:
		key, keyErr := r.key(round)
		challenger, oneErr := r.evidence(round, r.Lineup(round).Challenger.Candidate().Commit)
		champion, otherErr := r.evidence(round, round.Base)
		return one("slate")(slate.Pair(challenger, champion, key.Panels[t.Panel][t.Index]), cmp.Or(keyErr, oneErr, otherErr))
	case state.PartRunOff:
		return one("slate")(r.runOffSlate(round, t.Index))
	case state.PartPick:
		pair, _, err := r.criticsPair(round)
		return one("slate")(pair, err)
	}
	return one("bar")(r.kept(r.bar(round)))
}

// samples returns all of a round's evidence, for the rubric's writer.
func (r *Run) samples(round *state.Round) (files.Tree, error) {
	folders := map[string]files.Tree{}
	for i, e := range round.Slate.Evidence {
		name := "version-" + strconv.Itoa(i+1)
		if e.Of == state.TheBar {
			name = e.Of
		}
		var err error
		if folders[name], err = r.evidence(round, e.Of); err != nil {
			return nil, err
		}
	}
	return slate.Nest(folders), nil
}

// shown returns the commit that a preparer or critic is given to run, or "".
func (r *Run) shown(t *state.Ticket) string {
	lineup := r.Lineup(r.Rounds[t.Round])
	switch {
	case t.Due() == state.PartCapture && len(lineup.Candidates) > 0:
		return lineup.Candidates[0].Candidate().Commit
	case slices.Contains([]state.Part{state.PartCapture, state.PartCritique, state.PartSeam, state.PartGrade}, t.Due()):
		return lineup.Subject
	}
	return ""
}

// checkOut gives a builder a worktree, and others an export: a history would
// have the builders' words in it.
func (r *Run) checkOut(t *state.Ticket, round *state.Round) error {
	if t.Job.Role() == state.RoleBuilder {
		tree := r.folder(t.ID, "tree")
		if err := errors.Join(r.Repo.ForgetWorktrees(t.ID), files.RemoveAll(tree)); err != nil {
			return err
		}
		_, err := r.Repo.Run("-c", "core.hooksPath="+os.DevNull, "worktree", "add", "-q", "--detach", tree, cmp.Or(t.Base, round.Base))
		if worktree, ok := git.At(tree); ok && t.Merge != "" {
			_, _ = asRatchet(worktree).Run("merge", "--no-commit", "--no-ff", t.Merge) // it stops at the conflicts, as intended
		}
		return err
	}
	commit := r.shown(t)
	if commit == "" {
		return nil
	}
	work := r.folder(t.ID, "work")
	if err := (files.Tree{}).Write(work); err != nil {
		return err
	}
	if err := r.Repo.Export(commit, work); err != nil || t.Due() != state.PartCapture {
		return err
	}
	for _, earlier := range slices.Backward(r.Rounds) {
		if earlier.Piece != round.Piece && earlier.Piece != "" {
			continue
		}
		if script, err := r.script(earlier); script != nil || err != nil {
			return cmp.Or(err, os.WriteFile(r.folder(t.ID, captureScript), script, 0o755))
		}
	}
	return nil
}
