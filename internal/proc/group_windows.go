package proc

import (
	"os"
	"os/exec"
	"strconv"
)

func isolate(*exec.Cmd) (release func(), err error) { return func() {}, nil }

func killGroup(p *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

// Terminate ends a process from [Start], and all that it started.
func Terminate(p *os.Process) error { return killGroup(p) }
