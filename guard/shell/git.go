package shell

import (
	"cmp"
	"path/filepath"
	"strings"
)

// gitCommands is the table for git's subcommands. One that has no row is
// opaque. So are switch, pull and merge: their changes come from commits, and
// git refuses to overwrite uncommitted work with them.
var gitCommands = []program{
	{names: "status", then: (*call).gitListing},
	{names: "merge-file", values: "-L", then: (*call).gitMergeFile},
	{names: "rev-list describe shortlog merge-base name-rev show-ref for-each-ref ls-tree " +
		"ls-remote check-ignore check-attr count-objects fsck cherry var version help " +
		"verify-commit verify-tag hash-object fetch"},
	{names: "log show diff diff-tree diff-index diff-files whatchanged range-diff cat-file " +
		"blame annotate", values: logValues, outputs: "--output", then: (*call).gitShow},
	{names: "reflog", values: logValues, outputs: "--output", then: (*call).gitShow,
		records: []string{reflogChanges}, risk: &risk{stops: []string{reflogChanges}}},
	{names: "grep", values: grepValues + " -f", runs: "-O --open-files-in-pager",
		skip: 1, noSkip: "-e -f", then: (*call).gitShow},
	{names: "ls-files", values: "-x --exclude", then: (*call).gitListing},
	{names: "rev-parse", then: (*call).gitRevParse},
	{names: "archive", values: "--format --prefix -o --output", then: (*call).gitArchive},
	{names: "format-patch", values: "-o --output-directory", outputs: "--output",
		then: (*call).gitFormatPatch},
	{names: "bundle", then: (*call).gitBundle},

	{names: "add stage", then: (*call).gitRecord},
	{names: "commit", values: "-m --message -C -c --author --date --fixup --squash --trailer -t",
		attached: "-u -S", inputs: "-F --file", then: (*call).gitRecord},
	{names: "push", values: "-o --push-option --repo --receive-pack", then: (*call).gitRecord,
		risk: &risk{check: (*call).checkPush}},
	{names: "branch", values: "--format --sort --points-at -u --set-upstream-to",
		risk: &risk{check: (*call).checkBranch}, then: (*call).gitBranch},
	{names: "tag", values: "-m -F -u --format --sort --points-at", attached: "-n",
		then: (*call).gitTag},
	{names: "remote", records: []string{"add|remove|rm|rename|set-*", "prune !-n|--dry-run"}},
	{names: "notes", values: "-m -F",
		records: []string{"add|append|copy|edit|merge|remove", "prune !-n|--dry-run"}},
	{names: "symbolic-ref", values: "-m", opaque: true, then: (*call).gitSymbolicRef},
	{names: "update-ref", opaque: true, then: (*call).gitRecord,
		risk: &risk{stops: []string{"-d"}, check: (*call).checkUpdateRef}},
	{names: "replace", opaque: true, records: []string{"* !-l|--list"}},
	{names: "bisect", opaque: true, records: []string{"start|good|bad|new|old|skip|reset|run"}},
	{names: "gc", risk: &risk{check: (*call).checkGC}},
	{names: "prune", opaque: true, risk: &risk{stops: []string{"!-n"}}},
	{names: "filter-branch filter-repo", opaque: true, risk: &rewriteRisk,
		records: []string{"!--analyze|--dry-run"}},
	{names: "lfs", opaque: true, records: []string{lfsRewrites},
		risk: &risk{stops: []string{lfsRewrites, "prune -f|--force"}}},
	{names: "config", values: "-f --file --type --default", then: (*call).gitConfig},
	{names: "init", values: "-b --initial-branch --template", then: (*call).gitInit},
	{names: "clone", values: "-b --branch --depth -o --origin -c --config --filter --reference -j",
		opaque: true, then: (*call).gitClone},
	{names: "worktree", values: "-b -B --reason", then: (*call).gitWorktree,
		records: []string{"add -b|-B|--orphan", "add * $ !-d|--detach"}},

	{names: "checkout", values: "-b -B --orphan --conflict", then: (*call).gitCheckout},
	{names: "switch", values: "-c -C --create --force-create --orphan", then: (*call).gitCheckout},
	{names: "restore", values: "-s --source", then: (*call).gitRestore},
	{names: "reset read-tree checkout-index", then: (*call).gitReset},
	{names: "clean", values: "-e --exclude", then: (*call).gitClean},
	{names: "stash", values: "-m --message", then: (*call).gitStash,
		records: []string{"drop|clear|store"}, risk: &risk{check: (*call).checkStash}},
	{names: "rm", then: (*call).gitRm},
	{names: "mv", then: (*call).gitMv},
	{names: "update-index", opaque: true, then: (*call).gitUpdateIndex},
	{names: "apply", values: "-p -C --directory --exclude --include --whitespace",
		then: (*call).gitApply},
	{names: "merge pull rebase cherry-pick revert am",
		values: "-m --message -s -X -x --exec --onto", opaque: true, then: (*call).gitRecord},
}

const (
	logValues     = "-n -S -G -L --grep --author --since --until"
	reflogChanges = "expire|delete|drop !-n|--dry-run"
	lfsRewrites   = "migrate import|export !--no-rewrite"
)

func (c *call) subcommand() string { return strings.TrimPrefix(c.name, "git ") }

// toplevel returns the root of the work tree that the call is in, or else its folder.
func (c *call) toplevel() string {
	here := c.path(".", true)
	for dir := here; !unknown(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if c.disk.at(filepath.Join(dir, ".git")).kind != absent {
			return dir
		}
	}
	return here
}

