//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"ratchet/internal/files"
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

func terminate(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGTERM) }

// Sole replaces this process with a command, which holds the lock file until it ends. The processes
// that it starts do not. If another holds the lock, Sole returns [files.ErrBusy].
func Sole(lockFile string, argv []string) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	// Unlike os.OpenFile, this leaves the file open across exec.
	fd, err := syscall.Open(lockFile, syscall.O_RDWR|syscall.O_CREAT, 0o600)
	if err != nil {
		return &os.PathError{Op: "open", Path: lockFile, Err: err}
	}
	err = syscall.FcntlFlock(uintptr(fd), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return files.ErrBusy
	} else if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}
