package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
)

// This file finds the git commands that lose commits. Some depend on the repository, so they ask
// git, and allow for the git commands earlier in the line. If git cannot answer, they stop.

var rewriteRisk = risk{stops: []string{"!--analyze|--version"}}

// sharedBranches are the names of branches that others are likely to build on.
const sharedBranches = "main|master|trunk|develop|development|dev|next|stable|staging|prod|" +
	"production|release|release/*|release-*|releases/*|refs/tags/*"

// earlier returns the command lines of the calls of these subcommands before this call.
func (c *call) earlier(subcommands string) (lines []commandLine) {
	p := program{values: newBranch + " -m --message"}
	for _, g := range c.Git[:max(len(c.Git)-1, 0)] {
		if listed(subcommands, g.Command) {
			lines = append(lines, p.parse(g.Args))
		}
	}
	return lines
}

const (
	newBranch  = "-b -B -c -C --create --force-create --orphan"
	deletesRef = "-d -D --d[elete]"
)

func (c *call) checkPush() {
	if c.has("-n") {
		return
	}
	specs := c.from(1)
	anySpec := func(glob string) bool {
		return slices.ContainsFunc(specs, func(spec string) bool { return fits(glob, spec) })
	}
	if listed("heroku dokku", c.operand(0)) { // it deploys
		c.cannotUndo("git push " + c.operand(0))
	}
	if c.has("--m[irror]") {
		c.cannotUndo("git push --mirror")
	}
	if c.has("--pru[ne]") {
		c.cannotUndo("git push --prune")
	}
	if c.has("-d --de[lete]") || anySpec(":*") && !slices.Contains(specs, ":") {
		c.cannotUndo("git push --delete")
	}
	if c.has("-f --force") || anySpec("+*") {
		c.cannotUndo("git push --force")
	} else if c.has("--force-w[ith-lease]") && (c.has("--all --branches --tags") ||
		slices.ContainsFunc(orDefault(specs, "HEAD"), c.pushesToShared)) {
		c.cannotUndo("git push --force-with-lease")
	}
}

func (c *call) pushesToShared(refspec string) bool {
	branch := strings.TrimPrefix(refspec[strings.IndexByte(refspec, ':')+1:], "refs/heads/")
	if listed("HEAD @", branch) || branch == anything {
		branch = c.currentBranch()
	}
	if branch == "" || fits(sharedBranches, branch) || strings.Contains(branch, "*") {
		return true
	}
	remote := "refs/remotes/" + cmp.Or(c.operand(0), "origin") + "/"
	head, _ := c.askGit("symbolic-ref", "-q", remote+"HEAD")
	return strings.TrimSpace(head) == remote+branch
}

// currentBranch returns the branch that the call will be on, or "" if that is not known.
func (c *call) currentBranch() string {
	for _, l := range slices.Backward(c.earlier("checkout switch")) {
		name := cmp.Or(l.value(newBranch), l.operand(0))
		switch {
		case name == "-" || unknown(name):
			return ""
		case l.has(newBranch), l.dashes < 0 && len(l.operands) == 1 && !c.isPathspec(name):
			return name
		}
	}
	top := c.clone() // an earlier command may be making the call's folder
	top.s.dir = c.toplevel()
	out, _ := top.askGit("symbolic-ref", "-q", "--short", "HEAD")
	return strings.TrimSpace(out)
}

func (c *call) checkBranch() {
	forced := c.has("-D") || c.has("-d --d[elete]") && c.has("-f --forc[e]")
	if forced && !c.has("-r --remotes") && slices.ContainsFunc(c.operands, c.holdsOnlyCopy) {
		c.cannotUndo("git branch -D")
	}
	// Unlike -f, these replace the branch's reflog too.
	if n := len(c.operands); n > 0 && c.has("-M -C") && c.holdsOnlyCopy(c.operands[n-1]) &&
		(n > 1 && c.operands[0] != c.operands[1] || n == 1 && c.operands[0] != c.currentBranch()) {
		c.cannotUndo("git branch: overwriting another")
	}
}

