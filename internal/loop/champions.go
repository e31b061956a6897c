package loop

import (
	"fmt"
	"slices"
	"strconv"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// champions keeps a run's versions in git, and in bundles that survive a copy of the run.
type champions struct{ *Run }

// keepCandidate gives a commit a ref, so that git never collects it, and returns the ref.
func (r *loaded) keepCandidate(commit string) (string, error) {
	ref := r.State.Ref("candidates", commit[:12])
	_, err := r.Repo.Run("update-ref", ref, commit)
	return ref, err
}

// freeze writes a new champion's bundle, and fills in its folder and checksum.
func (r champions) freeze(c *state.Champion) error {
	c.Folder = strconv.Itoa(c.Round) + "-" + c.Commit[:12]
	for files.Exists(r.dir.path(layout.Champions, c.Folder)) { // never reuse a crash's leftover
		c.Folder += "+"
	}
	ref, err := r.keepCandidate(c.Commit)
	if err != nil {
		return err
	}
	// It has only what is new since the champion before, and is empty if nothing is.
	bundle, since := "", r.State.Start
	if before := r.State.Champion(); before != nil {
		since = before.Commit
	}
	if !r.Repo.Descends(since, c.Commit) {
		if bundle, err = r.Repo.Run("bundle", "create", "-q", "-", ref, "^"+since); err != nil {
			return err
		}
	}
	c.Checksum = files.Hash([]byte(bundle))
	return files.Write(r.dir.path(layout.Bundle(c.Folder)), []byte(bundle), 0o600)
}

// restore sets a champion's ref. If git lacks the commit, it first takes that from its bundle, and
// those before it from theirs.
func (r champions) restore(c state.Champion) error {
	if _, err := r.Repo.Commit(c.Commit); err != nil {
		if i := slices.Index(r.State.Champions, c); i > 0 {
			_ = r.restore(r.State.Champions[i-1]) // if this bundle needs that, it says so
		}
		bundle := r.dir.path(layout.Bundle(c.Folder))
		if _, err := r.Repo.Run("bundle", "unbundle", bundle); err != nil {
			return fmt.Errorf("cannot restore the champion from its bundle: %w; "+
				"copy the repository together with %s/", err, layout.Run)
		}
	}
	_, err := r.Repo.Run("update-ref", r.State.ChampionRef(c), c.Commit)
	return err
}

// restoreAll sets the refs of the champion, and of each piece that has its own branch.
func (r champions) restoreAll() error {
	if c := r.State.Champion(); c != nil {
		if err := r.restore(*c); err != nil {
			return err
		}
	}
	for _, b := range r.State.Board() {
		if b.Head != "" {
			// This fails in a clone that lacks the piece's commits. After the merge it needs none.
			_, _ = r.Repo.Run("update-ref", b.Ref, b.Head)
		}
	}
	return nil
}
