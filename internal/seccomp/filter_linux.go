package seccomp

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file builds the filter, which is a program in classic BPF, and installs it.

type program = []unix.SockFilter

// The offsets in the kernel's seccomp_data. Both families are little-endian.
const atNumber, atABI, atArgs = 0, 4, 16

const (
	allow   = unix.SECCOMP_RET_ALLOW
	notify  = unix.SECCOMP_RET_USER_NOTIF
	succeed = unix.SECCOMP_RET_ERRNO // with 0
	unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)

	writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	x32Bit     = 0x40000000
)

func load(offset int) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}}
}

func answer(action uint32) program { return program{{Code: unix.BPF_RET, K: action}} }

// when runs its body if the loaded word passes a test. The body has at most 255 instructions.
func when(test uint16, value uint32, body ...program) program {
	all := slices.Concat(body...)
	return append(program{{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(all))}}, all...)
}

func (c *call) filter(reads bool) program {
	if i := strings.IndexByte(c.args, 'f'); i >= 0 && reads {
		return slices.Concat(load(atArgs+8*i),
			when(unix.BPF_JSET, unix.O_PATH, answer(allow)), answer(notify))
	} else if i >= 0 {
		return slices.Concat(load(atArgs+8*i),
			when(unix.BPF_JSET, writeFlags, answer(notify)), answer(allow))
	}
	return answer(notify)
}

// A row is what the filter does with one call.
type row struct {
	nr   uint32
	body program
}

// search finds a call's row by halves. As it installs a filter, the kernel runs it on every number.
func search(rows []row) (p program) {
	if half := len(rows) / 2; half > 2 {
		upper := when(unix.BPF_JGE, rows[half].nr, search(rows[half:]))
		return append(upper, search(rows[:half])...)
	}
	for _, r := range rows {
		p = append(p, when(unix.BPF_JEQ, r.nr, r.body)...)
	}
	return append(p, answer(allow)...)
}

// filter returns the program for the abi at that index, and for the 32-bit one after it.
func filter(native int, reads bool) (p program) {
	// A process that turns this off can no longer be read, and so could open nothing.
	turnsOff := when(unix.BPF_JEQ, unix.PR_SET_DUMPABLE,
		load(atArgs+8), when(unix.BPF_JEQ, 0, answer(succeed)))
	staysDumpable := slices.Concat(load(atArgs), turnsOff, answer(allow))
	p = load(atABI)
	for a := native; a <= native+1; a++ {
		rows := []row{{prctl.nr[a], staysDumpable}}
		for i := range calls {
			rows = append(rows, row{calls[i].nr[a], calls[i].filter(reads)})
		}
		for _, c := range missing {
			rows = append(rows, row{c.nr[a], answer(unknown)})
		}
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.nr == 0 })
		slices.SortFunc(rows, func(a, b row) int { return int(a.nr) - int(b.nr) })
		p = append(p, when(unix.BPF_JEQ, abis[a].audit,
			load(atNumber), when(unix.BPF_JGE, x32Bit, answer(unknown)), search(rows))...)
	}
	return append(p, answer(unknown)...)
}

// Install filters this thread, and all that it starts from now on. The thread must be locked, and
// must not be the one that serves the listener. With reads, opening a file to read it stops too.
// The error says why this machine cannot do it.
func Install(reads bool) (*Listener, error) {
	native := slices.IndexFunc(abis[:], func(a abi) bool { return a.goarch == runtime.GOARCH })
	if native < 0 || native%2 != 0 {
		return nil, errors.New("it needs amd64 or arm64, and this is " + runtime.GOARCH)
	}
	var name unix.Utsname
	_ = unix.Uname(&name) // on failure, the release is too old
	if release := unix.ByteSliceToString(name.Release[:]); !atLeast(release, 5, 9) {
		return nil, errors.New("it needs Linux 5.9 or later, and this is " + release)
	}
	if Self() == 0 {
		return nil, errors.New("it needs /proc, which is not mounted here")
	}
	code := filter(native, reads)
	prog := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("the kernel refuses no_new_privs (%w)", err)
	}
	install := func(flags uintptr) (uintptr, uintptr, unix.Errno) {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		return unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(&prog)))
	}
	// From 5.19, a signal need not interrupt a call that the supervisor has begun to look at.
	fd, _, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, _, errno = install(0)
	}
	switch {
	case errno == unix.EBUSY:
		return nil, errors.New("a container or sandbox holds the kernel's one seccomp listener")
	case errno != 0:
		return nil, fmt.Errorf("the kernel refuses a seccomp listener (%w)", errno)
	}
	// From 6.6, the two sides can take turns on one core, which is several times as fast.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS,
		unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return &Listener{fd: fd}, nil
}

func atLeast(release string, major, minor int) bool {
	var a, b int
	_, _ = fmt.Sscanf(release, "%d.%d", &a, &b) // what is missing counts as 0
	return a > major || a == major && b >= minor
}

// Probe returns the error that [Install] would.
func Probe() error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so that the filter ends with the thread
		l, err := Install(false)
		if err == nil {
			err = unix.Close(int(l.fd))
		}
		result <- err
	}()
	return <-result
}
