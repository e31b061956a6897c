package guard

import (
	"path/filepath"
	"slices"
	"strings"
)

// A dirCache resolves symlinks below a folder. Most paths asked for belong to harnesses that the
// user does not have, and one listing of the folder shows that they are absent.
type dirCache struct {
	dir      string
	names    []string
	complete bool // names has all that is in the folder
	resolve  func(string) string
}

func newDirCache(dir string, resolve func(string) string) *dirCache {
	dir = resolve(dir)
	names, complete := fewNames(dir)
	return &dirCache{dir, names, complete, resolve}
}

// real resolves a clean relative path, with forward slashes.
func (c *dirCache) real(path string) string {
	first, _, _ := strings.Cut(path, "/")
	isFirst := func(name string) bool { return strings.EqualFold(name, first) }
	if c.complete && !slices.ContainsFunc(c.names, isFirst) {
		return strings.TrimSuffix(c.dir, "/") + "/" + path
	}
	return c.resolve(filepath.Join(c.dir, path))
}
