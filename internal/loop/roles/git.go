package roles

import (
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file has the rules on git for those who take part in a run.

func (c Caller) git(call Call) string {
	for _, git := range call.Git {
		if reason := c.otherRepo(git); reason != "" && c.Holds() {
			return reason
		}
		if c.Role != Bystander && showsOtherWork(git) {
			return "git " + git.Command + " would show the builders' attempts, " +
				"which are hidden from you. Keep to the history of HEAD."
		}
	}
	return ""
}

// otherRepo keeps a child's git out of the user's repository. A builder has one of its own.
func (c Caller) otherRepo(git shell.GitCall) string {
	is := func(commands ...string) bool { return slices.Contains(commands, git.Command) }
	has := func(words ...string) bool { return among(git.Args, words...) }
	tree := filepath.Join(c.Folder(), layout.Worktree)
	switch {
	case is("init", "clone", "version", "help") || has("--no-index"):
	case c.inUsersTree(git.Tree) && c.Role != Builder:
		return "that would run git in the user's repository, whose history is not for you. " +
			"Work from the files in your folder."
	case c.inUsersTree(git.Tree):
		return "that would run git in the user's own work tree. Run it in yours: `git -C " +
			plain.Word(tree) + "`."
	case is("push", "fetch", "pull") && git.Tree == tree:
		return "git " + git.Command + " would reach another repository, and yours has no remote. " +
			"Commit where you are."
	}
	return ""
}

// showsOtherWork reports whether a git command would show other builders' commits.
func showsOtherWork(git shell.GitCall) bool {
	is := func(commands ...string) bool { return slices.Contains(commands, git.Command) }
	walks := is("log", "show", "rev-list", "shortlog", "reflog")
	return is("for-each-ref", "show-ref", "worktree") ||
		slices.ContainsFunc(git.Args, func(arg string) bool {
			return strings.HasPrefix(arg, "refs/ratchet") ||
				strings.HasPrefix(arg, "worktrees/") && strings.Contains(arg, "/HEAD") ||
				walks && (arg == "--all" || strings.HasPrefix(arg, "--glob"))
		})
}
