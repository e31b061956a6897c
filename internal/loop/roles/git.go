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
		if reason := c.sharedRepo(git); reason != "" && c.Holds() {
			return reason
		}
		if c.Role != Bystander && showsOtherWork(git) {
			return "git " + git.Command + " would show the builders' attempts, " +
				"which are hidden from you. Keep to the history of HEAD."
		}
	}
	return ""
}

// sharedRepo keeps a child off the user's work tree, and off the refs, stash and config that a
// builder's worktree shares with it.
func (c Caller) sharedRepo(git shell.GitCall) string {
	is := func(commands ...string) bool { return slices.Contains(commands, git.Command) }
	has := func(words ...string) bool { return among(git.Args, words...) }
	operands := len(slices.DeleteFunc(slices.Clone(git.Args), func(arg string) bool {
		return strings.HasPrefix(arg, "-")
	}))
	tree := filepath.Join(c.Folder(), layout.Worktree)
	shared := "git " + git.Command +
		" would change what your worktree shares with the user's repository. "
	switch {
	case is("init", "clone", "version", "help") || has("--no-index"):
	case c.inUsersTree(git.Tree) && c.Role != Builder:
		return "that would run git in the user's repository, whose history is not for you. " +
			"Work from the files in your folder."
	case c.inUsersTree(git.Tree):
		return "that would run git in the user's own work tree. Run it in yours: `git -C " +
			plain.Word(tree) + "`."
	case git.Tree != tree:
	case is("config") && operands > 1 && !has("get", "--get", "--get-regexp"),
		is("config") && has("--unset", "--unset-all"):
		return shared + "Give a setting for one command, as in " +
			"`git -c user.name=builder -c user.email=builder@localhost commit`."
	case is("stash"):
		return shared + "Commit instead; `git show HEAD:FILE` prints a file as it was."
	case is("update-ref", "symbolic-ref", "push", "fetch", "pull", "gc", "prune", "notes"),
		is("replace", "filter-branch", "pack-refs", "maintenance"),
		is("branch", "tag", "remote") && operands > 0 &&
			!has("--list", "-l", "--contains", "get-url"),
		is("reflog") && has("expire", "delete"),
		is("checkout") && has("-B"),
		is("switch") && !has("-c", "--create", "-d", "--detach"):
		return shared + "Commit where you are, on the detached HEAD."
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
