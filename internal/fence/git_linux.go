package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/plain"
	"ratchet/internal/seccomp"
)

// This file decides on git, by its command line. A git that is stopped half-way leaves a work tree
// that matches no commit, so a command is refused at its first write to the git folder, or not at
// all.

// A gitCall is what the guard makes of one run of git.
type gitCall struct {
	guard.Decision
	line  string
	name  string // such as "git merge"
	whole bool   // its changes come from commits, so it may write any file
	swept bool
}

// wholeCommands refuse by themselves to overwrite uncommitted work. The reader has a form that
// discards work as a write, and not as an opaque call.
var wholeCommands = []string{
	"checkout", "switch", "pull", "merge", "rebase", "cherry-pick", "revert", "am", "bisect", "stash",
	"reset", "submodule", "sparse-checkout", "lfs", "worktree",
}

// outermostGit returns the git that a process is, or was started by, or nil.
func (q *query) outermostGit() (found *process) {
	for _, p := range q.lineage() {
		if q.table.fenceAt(p.pid) == q.fence {
			break
		} else if p.isGit() {
			found = p
		}
	}
	return found
}

func (q *query) gitCall(t *terms) *gitCall {
	p := q.outermostGit()
	if call := q.gits[p.pid]; call != nil {
		return call
	}
	argv := p.argv()
	words := []string{"git"}
	if name, ok := strings.CutPrefix(p.name(), "git-"); ok {
		words = append(words, name)
	}
	// The reader looks at the variables that a command line sets.
	var settings []string
	for _, v := range p.words("environ") {
		if name, value, _ := strings.Cut(v, "="); os.Getenv(name) != value && isName(name) && name != "PATH" {
			settings = append(settings, name+"="+plain.Word(value))
		}
	}
	words = append(words, argv[min(len(argv), 1):]...)
	line := quote(words)
	r, d := t.Decide(p.startedIn(), strings.Join(append(settings, line), " "), q.lift(t, line))
	if !d.Allow && d.Rule.Liftable() && q.takeGrant(t, line) {
		for _, e := range r.Effects {
			q.lifted[e.Path] = true
		}
		d = guard.Decision{Allow: true}
	}
	call := &gitCall{Decision: d, line: line, swept: len(r.Opaque) > 0 || r.Unsure && !r.Writes()}
	if len(r.Git) > 0 {
		g := r.Git[0]
		forced := g.Command == "submodule" && slices.ContainsFunc(g.Args, func(arg string) bool {
			return arg == "-f" || arg == "--force" || arg == "foreach"
		})
		makesTree := slices.ContainsFunc(r.Effects, func(e shell.Effect) bool { return e.Worktree })
		call.name, call.whole = "git "+g.Command, slices.Contains(wholeCommands, g.Command) && !forced &&
			(len(r.Opaque) > 0 || makesTree || g.Command == "worktree")
	}
	if q.handoff.Approved && d.Rule.Liftable() ||
		slices.ContainsFunc(r.Effects, func(e shell.Effect) bool { return e.By == "git clean" }) {
		call.Decision = guard.Decision{Allow: true}
	}
	dropEnded(q.gits)
	q.gits[p.pid] = call
	return call
}

func isName(s string) bool {
	const digits = "0123456789"
	return s != "" && !strings.Contains(digits, s[:1]) &&
		strings.Trim(strings.ToLower(s), digits+"_abcdefghijklmnopqrstuvwxyz") == ""
}

// runsWhole reports whether the process is a git that may write any file. That includes one that a
// hook starts: lint-staged and pre-commit put unstaged work aside during a commit, and back after
// it.
func (q *query) runsWhole(t *terms) bool {
	if !q.isGit() {
		return false
	}
	call := q.gitCall(t)
	inHook := q.outermostGit().pid != q.lineage()[0].pid &&
		(call.name == "git commit" || call.name == "git push")
	return call.Allow && (call.whole || inHook)
}

