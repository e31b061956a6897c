package seccomp

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Listener receives the calls that a filter stops. Once its process has ended, they fail.
type Listener struct {
	fd     uintptr
	handle func(*Request) Answer

	idle     atomic.Int32  // how many workers are waiting for a call
	received atomic.Uint64 // how many calls there have been
	watched  atomic.Bool
}

// These mirror the kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id                uint64
		pid, _, nr, audit uint32
		_                 uint64
		args              [6]uint64
	}
	response struct {
		id    uint64
		value int64
		error int32
		flags uint32
	}
	addition struct {
		id                  uint64
		_, source, _, flags uint32
	}
)

func (l *Listener) ioctl(request uintptr, arg unsafe.Pointer) (uintptr, unix.Errno) {
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, l.fd, request, uintptr(arg))
	return n, errno
}

// Serve answers calls until the process ends. Handle may be called from several goroutines at once.
// Calls that change no file, such as a write to a device, never reach it.
func (l *Listener) Serve(handle func(*Request) Answer) {
	l.handle = handle
	l.addWorker()
}

func (l *Listener) addWorker() {
	l.idle.Add(1)
	go l.work()
}

// watch adds a worker whenever all have been busy for a millisecond. One worker is fastest. But it
// may be waiting for a process that is itself waiting to be heard, and until a call is received a
// signal can make it fail with EINTR.
func (l *Listener) watch() {
	for {
		before := l.received.Load()
		time.Sleep(time.Millisecond)
		switch {
		case l.received.Load() != before:
		case l.idle.Load() == 0:
			l.addWorker()
		default:
			if l.watched.Store(false); l.idle.Load() > 0 || l.watched.Swap(true) {
				return
			}
		}
	}
}

func (l *Listener) work() {
	t := &target{buffer: make([]byte, unix.PathMax)}
	defer t.forget()
	for {
		t.notification = notification{}
		_, errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&t.notification))
		if errno == unix.EINTR || errno == unix.ENOENT { // the caller was interrupted
			continue
		} else if errno != 0 {
			panic("receiving from the seccomp listener: " + errno.Error())
		}
		l.received.Add(1)
		if l.idle.Add(-1); !l.watched.Swap(true) {
			go l.watch()
		}
		t.inProc = inProc(int(t.pid))
		r, a := t.decode()
		if r != nil {
			a = l.handle(r)
		}
		reply := response{id: t.id, error: -int32(a.Error)}
		switch {
		case a.Error != 0:
		case a.Instead != "":
			reply.value, reply.error = l.open(t.id, a.Instead)
		case r != nil && r.Op == Message:
			reply.value = t.reply(a.Reply)
		default:
			reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		for errno = unix.EINTR; errno == unix.EINTR; { // after any other, the caller is gone
			_, errno = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
		}
		if !l.idle.CompareAndSwap(0, 1) {
			return
		}
	}
}

// open gives the caller a descriptor of a folder.
func (l *Listener) open(id uint64, dir string) (fd int64, negative int32) {
	own, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, -int32(unix.EACCES)
	}
	defer func() { _ = unix.Close(own) }()
	add := addition{id: id, source: uint32(own), flags: unix.O_CLOEXEC}
	n, errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
	return int64(n), -int32(errno)
}
