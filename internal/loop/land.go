package loop

import (
	"fmt"
	"slices"

	"ratchet/internal/git"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// Land puts the champion in the work tree, by moving the branch forward to it. After an integrity
// fault it delivers the last champion that matches its checksum, and logs nothing.
func (r *Run) Land() (landed state.Champion, err error) {
	if r.Fault != nil {
		for _, c := range slices.Backward(r.State.Champions) {
			if _, err := r.dir.file(layout.Bundle(c.Folder), c.Checksum); err == nil {
				return c, champions{r}.land(c)
			}
		}
		why := "no champion matches its checksum"
		if len(r.State.Champions) == 0 {
			why = "no line before the fault names a champion"
		}
		return landed, integrity.Errorf("%w; %s, so none is delivered; "+
			"`git for-each-ref refs/ratchet` lists the work that is kept", r.Fault, why)
	}
	err = r.change(func() error {
		if r.State.Champion() == nil {
			return outOfTurn(r, "there is no champion yet")
		}
		landed = *r.State.Champion()
		if r.State.Landed == landed.Commit && r.Repo.Descends("HEAD", landed.Commit) {
			return ErrDone
		}
		if err := (champions{r}).land(landed); err != nil {
			return err
		}
		return r.append(&state.Landing{Commit: landed.Commit})
	})
	return landed, err
}

func (r champions) land(c state.Champion) error {
	if _, err := r.Repo.Commit(c.Commit); err != nil {
		if err := r.restore(c); err != nil {
			return err
		}
	}
	const again = "and run `ratchet land` again"
	dirty, err := uncommitted(r.Repo)
	switch {
	case err != nil || r.Repo.Descends("HEAD", c.Commit):
		return err
	case len(dirty) > 0:
		return fmt.Errorf("you have uncommitted changes to %s; commit or stash them, "+again,
			plain.List(dirty, 3))
	case !r.Repo.Descends(c.Commit, "HEAD"):
		return fmt.Errorf("this branch has commits that the champion lacks; "+
			"run `git merge %.12s`, "+again, c.Commit)
	}
	_, err = r.Repo.Run("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash",
		c.Commit)
	if err == nil {
		return nil
	}
	added, _ := r.Repo.Names("diff-tree", "-r", "-z", "--name-only", "--no-renames",
		"--diff-filter=A", "HEAD", c.Commit)
	absent := func(name string) bool { return !layout.Has(r.Repo.Tree, name) }
	if added = slices.DeleteFunc(added, absent); len(added) > 0 {
		return fmt.Errorf("the champion would overwrite your untracked %s; "+
			"move that out of the way, "+again, plain.List(added, 3))
	}
	return fmt.Errorf("%w; see whether the disk is full or a file is in the way, "+again, err)
}

// uncommitted lists the tracked files that the user has changed.
func uncommitted(repo git.Repo) (paths []string, err error) {
	status, err := repo.Status()
	for _, c := range status.Changes {
		if !c.Untracked {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}
