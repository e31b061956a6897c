package shell

func (c *call) gitWorktree() {
	switch c.operand(0) {
	case "list":
	case "add":
		c.writeBelow(c.operand(1))
	case "remove":
		if c.has("-f --force") { // without it, git keeps a worktree that has changes
			c.writeBelow(c.operand(1))
		}
	default:
		c.opaque()
	}
}
