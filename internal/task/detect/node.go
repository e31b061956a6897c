package detect

import (
	"encoding/json"
	"slices"
	"strings"

	"ratchet/internal/jsonx"
)

type nodeManifest struct {
	Scripts        map[string]string
	PackageManager string
	Workspaces     json.RawMessage // a list, or an object with one
}

func (f *folder) nodeManifest() (m nodeManifest) {
	_ = jsonx.Skim([]byte(f.read("package.json")), &m) // a broken manifest has no scripts to run
	return m
}

func (m nodeManifest) runs(script string) bool {
	return m.Scripts[script] != "" && !strings.Contains(m.Scripts[script], "no test specified")
}

func (f *folder) node() {
	if !f.has("package.json") {
		return
	}
	var pattern string
	workspace := f.parent.nearest(func(root *folder) bool {
		pattern = f.listedBy(root, root.nodeMembers())
		return pattern != ""
	})
	own, runner := f.nodeManifest(), f.nodeRunner()
	for _, name := range []string{"lint", "typecheck", "test"} {
		switch {
		case !own.runs(name) || workspace != nil && workspace.nodeManifest().runs(name):
		case name == "test" && runner != "bun":
			f.checks = append(f.checks, runner+" test")
		default:
			f.checks = append(f.checks, runner+" run "+name)
		}
	}
	f.build("**/node_modules/**")
	// One glob serves all the members in a folder, those made later too.
	start := f.glob()
	if workspace != nil && strings.Contains(pattern, "*") && f.parent.parent != nil {
		start = f.parent.glob() + "*/"
	}
	for _, output := range []string{"dist", "build", "coverage", ".next"} {
		f.builds = append(f.builds, start+output+"/**")
	}
}

// nodeRunner returns the package manager that the nearest manifest or lock file names.
func (f *folder) nodeRunner() string {
	for ; f != nil; f = f.parent {
		named, _, _ := strings.Cut(f.nodeManifest().PackageManager, "@")
		switch {
		case slices.Contains([]string{"npm", "yarn", "pnpm", "bun"}, named):
			return named
		case f.has("bun.lock", "bun.lockb"):
			return "bun"
		case f.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
			return "pnpm"
		case f.has("yarn.lock"):
			return "yarn"
		case f.has("package-lock.json", "npm-shrinkwrap.json"):
			return "npm"
		}
	}
	return "npm"
}

// nodeMembers returns the patterns of the workspace that has its root in the folder.
func (f *folder) nodeMembers() (patterns []string) {
	var yarn struct{ Packages []string }
	if list := f.nodeManifest().Workspaces; json.Unmarshal(list, &patterns) != nil {
		_ = json.Unmarshal(list, &yarn) // there may be none
	}
	inList := false
	for line := range strings.Lines(f.read("pnpm-workspace.yaml")) {
		line, _, _ = strings.Cut(line, "#")
		if rest, isKey := strings.CutPrefix(line, "packages:"); isKey {
			inList, line = true, rest
		} else if strings.Contains(line, ":") {
			inList = false
		}
		for item := range strings.SplitSeq(line, ",") {
			item = strings.TrimPrefix(strings.TrimSpace(item), "- ")
			if item = strings.Trim(item, `[]"' `); inList && item != "" {
				patterns = append(patterns, item)
			}
		}
	}
	return append(patterns, yarn.Packages...)
}
