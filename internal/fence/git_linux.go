package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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
	"checkout", "switch", "pull", "merge", "rebase", "cherry-pick", "revert", "am", "bisect",
	"stash", "reset", "sparse-checkout", "lfs",
}

func isWhole(g shell.GitCall, opaque bool) bool {
	forces := func(arg string) bool { return arg == "-f" || arg == "--force" || arg == "foreach" }
	return g.Command == "worktree" || opaque && slices.Contains(wholeCommands, g.Command) ||
		g.Command == "submodule" && !slices.ContainsFunc(g.Args, forces)
}

// addsIgnored reports whether git may start to track a file that it ignores. The fence has let such
// a file be made without scope.
func addsIgnored(g shell.GitCall) bool {
	forces := func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "f") }
	return g.Command == "add" && slices.ContainsFunc(g.Args, forces)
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

// gitLine returns a git's command line, and before it the variables that the command has set.
func gitLine(p *process) (settings, line string) {
	for _, v := range p.words("environ") {
		name, value, _ := strings.Cut(v, "=")
		if os.Getenv(name) != value && syntax.ValidName(name) && name != "PATH" {
			settings += name + "=" + plain.Word(value) + " "
		}
	}
	name, args := p.program()
	return settings, quote(append(strings.SplitN(name, "-", 2), args...))
}

func (q *query) gitCall(t *terms) *gitCall {
	p := q.outermostGit()
	if call := q.gits[p.pid]; call != nil {
		return call
	}
	settings, line := gitLine(p)
	r, d := t.Decide(p.startedIn(), settings+line, q.lift(t, line))
	call := &gitCall{Decision: d, line: line, swept: len(r.Opaque) > 0 || r.Unsure && !r.Writes()}
	if len(r.Git) > 0 {
		call.name, call.whole = "git "+r.Git[0].Command, isWhole(r.Git[0], len(r.Opaque) > 0)
		call.swept = call.swept || addsIgnored(r.Git[0])
	}
	switch liftable := !d.Allow && d.Rule.Liftable(); {
	case liftable && q.takeGrant(t, line):
		for _, e := range r.Effects {
			q.lifted[e.Path] = true
		}
		fallthrough
	case liftable && q.wasShown(line), call.name == "git clean": // each file is decided on
		call.Decision = guard.Decision{Allow: true}
	}
	dropEnded(q.gits)
	q.gits[p.pid] = call
	return call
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
	p, e := c.terms.Policy, c.effect()
	inGitDir := files.Within(c.terms.Task.Repo.Common, c.Path)
	switch {
	case !inGitDir && (c.tree != "" || !q.isGit()), q.granted(c.Path, false):
		return false
	case p.Endangers(p.Host, e) == "":
		return inGitDir
	case inGitDir:
		return q.isGit() && isGitConfig(c)
	}
	e.By = "git config"
	return p.Endangers(p.Host, e) == ""
}

func isGitConfig(c *change) bool {
	return strings.HasPrefix(filepath.Base(c.Path), "config") &&
		files.Within(c.terms.Task.Repo.Common, c.Path)
}

// gitWrite decides on such a change.
func (q *query) gitWrite(c *change) seccomp.Answer {
	t, outermost := c.terms, q.outermostGit()
	if outermost == nil {
		return q.libraryWrite(c)
	} else if files.Within(filepath.Join(t.Task.Repo.Common, "worktrees"), c.Path) {
		t.expire() // the project may be gaining a work tree
	}
	call := q.gitCall(t)
	if isGitConfig(c) && (call.Allow || call.name == "git config") {
		return q.sweepFirst(t, outermost)
	}
	a := q.deny(t, call.Decision, call.line)
	if a.Error == 0 && (call.swept || call.whole) {
		return q.sweepFirst(t, outermost)
	}
	return a
}

// libraryWrite decides on a change to the git folder by another program. A library such as libgit2
// may commit as git does: by adding objects, and by renaming a lock file over what it replaces.
func (q *query) libraryWrite(c *change) seccomp.Answer {
	name, _ := files.Under(c.terms.Task.Repo.Common, c.Path)
	isObject := strings.HasPrefix(name, "objects/")
	inScope := c.tree != "" && !c.terms.forbids(c.rel)
	switch {
	case !c.Exists && (isObject || inScope) && !c.isFolder:
		q.made[c.Path] = ignored
	case !c.Exists && c.isFolder, q.made[c.Path] != old, strings.HasSuffix(name, ".lock"),
		q.Op == seccomp.Rename && c.op == shell.Write && strings.HasSuffix(q.From.Path, ".lock"),
		q.Op == seccomp.Write && strings.Contains("/"+name, "/logs/"),
		!isObject && q.isHookManager():
	case q.Fails() != 0:
		return seccomp.Answer{Error: q.Fails()}
	default:
		shown := cmp.Or(c.rel, c.Path)
		reason := plain.Clip(shown, 70) + " is git's own. Change it with git."
		return q.deny(c.terms, guard.Deny(guard.Protected, reason, shown), "")
	}
	return seccomp.Answer{}
}

// installsHooks reports whether a protected path is a hook, and the process a hook manager. They
// install themselves in every `npm install`. The sweep sees whether the commit gate survives that.
func (q *query) installsHooks(t *terms, path string) bool {
	isHook := files.Within(filepath.Join(t.Task.Repo.Common, "hooks"), path) ||
		!t.Policy.IsProtected(path) && strings.Contains(path, "husky")
	if !isHook {
		return false
	}
	// After lefthook has moved the gate, a hook of ours moves it back.
	isRestorer := func(arg string) bool { return strings.HasSuffix(arg, "/hooks/"+git.RestoreHook) }
	line := q.lineage()
	restores := len(line) > 2 && line[2].isGit() && slices.ContainsFunc(line[1].argv(), isRestorer)
	return (restores || q.isHookManager()) && q.beginSweep(t, q.cwd(), line[0].pid) == nil
}

func (p *process) isHookManager() bool {
	program, args := p.program()
	return (access.IsHookManager(program) || program == "git-lfs") &&
		!slices.Contains(args, "uninstall")
}
