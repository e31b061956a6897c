package shell

func (c *call) gitWorktree() {
	switch c.operand(0) {
	case "list":
	case "add":
		c.writeTree(c.operand(1))
		c.disk.put(c.path(c.operand(1), true), node{kind: folder, maybe: true})
	case "remove":
		if c.has("-f --force") && !c.isCleanTree(c.operand(1)) { // else git loses no change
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
