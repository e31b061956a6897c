package early

import "syscall"

// A Supervisor is one that has been started. It ends if Down is closed with nothing sent.
type Supervisor struct {
	PID      int
	Down, Up int // the pipes to it, and from it
}

// Started is the one that was started as this program began, or nil.
var Started *Supervisor

func init() {
	fd, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	var line [512]byte
	n, _ := syscall.Read(fd, line[:]) // on failure, it is started later
	_ = syscall.Close(fd)
	// A wrapper is also started for our own hook, which needs no supervisor.
	program, args := cut(string(line[:max(n, 0)]), "\x00")
	_, afterHook := cut(args, "ratchet-hook")
	if before, _ := cut(program, "ratchet-hook"); before != program && len(args) > 5 &&
		(args[:5] == "exec\x00" || args[:5] == "shell" && afterHook == "") {
		n, _ = syscall.Readlink("/proc/self/exe", line[:])
		Started, _ = Start(string(line[:max(n, 0)])) // likewise
	}
}

func cut(text, word string) (before, after string) {
	for i := 0; i+len(word) <= len(text); i++ {
		if text[i:i+len(word)] == word {
			return text[:i], text[i+len(word):]
		}
	}
	return text, ""
}

// Start runs the program at path as a supervisor, with this process's environment and descriptors.
func Start(path string) (*Supervisor, error) {
	var down, up [2]int
	if err := syscall.Pipe2(down[:], syscall.O_CLOEXEC); err != nil {
		return nil, err
	}
	if err := syscall.Pipe2(up[:], syscall.O_CLOEXEC); err != nil {
		return nil, err
	}
	argv := []string{"ratchet-hook", Flag}
	for _, fd := range [...]int{down[0], up[1]} {
		defer func() { _ = syscall.Close(fd) }()
		_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETFD, 0)
		if errno != 0 {
			return nil, errno
		}
		argv = append(argv, decimal(fd))
	}
	pid, err := Run(path, argv)
	if err != nil {
		return nil, err
	}
	return &Supervisor{pid, down[1], up[0]}, nil
}

// Run starts a program with this process's environment and descriptors.
func Run(path string, argv []string) (pid int, err error) {
	attr := &syscall.ProcAttr{Env: syscall.Environ(), Files: []uintptr{0, 1, 2}}
	return syscall.ForkExec(path, argv, attr)
}

func decimal(n int) string {
	if n < 10 {
		return string(rune('0' + n))
	}
	return decimal(n/10) + decimal(n%10)
}
