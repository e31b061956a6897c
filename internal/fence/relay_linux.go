package fence

import (
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A relay passes the front process's signals to the command. A terminal's Ctrl-C goes to the whole
// process group, and must not arrive twice. The supervisor is in that group, so it passes on only
// the signals that it has not had itself.
type relay struct {
	mu  sync.Mutex
	pid int // 0 once the command has ended
	// had says, of each signal that the supervisor has had, until when the front's is the same one.
	had map[os.Signal]time.Time
}

const (
	// together is how far apart the two processes usually notice one signal, at most.
	together = 50 * time.Millisecond
	// latest is how long after the supervisor the front process may do so on a busy machine.
	latest = 5 * time.Second
)

// startRelay only ignores the signals at first. Catching them takes threads, and most commands have
// ended before those would be of use.
func startRelay(pid int, front pipe) *relay {
	r, signals := &relay{pid: pid, had: map[os.Signal]time.Time{}}, heeded()
	signal.Ignore(signals...)
	time.AfterFunc(5*time.Millisecond, func() { r.run(front, signals) })
	return r
}

func (r *relay) run(front pipe, signals []os.Signal) {
	caught := make(chan os.Signal, 16)
	signal.Notify(caught, signals...)
	go func() {
		for s := range caught {
			r.mu.Lock()
			r.had[s] = time.Now().Add(latest)
			r.mu.Unlock()
		}
	}()
	for data := make([]byte, 1); ; {
		if n, err := front.Read(data); err != nil {
			r.pass(unix.SIGKILL, time.Now()) // which is what has happened to the front process
			return
		} else if n == 1 {
			s, now := unix.Signal(data[0]), time.Now()
			time.AfterFunc(together, func() { r.pass(s, now) })
		}
	}
}

func (r *relay) pass(s unix.Signal, sent time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	group, _ := unix.Getpgid(r.pid) // on failure, it is no group of ours
	if group == unix.Getpgrp() && sent.Before(r.had[s]) {
		r.had[s] = sent.Add(2 * together) // a later one is new
	} else if r.pid != 0 {
		_ = unix.Kill(r.pid, s) // it may just have ended
	}
}

func (r *relay) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pid = 0
}
