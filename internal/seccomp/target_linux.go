package seccomp

import (
	"bytes"
	"errors"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// A target is the thread that made a call.
type target struct {
	notification
	inProc int // its id there
	buffer []byte

	// A descriptor of /proc/PID is kept from call to call. It stops working when that thread ends.
	dirOf, dir int
}

func (t *target) proc(name string) string { return "/proc/" + strconv.Itoa(t.inProc) + "/" + name }

func (t *target) forget() {
	if t.dirOf != 0 {
		_, t.dirOf = unix.Close(t.dir), 0
	}
}

// inDir makes a call that is relative to the thread's folder in /proc.
func (t *target) inDir(call func(dir int) error) (err error) {
	if t.dirOf == t.inProc && t.dirOf != 0 && call(t.dir) == nil {
		return nil
	}
	t.forget()
	if t.dir, err = unix.Open(t.proc(""), unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	t.dirOf = t.inProc
	return call(t.dir)
}

// hasOpenForWriting goes by the mode of the descriptor's link.
func (t *target) hasOpenForWriting(fd int32) bool {
	var st unix.Stat_t
	return t.inDir(func(dir int) error {
		return unix.Fstatat(dir, "fd/"+strconv.Itoa(int(fd)), &st, unix.AT_SYMLINK_NOFOLLOW)
	}) == nil && st.Mode&unix.S_IWUSR != 0
}

// transfer copies between its memory and ours. Some sandboxes forbid the faster way.
func (t *target) transfer(address uint64, data []byte, write bool) (int, error) {
	fast, slow, mode := unix.ProcessVMReadv, unix.Pread, unix.O_RDONLY
	if write {
		fast, slow, mode = unix.ProcessVMWritev, unix.Pwrite, unix.O_WRONLY
	}
	local := [1]unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(len(data))
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}
	n, err := fast(int(t.pid), local[:], remote, 0)
	if !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.ENOSYS) {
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
		if n, err := t.transfer(at, part, false); errors.Is(err, unix.EFAULT) {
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
