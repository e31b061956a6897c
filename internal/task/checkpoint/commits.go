package checkpoint

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"ratchet/internal/git"
	"ratchet/internal/task/snapshot"
)

// This file fetches the content that a checkpoint leaves to git: that of files which were clean.

// Resolve gives a fingerprint to each Before that has only a commit. One whose commit is gone
// stays without.
func (j *Journal) Resolve(all []*File) error {
	type source struct{ repo, commit string }
	groups := map[source][]*File{}
	for _, f := range all {
		if f.Before.ID == "" && f.Before.Commit != "" {
			from := source{j.full(Place{f.Tree, f.Before.Repo}), f.Before.Commit}
			groups[from] = append(groups[from], f)
		}
	}
	for from, group := range groups {
		names := make([]string, len(group))
		for i, f := range group {
			names[i] = strings.TrimPrefix(string(f.Path), string(f.Before.Repo)+"/")
		}
		dir, err := j.checkOut(from.repo, from.commit, names)
		if err != nil {
			return err
		}
		for i, f := range group {
			path := filepath.Join(dir, names[i])
			if p := snapshot.Take(path); p.Exists() {
				f.Before.Print, j.found[p.ID] = p, path
			}
		}
	}
	return nil
}

// ResolveShared is [Journal.Resolve] for the places that several calls have changed, where the
// content decides whose change is whose.
func (j *Journal) ResolveShared(places []Place) error {
	var shared []*File
	for _, at := range places {
		if history := j.History(at); len(history) > 1 {
			for _, e := range history {
				shared = append(shared, e.File)
			}
		}
	}
	return j.Resolve(shared)
}

// checkOut writes those of the files that a commit has into a new temporary folder.
func (j *Journal) checkOut(tree, commit string, names []string) (string, error) {
	dir, err := j.tempDir()
	if err != nil {
		return "", err
	}
	repo, ok := git.At(tree)
	if !ok { // a work tree that is gone had the project's commits
		repo.Tree = j.root
	}
	if found, _ := repo.Files(commit, names); len(found) > 0 { // the commit may be gone
		err = repo.CheckOut(found, dir)
	}
	return dir, err
}

func (j *Journal) tempDir() (dir string, err error) {
	if j.temp == "" {
		j.found = map[string]string{}
		if j.temp, err = os.MkdirTemp("", "ratchet-files-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(j.temp, "")
}

// Committed returns the fingerprint that each of the places has at its work tree's HEAD.
func (j *Journal) Committed(places []Place) (map[Place]snapshot.Print, error) {
	names, prints := map[string][]string{}, map[Place]snapshot.Print{}
	for _, at := range places {
		names[at.Tree] = append(names[at.Tree], string(at.Path))
	}
	for tree, paths := range names {
		dir, err := j.checkOut(cmp.Or(tree, j.root), "HEAD", paths)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			prints[At(tree, path)] = snapshot.Take(filepath.Join(dir, path))
		}
	}
	return prints, nil
}

// Offer makes the file at path a source of the content with that fingerprint.
func (j *Journal) Offer(p snapshot.Print, path string) error {
	if !p.WasRead() || j.Has(p) || snapshot.Take(path).ID != p.ID {
		return nil
	}
	_, err := j.tempDir()
	if err == nil {
		j.found[p.ID] = path
	}
	return err
}

// CanGive reports whether the content that a file had can still be fetched.
func (j *Journal) CanGive(o snapshot.Origin) bool {
	return o.ID == snapshot.Absent || o.ID == "" && o.Commit != "" || j.found[o.ID] != "" ||
		j.Has(o.Print)
}

// Close removes the journal's temporary files.
func (j *Journal) Close() {
	if j != nil && j.temp != "" {
		_ = os.RemoveAll(j.temp)
	}
}
