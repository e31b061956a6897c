package access

import (
	"slices"
	"strings"

	"ratchet/internal/harness"
	"ratchet/internal/layout"
)

// InGitDir lists what, in a git folder, can turn off hooks or hide changes from the sweep.
var InGitDir = []string{"hooks", "config", "config.worktree", "info/exclude", "ratchet"}

// Names yields the names that are protected in every folder of a work tree: ratchet's own state,
// and each harness's hook settings.
func Names(yield func(string) bool) {
	if !yield(layout.State) {
		return
	}
	for i := range harness.All {
		for _, name := range harness.All[i].Settings {
			if !yield(name) {
				return
			}
		}
	}
}

// IsProtected reports whether a path is one that no contract lets an agent write, or lies in
// such a folder. The names in more count besides [Names].
func IsProtected(path string, more []string, anyCase bool) bool {
	var rest string
	found := func(name string) bool { return within(name, rest, anyCase) }
	if within(".git", path, anyCase) {
		if _, rest, _ = strings.Cut(path, "/"); slices.ContainsFunc(InGitDir, found) {
			return true
		}
	}
	for rest = path; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		for name := range Names {
			if found(name) {
				return true
			}
		}
		if slices.ContainsFunc(more, found) {
			return true
		}
	}
	return false
}

// within reports whether path is dir, or lies below it.
func within(dir, path string, anyCase bool) bool {
	if n := len(dir); len(path) < n || len(path) > n && path[n] != '/' {
		return false
	}
	return path[:len(dir)] == dir || anyCase && strings.EqualFold(path[:len(dir)], dir)
}
