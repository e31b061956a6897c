package fence

import (
	"fmt"
	"path/filepath"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/access"
	"ratchet/internal/seccomp"
)

// This file puts each request to the fences that hold its process, and says when they update their
// records.

func (s *supervisor) handle(r *seccomp.Request) (a seccomp.Answer) {
	defer func() {
		if p := recover(); p != nil { // the rest of the command's writes may yet be answered
			say(fmt.Sprintf("the fence failed (%v), and refused a call. Report this as a bug.", p))
			a = seccomp.Answer{Error: unix.EACCES}
			if r.Op == seccomp.Message {
				a = seccomp.Answer{Reply: "the fence failed"}
			}
		}
	}()
	p := s.table.caller(r.PID)
	switch r.Op {
	case seccomp.Message:
		return seccomp.Answer{Reply: s.message(r.Text, p)}
	case seccomp.Chdir:
		s.table.noteChdir(p, r.File.Path)
		return a
	case seccomp.Connect:
		if program, _ := p.program(); !access.UsesDaemon(filepath.Base(program)) {
			return a
		}
	}
	if p.isOwn() {
		return a
	}
	return s.decide(r, p)
}

func (s *supervisor) decide(r *seccomp.Request, p *process) (a seccomp.Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var changing []*query
	for _, f := range s.fences(p) {
		q := &query{fence: f, Request: r, process: p}
		if a = q.decide(); a != (seccomp.Answer{}) {
			break
		} else if len(q.changes) > 0 {
			changing = append(changing, q)
		}
	}
	for i := 0; i < len(changing) && a == (seccomp.Answer{}); i++ {
		a.Error = changing[i].record(i == 0)
	}
	switch {
	case len(changing) > 0 && changing[0].hasMany():
		s.restLater(20 * restAfter) // that would slow the rest of the command down
	case len(changing) > 0 || !s.restDue && r.Op != seccomp.Read:
		s.restLater(restAfter)
	}
	return a
}

// restAfter is how long a command must leave its files alone for the journal to say how it left
// them. An edit by someone else in that time is taken for the command's.
const restAfter = 50 * time.Millisecond

func (s *supervisor) restLater(wait time.Duration) {
	if s.restDue = true; s.idle == nil {
		debug.SetGCPercent(25) // the heap is small, and may have to last for days
		s.idle = time.AfterFunc(wait, func() { s.rest(false) })
	}
	s.idle.Reset(wait)
}

// fences returns those that hold a process, the innermost first.
func (s *supervisor) fences(p *process) (all []*fence) {
	s.used.Store(true)
	s.own.adopt()
	if !s.table.isPlain() {
		for _, ancestor := range p.lineage() {
			if f := s.table.fenceAt(ancestor.pid); f != nil {
				all = append(all, f)
			} else if s.table.role(ancestor.pid) == drivesRun {
				return all
			}
		}
	}
	return append(all, s.own)
}

// rest brings the records up to date, for now or for good.
func (s *supervisor) rest(final bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restDue = false
	living, gone := s.table.prune()
	for _, f := range gone {
		f.flush(true)
		f.detach()
	}
	for _, f := range append(living, s.own) {
		if f.flush(final) {
			s.restLater(5 * restAfter)
		}
	}
}

// end finishes the records of a command that has ended. It reports true if there are so many that
// it has left them for after the caller is released.
func (s *supervisor) end(f *fence, final bool) (later bool) {
	if s.nested {
		seccomp.Send(leave)
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return f.end(final)
}

// release goes on with a fence whose caller no longer waits.
func (s *supervisor) release(f *fence) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.detach()
	if !s.nested && f.goToBackground() {
		s.restLater(5 * restAfter)
	}
}
