package git

import (
	"os"
	"path/filepath"
	"strings"
)

// The modes that git gives to what is not a plain file.
const (
	ModeAbsent    = "000000"
	ModeLink      = "120000"
	ModeSubmodule = "160000"
)

// Index stands for what is staged, where a commit is asked for. It is the index
// that GIT_INDEX_FILE names, as it does in a hook of `git commit -a`.
const Index = ""

// An Entry is one path that differs. A rename is two of them.
type Entry struct {
	Path             string
	OldMode, NewMode string
	SameContent      bool
}

// Entries lists all that differs between a commit or tree and another, or the [Index].
func (r Repo) Entries(from, to string) (entries []Entry, err error) {
	command, sides := "diff-tree", []string{"-r", from, to, "--"}
	if to == Index {
		command, sides = "diff-index", []string{"--cached", "--ita-invisible-in-index", from, "--"}
	}
	// By default, git lets .gitmodules hide a submodule's change.
	args := []string{command, "--raw", "-z", "--no-renames", "--ignore-submodules=none"}
	records, err := r.Names(append(args, sides...)...)
	for i := 0; i+1 < len(records); i += 2 {
		f := strings.Fields(strings.TrimPrefix(records[i], ":"))
		entries = append(entries, Entry{records[i+1], f[0], f[1], f[2] == f[3]})
	}
	return entries, err
}

// Links returns the target of each symbolic link in a commit or the [Index].
func (r Repo) Links(commit string) (map[string]string, error) {
	args, idField := []string{"ls-tree", "-r", "-z", commit}, 2
	if commit == Index {
		args, idField = []string{"ls-files", "--stage", "-z"}, 1
	}
	records, err := r.Names(args...)
	var names []string
	var ids strings.Builder
	for _, record := range records {
		if about, name, _ := strings.Cut(record, "\t"); strings.HasPrefix(about, ModeLink) {
			names = append(names, name)
			ids.WriteString(strings.Fields(about)[idField] + "\n")
		}
	}
	if err != nil || len(names) == 0 {
		return nil, err
	}
	return r.blobs(names, ids.String())
}

// Arriving returns what an unfinished merge, rebase or cherry-pick is bringing
// in: its commits, and the tree that git made of them.
func (r Repo) Arriving() (ids []string) {
	ids = strings.Fields(r.read("MERGE_HEAD"))
	if id := r.squashing(); id != "" {
		ids = append(ids, id)
	}
	names := []string{"CHERRY_PICK_HEAD"}
	if r.has("rebase-merge") || r.has("rebase-apply") {
		names = append(names, "REBASE_HEAD")
	}
	for _, name := range names {
		if id, err := r.Commit(name); err == nil {
			ids = append(ids, id)
		}
	}
	if len(ids) > 0 {
		if tree, err := r.Line("rev-parse", "-q", "--verify", "AUTO_MERGE"); err == nil {
			ids = append(ids, tree)
		}
	}
	return ids
}

// read returns a file of the git folder that is missing unless some operation is under way.
func (r Repo) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return string(data)
}

// squashing returns the commit that an unfinished `git merge --squash` is bringing in, or "".
func (r Repo) squashing() string {
	_, log, ok := strings.Cut(r.read("SQUASH_MSG"), "\ncommit ")
	if !ok {
		return ""
	}
	id, _, _ := strings.Cut(log, "\n")
	id, _ = r.Commit(id) // "" if it is gone
	return id
}
