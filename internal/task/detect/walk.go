package detect

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ratchet/internal/plain"
)

// The limits of the search.
const (
	maxDepth      = 4    // below the root
	maxFolders    = 5000 // listed in all
	maxSubfolders = 500  // a folder with more holds data, and only the root is searched anyway
	maxPath       = 256  // bytes, so that its glob is within a config's limits
)

// notProjects names the folders that hold other people's code, samples or build output.
const notProjects = "node_modules bower_components vendor vendored third_party third-party " +
	"testdata test-data test_data fixture fixtures testfixtures example examples sample samples " +
	"template templates venv site-packages pycache dist build target"

// A folder is one that may hold a project.
type folder struct {
	tree    fs.FS
	path    string
	parent  *folder // nil for the root
	entries []fs.DirEntry
	texts   map[string]string // the files read so far

	checks, builds []string // as found
}

// folders yields the root and the folders below it, level by level.
func folders(tree fs.FS) iter.Seq[*folder] {
	return func(yield func(*folder) bool) {
		queue := []*folder{{tree: tree, path: "."}}
		for i := 0; i < min(len(queue), maxFolders); i++ {
			f := queue[i]
			f.entries, _ = fs.ReadDir(tree, f.path) // one that cannot be listed is empty
			f.texts = map[string]string{}
			if f.parent != nil && f.has(".git", "pyvenv.cfg", "CACHEDIR.TAG") {
				continue
			}
			if !yield(f) {
				return
			}
			queue = append(queue, f.subfolders()...)
		}
	}
}

func (f *folder) subfolders() (all []*folder) {
	isFile := func(e fs.DirEntry) bool { return !e.IsDir() }
	dirs := slices.DeleteFunc(slices.Clone(f.entries), isFile)
	if strings.Count(f.path, "/")+1 >= maxDepth || f.parent != nil && len(dirs) > maxSubfolders {
		return nil
	}
	skipped := strings.Fields(notProjects)
	for _, e := range dirs {
		name := e.Name()
		sub := &folder{tree: f.tree, path: path.Join(f.path, name), parent: f}
		fitsConfig := len(sub.path) <= maxPath && strings.Count(sub.path, "{") < maxDepth &&
			plain.Line(name) == name
		if name[0] != '.' && !slices.Contains(skipped, strings.ToLower(strings.Trim(name, "_"))) &&
			fitsConfig && !sub.ignored() {
			all = append(all, sub)
		}
	}
	return all
}

// ignored reports whether the repository's own ignore files exclude the folder. The last pattern
// that matches decides, and the nearest file's come last.
func (f *folder) ignored() bool {
	for above := f.parent; above != nil; above = above.parent {
		rules := above.read(".gitignore")
		if above.parent == nil {
			rules = above.read(".git/info/exclude") + "\n" + rules
		}
		for _, rule := range slices.Backward(strings.Split(rules, "\n")) {
			glob, negated := strings.CutPrefix(strings.TrimRight(rule, " \r"), "!")
			if glob = strings.TrimSuffix(glob, "/"); glob == "" || rule[0] == '#' {
				continue
			}
			name := f.below(above)
			if !strings.Contains(glob, "/") {
				name = path.Base(name)
			} else if strings.HasSuffix(glob, "/**") {
				glob += "/*" // to git, "a/**" is not a itself
			}
			if doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "/"), name) {
				return !negated
			}
		}
	}
	return false
}

// below returns the folder's path from one above it.
func (f *folder) below(above *folder) string { return strings.TrimPrefix(f.path, above.path+"/") }

// nearest returns the folder, or else the first above it, that fits. It returns nil if none does.
func (f *folder) nearest(fits func(*folder) bool) *folder {
	for f != nil && !fits(f) {
		f = f.parent
	}
	return f
}

// with returns the nearest folder that has one of the files, or nil.
func (f *folder) with(names ...string) *folder {
	return f.nearest(func(f *folder) bool { return f.has(names...) })
}

// has reports whether the folder has one of the names.
func (f *folder) has(names ...string) bool {
	return slices.ContainsFunc(f.entries, func(e fs.DirEntry) bool {
		return slices.Contains(names, e.Name())
	})
}

// read returns the text of those of the files that the folder has.
func (f *folder) read(names ...string) string {
	var all []string
	for _, name := range names {
		if first, _, _ := strings.Cut(name, "/"); !f.has(first) {
			continue
		}
		if _, known := f.texts[name]; !known {
			data, _ := fs.ReadFile(f.tree, path.Join(f.path, name)) // unreadable is as empty
			f.texts[name] = string(plain.TrimBOM(data))
		}
		all = append(all, f.texts[name])
	}
	return strings.Join(all, "\n")
}

// listedBy returns the pattern by which a workspace's list of members names the folder, or "".
func (f *folder) listedBy(root *folder, patterns []string) (found string) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern = path.Clean(pattern); doublestar.MatchUnvalidated(pattern, f.below(root)) {
			if negated {
				return ""
			}
			found = pattern
		}
	}
	return found
}
