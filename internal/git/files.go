package git

import (
	"slices"
	"strings"
)

// This file reads chosen files of a commit.

// A File is a file, a link or a submodule in a commit.
type File struct{ Mode, ID string }

// Files returns those of the paths that are in a commit, which may be "".
func (r Repo) Files(commit string, paths []string) (map[string]File, error) {
	found := map[string]File{}
	if commit == "" {
		return found, nil
	}
	for some := range slices.Chunk(paths, 200) { // that many fit on any system's command line
		records, err := r.Names(append([]string{"ls-tree", "-r", "-z", commit, "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			about, name, _ := strings.Cut(record, "\t")
			if f := strings.Fields(about); slices.Contains(some, name) {
				found[name] = File{Mode: f[0], ID: f[2]}
			}
		}
	}
	return found, nil
}

// CheckOut writes files below dir as git would write them in the work tree, with its filters and
// line endings. It leaves the user's index alone.
func (r Repo) CheckOut(files map[string]File, dir string) error {
	var list strings.Builder
	for name, f := range files {
		list.WriteString(f.Mode + " " + f.ID + "\t" + name + "\x00")
	}
	return r.withIndex(func(r Repo, _ string) error {
		_, err := r.Feed(list.String(), "update-index", "--no-split-index", "-z", "--index-info")
		if err == nil {
			_, err = r.Run("checkout-index", "--all", "--force", "--prefix="+dir+"/")
		}
		return err
	})
}

// Unstage makes the index hold the paths as HEAD has them.
func (r Repo) Unstage(paths []string) error {
	if len(paths) == 0 { // git would take that for all
		return nil
	}
	_, err := r.Feed(strings.Join(paths, "\x00"),
		"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// Branches returns the commit of each local branch, by its name.
func (r Repo) Branches() (map[string]string, error) {
	out, err := r.Run("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = commit
	}
	return tips, err
}
