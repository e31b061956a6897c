package snapshot

import (
	"path"
	"path/filepath"

	"ratchet/internal/files"
	"ratchet/internal/git"
)

// This file looks into submodules and other repositories inside a work tree. Git names such a
// repository once, for any change in it.

func (s *Survey) holdsRepo(dir string) bool {
	return files.Exists(filepath.Join(s.Tree, dir, ".git"))
}

// inner surveys the repository at a path. It returns nil if git cannot.
func (s *Survey) inner(dir string) *Survey {
	inner, seen := s.inners[dir]
	if repo, ok := git.At(filepath.Join(s.Tree, dir)); ok && !seen {
		if inner, _ = Look(repo, s.root, false); inner != nil {
			inner.known = s.known
		}
		if s.inners != nil {
			s.inners[dir] = inner
		}
	}
	return inner
}

// identify returns the ID of a whole repository, which may be nil.
func (s *Survey) identify() string {
	if s == nil {
		return "r"
	}
	parts := []string{s.Head}
	for _, c := range s.Changes {
		parts = append(parts, c.Path, s.Print(c.Path).ID)
	}
	return "r" + files.Key(parts...)
}

// innerBefore returns how the repository at dir stood in a snapshot, or nil if that is unknown.
func (s *Survey) innerBefore(before *Snapshot, dir string) *Snapshot {
	if _, dirty := before.Dirty[dir]; dirty {
		return before.Inner[dir]
	}
	if commit := s.submoduleCommit(before.Head, dir); commit != "" {
		return &Snapshot{Head: commit}
	}
	return nil
}

// submoduleCommit returns the commit of a submodule that one of the work tree's names, or "".
func (s *Survey) submoduleCommit(commit, dir string) string {
	if found, _ := s.Files(commit, []string{dir}); found[dir].Mode == git.ModeSubmodule {
		return found[dir].ID
	}
	return ""
}

// changesInside returns the files that have changed in the repository at dir, and dir itself if it
// is at another commit. If followed, the work tree's own commit is what moved it.
func (s *Survey) changesInside(before *Snapshot, dir string, matters func(string) bool,
	followed func(commit string) bool) []string {
	inner, was := s.inner(dir), s.innerBefore(before, dir)
	if inner == nil || was == nil {
		return []string{dir}
	}
	var changed []string
	if inner.Head != was.Head && followed(inner.Head) {
		was = new(*was)
		was.Head = inner.Head
	} else if inner.Head != was.Head {
		changed = []string{dir}
	}
	names, err := inner.Differences(was, below(dir, matters))
	if err != nil { // its earlier commit is gone
		return []string{dir}
	}
	for _, name := range names {
		changed = append(changed, dir+"/"+name)
	}
	return changed
}

// An Origin is what a snapshot knows of one file. With neither a fingerprint nor a commit, that is
// nothing.
type Origin struct {
	Print
	// Commit is set if the file was as that commit has it, or lacks it.
	Commit string `json:"commit,omitempty"`
	Repo   Path   `json:"repo,omitempty"` // the submodule that has the commit
}

// Origins returns how the paths stood in an earlier snapshot of the work tree.
func (s *Survey) Origins(before *Snapshot, paths []string) (map[string]Origin, error) {
	all, inside := map[string]Origin{}, map[string][]string{}
	var clean []string
	for _, name := range paths {
		p, dirty := before.Dirty[name]
		_, guarded := before.Guarded[name]
		switch dir := s.repoAbove(before, name); {
		case dirty:
			all[name] = Origin{Print: p}
		case before.Ignores(name) || guarded && !GitMayList(name):
			all[name] = Origin{Print: before.Aside[name]}
		case dir != "":
			inside[dir] = append(inside[dir], name[len(dir)+1:])
		default:
			clean = append(clean, name)
		}
	}
	tracked, err := s.Files(before.Head, clean)
	for _, name := range clean {
		if f, ok := tracked[name]; !ok {
			all[name] = Origin{Print: Print{ID: Absent}}
		} else if f.Mode != git.ModeSubmodule {
			all[name] = Origin{Commit: before.Head}
		}
	}
	for dir, names := range inside {
		was, inner := s.innerBefore(before, dir), s.inner(dir)
		if was == nil {
			continue
		} else if inner == nil { // it is gone, and its commits with it
			for _, name := range names {
				all[dir+"/"+name] = Origin{Print: was.Prints()[name]}
			}
			continue
		}
		found, _ := inner.Origins(was, names) // what git cannot find stays unknown
		for name, o := range found {
			if o.Commit != "" {
				o.Repo = Path(path.Join(dir, string(o.Repo)))
			}
			all[dir+"/"+name] = o
		}
	}
	return all, err
}

// repoAbove returns the outermost repository inside the work tree that holds a path, or "".
func (s *Survey) repoAbove(before *Snapshot, name string) (found string) {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if before.Inner[dir] != nil || s.inners[dir] != nil {
			found = dir
		}
	}
	return found
}
