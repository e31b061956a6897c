package loop

import (
	"fmt"
	"path/filepath"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// Land puts the champion in the work tree, by moving the branch forward to it.
// After an integrity fault it delivers the last champion whose checksum holds,
// and logs nothing.
func (r *Run) Land() (landed state.Champion, err error) {
	if r.Fault != nil {
		for _, c := range slices.Backward(r.Champions) {
			if _, err := r.keptFile(r.bundle(c), c.Checksum); err == nil {
				return c, r.land(c)
			}
		}
		return landed, r.stoppedEmpty()
	}
	err = r.change(func() error {
		if r.Champion() == nil {
			return r.outOfTurn("there is no champion yet")
		}
		if landed = *r.Champion(); r.Landed == landed.Commit && r.Repo.Descends("HEAD", landed.Commit) {
			return ErrDone
		}
		if err := r.land(landed); err != nil {
			return err
		}
		return r.append(&state.Landing{Commit: landed.Commit})
	})
	return landed, err
}

func (r *Run) stoppedEmpty() error {
	why := "no champion's checksum holds"
	if len(r.Champions) == 0 {
		why = "no line before the fault names a champion"
	}
	return integrity.Errorf("%w; %s, so none is delivered; `git for-each-ref refs/ratchet` lists the work that is kept", r.Fault, why)
}

func (r *Run) land(c state.Champion) error {
	if _, err := r.Repo.Commit(c.Commit); err != nil {
		if err := r.restore(c); err != nil {
			return err
		}
	}
	dirty, err := r.uncommitted()
	switch {
	case err != nil || r.Repo.Descends("HEAD", c.Commit):
		return err
	case len(dirty) > 0:
		return fmt.Errorf("you have uncommitted changes to %s; commit or stash them, and run `ratchet land` again", plain.List(dirty, 3))
	case !r.Repo.Descends(c.Commit, "HEAD"):
		return fmt.Errorf("this branch has commits that the champion lacks; run `git merge %.12s`, and then `ratchet land` again", c.Commit)
	}
	if _, err := r.Repo.Run("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", c.Commit); err != nil {
		added, _ := r.Repo.Names("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", "HEAD", c.Commit)
		added = slices.DeleteFunc(added, func(name string) bool { return !files.Exists(filepath.Join(r.Repo.Tree, name)) })
		if len(added) > 0 {
			return fmt.Errorf("the champion would overwrite your untracked %s; move that out of the way, and run `ratchet land` again", plain.List(added, 3))
		}
		return fmt.Errorf("%w; see whether the disk is full or a file is in the way, and run `ratchet land` again", err)
	}
	return nil
}

// uncommitted lists the tracked files that the user has changed.
func (r *Run) uncommitted() (paths []string, err error) {
	status, err := r.Repo.Status()
	for _, c := range status.Changes {
		if !c.Untracked {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}
