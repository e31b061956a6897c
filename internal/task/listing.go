package task

import (
	"path/filepath"
	"strings"
)

// A listing makes paths below a real folder real. Most of those asked for belong to
// harnesses that the user does not have, and one look at the folder settles them all.
type listing struct {
	dir     string
	names   []string
	whole   bool // names has all that is in the folder
	resolve func(string) string
}

func listed(dir string, resolve func(string) string) listing {
	names, whole := fewNames(dir)
	return listing{dir, names, whole, resolve}
}

// lacks reports whether the first part of a relative path is known not to exist, in any letter case.
func (l *listing) lacks(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	for _, name := range l.names {
		if strings.EqualFold(name, first) {
			return false
		}
	}
	return l.whole
}

// real takes a clean relative path, with forward slashes.
func (l *listing) real(path string) string {
	if l.lacks(path) {
		return strings.TrimSuffix(l.dir, "/") + "/" + path
	}
	return l.resolve(filepath.Join(l.dir, path))
}
