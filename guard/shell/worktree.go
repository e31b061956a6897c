package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/layout"
)

func (c *call) gitWorktree() {
	switch c.operand(0) {
	case "list":
	case "add":
		c.writeTree(c.operand(1))
		c.disk.put(c.path(c.operand(1), true), node{kind: folder, maybe: true})
	case "remove":
		// Git refuses to lose a change unless it is forced to, but it ignores the tasks' records.
		if c.has("-f --force") && !c.isCleanTree(c.operand(1)) ||
			c.isFolder(c.operand(1)+"/"+layout.Tasks) {
			c.writeTree(c.operand(1))
		}
	default:
		c.opaque()
	}
}

// writeTree records that a linked work tree is made or removed.
func (c *call) writeTree(name string) {
	c.markUnsure()
	c.record(Effect{
		Op: Write, Path: c.path(name, true), Reach: Anything, From: c.toplevel(), Worktree: true,
	})
}

// isCleanTree reports whether a work tree is known to have no uncommitted change.
func (c *call) isCleanTree(name string) bool {
	if !c.filesStable() || !c.isFile(name+"/.git") {
		return false
	}
	status, ok := c.askGit("-C", name, "status", "--porcelain", "-unormal")
	return ok && status == ""
}

// lessWorktrees takes the linked work trees out of a list of files and folders, as git clean and
// git stash leave them alone.
func (c *call) lessWorktrees(paths []string) (rest []string) {
	if !slices.ContainsFunc(paths, c.isFolder) {
		return paths
	}
	var trees []string
	lines, _ := c.gitFiles("worktree list --porcelain -z")
	for _, line := range lines {
		if tree, ok := strings.CutPrefix(line, "worktree "); ok {
			trees = append(trees, c.path(tree, true))
		}
	}
	for i := 0; i < len(paths); i++ {
		path := paths[i]
		switch {
		case slices.Contains(trees, path):
		case slices.ContainsFunc(trees, func(tree string) bool { return files.Within(path, tree) }):
			for _, e := range c.disk.list(path) {
				paths = append(paths, filepath.Join(path, e.name))
			}
		default:
			rest = append(rest, path)
		}
	}
	return rest
}
