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

// A Watcher is called while a command runs, with a context that ends when the command does. It
// calls tidy now and then, to collect the orphans that have ended. It returns when the command is
// to end, with the time that it has to do so before it is killed.
type Watcher func(running context.Context, tidy func()) (grace time.Duration)

// Supervise runs cmd under a watcher, until one of them or ctx ends, and returns its exit code. Then
// it kills all that the command started, even in another session. Mark is a setting for the
// command's environment that no other process has.
//
// It takes any other child of this process for such a stray, so only the watcher may run one.
func Supervise(ctx context.Context, cmd *exec.Cmd, mark string,
	watch Watcher) (code int, err error) {
	cmd.Env = append(cmd.Env, mark)
	adoptOrphans()
	wait, err := Start(cmd)
	if err != nil {
		return -1, err
	}
	running, ended := context.WithCancel(ctx)
	defer ended()
	exited := make(chan struct{})
	go func() { code = wait(); close(exited); ended() }()
	grace := watch(running, func() { reapOrphans(cmd.Process.Pid) })
	select {
	case <-exited:
	default:
		_ = terminate(cmd.Process) // if this fails, the kill ends it
		defer time.AfterFunc(grace, func() { _ = killGroup(cmd.Process) }).Stop()
		<-exited
	}
	KillWith(mark)
	reapOrphans(0)
	return code, nil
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
