package shell

import (
	"slices"
	"strings"

	"ratchet/internal/access"
)

// This file finds what turns off git's hooks, and sets [Reading.SkipsHooks].

const hooksPath = "core.hooksPath"

// runsHooks lists the subcommands that a hook can refuse.
const runsHooks = "commit push merge pull rebase cherry-pick revert am"

// hookVariables are those by which a hook manager skips hooks. A row gives the values that do, or
// else those that do not; the empty value never does.
var hookVariables = []struct{ names, skip, keep string }{
	{names: "HUSKY", skip: "0"},
	{names: "LEFTHOOK", skip: "0 false"},
	{names: "HUSKY_SKIP_HOOKS SKIP_SIMPLE_GIT_HOOKS OVERCOMMIT_DISABLE OVERCOMMIT_DISABLED " +
		"CAPTAINHOOK_SKIP_HOOKS GITHOOKS_DISABLE NO_VERIFY", keep: "0 false"},
	{names: "SKIP SKIP_CHECKS SKIP_CHECK ONLY PREK_SKIP PRE_COMMIT_ALLOW_NO_CONFIG " +
		"PREK_ALLOW_NO_CONFIG LEFTHOOK_EXCLUDE LEFTHOOK_BIN LEFTHOOK_CONFIG SIMPLE_GIT_HOOKS_RC " +
		"HK_SKIP_HOOK HK_SKIP_HOOKS HK_SKIP_STEP HK_SKIP_STEPS husky_skip_init"},
	{names: "HK", skip: "0 false"},
}

// configVariables lead git, or husky, to other settings or hooks.
const configVariables = "HOME XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM " +
	"GIT_CONFIG_NOSYSTEM GIT_COMMON_DIR"

func namesHooksPath(s string) bool { return strings.Contains(strings.ToLower(s), "core.hookspath") }

// steersHooks reports whether a setting other than core.hooksPath may decide which hooks run.
func steersHooks(key string) bool {
	return listed("include includeif hook", section(key)) || unknown(section(key)) ||
		section(key) == "core" && unknown(key)
}

func (c *call) noteSkippedHooks() {
	if c.has("--no-veri[fy]") || c.has("-n") && listed("commit am", c.subcommand()) {
		c.SkipsHooks = "--no-verify"
	}
	if c.subcommand() == "rebase" {
		for _, line := range c.all("-x --exec") {
			c.tryForSkips(line, nil)
		}
	}
}

func (r *reader) noteGitVariable(name, value string) {
	if strings.HasPrefix(name, "GIT_CONFIG") && namesHooksPath(value) {
		r.SkipsHooks = hooksPath
	}
}

// noteSettings reads the settings of any call of git.
func (c *call) noteSettings() {
	if slices.ContainsFunc(c.settings(), func(s setting) bool { return namesHooksPath(s.key) }) {
		c.SkipsHooks = hooksPath
	}
}

// changed returns the variables that the command line has given another value than they had.
func (c *call) changed() []*variable {
	return slices.DeleteFunc(slices.Clone(c.s.vars), func(v *variable) bool {
		was, _ := c.disk.LookupEnv(v.name)
		return v.Str == was
	})
}

// noteOtherConfig reads a call of git that may run hooks, for settings that the guard cannot see.
func (c *call) noteOtherConfig() {
	own := c.toplevel() + "/.git"
	if c.disk.changed(own) != nil && c.disk.onDisk(own).kind == absent && !c.has("--git-dir") &&
		c.getenv("GIT_DIR") == "" {
		return // the command line has made this repository
	}
	for _, s := range c.settings() {
		if steersHooks(s.key) {
			c.SkipsHooks = "the setting " + show(s.key)
		}
	}
	for _, v := range c.changed() {
		steers := func(word string) bool { return steersHooks(word) || section(word) == "alias" }
		if listed(configVariables, v.name) ||
			v.name == "GIT_CONFIG_PARAMETERS" && slices.ContainsFunc(split(v.Str, "'"), steers) {
			c.SkipsHooks = "changing " + v.name
		}
	}
}

