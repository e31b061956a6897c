// Package proc runs a shell command so that nothing it starts outlives it.
// Start with [Shell].
package proc

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// Shell prepares a line for sh, in dir. Run it with [Run].
func Shell(ctx context.Context, dir, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir = dir
	return cmd
}

// Run runs cmd in a process group of its own, and kills the group when the
// command ends or its context does. It returns the exit code, or -1 after a
// signal; an error means that the command did not start.
func Run(cmd *exec.Cmd) (int, error) {
	isolate(cmd)
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	cmd.WaitDelay = time.Second // a child left behind may hold the pipes open
	if err := cmd.Start(); err != nil {
		return -1, err
	}
	err := cmd.Wait()
	_ = killGroup(cmd.Process) // fails when the group is already empty
	if cmd.ProcessState == nil {
		return -1, errors.Join(err, errors.New("the command's result was lost"))
	}
	return cmd.ProcessState.ExitCode(), nil
}
