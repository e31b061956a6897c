//go:build linux || darwin

package proc

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// KillWith kills the other processes that have a setting, such as "NAME=value", in their
// environment. That finds those that have left their process group, as a daemon does.
func KillWith(setting string) {
	for range 10 { // one may start another as it is killed
		pids := slices.DeleteFunc(withVariable(setting), func(pid int) bool {
			return pid == os.Getpid() || syscall.Kill(pid, syscall.SIGKILL) != nil
		})
		if len(pids) == 0 {
			return
		}
	}
}

// Uptime returns how long the machine has been awake since it started, or 0 if that is not known.
func Uptime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(awakeClock, &t) // on failure it stays 0
	return time.Duration(t.Nano())
}
