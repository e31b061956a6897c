package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// Land moves the branch that the run began on forward to the champion. After an integrity
// fault it delivers the last champion that matches its checksum, and logs nothing.
func (r *Run) Land(ctx context.Context) (landed state.Champion, err error) {
	defer func() { r.notify(err != nil && ctx.Err() == nil) }()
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
	if r.State.Unproven() && r.State.Landed != r.State.Champion().Commit {
		if err := r.reassess(ctx); err != nil {
			return landed, err
		}
	}
	err = r.change(func() error {
		if r.State.Champion() == nil {
			return outOfTurn(r, "there is no champion yet")
		}
		landed = *r.State.Champion()
		if r.State.Landed == landed.Commit && r.Repo.Descends(r.Target(), landed.Commit) {
			return ErrDone
		}
		if err := (champions{r}).land(landed); err != nil {
			return err
		}
		return r.append(&state.Landing{Commit: landed.Commit})
	})
	return landed, err
}

// reassess returns an error if the champion is worse than the start commit, or that cannot be told.
func (r *Run) reassess(ctx context.Context) error {
	return files.Locked(r.dir.path(layout.StepLock), func() error {
		if err := r.change(func() error { return champions{r}.restoreAll() }); err != nil {
			return err
		}
		c := r.State.Champion()
		e, err := whileAwake(inRound{r, r.State.Rounds[c.Round]}, func(r inRound) (e state.Event,
			err error) {
			e = r.State.Reassess(r.allChecks(c.Commit), r.runner(ctx, c.Commit, &err))
			return e, err
		})
		if outage, ok := e.(*state.Outage); ok && err == nil {
			return fmt.Errorf("the champion cannot be compared with the start commit now: %s; "+
				"deal with that, "+landAgain, outage.Cause)
		} else if withheld, ok := e.(*state.Withholding); ok && err == nil {
			return cmp.Or(r.change(func() error { return r.append(e) }), error(withheld))
		}
		return err
	})
}

// Target returns the ref that the champion lands on. It is "HEAD" for a run that began on no
// branch, or that does not say.
func (r *Run) Target() string { return cmp.Or(r.State.Branch, "HEAD") }

const landAgain = "and run `ratchet land` again"

// isElsewhere reports whether the champion's branch is not the one that is checked out here.
func (r champions) isElsewhere(c state.Champion) bool {
	began := r.State.Branch
	return began != "" && began != r.Repo.HeadRef() &&
		(began != "HEAD" || !r.Repo.Descends("HEAD", c.Commit))
}

// branch returns the name of the branch that the champion lands on.
func (r champions) branch() string { return strings.TrimPrefix(r.Target(), "refs/heads/") }

// obstacle returns what the user must do before a champion can land, if that shows beforehand.
func (r champions) obstacle(c state.Champion) error {
	if !r.isElsewhere(c) {
		dirty, err := uncommitted(r.Repo)
		switch {
		case err != nil || r.Repo.Descends("HEAD", c.Commit):
			return err
		case len(dirty) > 0:
			return fmt.Errorf("you have uncommitted changes to %s; commit or stash them",
				plain.List(dirty, 3))
		case !r.Repo.Descends(c.Commit, "HEAD"):
			return fmt.Errorf("this branch has commits that the champion lacks; "+
				"run `git merge %.12s`", c.Commit)
		}
		return nil
	}
	ref, name := r.Target(), plain.Word(r.branch())
	switch _, err := r.Repo.Commit(ref); {
	case ref == "HEAD":
		return fmt.Errorf("the run began on no branch, and you are now on one; "+
			"run `git merge %.12s` there, or `git switch --detach %.12s`", c.Commit, r.State.Start)
	case err != nil:
		return fmt.Errorf("the run began on the branch %s, which is gone; "+
			"run `git branch %[1]s %.12[2]s`", name, r.State.Start)
	case !r.Repo.Descends(ref, c.Commit) && !r.Repo.Descends(c.Commit, ref):
		return fmt.Errorf("the run began on the branch %s, which has commits that the champion "+
			"lacks; run `git switch %[1]s` and `git merge %.12[2]s`", name, c.Commit)
	}
	return nil
}

// landElsewhere lands a champion while its branch is not checked out here. It touches no file.
func (r champions) landElsewhere(c state.Champion) error {
	// Unlike update-ref, this refuses a branch that is checked out, or being rebased, anywhere.
	if _, err := r.Repo.Run("branch", "--force", "--no-track", "--", r.branch(), c.Commit); err != nil {
		return fmt.Errorf("%w; run `git merge %.12s` where %s is checked out, "+landAgain,
			err, c.Commit, plain.Word(r.branch()))
	}
	return nil
}

func (r champions) land(c state.Champion) error {
	if _, err := r.Repo.Commit(c.Commit); err != nil {
		if err := r.restore(c); err != nil {
			return err
		}
	}
	switch err := r.obstacle(c); {
	case err != nil:
		return fmt.Errorf("%w, "+landAgain, err)
	case r.Repo.Descends(r.Target(), c.Commit):
		return nil
	case r.isElsewhere(c):
		return r.landElsewhere(c)
	}
	_, err := r.Repo.Run("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash",
		c.Commit)
	if err == nil {
		return nil
	}
	added, _ := r.Repo.Names("diff-tree", "-r", "-z", "--name-only", "--no-renames",
		"--diff-filter=A", "HEAD", c.Commit)
	absent := func(name string) bool { return !layout.Has(r.Repo.Tree, name) }
	if added = slices.DeleteFunc(added, absent); len(added) > 0 {
		return fmt.Errorf("the champion would overwrite your untracked %s; "+
			"move that out of the way, "+landAgain, plain.List(added, 3))
	}
	return fmt.Errorf("%w; see whether the disk is full or a file is in the way, "+landAgain, err)
}

// uncommitted lists the tracked files that the user has changed, if there are any. Git may list a
// file for its line ends alone, and that is no change.
func uncommitted(repo git.Repo) (paths []string, err error) {
	status, err := repo.Status()
	for _, c := range status.Changes {
		if !c.Untracked && (paths != nil || !repo.AsCheckedOut("HEAD", c.Path)) {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}
