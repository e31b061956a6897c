//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// watchdog runs its arguments beside a process that waits on a pipe from us. That kills the group
// once the pipe closes, which happens even if we are killed.
const watchdog = `(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-`

func isolate(cmd *exec.Cmd) (release func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, []*os.File{r}
	cmd.Args = append([]string{"sh", "-c", watchdog, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	return func() { _, _ = r.Close(), w.Close() }, nil
}

func killGroup(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

// Terminate asks a process from [Start], and all that it started, to end.
func Terminate(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGTERM) }
