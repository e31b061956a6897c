package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// This file has the git commands that discard, move or hide uncommitted work.

// A loss says which files below a pathspec a command takes away.
type loss struct {
	tracked, untracked, ignored bool
	stash                       bool   // the files are those of the stash that source names
	kept                        bool   // git keeps them, so the sweep may judge any that are missed
	source                      string // the commit that tracked files are taken from, if not HEAD
}

func isExclude(spec string) bool {
	return strings.HasPrefix(spec, ":!") || strings.HasPrefix(spec, ":^") ||
		strings.HasPrefix(spec, ":(exclude")
}

// pathspecs returns, for each pathspec, the file or folder that holds all that
// it can match.
func (c *call) pathspecs(specs []string) (names []string) {
	for _, spec := range specs {
		switch {
		case isExclude(spec):
			continue
		case strings.HasPrefix(spec, ":/"):
			spec = c.toplevel() + "/" + spec[2:]
		case strings.HasPrefix(spec, ":"):
			spec = c.toplevel()
		}
		if i := strings.IndexAny(spec, "*?["); i >= 0 && !c.exists(spec) {
			spec = spec[:strings.LastIndexByte(spec[:i], '/')+1] + "."
		}
		names = append(names, spec)
	}
	return orDefault(names, ".")
}

// discard records a write to each pathspec, and to each file that git says is
// at stake, so that a protected or denied one among them is seen.
func (c *call) discard(specs []string, l loss) {
	complete := c.listIsFinal(specs, l)
	c.markUnsure()
	c.Records, c.s.status = c.name, likely
	if c.has("--pathspec-from-file") {
		specs = []string{anything}
	}
	names, known := c.atStake(specs, l, complete)
	wide := c.pathspecs(specs)
	if known && slices.ContainsFunc(specs, isExclude) { // only git can say what is left
		wide = nil
	}
	for _, name := range wide {
		e := Effect{Op: Revert, Path: c.path(name, false)}
		if c.node(name, false).kind == folder {
			e.Reach = Anything
			if !known {
				e.Op = Write
			}
			e.Listed = known && (complete || l.kept)
		}
		c.record(e)
	}
	for i, name := range names {
		names[i] = filepath.Join(c.toplevel(), name)
	}
	if (l.untracked || l.ignored) && len(c.all("-f --force")) < 2 {
		names = c.lessWorktrees(names)
	}
	for _, path := range names {
		c.record(Effect{Op: Revert, Path: path})
	}
}

// listIsFinal reports whether the files at stake now will be the same when the command runs.
func (c *call) listIsFinal(specs []string, l loss) bool {
	mayChange := func(g GitCall) bool { return !listed("status diff log show", g.Command) }
	switch {
	case !c.filesStable(), slices.ContainsFunc(c.Git[:len(c.Git)-1], mayChange),
		c.has("-e --exclude --recurse-submodules"),
		c.subcommand() == "checkout" && slices.Equal(specs, wholeTree):
		return false
	case l.untracked || l.ignored:
		return len(c.disk.changes) == 0 // an earlier change may be to a .gitignore
	}
	return (l.tracked || l.stash) && listed("stash reset restore checkout", c.subcommand())
}

// atStake asks git which files the command would take away, and reports whether git answered.
func (c *call) atStake(specs []string, l loss, complete bool) (names []string, ok bool) {
	const nameOnly = " --name-only --no-renames --no-relative -z"
	if l.stash && complete {
		if strings.HasPrefix(l.source, "-") {
			return nil, false
		}
		return c.gitFiles("stash show --include-untracked"+nameOnly, cmp.Or(l.source, "stash@{0}"))
	}
	add := func(command string, args ...string) bool {
		found, ok := c.gitFiles(command, slices.Concat(args, []string{"--"}, specs)...)
		names = append(names, found...)
		return ok
	}
	const others = "ls-files -z --full-name --others --exclude-standard"
	against := []string{"--end-of-options", cmp.Or(l.source, "HEAD")}
	switch {
	case l.tracked && !add("diff"+nameOnly, against...),
		l.tracked && !add("diff --cached"+nameOnly, against...),
		l.untracked && !add(others),
		l.ignored && !add(others+" --ignored --directory"):
		return nil, false
	}
	return names, true
}

var wholeTree = []string{":/"}

