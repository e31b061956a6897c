package fence

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/fence/early"
	"ratchet/internal/seccomp"
)

// This file is the supervisor's life. Its main thread takes the filter, starts the command and
// collects the processes that end. All else runs on other threads, which have no filter.

func init() {
	if len(os.Args) > 1 && os.Args[1] == early.Flag {
		runtime.LockOSThread() // orphans become children of the main thread
	}
}

// A supervisor answers for one command, and for the fences that are started inside it.
type supervisor struct {
	own    *fence
	table  *table
	used   atomic.Bool // a fence has been asked something
	nested bool        // a supervisor above it holds the listener, and decides

	// mu guards all the fences. Ratchet's own programs never wait for it, since they may hold a
	// file lock that its holder is waiting for.
	mu      sync.Mutex
	idle    *time.Timer // for [supervisor.rest]
	restDue bool
}

// Supervise becomes the supervisor, and never returns, if those are its arguments.
func Supervise(args []string) {
	if len(args) != 3 || args[0] != early.Flag {
		return
	}
	down, _ := strconv.Atoi(args[1]) // the front process wrote them
	up, _ := strconv.Atoi(args[2])
	unix.CloseOnExec(down)
	unix.CloseOnExec(up)
	if o := decodeOrder(pipe(down).text()); o != nil {
		supervise(o, pipe(down), pipe(up))
	}
	os.Exit(0)
}

func supervise(o *order, down, up pipe) {
	s := &supervisor{own: newFence(o, 2), table: newTable()}
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Linux has had it since 3.4
	if os.Getenv("PATH") != o.path {
		_ = os.Setenv("PATH", o.path) // it came from an environment
	}
	path, code := o.find()
	pid, fenced := 0, uint32(0)
	if code == 0 {
		fenced, code = s.prepare()
	}
	if code == 0 {
		pid, code = o.start(path)
	}
	if up.send(uint32(pid) | fenced); code != 0 {
		up.send(uint32(code) << 8)
		return
	}
	r := startRelay(pid, down)

	var status unix.WaitStatus
	for reap(&status, 0) != pid {
	}
	r.stop()
	stays := reap(new(unix.WaitStatus), unix.WNOHANG) >= 0
	if !stays && !s.nested && !s.used.Load() { // there is nothing to record
		up.send(uint32(status))
		return
	}
	elsewhere(func() {
		stays = s.end(s.own, !stays) || stays
		if stays {
			letGo()
			status |= staysOn
		}
		up.send(uint32(status))
		s.release(s.own)
	})
	for stays && reap(&status, 0) >= 0 {
	}
	if stays && !s.nested {
		elsewhere(func() { s.rest(true) })
	}
}

// start returns the command's process id, or else the exit code.
func (o *order) start(path string) (pid, code int) {
	pid, err := early.Run(path, o.Argv)
	if errors.Is(err, unix.ENOEXEC) { // a script with no first line
		pid, err = early.Run("/bin/sh", append([]string{"sh", path}, o.Argv[1:]...))
	}
	if err != nil {
		return 0, o.failed(err)
	}
	return pid, 0
}

// elsewhere runs do on a thread that has no filter.
func elsewhere(do func()) {
	done := make(chan struct{})
	go func() { do(); close(done) }()
	<-done
}

// reap collects one of the main thread's children, and so none of our own calls of git. It returns
// -1 if there are none.
func reap(status *unix.WaitStatus, options int) int {
	for {
		pid, err := unix.Wait4(-1, status, options|unix.WNOTHREAD, nil)
		if !errors.Is(err, unix.EINTR) && (pid <= 0 || options == 0) {
			return pid
		}
	}
}

// prepare puts this thread under a fence if it can, and then returns [isFenced]. If the command
// must not run, it returns the exit code.
func (s *supervisor) prepare() (fenced uint32, code int) {
	f := s.own
	if refusal, nested := seccomp.Send(enter + f.encode()); refusal != "" {
		say(refusal)
		return 0, exitRefused
	} else if s.nested = nested; nested {
		return isFenced, 0
	}
	if f.privileged {
		s.used.Store(true)
		f.adopt()
		if err := f.beginSweep(f.home(), f.Dir, seccomp.Self()); err != nil {
			say(unrecorded(err).Reason)
			return 0, exitRefused
		}
		return 0, 0
	}
	listener, err := seccomp.Install(f.stopsReads)
	if err != nil {
		f.unavailable(err)
		return 0, 0
	}
	listener.Serve(s.handle)
	return isFenced, 0
}

// letGo gives up the caller's session, folder and descriptors, so that the caller neither waits for
// the supervisor nor kills it.
func letGo() {
	_, _ = unix.Setsid() // this fails only for a group's leader, and the front process may be that
	_ = os.Chdir("/")
	null, _ := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, e := range entries {
		fd, _ := strconv.Atoi(e.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags == 0 {
			_ = unix.Dup3(null, fd, 0) // only inherited ones would stay open across an exec
		}
	}
}
