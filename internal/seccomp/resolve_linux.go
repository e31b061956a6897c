package seccomp

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// This file works out which file a process means by a path. It takes the process to see the
// project where the supervisor does, which holds in the harnesses' sandboxes.

// A name is a path as a call gives it.
type name struct {
	dir        int32
	path       string
	follows    bool // a link at its end
	mayBeEmpty bool // and then it means the descriptor itself
	inRoot     bool // the descriptor's folder serves as the root
}

// A found has an empty Path if the file has none, as a pipe or a deleted file.
type found struct {
	File
	inode       Inode
	permissions uint64
	writable    bool // it was reached through a descriptor that is open for writing
}

func (t *target) resolve(n name) (found, unix.Errno) {
	start := "cwd"
	switch {
	case n.path == "" && !n.mayBeEmpty:
		return found{}, unix.ENOENT
	case strings.HasPrefix(n.path, "/") && !n.inRoot:
		start = "root"
	case n.dir != unix.AT_FDCWD:
		start = "fd/" + strconv.Itoa(int(n.dir))
	}
	if n.path == "" {
		return t.walk("/", "/", t.proc(start), true)
	}
	size := 0
	err := t.inDir(func(dir int) (err error) {
		size, err = unix.Readlinkat(dir, start, t.buffer)
		return err
	})
	switch {
	case errors.Is(err, unix.ENOENT):
		return found{}, unix.EBADF
	case err != nil:
		return found{}, unix.EACCES
	case t.buffer[0] != '/':
		return found{}, unix.ENOTDIR
	}
	base, root := string(t.buffer[:size]), "/"
	if start == "root" || n.inRoot {
		root = base
	}
	if full := base + "/" + n.path; !strings.Contains(n.path, "..") {
		if f, ok := withoutLinks(full, n.follows); ok {
			return f, 0
		}
	}
	return t.walk(root, base, n.path, n.follows)
}

// withoutLinks resolves a path in one step, if it has no link to follow.
func withoutLinks(path string, follows bool) (f found, ok bool) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !follows {
		how.Flags |= unix.O_NOFOLLOW
	}
	f.Path = filepath.Clean(path)
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return f, errors.Is(err, unix.ENOENT)
	}
	defer func() { _ = unix.Close(fd) }()
	var st unix.Stat_t
	err = unix.Fstat(fd, &st)
	return describe(f.Path, &st), err == nil
}

// walk resolves a path a name at a time, from the folder at.
func (t *target) walk(root, at, path string, follows bool) (found, unix.Errno) {
	const maxLinks = 40
	var st unix.Stat_t
	for links := 0; path != ""; {
		var part string
		var isFolder bool
		part, path, isFolder = strings.Cut(path, "/")
		if at == "/proc" && (part == "self" || part == "thread-self") {
			part = strconv.Itoa(t.inProc)
		}
		if part == "" || part == ".." && at == root {
			continue
		}
		next := filepath.Join(at, part)
		if unix.Lstat(next, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFLNK ||
			!isFolder && !follows {
			at = next
			continue
		}
		to, err := os.Readlink(next)
		if links++; links > maxLinks {
			return found{}, unix.ELOOP
		} else if err != nil { // it has just been replaced, or is another user's process's
			at = next
			continue
		}
		if strings.HasPrefix(at, "/proc/") && !isFolder { // a descriptor's link shows its mode
			writable := filepath.Base(at) == "fd" && st.Mode&unix.S_IWUSR != 0
			if unix.Stat(next, &st) != nil || st.Nlink == 0 || to[0] != '/' {
				return found{File: File{Exists: true}}, 0
			}
			f := describe(to, &st)
			f.writable = writable
			return f, 0
		}
		if to[0] == '/' {
			at = root
		}
		if isFolder {
			to += "/"
		}
		path = to + path
	}
	if unix.Lstat(at, &st) != nil {
		return found{File: File{Path: at}}, 0
	}
	return describe(at, &st), 0
}

func describe(path string, st *unix.Stat_t) found {
	f := found{File: File{Path: path, Exists: true, Size: st.Size}}
	f.inode = Inode{uint64(st.Dev), st.Ino} //nolint:unconvert // its type differs by platform
	switch f.permissions = uint64(st.Mode & 0o7777); st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		if st.Nlink > 1 {
			f.Inode = f.inode
		}
	case unix.S_IFDIR:
		f.Type = fs.ModeDir
	case unix.S_IFLNK:
		f.Type = fs.ModeSymlink
	case unix.S_IFIFO:
		f.Type = fs.ModeNamedPipe
	case unix.S_IFSOCK:
		f.Type = fs.ModeSocket
	default:
		f.Type = fs.ModeDevice
	}
	return f
}
