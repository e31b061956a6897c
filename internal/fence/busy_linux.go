package fence

import (
	"os"

	"golang.org/x/sys/unix"

	"ratchet/internal/files"
	"ratchet/internal/seccomp"
)

// This file tells which files a command may still be changing. The journal must not say how it has
// left those, or the rest of the change would pass for someone else's.

// An allowedCall is the latest call of one thread that went in the journal.
type allowedCall struct {
	*seccomp.Progress
	paths []string
}

// busyFiles returns a test for the files that the command may still be changing.
func (f *fence) busyFiles() func(path string) bool {
	awaited := map[string]bool{}
	for thread, call := range f.allowed {
		if call.Done() {
			delete(f.allowed, thread)
			continue
		}
		for _, path := range call.paths {
			awaited[path] = true
		}
	}
	return func(path string) bool { return awaited[path] || mayBeOpen(path) }
}

// mayBeOpen reports whether a process may have a file open for writing. The kernel then refuses a
// lease on it. It also does so for another user's file, and on some file systems.
func mayBeOpen(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false // to open a named pipe would wake its writer
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|files.NoPoll, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return err != nil
}