// gitRecord reads the subcommands that change the index or the history.
func (c *call) gitRecord() {
	c.noteSkippedHooks()
	if !c.has("--dry-run") {
		c.Records, c.s.status = c.name, likely
	}
}

// refFilters are the options with which git branch and git tag take their operands as patterns.
const refFilters = "-l --list --contains --no-contains --merged --no-merged --points-at"

func (c *call) gitBranch() {
	const changes = deletesRef + " -m -M --mo[ve] -c -C --cop[y] -u --set-upstream-to " +
		"--unset-upstream --edit-description"
	if c.has(changes) || len(c.operands) > 0 && !c.has(refFilters+" -a --all -r --remotes") {
		c.Records = c.name
	}
}

func (c *call) gitTag() {
	if len(c.operands) > 0 && !c.has(refFilters+" -n -v --verify") {
		c.Records = c.name
	}
}

func (c *call) gitSymbolicRef() {
	if len(c.operands) > 1 || c.has("-d --delete") {
		c.Records = c.name
	}
}

func (c *call) gitInit() { c.mkdir(cmp.Or(c.operand(0), ".")+"/.git", true) }

func (c *call) gitClone() {
	if len(c.operands) > 0 {
		c.writeBelow(cmp.Or(c.operand(1), strings.TrimSuffix(baseName(c.operands[0]), ".git")))
	}
}

func (c *call) gitMergeFile() {
	c.search(c.operands, false)
	if !c.has("-p --stdout") {
		c.write(c.operand(0), nil)
	}
}

func (c *call) gitBundle() {
	if c.operand(0) == "create" && c.operand(1) != "-" {
		c.look(c.toplevel(), Existing)
		c.write(c.operand(1), nil)
	}
}

func (c *call) gitFormatPatch() {
	c.look(c.toplevel(), Existing)
	if !c.has("--stdout --output") {
		c.write(cmp.Or(c.value("-o --output-directory"), ".")+"/"+someName+".patch", nil)
	}
}

func (c *call) gitArchive() {
	members := c.pack(orDefault(c.from(1), "."), true)
	if c.has("--prefix") {
		members = nil
	}
	c.writeArchive(cmp.Or(c.value("-o --output"), "-"), members)
}

func (c *call) gitRevParse() {
	switch {
	case len(c.args) == 1 && c.has("--show-toplevel"):
		c.print(c.toplevel() + "\n")
	case len(c.operands) == 1 && c.only("--short --verify -q"):
		c.printName()
	}
}

// gitShow reads the subcommands that print what files hold or held.
func (c *call) gitShow() {
	if c.has("--no-index") && len(c.operands) > 0 { // plain diff or grep, with no repository
		c.search(c.operands, true)
		return
	}
	sub := c.subcommand()
	namesOnly := c.has("--name-only --name-status --stat --numstat --shortstat --quiet " +
		"--no-patch -s --check")
	switch {
	case sub == "diff" && !namesOnly:
		c.printLazy(c.clone().gitDiffMembers)
	case sub == "diff" && c.has("--name-only"),
		sub == "grep" && c.has("-l --name-only --files-with-matches"):
		c.gitListing()
	}
	patches := c.has("-p -u --patch -L -c --cc -U")
	if !patches && (namesOnly && sub != "grep" || listed("log reflog", sub)) {
		return
	}
	named := false
	for i, name := range c.operands {
		_, inCommit, isObject := strings.Cut(name, ":")
		switch {
		case c.dashes >= 0 && i >= c.dashes || c.exists(name):
			c.search(c.pathspecs([]string{name}), true)
		case isObject && strings.HasPrefix(inCommit, "./"):
			c.look(inCommit, Existing)
		case isObject:
			c.look(c.toplevel()+"/"+inCommit, Existing)
		default:
			continue
		}
		named = true
	}
	if !named {
		c.look(c.toplevel(), Existing)
	}
}

// gitListing prints a list of files by running git, if no option could have a side effect.
func (c *call) gitListing() {
	const safe = "-z -m --modified -o --others -d --deleted -c --cached --staged " +
		"--exclude-standard --name-only --diff-filter --porcelain -s --short --relative " +
		"-l --files-with-matches -i -w -E -F -e -I"
	if !c.only(safe) || anyUnknown(c.args) {
		return
	}
	here := c.clone()
	c.printLazy(func() text {
		out, ok := here.askGit(append([]string{c.subcommand()}, c.args...)...)
		if !ok {
			return unknownText
		}
		// git cannot see the changes that earlier commands in the line will make.
		return text{s: out, superset: len(c.disk.changes) > 0}
	})
}

func (c *call) askGit(args ...string) (out string, ok bool) {
	dir := c.path(".", true)
	if unknown(dir) || anyUnknown(args) {
		return "", false
	}
	git := []string{"git", "-c", "core.quotePath=false", "-c", "core.fsmonitor=false"}
	out, err := c.disk.List(dir, append(git, args...)...)
	return out, err == nil
}

// gitFiles runs a git command that lists files with -z. The fixed arguments are split at spaces.
func (c *call) gitFiles(fixed string, args ...string) (names []string, ok bool) {
	out, ok := c.askGit(append(strings.Fields(fixed), args...)...)
	return split(out, "\x00"), ok
}

// gitDiffMembers says which files a diff would change if it were applied.
func (c *call) gitDiffMembers() text {
	if !c.only("--cached --staged -R --binary -U -p --no-color --no-ext-diff") {
		return unknownText
	}
	names, ok := c.gitFiles("diff --name-only --no-renames -z", c.args...)
	if !ok {
		return unknownText
	}
	t := text{s: anything, members: []string{}}
	for _, name := range names {
		t.members = append(t.members, "a/"+name)
	}
	return t
}
