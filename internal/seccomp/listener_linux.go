package seccomp

import (
	"bytes"
	"runtime"
	"strconv"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Listener receives the calls that a filter stops. Once its process has ended, they fail.
type Listener struct {
	fd            uintptr
	idle, workers atomic.Int32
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

const maxWorkers = 256

// Serve answers calls until the process ends. Handle may be called from several goroutines at once.
// Calls that change no file, such as a write to a device, never reach it.
func (l *Listener) Serve(handle func(*Request) Answer) {
	l.workers.Add(1)
	l.idle.Add(1)
	go l.work(handle)
}

func (l *Listener) work(handle func(*Request) Answer) {
	t := &target{buffer: make([]byte, unix.PathMax)}
	for {
		t.notification = notification{}
		_, errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&t.notification))
		if errno == unix.EINTR || errno == unix.ENOENT { // the caller was interrupted
			continue
		} else if errno != 0 {
			panic("receiving from the seccomp listener: " + errno.Error())
		}
		// Until a call is received, a signal can make it fail with EINTR. So one worker must be free.
		if l.idle.Add(-1) == 0 && l.workers.Load() < maxWorkers {
			l.Serve(handle)
		}
		t.inProc = inProc(int(t.pid))
		r, a := t.decode()
		if r != nil {
			a = handle(r)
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
		l.idle.Add(1)
		for errno = unix.EINTR; errno == unix.EINTR; { // any other error means that the caller is gone
			_, errno = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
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

// A target is the thread that made a call.
type target struct {
	notification
	inProc int // its id there
	buffer []byte
}

func (t *target) proc(name string) string { return "/proc/" + strconv.Itoa(t.inProc) + "/" + name }

// transfer copies between its memory and ours. Some sandboxes forbid the faster way.
func (t *target) transfer(address uint64, data []byte, write bool) (int, error) {
	fast, slow, mode := unix.ProcessVMReadv, unix.Pread, unix.O_RDONLY
	if write {
		fast, slow, mode = unix.ProcessVMWritev, unix.Pwrite, unix.O_WRONLY
	}
	local := [1]unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(len(data))
	n, err := fast(int(t.pid), local[:], []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err != unix.EPERM && err != unix.ENOSYS { //nolint:errorlint // it is a bare Errno
		return n, err
	}
	fd, err := unix.Open(t.proc("mem"), mode|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(fd) }()
	return slow(fd, data, int64(address))
}

// text reads a path from its memory. Most are short, and the page after one may not be mapped.
func (t *target) text(address uint64) (string, unix.Errno) {
	if runtime.GOARCH == "arm64" {
		address &= 1<<56 - 1 // the top byte is a tag
	}
	const step = 256
	for have := 0; have < len(t.buffer); {
		at := address + uint64(have)
		part := t.buffer[have:min(have+step-int(at%step), len(t.buffer))]
		if n, err := t.transfer(at, part, false); err == unix.EFAULT { //nolint:errorlint // as above
			return "", unix.EFAULT
		} else if n < len(part) {
			return "", unix.EACCES
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(t.buffer[:have+end]), 0
		}
		have += len(part)
	}
	return "", unix.ENAMETOOLONG
}
