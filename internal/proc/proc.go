// Package proc runs a shell command so that nothing it starts outlives it.
// Start with [Shell].
package proc

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Shell prepares a line for sh, in dir. Run it with [Run] or [Start].
func Shell(ctx context.Context, dir, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir = dir
	return cmd
}

// Run calls [Start], and waits for the exit code.
func Run(cmd *exec.Cmd) (int, error) {
	wait, err := Start(cmd)
	if err != nil {
		return -1, err
	}
	return wait(), nil
}

// Start starts cmd in a process group of its own. The group is killed when the
// command ends, when its context does, or when this process dies, however that
// is. Wait must be called; it returns the exit code, or -1 after a signal.
func Start(cmd *exec.Cmd) (wait func() int, err error) {
	release, err := isolate(cmd)
	if err != nil {
		return nil, err
	}
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	cmd.WaitDelay = time.Second // a child left behind may hold the pipes open
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	return func() int {
		_ = cmd.Wait()             // the exit code says how it ended
		_ = killGroup(cmd.Process) // fails when the group is already empty
		release()
		return cmd.ProcessState.ExitCode()
	}, nil
}

// Environ returns this process's environment, less the variables whose names
// begin with one of the prefixes.
func Environ(less ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		return slices.ContainsFunc(less, func(p string) bool { return strings.HasPrefix(v, p) })
	})
}

// StopGently asks a command from [Start] to end once ctx does, and calls kill if it is still
// running after a moment. Call the function that it returns when the command has ended.
func StopGently(ctx context.Context, cmd *exec.Cmd, kill func()) (ended func() bool) {
	const grace = 2 * time.Second
	return context.AfterFunc(ctx, func() {
		_ = terminate(cmd.Process) // if this fails, the kill ends it
		time.AfterFunc(grace, kill)
	})
}

// A Tail is a writer that keeps the last MiB of what a command prints.
type Tail struct{ data []byte }

const tailSize = 1 << 20

func (t *Tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailSize {
		t.data = slices.Clone(t.Bytes())
	}
	return len(p), nil
}

// Bytes returns what was kept.
func (t *Tail) Bytes() []byte { return t.data[max(len(t.data)-tailSize, 0):] }