// noteManagerVariables reads a call of git that runs hooks.
func (c *call) noteManagerVariables() {
	for _, v := range c.changed() {
		// The reader misses some ways to export, so only a script's own likely names need it.
		if v.Str == "" || listed("SKIP ONLY", v.name) && !v.Exported {
			continue
		}
		for _, row := range hookVariables {
			skips := listed(row.skip, v.Str) || row.skip == "" && !listed(row.keep, v.Str)
			if listed(row.names, v.name) && (skips || unknown(v.Str)) {
				c.SkipsHooks = "setting " + v.name
			}
		}
	}
}

// noteConfigChange reads a git config that changes any of git's files.
func (c *call) noteConfigChange(verb string) {
	key := c.operand(0)
	holdsHooks := func(name string) bool { return section(name) == "core" || steersHooks(name) }
	switch {
	case verb == "edit":
		c.SkipsHooks = "editing git's config"
	case strings.HasSuffix(verb, "-section"):
		if slices.ContainsFunc(c.operands, holdsHooks) {
			c.SkipsHooks = "changing the section " + show(strings.Join(c.operands, " to "))
		}
	case steersHooks(key):
		c.SkipsHooks = "the setting " + show(key)
	case verb == "set" && section(key) == "alias":
		if line, isShell := strings.CutPrefix(c.operand(1), "!"); isShell {
			c.tryForSkips(line, nil)
		} else {
			c.tryForSkips("git", aliasWords(line))
		}
	}
}

// notePlumbingCommit finds a commit that is made by hand, which runs no hook, and put on a branch.
func (c *call) notePlumbingCommit(sub string) {
	made := func(g GitCall) bool { return g.Command == "commit-tree" }
	if listed("update-ref reset merge push", sub) && slices.ContainsFunc(c.Git, made) {
		c.SkipsHooks = "git commit-tree"
	}
}

// noteHookManager reads an opaque call for a manager's command that removes hooks. The manager may
// be an argument, as in `pnpm exec lefthook` or `python -m pre_commit`.
func (c *call) noteHookManager() {
	if listed("npm pnpm yarn", baseName(c.name)) && slices.Contains(c.args, "version") {
		c.noteManagerVariables() // it commits
		if slices.ContainsFunc(c.args, func(arg string) bool {
			return listed("--no-commit-hooks --commit-hooks=false", arg)
		}) {
			c.SkipsHooks = "--no-commit-hooks"
		}
	}
	words := append([]string{c.name}, c.args...)
	for i, word := range words[:len(words)-1] {
		name, _, _ := strings.Cut(baseName(word), "@")
		if !access.IsHookManager(name) {
			continue
		}
		l := new(program).parse(words[i+1:])
		switch {
		case l.has("-h --help"):
		case l.operand(0) == "uninstall", name == "overcommit" && l.has("-u --uninstall"):
			c.SkipsHooks = name + " uninstall"
		case name == "husky" && l.operand(0) == "init":
			c.write(".husky/pre-commit", nil)
		case strings.HasPrefix(name, "pre") && l.operand(0) == "install" &&
			l.has("-f --o[verwrite]"):
			c.SkipsHooks = name + "'s --overwrite"
		}
	}
}

// tryForSkips reads shell text that may run later, with more arguments, and keeps only whether it
// turns off the hooks.
func (c *call) tryForSkips(line string, args []string) {
	trial := *c.reader
	trial.Reading, trial.seen = Reading{}, map[Effect]bool{}
	trial.disk = newDisk(c.disk.Host, trial.guess)
	s := state{dir: c.s.dir, name: c.s.name, vars: c.s.vars, args: args}
	trial.enter()
	trial.script(s, withArguments(line, args))
	c.steps, c.work = trial.steps, trial.work
	if trial.SkipsHooks != "" {
		c.SkipsHooks = trial.SkipsHooks
	}
}
