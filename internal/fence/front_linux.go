package fence

import (
	"encoding/binary"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"ratchet/internal/command"
	"ratchet/internal/seccomp"
)

// This file is the front process. It has two pipes to the supervisor. Down one go the command, and
// then a byte for each signal. Up the other come the command's process id, and then its wait status.

// superviseFlag begins the supervisor's arguments. The descriptors of the two pipes follow.
const superviseFlag = "--supervise"

// staysOn is added to the wait status if the supervisor has more to do.
const staysOn = 1 << 31

// forwarded are the signals that are passed on. The rest stop or kill the front process itself.
var forwarded = []os.Signal{
	unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM,
	unix.SIGWINCH,
}

// catchSignals leaves alone one that is ignored, as under nohup, so that the command inherits that.
func catchSignals() <-chan os.Signal {
	caught := make(chan os.Signal, 16)
	for _, s := range forwarded {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught
}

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
	var down, up [2]int
	err := unix.Pipe2(down[:], unix.O_CLOEXEC)
	if err == nil {
		err = unix.Pipe2(up[:], unix.O_CLOEXEC)
	}
	supervisor := 0
	if err == nil {
		supervisor, err = startSupervisor(down[0], up[1])
	}
	if err != nil {
		say("the fence cannot start: " + err.Error())
		return exitRefused
	}
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // only in case the supervisor dies
	c.Dir, _ = unix.Getwd()                                 // if it is gone, Home serves
	toSupervisor, fromSupervisor := pipe(down[1]), pipe(up[0])
	_, _ = toSupervisor.Write(pack(c.fields())) // a failure shows in the reading
	caught := catchSignals()
	go func() {
		for s := range caught {
			_, _ = toSupervisor.Write([]byte{byte(s.(syscall.Signal))})
		}
	}()
	pid, started := fromSupervisor.number()
	word, ended := fromSupervisor.number()
	status := unix.WaitStatus(word &^ staysOn)
	switch {
	case !started:
		say("the fence's supervisor has died before the command could start")
		return exitRefused
	case !ended:
		say("the fence's supervisor has died, so every write of the command fails from now on")
		status = outlive(int(pid))
	case word&staysOn == 0: // in a container, nothing else may collect it
		_, _ = unix.Wait4(supervisor, nil, 0, nil)
	}
	if status.Signaled() {
		raise(status.Signal())
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// startSupervisor prefers the lean program, which starts sooner and is smaller.
func startSupervisor(down, up int) (pid int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	for _, fd := range []int{down, up} {
		defer func() { _ = unix.Close(fd) }()
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFD, 0); err != nil {
			return 0, err
		}
	}
	for _, path := range []string{command.Beside(self, command.HookProgram), self} {
		argv := []string{path, superviseFlag, strconv.Itoa(down), strconv.Itoa(up)}
		if pid, err = start(path, argv); err == nil {
			break
		}
	}
	return pid, err
}

// start runs a program with this process's environment and descriptors.
func start(path string, argv []string) (pid int, err error) {
	return syscall.ForkExec(path, argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
}

// outlive waits for a command whose supervisor has died, and which has so become our child.
func outlive(pid int) (status unix.WaitStatus) {
	signal.Reset(forwarded...)
	for {
		switch ended, err := unix.Wait4(-1, &status, 0, nil); {
		case ended == pid:
			return status
		case err == unix.ECHILD: //nolint:errorlint // it is a bare Errno
			return exitRefused << 8
		}
	}
}

// raise ends this process by a signal, with no core file and no stack trace.
func raise(s unix.Signal) {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Setrlimit(unix.RLIMIT_CORE, new(unix.Rlimit))
	var byDefault [4]uint64 // an empty sigaction
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(s), uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), s)
}

// A pipe is a descriptor that Go neither polls nor closes, and whose errors raise no signal.
type pipe int

func (p pipe) Read(data []byte) (int, error) {
	n, err := unix.Read(int(p), data)
	if err == unix.EINTR { //nolint:errorlint // it is a bare Errno
		return 0, nil
	} else if n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (p pipe) Write(data []byte) (n int, err error) {
	for n < len(data) && (err == nil || err == unix.EINTR) { //nolint:errorlint // as above
		var more int
		more, err = unix.Write(int(p), data[n:])
		n += max(more, 0)
	}
	return n, err
}

func (p pipe) number() (n uint32, ok bool) {
	var data [4]byte
	_, err := io.ReadFull(p, data[:])
	return binary.LittleEndian.Uint32(data[:]), err == nil
}

// send drops its error, since a front process that is gone needs no news.
func (p pipe) send(n uint32) { _, _ = p.Write(binary.LittleEndian.AppendUint32(nil, n)) }