// holdsOnlyCopy reports whether a branch has work that is on no ref that the call leaves.
func (c *call) holdsOnlyCopy(branch string) bool {
	if unknown(branch) {
		return !slices.ContainsFunc(c.earlier("branch"), func(l commandLine) bool {
			return l.has("--merged") // its list, as in `git branch --merged | xargs …`
		})
	}
	merges := func(l commandLine) bool { return slices.Contains(l.operands, branch) }
	copies := func(l commandLine) bool { return l.operand(1) == branch && !l.has(deletesRef) }
	if slices.ContainsFunc(c.earlier("merge"), merges) ||
		slices.ContainsFunc(c.earlier("push tag branch"), copies) {
		return false
	}
	if branch == "-" || strings.Contains(branch, "@{") {
		return true
	}
	ref := "refs/heads/" + branch
	args := []string{"rev-list", "-n1", "--ignore-missing", ref, "--not", "--exclude=" + branch}
	for _, l := range append(c.earlier("branch"), c.commandLine) {
		for _, name := range l.operands {
			if l.has(deletesRef) && !unknown(name) {
				args = append(args, "--exclude="+name)
			}
		}
	}
	own, ok := c.askGit(append(args, "--branches", "--tags", "--remotes", "--")...)
	if !ok || own == "" {
		return !ok
	}
	// After a squash merge, each file that the branch changed is the same in HEAD.
	changed, _ := c.gitFiles("diff --name-only --no-relative -z", "HEAD..."+ref, "--")
	return len(changed) == 0 || c.differ(changed, "HEAD", ref)
}

// differ reports whether any of the files differs between two commits, or one and the work tree.
func (c *call) differ(names []string, commits ...string) bool {
	differing, ok := c.gitFiles("diff --name-only --no-relative -z", append(commits, "--")...)
	isNamed := func(name string) bool { return slices.Contains(names, name) }
	return !ok || slices.ContainsFunc(differing, isNamed)
}

func (c *call) checkStash() {
	verb := c.operand(0)
	if !listed("drop clear", verb) {
		return
	}
	entry := stashEntry(c.operand(1))
	made, applied := 0, false
	for _, l := range c.earlier("stash") {
		switch before := l.operand(0); {
		case l.dashes == 0 || before == "" || listed("push save", before):
			made++
		case before == "apply":
			applied = applied || stashEntry(l.operand(1)) == entry
		case listed("drop pop", before):
			made, applied = made-1, false
		}
	}
	if verb == "drop" && (applied || made > 0 && entry == stashEntry("")) {
		return
	}
	list, ok := c.askGit("stash", "list")
	isOneEntry := verb == "drop" || strings.Count(list, "\n") == 1
	if !ok || list != "" && (made != 0 || !isOneEntry || !c.isApplied(entry)) {
		c.cannotUndo("git stash " + verb)
	}
}

func stashEntry(word string) string {
	if strings.Trim(word, "0123456789") == "" {
		return "stash@{" + cmp.Or(word, "0") + "}"
	}
	return word
}

// isApplied reports whether the work tree has all that a stash holds.
func (c *call) isApplied(entry string) bool {
	names, ok := c.gitFiles("stash show --name-only --no-relative --no-renames -z", entry)
	untracked, _ := c.gitFiles("ls-tree -r --full-tree -z", entry+"^3")
	for _, line := range untracked {
		about, name, _ := strings.Cut(line, "\t")
		id, ok := c.askGit("hash-object", "--", filepath.Join(c.toplevel(), name))
		if !ok || !strings.HasSuffix(about, strings.TrimSpace(id)) {
			return false
		}
	}
	return ok && !c.differ(names, entry)
}

func (c *call) checkUpdateRef() {
	if c.has("--stdin") {
		if in := c.stdin().read(); !in.known() || strings.Contains(in.s, "delete ") {
			c.cannotUndo("git update-ref --stdin")
		}
	}
}

func (c *call) checkGC() {
	const soon = "now|all|*second*|*minute*|*hour*"
	expiresNow := func(arg string) bool { return fits("gc.*expire*=now", strings.ToLower(arg)) }
	words := c.Calls[len(c.Calls)-1] // with the options before the subcommand
	if fits(soon, c.value("--pru[ne]")) || slices.ContainsFunc(words, expiresNow) {
		c.cannotUndo("git gc --prune=now")
	}
}

// historyAt names the part of the current repository's history that a path is or lies in.
func (c *call) historyAt(path string) string {
	tree, rest, ok := strings.Cut(filepath.ToSlash(path)+"/", "/.git/")
	if !ok {
		return ""
	}
	part, _, _ := strings.Cut(rest, "/")
	switch {
	case part != "" && !listed("objects refs packed-refs logs modules", part),
		fits("*.lock/|*/tmp_*|refs/remotes/*", rest), // what a crash leaves, or a fetch brings back
		!files.Within(filepath.FromSlash(tree), c.path(".", true)),
		c.disk.onDisk(filepath.Join(tree, ".git")).kind != folder:
		return ""
	}
	return strings.TrimSuffix(".git/"+part, "/")
}
