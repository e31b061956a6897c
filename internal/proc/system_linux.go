package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const awakeClock = unix.CLOCK_MONOTONIC

// processes returns the ids of the processes for which a file in /proc passes a test.
func processes(file string, test func([]byte) bool) (pids []int) {
	entries, _ := os.ReadDir("/proc") // without it there is nothing to find
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			data, err := os.ReadFile("/proc/" + e.Name() + "/" + file)
			if err == nil && test(data) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func withVariable(setting string) []int {
	return processes("environ", func(data []byte) bool {
		return bytes.Contains(append([]byte{0}, data...), []byte("\x00"+setting+"\x00"))
	})
}

// adoptOrphans makes this process the parent of any descendant whose own parent ends, whatever it
// has done to its session or its environment. See reapOrphans.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// reapOrphans collects the children of this process that have ended, other than keep. If keep is 0,
// it first kills them all. No other goroutine may be running a command, other than keep.
func reapOrphans(keep int) {
	self := strconv.Itoa(os.Getpid())
	isOurs := func(stat []byte) bool {
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // state, parent, ...
		return len(fields) > 1 && string(fields[1]) == self
	}
	for killed := true; killed; { // each one that dies leaves us its own children
		killed = false
		for _, pid := range processes("stat", isOurs) {
			options := syscall.WNOHANG
			if keep == 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed, options = true, 0
			}
			if pid != keep {
				_, _ = syscall.Wait4(pid, nil, options, nil)
			}
		}
	}
}
