package fence

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"ratchet/internal/command"
	"ratchet/internal/fence/early"
	"ratchet/internal/seccomp"
)

// This file is the front process. It has two pipes to the supervisor. Down one go an order, and
// then a byte for each signal. Up the other come the command's process id, and then its wait
// status.

// isFenced is added to the process id unless the command runs with no fence. StaysOn is added to
// the wait status if the supervisor has more to do.
const isFenced, staysOn = 1 << 31, 1 << 31

// forwarded are the signals that are passed on. The rest stop or kill the front process itself.
var forwarded = []os.Signal{
	unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM,
	unix.SIGWINCH,
}

// heeded returns those that are not ignored, as under nohup. The command is to inherit that.
func heeded() []os.Signal { return slices.DeleteFunc(slices.Clone(forwarded), signal.Ignored) }

// Available returns why there can be no fence here that hides files, or nil if there can.
func Available() error {
	if reply, nested := seccomp.Send(canHide); nested && reply != "" {
		return errCannotHide
	} else if nested {
		return nil
	}
	return seccomp.Probe()
}

// Encloses reports whether this process is under a fence.
func Encloses() bool {
	_, nested := seccomp.Send(canHide)
	return nested
}

// Run runs the command under the fence, and returns its exit code. If a signal ends the command, it
// ends this process too.
func (c *Command) Run() int {
	s, err := startSupervisor()
	if err != nil {
		say("the fence cannot start: " + err.Error())
		return exitRefused
	}
	// The supervisor takes about as long to start as this takes.
	c.Dir, _ = unix.Getwd() // if it is gone, Home serves
	f := newFence(&order{Command: c}, 2)
	if !f.plan() && c.Wrapped { // a harness's wrapper may serve every project
		return c.Unfenced()
	}
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // only in case the supervisor dies
	down, up := pipe(s.Down), pipe(s.Up)
	down.sendText(f.encode())
	caught := make(chan os.Signal, 16)
	signal.Notify(caught, heeded()...)
	go func() {
		for s := range caught {
			_, _ = down.Write([]byte{byte(s.(syscall.Signal))}) // a failure shows in the reading
		}
	}()
	pid, started := up.number()
	if !started {
		say("the fence's supervisor has died before the command could start")
		return exitRefused
	}
	f.claim(pid&isFenced != 0)
	word, ended := up.number()
	status := unix.WaitStatus(word &^ staysOn)
	if !ended {
		say("the fence's supervisor has died, so every write of the command fails from now on")
		status = outlive(int(pid &^ isFenced))
	} else if word&staysOn == 0 && inContainer() { // whose first process may collect no orphans
		_, _ = unix.Wait4(s.PID, nil, 0, nil)
	}
	if status.Signaled() {
		raise(status.Signal())
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func inContainer() bool {
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return namespace != "pid:[4026531836]" // which the kernel's first one always is
}

// startSupervisor prefers the lean program, which starts sooner and is smaller.
func startSupervisor() (s *early.Supervisor, err error) {
	self, err := os.Executable()
	for _, path := range []string{command.Beside(self, command.HookProgram), self} {
		if early.Started == nil && self != "" {
			early.Started, err = early.Start(path)
		}
	}
	if early.Started == nil {
		return nil, err
	}
	return early.Started, nil
}

func dismissSupervisor() {
	if s := early.Started; s != nil {
		_ = unix.Kill(s.PID, unix.SIGKILL) // it is our child
		_, _ = unix.Wait4(s.PID, nil, 0, nil)
	}
}

// outlive waits for a command whose supervisor has died, and which has so become our child.
func outlive(pid int) (status unix.WaitStatus) {
	signal.Reset(forwarded...)
	for {
		switch ended, err := unix.Wait4(-1, &status, 0, nil); {
		case ended == pid:
			return status
		case errors.Is(err, unix.ECHILD):
			return exitRefused << 8
		}
	}
}

// raise ends this process by a signal, with no core file and no stack trace.
func raise(s unix.Signal) {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Setrlimit(unix.RLIMIT_CORE, new(unix.Rlimit))
	var byDefault [4]uint64 // an empty sigaction
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(s),
		uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), s)
}
