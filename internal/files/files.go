// Package files writes files so that a crash leaves either the old content or the new. It also
// has file locks, and small folders held in memory. Start with [Write], [Locked] and [Tree].
package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// TempPrefix begins the name of a file that [Write] has not finished. A crash may leave one.
const TempPrefix = ".tmp-"

// Write replaces the file at path in one step, making its folder if need be.
func Write(path string, data []byte, mode os.FileMode) error {
	return WriteFrom(path, bytes.NewReader(data), mode)
}

// WriteFrom is [Write] for content that need not fit in memory.
func WriteFrom(path string, content io.Reader, mode os.FileMode) error {
	return replace(path, 0o777, func(f *os.File) error {
		_, err := io.Copy(f, content)
		return errors.Join(err, f.Chmod(mode), f.Sync())
	})
}

// WritePrivate is [Write] for a file and folders that only their owner may read. It does not wait
// for the disk, so a power cut soon afterwards may leave the file incomplete.
func WritePrivate(path string, fill func(*os.File) error) error {
	return replace(path, 0o700, fill)
}

func replace(path string, dirMode os.FileMode, fill func(*os.File) error) error {
	BeforeWrite()
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, TempPrefix)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err == nil {
		BeforeWrite()
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	if e, ok := errors.AsType[*os.PathError](err); ok {
		e.Path = path // the temporary name means nothing to the reader
		return e
	}
	return err
}

// Append adds a line to a log that only its owner may read. That is one write, so lines from
// several processes never mix. If the log's folder is missing, prepare must make it.
func Append(path string, line []byte, prepare func() error) error {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE | NoPoll
	f, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, os.ErrNotExist) {
		if err = prepare(); err == nil {
			f, err = os.OpenFile(path, flags, 0o600)
		}
	}
	if err != nil {
		return err
	}
	_, err = f.Write(line)
	return errors.Join(err, f.Close())
}

// Remove removes a file, if there is one.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// Exists reports whether anything, even a broken link, is at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Under returns path relative to dir, with forward slashes, if it is dir
// itself (".") or lies below it. Both must be clean.
func Under(dir, path string) (rel string, ok bool) {
	rest, ok := strings.CutPrefix(path, dir)
	switch {
	case !ok || dir == "":
		return "", false
	case rest == "":
		return ".", true
	case os.IsPathSeparator(dir[len(dir)-1]):
		return filepath.ToSlash(rest), true
	case os.IsPathSeparator(rest[0]):
		return filepath.ToSlash(rest[1:]), true
	}
	return "", false
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	_, ok := Under(dir, path)
	return ok
}

// NoPoll is a flag for opening a regular file. It saves the four system calls with which Go
// would try to add the file to its poller.
const NoPoll = syscall.O_NONBLOCK

// ReadSmall reads a file, unless it is over limit bytes.
func ReadSmall(path string, limit int) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|NoPoll, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return ReadAll(f, limit)
}

// ReadAll reads r to its end, unless that is over limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("it is over %d MiB", limit>>20)
	}
	return data, err
}

// Locked runs do while it holds the lock file at path, which it makes if need
// be. The lock is released when the process ends, however it ends.
func Locked(path string, do func() error) error {
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}

// ErrBusy is returned by [TryLocked] when another process holds the lock.
var ErrBusy = errors.New("another step is under way; try again when it has ended")

// TryLocked is [Locked] for a caller that must not wait.
func TryLocked(path string, do func() error) error {
	lock := flock.New(path)
	if got, err := lock.TryLock(); !got {
		return cmp.Or(err, ErrBusy)
	}
	return errors.Join(do(), lock.Unlock())
}

// Hold takes a lock that any number of processes can share, to show that they are at work. It lasts
// until it is released, or the process ends.
func Hold(path string) (release func(), err error) {
	lock := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		err = lock.RLock()
	}
	return func() { _ = lock.Unlock() }, err
}

// Held reports whether the lock at path is held. It creates nothing.
func Held(path string) bool {
	if !Exists(path) {
		return false
	}
	// Another process that is asking the same holds it too, but only for an instant.
	busy := func() bool { return errors.Is(TryLocked(path, func() error { return nil }), ErrBusy) }
	if !busy() {
		return false
	}
	time.Sleep(5 * time.Millisecond)
	return busy()
}

// BeforeWrite is called before each write. It does nothing, except in the tests that kill the
// process at every write in turn.
var BeforeWrite = func() {}
