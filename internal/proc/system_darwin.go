package proc

import (
	"bytes"

	"golang.org/x/sys/unix"
)

const awakeClock = unix.CLOCK_UPTIME_RAW

func withVariable(setting string) (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without it there is nothing to find
	for i := range all {
		pid := int(all[i].Proc.P_pid)
		data, _ := unix.SysctlRaw("kern.procargs2", pid) // its arguments and its environment
		if bytes.Contains(data, []byte("\x00"+setting+"\x00")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
