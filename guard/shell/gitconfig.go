package shell

import (
	"cmp"
	"slices"
	"strings"
)

// This file reads what changes git's settings.

func (c *call) git() {
	c.noteSettings()
	if c.has("--git-dir --work-tree") || slices.ContainsFunc(c.all("-c"), riskySetting) {
		c.markUnsure()
	}
	if len(c.operands) == 0 {
		return
	}
	sub := c.operands[0]
	p := findProgram(c.gitCommands, sub)
	mayBeAlias := p == nil && !listed(otherGitCommands, sub)
	if listed(runsHooks, sub) || mayBeAlias {
		c.noteOtherConfig()
	}
	if mayBeAlias && c.expandAlias() {
		return
	}
	if listed(runsHooks, sub) {
		c.noteManagerVariables()
	}
	c.notePlumbingCommit(sub)
	c.name, c.args = "git "+sub, c.operands[1:]
	c.Git = append(c.Git, GitCall{show(c.toplevel()), show(c.subcommand()), c.args})
	if p != nil {
		c.readAs(p)
	} else {
		c.opaque()
	}
}

// A setting is one that is given to a single call of git.
type setting struct{ key, value string }

// settings returns those in the call's environment and options. Of two, the later counts.
func (c *call) settings() (all []setting) {
	for _, v := range c.s.vars {
		if n, ok := strings.CutPrefix(v.name, "GIT_CONFIG_KEY_"); ok && v.Set {
			all = append(all, setting{v.Str, c.getenv("GIT_CONFIG_VALUE_" + n)})
		}
	}
	for _, o := range c.options {
		switch key, value, _ := strings.Cut(o.value, "="); o.name {
		case "-c":
			all = append(all, setting{key, value})
		case "--config-env":
			all = append(all, setting{key, cmp.Or(c.getenv(value), anything)})
		}
	}
	return all
}

func section(key string) string {
	name, _, _ := strings.Cut(strings.ToLower(key), ".")
	return name
}

// riskySetting reports whether a setting might run a command or change what git sees.
func riskySetting(key string) bool {
	const safeSections = "user author committer branch push pull fetch rebase commit tag " +
		"color advice log init"
	const safeKeys = "core.quotepath merge.ff merge.conflictstyle"
	key, _, _ = strings.Cut(strings.ToLower(key), "=")
	return key == "init.templatedir" ||
		!listed(safeSections, section(key)) && !listed(safeKeys, key)
}

// configChange reads the arguments of git config. The verb is "" if the call only reads.
func (l *commandLine) configChange() (verb string, operands []string) {
	const verbs = "set unset edit remove-section rename-section"
	switch first := l.operand(0); {
	case listed(verbs, first):
		return first, l.from(1)
	case listed("get list", first):
	case l.has("-e --ed[it]"):
		return "edit", nil
	case l.has("--rem[ove-section] --ren[ame-section]"):
		return "remove-section", l.operands
	case l.has("--unset --unset-[all]"):
		return "unset", l.operands
	case l.has("--add --rep[lace-all]"),
		len(l.operands) > 1 && !l.has("--get --get-all --get-regexp --get-urlmatch --get-color"):
		return "set", l.operands
	}
	return "", nil
}

func (c *call) gitConfig() {
	verb, operands := c.configChange()
	if verb == "" {
		return
	}
	c.operands = operands
	key, file := c.operand(0), cmp.Or(c.value("-f --file"), c.getenv("GIT_CONFIG"))
	if namesHooksPath(key) {
		c.SkipsHooks = hooksPath
		return
	}
	c.noteConfigChange(verb)
	switch {
	case file != "":
		c.write(file, nil)
	case c.has("--sy[stem]"):
		c.write(cmp.Or(c.getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), nil)
	case c.has("--gl[obal]"):
		c.write(cmp.Or(c.getenv("GIT_CONFIG_GLOBAL"), c.folderVar("HOME")+"/.gitconfig"), nil)
	case riskySetting(key):
		c.write(c.toplevel()+"/.git/config", nil)
	}
}
