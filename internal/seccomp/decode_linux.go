package seccomp

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// This file turns a call's arguments into a request.

type arguments struct {
	file, from  name
	flags, mode uint64
	rename      uint64
	hasMode     bool
}

func (t *target) arguments(c *call) (a arguments, errno unix.Errno) {
	a.flags, a.file.dir, a.from.dir = c.flags, unix.AT_FDCWD, unix.AT_FDCWD
	for i := 0; i < len(c.args) && errno == 0; i++ {
		arg := t.args[i]
		if t.audit == unix.AUDIT_ARCH_I386 || t.audit == unix.AUDIT_ARCH_ARM {
			arg = uint64(uint32(arg))
		}
		switch c.args[i] {
		case 'd':
			a.file.dir = int32(arg)
		case 'o':
			a.file.dir, a.flags = int32(arg), unix.AT_EMPTY_PATH
		case 'D':
			a.from.dir = int32(arg)
		case 'p':
			a.file.path, errno = t.text(arg)
		case 'P':
			a.from.path, errno = t.text(arg)
		case 'f', 'a':
			a.flags |= uint64(uint32(arg))
		case 'm':
			a.mode, a.hasMode = arg&0o7777, true
		case 'r':
			a.rename = arg
		case 'h':
			var how [unix.SizeofOpenHow]byte
			if n, _ := t.transfer(arg, how[:], false); n < len(how) {
				return a, unix.EFAULT
			}
			word := func(i int) uint64 { return binary.NativeEndian.Uint64(how[8*i:]) }
			a.flags, a.mode, a.hasMode = word(0), word(1), true
			a.file.inRoot = word(2)&unix.RESOLVE_IN_ROOT != 0
		}
	}
	return a, errno
}

// decode returns the request or, if there is nothing to ask, the answer.
func (t *target) decode() (*Request, Answer) {
	c := findCall(t.audit, t.nr)
	r := &Request{PID: t.inProc, Op: c.op, nr: t.nr}
	switch {
	case c.op == Connect:
		return r, Answer{}
	case c.op == Chdir:
		r.File.Path, _ = os.Readlink(t.proc("cwd")) // "" if it cannot be told
		return r, Answer{}
	case c.name == "unlinkat" && uint32(t.args[0]) == messageFD:
		return t.message()
	case c.name == "fchmod" && t.hasOpenForWriting(int32(t.args[0])): // so that has been allowed
		return nil, Answer{}
	}
	a, errno := t.arguments(c)
	if errno != 0 {
		return nil, Answer{Error: errno}
	}
	has := func(flags uint64) bool { return a.flags&flags == flags }
	switch c.op {
	case Write:
		if has(unix.O_PATH) || has(unix.O_TMPFILE) { // the latter has no name until it is linked
			return nil, Answer{}
		} else if a.flags&writeFlags == 0 {
			r.Op = Read
		}
		r.creates, r.exclusive = has(unix.O_CREAT), has(unix.O_CREAT|unix.O_EXCL)
		a.file.follows = !has(unix.O_NOFOLLOW) && !r.exclusive
	case Alter:
		a.file.follows, a.file.mayBeEmpty = !has(noFollow), has(unix.AT_EMPTY_PATH)
	case Link:
		a.from.follows, a.from.mayBeEmpty = has(unix.AT_SYMLINK_FOLLOW), has(unix.AT_EMPTY_PATH)
		r.creates, r.exclusive = true, true
	case Make, MakeFolder:
		r.creates, r.exclusive = true, true
	case Remove:
		r.onFolder = has(unix.AT_REMOVEDIR)
	case Rename:
		r.Exchange = a.rename&unix.RENAME_EXCHANGE != 0
		r.creates, r.exclusive = !r.Exchange, a.rename&unix.RENAME_NOREPLACE != 0
	}
	r.Private = r.exclusive && a.hasMode && a.mode&0o77 == 0
	r.InFolder = a.file.dir != unix.AT_FDCWD
	file, errno := t.resolve(a.file)
	if r.File = file.File; errno == 0 && (c.op == Link || c.op == Rename) {
		var from found
		from, errno = t.resolve(a.from)
		if r.From = from.File; c.op == Link && from.Exists {
			r.From.Inode = from.inode
		}
	}
	const special = fs.ModeDevice | fs.ModeNamedPipe | fs.ModeSocket
	switch {
	case errno != 0:
		return nil, Answer{Error: errno}
	case r.Op == Read && !file.Exists, c.op == Write && file.Type&special != 0,
		r.Op != Read && file.writable, file.Path == "",
		c.op == Alter && a.hasMode && file.Exists && a.mode == file.permissions:
		return nil, Answer{}
	}
	return r, Answer{}
}

// Fails returns the error with which the kernel would fail the call, if it plainly would. Programs
// rely on these: `mkdir -p` tries to make what exists, and git to remove each parent folder.
func (r *Request) Fails() syscall.Errno {
	file, isFolder := r.File, r.File.Type == fs.ModeDir
	switch {
	case (r.Op == Rename || r.Op == Link) && r.From.Path != "" && !r.From.Exists,
		!file.Exists && !r.creates:
		return unix.ENOENT
	case !file.Exists:
		if info, err := os.Stat(filepath.Dir(file.Path)); err != nil {
			return unix.ENOENT
		} else if !info.IsDir() {
			return unix.ENOTDIR
		}
	case r.exclusive:
		return unix.EEXIST
	case r.Op == Write && file.Type == fs.ModeSymlink:
		return unix.ELOOP
	case r.Op == Write && isFolder, r.Op == Remove && isFolder && !r.onFolder:
		return unix.EISDIR
	case r.Op == Remove && !isFolder && r.onFolder:
		return unix.ENOTDIR
	case isFolder && (r.Op == Remove || r.Op == Rename && !r.Exchange) && !isEmpty(file.Path):
		return unix.ENOTEMPTY
	}
	return 0
}

func isEmpty(dir string) bool {
	f, err := os.Open(dir)
	if err != nil {
		return true
	}
	defer func() { _ = f.Close() }()
	names, _ := f.Readdirnames(1) // the error says that there is none
	return len(names) == 0
}