// isGitsOwn reports whether a change is in the git folder, or is git's to a config file elsewhere.
// What the hook has granted, and what is protected from git too, go by the path rule.
func (q *query) isGitsOwn(c *change) bool {
	repo, p := c.terms.Task.Repo, c.terms.Policy
	inGitDir := files.Within(repo.Common, c.Path)
	if !inGitDir && (c.tree != "" || !q.isGit()) || q.granted(c.Path, false) {
		return false
	}
	e := c.effect()
	if p.Endangers(p.Host, e) == "" {
		return inGitDir
	}
	e.By = "git config"
	name := filepath.Base(c.Path)
	return q.isGit() && (inGitDir && strings.HasPrefix(name, "config") || p.Endangers(p.Host, e) == "")
}

// gitWrite decides on such a change.
func (q *query) gitWrite(c *change) seccomp.Answer {
	t, name := c.terms, filepath.Base(c.Path)
	outermost := q.outermostGit()
	if outermost == nil {
		return q.libraryWrite(c)
	} else if files.Within(filepath.Join(t.Task.Repo.Common, "worktrees"), c.Path) {
		clear(q.terms) // the project may be gaining a work tree
	}
	call := q.gitCall(t)
	isConfig := strings.HasPrefix(name, "config") && files.Within(t.Task.Repo.Common, c.Path)
	switch {
	case isConfig && (call.Allow || call.name == "git config"), call.Allow && (call.swept || call.whole):
		return q.sweepFirst(t, outermost)
	case !call.Allow:
		return q.deny(t, call.Decision, call.line)
	case call.Reason != "": // in warn mode
		q.deny(t, call.Decision, "")
	}
	return seccomp.Answer{}
}

// libraryWrite decides on a change to the git folder by another program. A library such as libgit2
// may commit as git does: by adding objects, and by renaming a lock file over what it replaces.
func (q *query) libraryWrite(c *change) seccomp.Answer {
	name, _ := files.Under(c.terms.Task.Repo.Common, c.Path)
	isNew := !c.Exists && (c.isFolder || strings.HasPrefix(name, "objects/") ||
		c.tree != "" && c.terms.rules.Check(access.Write, c.rel) == access.Allowed)
	switch {
	case isNew && !c.isFolder:
		q.made[c.Path] = ignored
	case isNew, q.made[c.Path] != old, strings.HasSuffix(name, ".lock"),
		q.Op == seccomp.Rename && c.op == shell.Write && strings.HasSuffix(q.From.Path, ".lock"),
		q.Op == seccomp.Write && strings.Contains("/"+name, "/logs/"),
		!strings.HasPrefix(name, "objects/") && q.isHookManager():
	case q.Fails() != 0:
		return seccomp.Answer{Error: q.Fails()}
	default:
		return q.deny(c.terms, guard.Deny(guard.Protected, plain.Clip(cmp.Or(c.rel, c.Path), 70)+
			" is git's own. Change it with git.", cmp.Or(c.rel, c.Path)), "")
	}
	return seccomp.Answer{}
}

// installsHooks reports whether a protected path is a hook, and the process a hook manager. They
// install themselves in every `npm install`. The sweep sees whether the commit gate survives that.
func (q *query) installsHooks(t *terms, path string) bool {
	if !strings.Contains(path, "hook") && !strings.Contains(path, "husky") ||
		t.Policy.IsProtected(path) && !files.Within(filepath.Join(t.Task.Repo.Common, "hooks"), path) {
		return false
	}
	// After lefthook has moved the gate, a hook of ours moves it back.
	line, restorer := q.lineage(), "/hooks/"+git.RestoreHook
	restores := len(line) > 2 && line[2].isGit() &&
		slices.ContainsFunc(line[1].argv(), func(arg string) bool { return strings.HasSuffix(arg, restorer) })
	return (restores || q.isHookManager()) && q.beginSweep(t, q.cwd(), q.lineage()[0].pid) == nil
}

func (p *process) isHookManager() bool {
	program, args := p.program()
	return (access.IsHookManager(program) || program == "git-lfs") && !slices.Contains(args, "uninstall")
}
