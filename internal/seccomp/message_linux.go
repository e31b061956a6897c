package seccomp

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file lets a filtered process talk to its supervisor. A message is a call of unlinkat on a
// descriptor that cannot exist, so it needs no socket, and passes through any sandbox in between.
// With no supervisor, the kernel answers EBADF.

const (
	messageFD  = 0x72617463
	maxMessage = 4 << 20
	maxReply   = 4096
)

// Send returns the supervisor's reply to a message, and false if there is no supervisor.
func Send(message string) (reply string, ok bool) {
	path, text := []byte("-\x00"), append([]byte(message), make([]byte, maxReply)...)
	for {
		n, _, errno := unix.Syscall6(unix.SYS_UNLINKAT, messageFD,
			uintptr(unsafe.Pointer(&path[0])), 0,
			uintptr(unsafe.Pointer(&text[0])), uintptr(len(message)), 0)
		if errno == 0 {
			return string(text[:min(n, maxReply)]), true
		} else if errno != unix.EINTR {
			return "", false
		}
	}
}

func (t *target) message() (*Request, Answer) {
	text := make([]byte, min(t.args[4], maxMessage)+1)
	if n, _ := t.transfer(t.args[3], text, false); n < len(text) {
		return nil, Answer{Error: unix.EFAULT}
	}
	return &Request{PID: t.inProc, Op: Message, Text: string(text[:len(text)-1])}, Answer{}
}

// reply puts text in the message's place, and returns its length.
func (t *target) reply(text string) int64 {
	if text = text[:min(len(text), maxReply)]; text != "" {
		_, _ = t.transfer(t.args[3], []byte(text), true) // on failure, the reply is still not empty
	}
	return int64(len(text))
}
