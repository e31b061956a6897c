// Package detect finds the checks and build folders of the projects in a work tree. Start with
// [Project]. The search is in walk.go, and each language is in languages.go or node.go.
package detect

import (
	"io/fs"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/plain"
)

// maxProjects is how many folders may add checks or build folders. The shallowest come first.
const maxProjects = 20

// Project returns the commands that check the npm, Go, Cargo, Python and make projects in a tree,
// and globs of their build output. The commands are for sh, in the tree's root.
func Project(tree fs.FS) (checks []string, builds contract.Globs) {
	projects := 0
	for f := range folders(tree) {
		known := len(checks) + len(builds)
		f.node()
		f.golang()
		f.cargo()
		f.python()
		f.make()
		for _, check := range f.checks {
			checks = append(checks, f.enter()+check)
		}
		for _, glob := range f.builds {
			if !slices.Contains(builds, glob) {
				builds = append(builds, glob)
			}
		}
		if len(checks)+len(builds) > known {
			if projects++; projects == maxProjects {
				break
			}
		}
	}
	return checks, builds
}

// enter returns what goes before a command so that it runs in the folder.
func (f *folder) enter() string {
	switch {
	case f.parent == nil:
		return ""
	case f.path[0] == '-' || f.path[0] == '+': // cd would take it for an option
		return "cd " + plain.Word("./"+f.path) + " && "
	}
	return "cd " + plain.Word(f.path) + " && "
}

// build adds globs that start at the folder. One that begins with "**/" holds for the whole tree.
func (f *folder) build(globs ...string) {
	for _, glob := range globs {
		if !strings.HasPrefix(glob, "**/") {
			glob = f.glob() + glob
		}
		f.builds = append(f.builds, glob)
	}
}

// glob returns the start of a glob for what is in the folder, and in no other.
func (f *folder) glob() string {
	if f.parent == nil {
		return ""
	}
	var glob strings.Builder
	for i, c := range f.path {
		if strings.ContainsRune(`*?[]{}\`, c) || i == 0 && strings.ContainsRune("!~ ", c) {
			glob.WriteByte('\\')
		}
		glob.WriteRune(c)
	}
	return glob.String() + "/"
}
