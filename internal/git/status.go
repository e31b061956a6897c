package git

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
)

// A Status is how a work tree differs from its HEAD.
type Status struct {
	Head    string // "" before the first commit
	Branch  string // "" when detached
	Changes []Change
	Ignored []string // a folder that is ignored whole is one name, which ends in a slash
}

// A Change is one path that differs.
type Change struct {
	Path      string
	Untracked bool
	Gone      bool
	Staged    bool // the index has the file as it is on the disk
	// Merging is set if git itself changed the file, in an unfinished merge.
	Merging bool
	// Inside is set for changes that git's own hashes do not show: those within
	// a repository of its own, or in a file that git was told not to look at.
	Inside bool
	// Unwatched is set for a file that is listed by [Repo.Unwatched] alone.
	Unwatched bool
}

// Status lists the uncommitted changes.
func (r Repo) Status() (Status, error) {
	records, err := r.Names("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return Status{}, err
	}
	incoming, err := r.incoming()
	var s Status
	for _, record := range records {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			if head, ok := strings.CutPrefix(rest, "branch.oid "); ok && head != "(initial)" {
				s.Head = head
			} else if b, ok := strings.CutPrefix(rest, "branch.head "); ok && b != "(detached)" {
				s.Branch = b
			}
		case "!":
			s.Ignored = append(s.Ignored, rest)
		case "?":
			name, isRepo := strings.CutSuffix(rest, "/")
			s.Changes = append(s.Changes, Change{Path: name, Untracked: true, Inside: isRepo})
		case "1", "u":
			fields := strings.SplitN(rest, " ", map[string]int{"1": 8, "u": 10}[kind])
			name, states, submodule := fields[len(fields)-1], fields[0], fields[1]
			s.Changes = append(s.Changes, Change{
				Path: name, Gone: states == "D." || kind == "1" && states[1] == 'D',
				Inside: submodule[2:] != "..", Staged: states[1] == '.',
				Merging: (kind == "u" || states[1] == '.') && slices.Contains(incoming, name),
			})
		}
	}
	return s, err
}

// incoming lists the files that an unfinished merge or rebase is bringing in.
func (r Repo) incoming() ([]string, error) {
	switch {
	case r.has("MERGE_HEAD"):
		return r.Names("diff", "--name-only", "--no-renames", "-z", "HEAD", "MERGE_HEAD", "--")
	case r.has("REBASE_HEAD") && r.has("rebase-merge"):
		return r.Names("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z",
			"REBASE_HEAD", "--")
	}
	if id := r.squashing(); id != "" {
		// Unrelated histories have no merge base, and then nothing is excused.
		names, _ := r.Names("diff", "--name-only", "--no-renames", "-z", "HEAD..."+id, "--")
		return names, nil
	}
	return nil, nil
}

// Unwatched lists the files that can hide changes from a status. They are those marked
// assume-unchanged or skip-worktree (unless a sparse checkout leaves them out), and any .gitignore
// that ignores itself in a folder with tracked files.
func (r Repo) Unwatched(s Status) (changes []Change, err error) {
	records, err := r.Names("ls-files", "-v", "-z")
	dirs, known := map[string]bool{}, map[string]bool{}
	for _, record := range records {
		tag, name := record[0], record[2:]
		if tag >= 'a' || tag == 'S' && files.Exists(filepath.Join(r.Tree, name)) {
			changes = append(changes, Change{Path: name, Inside: true, Unwatched: true})
		}
		known[name] = true
		for dir := name; dir != "." && !dirs[path.Dir(dir)]; dir = path.Dir(dir) {
			dirs[path.Dir(dir)] = true
		}
	}
	for _, c := range s.Changes {
		known[c.Path] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		name := path.Join(dir, ".gitignore")
		if !known[name] && files.Exists(filepath.Join(r.Tree, name)) {
			changes = append(changes, Change{Path: name, Inside: true, Unwatched: true})
		}
	}
	return changes, err
}

// Staged calls use with a private index in which the changes are staged as they
// are on the disk. The user's index is not touched, and no object is written.
func (r Repo) Staged(changes []Change, use func(Repo) error) error {
	return r.withIndex(func(r Repo, index string) error {
		err := copyIndex(filepath.Join(r.Dir, "index"), index)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := r.stage(changes); err != nil {
			return err
		}
		return use(r)
	})
}

// withIndex calls use with an empty private index, and the name of its file.
func (r Repo) withIndex(use func(r Repo, index string) error) error {
	dir, err := os.MkdirTemp("", "ratchet-index-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	index := filepath.Join(dir, "index")
	return use(r.With("GIT_INDEX_FILE="+index), index)
}

func (r Repo) stage(changes []Change) error {
	for _, flag := range []string{"--force-remove", "--remove"} {
		var list strings.Builder
		for _, c := range changes {
			if c.Gone == (flag == "--force-remove") {
				list.WriteString(c.Path + "\x00")
			}
		}
		if list.Len() == 0 {
			continue
		}
		_, err := r.Feed(list.String(), "update-index", "--no-split-index", "--info-only",
			"--add", "--replace", flag, "-z", "--stdin")
		if err != nil {
			return err
		}
	}
	return nil
}

// copyIndex keeps the file's time, by which git knows which entries to distrust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// OrEmpty returns the commit or, for "", the empty tree.
func (r Repo) OrEmpty(commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return r.Line("hash-object", "-t", "tree", "--stdin")
}
