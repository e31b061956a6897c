package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Commit returns the full id of the commit that rev names.
func (r Repo) Commit(rev string) (string, error) {
	return r.Line("rev-parse", "-q", "--verify", "--end-of-options", rev+"^{commit}")
}

// HeadRef returns the ref of the branch that is checked out, or "HEAD" if none is.
func (r Repo) HeadRef() string {
	ref, _ := r.Line("symbolic-ref", "-q", "HEAD") // it fails if HEAD is detached
	return cmp.Or(ref, "HEAD")
}

// Descends reports whether commit is ancestor, or comes after it.
func (r Repo) Descends(commit, ancestor string) bool {
	_, err := r.Run("merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// Differing returns the names of the files that differ between two commits or trees.
func (r Repo) Differing(from, to string) ([]string, error) {
	return r.Names("diff-tree", "-r", "--name-only", "--no-renames", "-z", from, to, "--")
}

// A Diff is one file that differs between two commits.
type Diff struct {
	Path     string
	Modes    [2]string
	Contents func() (before, after string, err error)
}

// Diffs lists the files that differ between two commits.
func (r Repo) Diffs(from, to string) (diffs []Diff, err error) {
	records, err := r.Names("diff-tree", "-r", "--no-renames", "-z", from, to, "--")
	for i := 0; i+1 < len(records); i += 2 {
		f := strings.Fields(strings.TrimPrefix(records[i], ":"))
		contents := func() (before, after string, err error) {
			if before, err = r.Run("cat-file", "blob", f[2]); err == nil {
				after, err = r.Run("cat-file", "blob", f[3])
			}
			return before, after, err
		}
		diffs = append(diffs, Diff{records[i+1], [2]string{f[0], f[1]}, contents})
	}
	return diffs, err
}

// ForgetWorktrees drops git's record of the worktrees below a folder of that
// name. Unlike `git worktree prune` it touches no other, and unlike `remove` it
// works in a copy of the repository, whose records still name the original.
func (r Repo) ForgetWorktrees(folder string) error {
	dir := filepath.Join(r.Common, "worktrees")
	entries, _ := os.ReadDir(dir) // there may be none
	for _, e := range entries {
		path, _ := os.ReadFile(filepath.Join(dir, e.Name(), "gitdir"))
		if strings.Contains(string(path), "/"+folder+"/") {
			if err := os.RemoveAll(filepath.Join(dir, e.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// Merge makes a commit that merges two others, or else lists their conflicts.
func (r Repo) Merge(ours, theirs, message string) (commit string, conflicts []string, err error) {
	tree, conflicts, err := r.mergeTree(ours, theirs)
	if err == nil && len(conflicts) == 0 {
		commit, err = r.Line("commit-tree", "--no-gpg-sign", "-p", ours, "-p", theirs,
			"-m", message, tree)
	}
	return commit, conflicts, err
}

func (r Repo) mergeTree(ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := r.Names("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z",
		ours, theirs)
	if len(out) > 1 || len(out) == 1 && err == nil { // with conflicts, git fails but prints a tree
		return out[0], out[1:], nil
	}
	return "", nil, err
}

// Dropped returns the files in which a merge left out one side's change, although
// git found no conflict there.
func (r Repo) Dropped(merge, ours, theirs string) (dropped []string, err error) {
	tree, conflicts, err := r.mergeTree(ours, theirs)
	for _, side := range []string{ours, theirs} {
		due, dueErr := r.Differing(side, tree)
		made, madeErr := r.Differing(side, merge)
		err = cmp.Or(err, dueErr, madeErr)
		for _, name := range due {
			if !slices.Contains(made, name) && !slices.Contains(conflicts, name) {
				dropped = append(dropped, name)
			}
		}
	}
	return dropped, err
}
