package seccomp

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// Progress follows a call that has been allowed. The kernel does not say when it has made the call,
// and on a busy machine that can be seconds later.
type Progress struct {
	thread int
	nr     uint32
	ticks  int // the thread's processor time when it was first seen running; -1 until then
}

// Progress returns what follows the request, once it has been allowed.
func (r *Request) Progress() *Progress { return &Progress{thread: r.PID, nr: r.nr, ticks: -1} }

// Done reports whether the thread has surely left the call: it has ended, waits in a call of
// another kind, or has used more processor time than the call can take.
func (p *Progress) Done() bool {
	dir := fmt.Sprintf("/proc/%d/task/%[1]d/", p.thread)
	now, _ := os.ReadFile(dir + "syscall") // empty if it has ended
	if !bytes.HasPrefix(now, []byte("running")) {
		return !bytes.HasPrefix(now, fmt.Appendf(nil, "%d ", p.nr))
	}
	stat, _ := os.ReadFile(dir + "stat")
	const userTime = 11 // among the fields after the program's name
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= userTime {
		return true
	}
	ticks, _ := strconv.Atoi(string(fields[userTime]))
	if p.ticks < 0 {
		p.ticks = ticks
	}
	return ticks > p.ticks+1 // one tick can be a matter of rounding
}
