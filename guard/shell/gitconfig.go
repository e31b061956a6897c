package shell

import (
	"slices"
	"strings"
)

// This file reads what changes git's settings, or turns off its hooks.

const hooksPath = "core.hooksPath"

func namesHooksPath(s string) bool { return strings.Contains(strings.ToLower(s), "core.hookspath") }

func (c *call) git() {
	if slices.ContainsFunc(c.all("-c --config-env"), namesHooksPath) {
		c.SkipsHooks = hooksPath
	}
	if c.has("--git-dir --work-tree") || slices.ContainsFunc(c.all("-c"), riskySetting) {
		c.markUnsure()
	}
	if len(c.operands) == 0 {
		return
	}
	c.name, c.args = "git "+c.operands[0], c.operands[1:]
	c.Git = append(c.Git, GitCall{show(c.toplevel()), show(c.subcommand()), c.args})
	if p := findProgram(c.gitCommands, c.subcommand()); p != nil {
		c.readAs(p)
	} else {
		c.opaque()
	}
}

func (c *call) noteSkippedHooks() {
	if c.has("--no-veri[fy]") || c.has("-n") && listed("commit am", c.subcommand()) {
		c.SkipsHooks = "--no-verify"
	}
}

func (r *reader) noteGitVariable(name, value string) {
	if strings.HasPrefix(name, "GIT_CONFIG") && namesHooksPath(value) {
		r.SkipsHooks = hooksPath
	}
}

// riskySetting reports whether a setting might run a command or change what git sees.
func riskySetting(key string) bool {
	const safeSections = "user author committer branch push pull fetch rebase commit tag " +
		"color advice log init"
	const safeKeys = "core.quotepath merge.ff merge.conflictstyle"
	key, _, _ = strings.Cut(strings.ToLower(key), "=")
	section, _, _ := strings.Cut(key, ".")
	return key == "init.templatedir" || !listed(safeSections, section) && !listed(safeKeys, key)
}

func (c *call) gitConfig() {
	changes := c.has("--unset --unset-all --add --replace-all " +
		"--remove-section --rename-section -e --edit")
	verb := c.operand(0)
	if listed("get list set unset edit remove-section rename-section", verb) {
		c.operands, changes = c.from(1), !listed("get list", verb)
	} else if len(c.operands) > 1 && !c.has("--get --get-all --get-regexp --get-urlmatch") {
		changes = true
	}
	switch key := c.operand(0); {
	case !changes:
	case namesHooksPath(key):
		c.SkipsHooks = hooksPath
	case c.has("-f --file"):
		c.write(c.value("-f --file"), nil)
	case c.has("--system"):
		c.write("/etc/gitconfig", nil)
	case c.has("--global"):
		c.write(c.folderVar("HOME")+"/.gitconfig", nil)
	case riskySetting(key):
		c.write(c.toplevel()+"/.git/config", nil)
	}
}
