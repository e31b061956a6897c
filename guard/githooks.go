package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/git"
)

// hookFiles is what decides whether git runs its hooks, besides the files in its own folder.
// Finding it takes a few reads, so that is done only for a write that could touch it.
type hookFiles struct {
	configs []string // git's config files, and those that they include
	hooks   []string // the folders that core.hooksPath names, and what a manager runs from there
}

func findHookFiles(repo git.Repo, trees []string, resolve func(string) string) (f hookFiles) {
	configs, folders := repo.HookSettings()
	for _, path := range configs {
		f.configs = append(f.configs, resolve(path))
	}
	for _, folder := range folders {
		if filepath.IsAbs(folder) {
			f.addFolder(resolve(folder), trees, resolve)
			continue
		}
		for _, tree := range trees {
			f.addFolder(resolve(filepath.Join(tree, folder)), trees, resolve)
		}
	}
	return f
}

// addFolder protects a folder of hooks. Of one that a team commits, it protects only the gate.
func (f *hookFiles) addFolder(dir string, trees []string, resolve func(string) string) {
	inTree := slices.ContainsFunc(trees, func(tree string) bool {
		return files.Within(dir, tree) ||
			files.Within(tree, dir) && !files.Within(filepath.Join(tree, ".git"), dir)
	})
	switch {
	case dir == os.DevNull:
		return
	case filepath.Base(dir) == "_": // husky's, which runs the user's init.sh and the hooks above it
		startup := filepath.Join(git.UserConfigDir(), "husky", "init.sh")
		f.hooks = append(f.hooks, dir, resolve(startup))
		dir = filepath.Dir(dir)
	case !inTree:
		f.hooks = append(f.hooks, dir)
		return
	}
	const maxHook = 1 << 20
	hook := filepath.Join(dir, "pre-commit")
	if data, _ := files.ReadSmall(hook, maxHook); git.NamesGate(data) {
		f.hooks = append(f.hooks, hook, resolve(hook), hook+".before-ratchet")
	}
}

// hookPaths returns the hooks among the [hookFiles].
func (s *Site) hookPaths() []string {
	if s.hookFiles == nil {
		return nil
	}
	return s.hookFiles().hooks
}

// endangersHooks returns the one of the [hookFiles] that an effect would change, or "".
func (s *Site) endangersHooks(h shell.Host, e shell.Effect) string {
	if s.hookFiles == nil || s.isPlainSource(e) {
		return ""
	}
	f := s.hookFiles()
	paths := f.hooks
	if e.By != "git config" { // the reader judges that by its key
		paths = slices.Concat(paths, f.configs)
	}
	if s.innermost(paths, e.Path) != "" {
		return e.Path
	}
	return s.below(h, e, paths)
}

// commitsUnhooked reports whether a call commits after a `git clean` that takes the hooks, which
// are put back only once the call has ended.
func (p *Policy) commitsUnhooked(r *shell.Reading) bool {
	i := slices.IndexFunc(r.Git, func(g shell.GitCall) bool { return g.Command == "clean" })
	commits := func(g shell.GitCall) bool { return g.Command == "commit" || g.Command == "push" }
	isHook := func(path string) bool { return p.innermost(p.hookPaths(), path) != "" }
	return i >= 0 && slices.ContainsFunc(r.Git[i:], commits) &&
		slices.ContainsFunc(p.Cleaned(r), isHook)
}

// isPlainSource reports whether an effect is on one file of the project, whose path is like none
// that people give to a hook or to git's settings. Most writes are, and so need no lookup.
func (s *Site) isPlainSource(e shell.Effect) bool {
	_, key := s.Locate(e.Path)
	has := func(word string) bool { return strings.Contains("/"+key, word) }
	signs := []string{"/.", "/_", "git", "hook", "husky", "commit", "conf", ".inc"}
	return key != "" && e.Reach == shell.Itself && !slices.ContainsFunc(signs, has)
}
