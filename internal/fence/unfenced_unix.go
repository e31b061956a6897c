//go:build unix

package fence

import (
	"os"
	"syscall"
)

// Unfenced replaces this process with the command. It returns the exit code only if that fails.
func (c *Command) Unfenced() int {
	dismissSupervisor()
	path, code := c.find()
	if code != 0 {
		return code
	}
	return c.failed(syscall.Exec(path, c.Argv, os.Environ()))
}
