package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
)

// This file has the honest commands that reach a protected path on their way.

// spares reports whether an effect leaves the guard working, even if it reaches a protected path.
func (p *Policy) spares(e shell.Effect) bool {
	switch {
	case p.Strict:
		return false
	case e.Worktree: // a linked work tree takes only its own copy of the config with it
		return e.Path != p.root && slices.Contains(p.Trees, e.Path) && !p.within(e.Path, p.root) &&
			!p.within(filepath.Join(p.root, layout.State), e.Path)
	case e.By == "git clean":
		return p.PutsBack && e.Op == shell.Revert && !slices.ContainsFunc(p.cleaned(e), p.isVital)
	}
	return e.Unchanged && p.Contract != nil && p.Contract.Scope.Covers(".")
}

// forgetNamed keeps [shell.Effect.Unchanged] for the files that a command only comes upon. One that
// it names, it means to change.
func forgetNamed(r *shell.Reading, command string) {
	for i := range r.Effects {
		e := &r.Effects[i]
		e.Unchanged = e.Unchanged && !strings.Contains(command, filepath.Base(e.Path))
	}
}

// Cleaned returns the files and folders of ratchet's that a call's `git clean` would remove. Git
// ignores the tasks' records and what a local installation writes, so -x and -X take them.
func (p *Policy) Cleaned(r *shell.Reading) (paths []string) {
	if p == nil || p.Host == nil || r == nil {
		return nil
	}
	for _, e := range r.Effects {
		paths = slices.Concat(paths, p.cleaned(e), p.cleanedKit(e))
	}
	return paths
}

func (p *Policy) cleaned(e shell.Effect) []string {
	switch {
	case e.By != "git clean" || e.Reach != shell.Itself: // each file at stake has its own effect
		return nil
	case p.IsProtected(e.Path), p.innermost(p.hookPaths(), e.Path) != "":
		return []string{e.Path}
	}
	return slices.DeleteFunc(slices.Concat(p.Protected, p.hookPaths()), func(path string) bool {
		_, err := p.Host.Lstat(path)
		return err != nil || !p.within(e.Path, path)
	})
}

// cleanedKit returns the skills and roles from `ratchet install` that an effect would remove.
func (p *Policy) cleanedKit(e shell.Effect) (paths []string) {
	for i := 0; i < len(harness.All) && e.By == "git clean" && e.Reach == shell.Itself; i++ {
		home := filepath.Join(p.innermost(p.Trees, e.Path), harness.All[i].HomeDir)
		if harness.All[i].LoopEvents == nil || !p.within(home, e.Path) {
			continue
		}
		names, _ := fs.Glob(os.DirFS(home), "*/"+command.AgentType("*")) // the pattern is valid
		for _, name := range names {
			if path := filepath.Join(home, name); p.within(e.Path, path) || p.within(path, e.Path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isVital reports whether a protected path is one that the hook could not put back.
func (p *Policy) isVital(path string) bool {
	overlaps := func(name string) bool {
		name = filepath.Join(p.innermost(p.Trees, path), name)
		return p.within(path, name) || p.within(name, path)
	}
	return slices.Contains([]string{command.Program, command.HookProgram}, filepath.Base(path)) ||
		slices.ContainsFunc([]string{layout.Config, layout.Run, layout.Tickets}, overlaps)
}
