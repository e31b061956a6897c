// Command calls changes a file, and makes another, by each kind of system call. It prints the
// errors.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	if len(os.Args) < 3 {
		return
	}
	old, fresh, spare := os.Args[1], os.Args[2], os.Getenv("TMPDIR")+"/spare"
	try := func(name string, err error) {
		fmt.Printf("%s: %v\n", name, err)
		if _, err := os.Lstat(fresh); err == nil {
			os.Remove(fresh)
		}
		os.WriteFile(spare, nil, 0o600)
	}
	open := func(fd int, err error) error { unix.Close(fd); return err }
	dir, _ := unix.Open(filepath.Dir(old), unix.O_PATH, 0)
	reading, _ := unix.Open(old, unix.O_RDONLY, 0)
	unnamed, _ := unix.Open(filepath.Dir(old), unix.O_TMPFILE|unix.O_WRONLY, 0o600)
	// As a program that holds secrets does. It must not blind the supervisor.
	unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)

	try("openat", open(unix.Open(old, unix.O_RDONLY|unix.O_TRUNC, 0)))
	try("openat2", open(unix.Openat2(dir, filepath.Base(old), &unix.OpenHow{Flags: unix.O_WRONLY})))
	try("openat2 in a root", open(unix.Openat2(dir, "/../"+filepath.Base(old),
		&unix.OpenHow{Flags: unix.O_RDWR, Resolve: unix.RESOLVE_IN_ROOT})))
	try("reopen", open(unix.Open(fmt.Sprint("/proc/self/fd/", reading), unix.O_WRONLY, 0)))
	try("truncate", unix.Truncate(old, 1))
	try("fchmod", unix.Fchmod(reading, 0o600))
	try("fchmodat", unix.Chmod(old, 0o640))
	try("fchownat", unix.Fchownat(reading, "", os.Getuid(), -1, unix.AT_EMPTY_PATH))
	try("mkdirat", unix.Mkdirat(dir, filepath.Base(fresh), 0o777))
	try("mknodat", unix.Mkfifo(fresh, 0o600))
	try("symlinkat", unix.Symlink("x", fresh))
	try("linkat", unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", unnamed),
		unix.AT_FDCWD, fresh, unix.AT_SYMLINK_FOLLOW))
	try("renameat2", unix.Renameat2(unix.AT_FDCWD, old, unix.AT_FDCWD, spare, unix.RENAME_EXCHANGE))
	try("renameat", unix.Rename(spare, old))
	try("unlinkat", unix.Unlink(old))
	var params [120]byte
	_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0)
	try("io_uring_setup", errno)
}
