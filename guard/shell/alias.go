package shell

import (
	"slices"
	"strings"
)

// This file expands git's aliases, and the shell's.

// otherGitCommands are common subcommands that have no row. No alias can take their names, so git
// need not be asked.
const otherGitCommands = "submodule subtree sparse-checkout commit-tree write-tree merge-tree " +
	"mktree maintenance repack pack-refs rerere difftool mergetool show-branch check-ref-format " +
	"interpret-trailers credential hook fast-export fast-import"

// expandAlias reads a call of git as its alias expands, and reports whether it has one.
func (c *call) expandAlias() bool {
	value, ok := c.gitAlias(c.operands[0])
	if !ok {
		return false
	}
	c.markUnsure() // a program of that name would come first
	args := c.operands[1:]
	s := *c.s
	if line, isShell := strings.CutPrefix(value, "!"); isShell {
		// It runs at the top of the work tree, and inherits this call's settings.
		for i, each := range c.settings() {
			n := strings.Repeat("_", i+1)
			s.set("GIT_CONFIG_KEY_"+n, exported(each.key))
			s.set("GIT_CONFIG_VALUE_"+n, exported(each.value))
		}
		s.dir = c.toplevel()
		argv := []string{"sh", "-c", withArguments(line, args), "sh"}
		c.printed, c.s.status = true, c.spawn(s, append(argv, args...))
		return true
	}
	argv := []string{"git"}
	for _, o := range c.options {
		if listed("-c --config-env --git-dir", o.name) {
			argv = append(argv, o.name, o.value)
		}
	}
	c.wrap(slices.Concat(argv, aliasWords(value), args)...)
	return true
}

// aliasWords cuts up a git alias. Like xargs, git knows only quotes and backslashes.
func aliasWords(value string) []string { return new(call).splitInput(value, false) }

// gitAlias returns an alias's text: from the call's own settings, from a git config earlier in the
// command line, or else from git.
func (c *call) gitAlias(name string) (value string, ok bool) {
	key := "alias." + name
	for _, s := range slices.Backward(c.settings()) {
		if strings.EqualFold(s.key, key) {
			return s.value, !unknown(s.value)
		}
	}
	for _, g := range slices.Backward(c.Git) {
		i := slices.IndexFunc(g.Args, func(arg string) bool { return strings.EqualFold(arg, key) })
		if g.Command == "config" && i >= 0 && i+1 < len(g.Args) {
			return g.Args[i+1], !unknown(g.Args[i+1])
		}
	}
	value, ok = c.askGit("config", "-z", "--get", key)
	return strings.TrimSuffix(value, "\x00"), ok
}

func withArguments(line string, args []string) string {
	if len(args) == 0 {
		return line
	}
	return line + ` "$@"`
}

// A shell alias is kept as a variable with this before its name.
const aliasPrefix = "alias "

// defineAliases reads the alias builtin.
func (c *call) defineAliases() {
	for _, arg := range c.args {
		if name, value, ok := strings.Cut(arg, "="); ok {
			c.s.set(aliasPrefix+name, scalar(value))
			c.tryAlias(name, nil)
		}
	}
}

// tryAlias reads what a shell alias would run. Whether it is expanded depends on the shell's
// options, so the call is also read as it stands.
func (c *call) tryAlias(name string, args []string) {
	if v := findVar(c.s.vars, aliasPrefix+name); v != nil {
		s := *c.s
		s.forget(v.name) // an alias is not expanded inside itself
		(&call{reader: c.reader, s: &s}).tryForSkips(v.Str, args)
	}
}
