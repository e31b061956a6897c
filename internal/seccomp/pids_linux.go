package seccomp

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// This file translates process ids. In Claude Code's sandbox, /proc is that of an outer namespace,
// and so has other numbers than system calls do. A request has those of /proc.

// Self returns this process's id in /proc, or 0 if it is not there.
func Self() int { return self() }

var self = sync.OnceValue(func() int {
	link, _ := os.Readlink("/proc/self")
	pid, _ := strconv.Atoi(link)
	return pid
})

// depth returns how many namespaces lie between that of /proc and ours.
var depth = sync.OnceValue(func() int {
	if Self() == os.Getpid() {
		return 0
	}
	return max(len(numbersOf("/proc/self/status", "NSpid"))-1, 0)
})

// numbersOf returns those on one line of a file such as /proc/PID/status.
func numbersOf(file, name string) []int {
	data, _ := os.ReadFile(file) // a process that has ended has none
	return numbersIn(data, name)
}

func numbersIn(data []byte, name string) (all []int) {
	_, rest, _ := bytes.Cut(data, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	for field := range strings.FieldsSeq(string(line)) {
		n, _ := strconv.Atoi(field)
		all = append(all, n)
	}
	return all
}

// Family returns the process that a thread is in, its parent and its group. They are 0 if it has
// ended.
func Family(thread int) (pid, parent, group int) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(thread) + "/status")
	first := func(name string) int { return append(numbersIn(data, name), 0)[0] }
	return first("Tgid"), first("PPid"), first("NSpgid")
}

// Open returns a pidfd for a process in /proc.
func Open(pid int) (fd int, err error) {
	if ids := numbersOf("/proc/"+strconv.Itoa(pid)+"/status", "NSpid"); len(ids) > depth() {
		pid = ids[depth()]
	}
	return unix.PidfdOpen(pid, 0)
}

// inProc returns the id in /proc of a thread of ours, or 0.
func inProc(thread int) int {
	if depth() == 0 {
		return thread
	}
	for _, flags := range []int{unix.PIDFD_THREAD, 0} { // the first needs Linux 6.9
		if fd, err := unix.PidfdOpen(thread, flags); err == nil {
			defer func() { _ = unix.Close(fd) }()
			return append(numbersOf("/proc/self/fdinfo/"+strconv.Itoa(fd), "Pid"), 0)[0]
		}
	}
	all, _ := filepath.Glob("/proc/[0-9]*/task/*/status") // the pattern is valid
	for _, file := range all {
		if ids := numbersOf(file, "NSpid"); len(ids) > depth() && ids[depth()] == thread {
			return ids[0]
		}
	}
	return 0
}
