package fence

import (
	"os"
	"os/exec"
)

// Unfenced runs the command, and returns its exit code.
func (c *Command) Unfenced() int {
	path, code := c.find()
	if code != 0 {
		return code
	}
	cmd := exec.Command(path, c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return c.failed(err)
	}
	return cmd.ProcessState.ExitCode()
}