func (c *call) gitCheckout() {
	source, specs := "", c.operands
	switch {
	case c.subcommand() == "switch" || c.has("-b -B --orphan --detach"):
		source, specs = c.operand(0), nil
	case c.dashes == 0:
	case c.dashes > 0 || !c.isPathspec(c.operand(0)):
		source, specs = c.operand(0), c.from(1)
	}
	switch {
	case len(specs) > 0 || c.has("--pathspec-from-file"):
		c.discard(specs, loss{tracked: true, source: source})
	case c.has("-f --force --discard-changes -p --patch"):
		c.discard(wholeTree, loss{tracked: true})
	case source != "" || c.has("--orphan"):
		c.Records = c.name
		c.opaque()
	default: // a new branch at HEAD
		c.Records, c.s.status = c.name, likely
	}
}

// isPathspec tells `git checkout FILE` from `git checkout BRANCH` as git does.
func (c *call) isPathspec(word string) bool {
	if word == "" || word == "-" || unknown(word) {
		return false
	}
	_, isCommit := c.askGit("rev-parse", "-q", "--verify", "--end-of-options", word+"^{commit}")
	if isCommit {
		return false
	}
	tracked, _ := c.askGit("ls-files", "--", word)
	return tracked != "" || c.exists(word)
}

func (c *call) gitRestore() {
	if c.has("-S --staged") && !c.has("-W --worktree") {
		c.Records = c.name
	} else {
		c.discard(c.operands, loss{tracked: true, source: c.value("-s --source")})
	}
}

func (c *call) gitReset() {
	switch sub := c.subcommand(); {
	case sub == "checkout-index" && c.has("--prefix"):
		c.writeBelow(dirName(c.value("--prefix") + "x"))
	case sub == "checkout-index" && !c.has("-a --all"):
		c.discard(c.operands, loss{tracked: true})
	case c.has("--keep"): // like switch, it refuses to touch a file that has changes
		c.Records = c.name
		c.opaque()
	case sub == "checkout-index" || c.has("--ha[rd] --merge -u"):
		c.discard(wholeTree, loss{tracked: true, source: c.operand(0)})
	default:
		c.Records, c.s.status = c.name, likely
	}
}

func (c *call) gitClean() {
	if !c.has("-n --dry-run") {
		c.discard(c.operands, loss{untracked: !c.has("-X"), ignored: c.has("-x -X")})
	}
}

func (c *call) gitStash() {
	verb, specs := "push", c.operands
	if c.dashes != 0 && len(specs) > 0 {
		verb, specs = specs[0], specs[1:]
	}
	switch verb {
	case "list", "create":
	case "show":
		if c.has("-p --patch") {
			c.look(c.toplevel(), Existing)
		}
	case "push", "save":
		if verb == "save" || len(specs) == 0 {
			specs = wholeTree
		}
		c.stashed = true
		untracked, ignored := c.has("-u --include-untracked -a --all"), c.has("-a --all")
		c.discard(specs,
			loss{tracked: true, untracked: untracked, ignored: ignored, kept: !ignored})
	case "clear":
		c.discard(wholeTree, loss{})
	case "drop":
		if !c.stashed || len(specs) > 0 {
			c.discard(wholeTree, loss{stash: true, source: c.operand(1)})
		}
	default:
		c.Records = c.name
		c.opaque()
	}
}

func (c *call) gitRm() {
	if c.has("-n --dry-run") {
		return
	}
	c.Records = c.name
	if !c.has("--cached") {
		tracked, _ := c.gitFiles("ls-files -z --", c.operands...)
		for _, name := range tracked {
			c.remove(name, false)
		}
		for _, name := range c.operands {
			if !strings.ContainsAny(name, "*?[:") || len(tracked) == 0 {
				c.remove(name, true)
			}
		}
	}
	c.markUnsure() // git refuses a file that has changes, and --cached alters what it tracks
}

func (c *call) gitMv() {
	if !c.has("-n --dry-run") {
		c.Records = c.name
		c.mv()
	}
}

func (c *call) gitUpdateIndex() {
	if c.has("--assume-unchanged --skip-worktree") {
		c.discard(c.operands, loss{})
	}
}

func (c *call) gitApply() {
	diff := c.inputs(c.operands)
	if c.has("--check --stat --numstat --summary") && !c.has("--apply") {
		return
	}
	if c.has("--cached") {
		c.Records = c.name
		c.markUnsure()
		return
	}
	t := diff.read()
	if t.members != nil || strings.Contains(t.s, "diff --git") {
		c.s.dir = c.toplevel() // paths in git's own diffs are relative to the root
	}
	all := c.diffTargets(t, c.intValue("-p", 1))
	if dir := c.value("--directory"); dir != "" {
		for i := range all {
			all[i].name = dir + "/" + all[i].name
		}
	}
	c.recordPatch(all)
	if c.has("--reject --recount -3 --3way") {
		c.markUnsure()
	}
}
