// Package seccomp stops a process tree at each system call that names a file, and lets a supervisor
// answer it. It knows Linux on amd64 and arm64, and nothing of tasks.
//
// Start with [Install] and [Listener.Serve]. The calls are rows in calls_linux.go. An allowed call
// goes on in the kernel, which looks its path up again; so a path that changes in between gets by.
package seccomp

import (
	"io/fs"
	"syscall"
)

// An Op is what a system call does.
type Op uint8

// The operations.
const (
	Read       Op = iota // open a file or folder, only to read it
	Write                // open a file to change it, or make one
	Make                 // make a symbolic link, a pipe or a device
	MakeFolder           // mkdir
	Remove               // a file, or an empty folder
	Rename               // of From to File
	Link                 // make File a hard link to From
	Alter                // change the mode or the owner
	Chdir                // File is the folder that the process is leaving
	Connect              // to any socket
	Message              // from [Send]
)

// A File is a path as a call means it: absolute, and with its links resolved.
type File struct {
	Path   string
	Exists bool
	Type   fs.FileMode // 0 for a regular file
	Size   int64
	// Inode is set for a regular file that has more than one name, or is about to.
	Inode Inode
}

// An Inode identifies a file under any of its names.
type Inode struct{ Device, Number uint64 }

// A Request is a call that waits for its answer.
type Request struct {
	PID        int // of the thread, as /proc has it
	Op         Op
	File, From File
	Private    bool   // it makes what only its owner may use, as mkstemp and mkdtemp do
	InFolder   bool   // its path starts at a descriptor, as when a program walks a tree
	Exchange   bool   // the Rename swaps the two
	Text       string // of a Message

	nr                           uint32
	creates, exclusive, onFolder bool
}

// An Answer is what becomes of a request. The zero value lets it go on.
type Answer struct {
	Error   syscall.Errno
	Instead string // a folder to open in place of the one that a Read names
	Reply   string // to a Message
}
