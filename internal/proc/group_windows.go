package proc

import (
	"os"
	"os/exec"
	"strconv"

	"ratchet/internal/files"
)

func isolate(*exec.Cmd) (release func(), err error) { return func() {}, nil }

func killGroup(p *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

func terminate(p *os.Process) error { return killGroup(p) }

// Sole runs a command while it holds the lock file, and exits with that command's code. If another
// process holds the lock, it returns [files.ErrBusy].
func Sole(lockFile string, argv []string) error {
	return files.TryLocked(lockFile, func() error {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := cmd.Run(); cmd.ProcessState == nil {
			return err
		}
		os.Exit(cmd.ProcessState.ExitCode())
		return nil
	})
}
