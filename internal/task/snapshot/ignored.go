package snapshot

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/access"
	"ratchet/internal/files"
)

// This file picks the ignored files that are worth a copy, such as .env. Most ignored files are
// dependencies and build output, which are many and can be made again.

const (
	maxIgnored     = 1000    // files, in all
	maxIgnoredSize = 1 << 20 // a larger one is known only by its size and time
	maxInFolder    = 200     // an ignored folder with more files is left out
	// MaxInTarget replaces maxInFolder for a folder that a call is known to change.
	MaxInTarget = 2000
)

// AddIgnored adds fingerprints of the ignored files that are wanted, small and not litter. Those
// near the root come first.
func (s *Survey) AddIgnored(snap *Snapshot, wanted func(path string) bool) {
	names := slices.Clone(s.Ignored)
	depth := func(name string) int { return strings.Count(name, "/") }
	slices.SortStableFunc(names, func(a, b string) int { return depth(a) - depth(b) })
	left := maxIgnored
	for _, name := range names {
		dir, isDir := strings.CutSuffix(name, "/")
		if left <= 0 || !wanted(dir) || isDir && access.IsLitterFolder(path.Base(dir)) {
			continue
		}
		found, few := FilesAt(s.Tree, dir, maxInFolder)
		if !few {
			snap.Aside[name] = Print{ID: crowded}
		}
		for _, file := range found {
			if left > 0 && wanted(file) && !access.IsNoise(file) {
				snap.Aside[file] = s.print(file, maxIgnoredSize)
				left--
			}
		}
	}
	for dir, inner := range snap.Inner {
		s.inners[dir].AddIgnored(inner, below(dir, wanted))
	}
}

// KeepsIgnored reports whether [Survey.AddIgnored] would take the files of an ignored folder.
func KeepsIgnored(tree, dir string) bool {
	if access.IsLitterFolder(path.Base(dir)) {
		return false
	}
	_, few := FilesAt(tree, dir, maxInFolder)
	return few
}

// crowded is the ID of an ignored folder that has too many files to look at.
const crowded = "s"

// AddTargets adds fingerprints of the wanted ignored files at or below paths that a call is known
// to change, whatever their size or name. It returns the folders that hold too many.
func (s *Survey) AddTargets(snap *Snapshot, targets []string, wanted func(string) bool) []string {
	var roots []string
	isTarget := map[string]bool{}
	for _, target := range targets {
		if isTarget[target] = true; snap.Ignores(target) {
			roots = append(roots, target)
		}
	}
	for _, name := range s.Ignored {
		name = strings.TrimSuffix(name, "/")
		for dir := name; dir != "."; {
			if dir = path.Dir(dir); isTarget[dir] {
				roots = append(roots, name)
				break
			}
		}
	}
	var left []string
	for _, root := range slices.DeleteFunc(roots, func(r string) bool { return !wanted(r) }) {
		found, ok := FilesAt(s.Tree, root, MaxInTarget)
		if !ok {
			left = append(left, root+"/")
		}
		for _, file := range found {
			if wanted(file) {
				snap.Aside[file] = s.Print(file)
			}
		}
	}
	return left
}

// AsideChanges returns the files in a snapshot's Aside that have changed, as they are now.
func (s *Survey) AsideChanges(before *Snapshot) Prints {
	return asideChanges(s.Tree, before)
}

func asideChanges(tree string, before *Snapshot) Prints {
	changed := Prints{}
	for dir, inner := range before.Inner {
		if !files.Exists(filepath.Join(tree, dir, ".git")) { // so git lists none of its files
			inner = &Snapshot{Aside: inner.Prints()}
		}
		for name, now := range asideChanges(filepath.Join(tree, dir), inner) {
			changed[dir+"/"+name] = now
		}
	}
	for name, was := range before.Aside {
		if was.ID == "" {
			continue
		}
		if now := Retake(tree, name, was); now.ID != was.ID {
			changed[name] = now
		}
	}
	return changed
}

// Ignores reports whether git ignores a path, or a folder above it.
func (s *Survey) Ignores(name string) bool {
	return slices.ContainsFunc(s.Ignored, func(ignored string) bool {
		isFolder := strings.HasSuffix(ignored, "/")
		return ignored == name || isFolder && strings.HasPrefix(name, ignored)
	})
}

// WouldIgnore is [Survey.Ignores] for a file that may be gone.
func (s *Survey) WouldIgnore(name string) bool {
	if s.Ignores(name) || s.Print(name).Exists() {
		return s.Ignores(name)
	}
	_, err := s.With("GIT_LITERAL_PATHSPECS=0").Run("check-ignore", "-q", "--", "./"+name)
	return err == nil
}

// FilesAt lists the file at a path of a work tree, or those below the folder there, less git's own.
// If there are more than limit, it lists none and reports false.
func FilesAt(tree, name string, limit int) (found []string, ok bool) {
	top, visits := filepath.Join(tree, name), 0
	_ = filepath.WalkDir(top, func(full string, d fs.DirEntry, err error) error {
		switch visits++; {
		case len(found) > limit || visits > 4*limit+1:
			return filepath.SkipAll
		case err != nil: // what we cannot list, the call cannot either
		case d.IsDir() && d.Name() == ".git":
			return filepath.SkipDir
		case !d.IsDir():
			file, _ := files.Under(tree, full)
			found = append(found, file)
		}
		return nil
	})
	if len(found) > limit || visits > 4*limit+1 {
		return nil, false
	}
	return found, true
}
