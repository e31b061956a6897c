package fence

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/seccomp"
)

// This file has what ratchet's own programs say to a supervisor above them. The reply to each
// message is a refusal, or "".

const (
	admit   = "admit"   // may this command of ratchet's run?
	canHide = "hide"    // does the filter stop reads?
	enter   = "enter\n" // hold the sender's descendants to this command's terms too; an order follows
	leave   = "leave"   // that command has ended
)

var errCannotHide = errors.New("the fence around this one stops no reads, and so none can be hidden")

// Admit returns why this call of ratchet may not run under the fence that it is in, if any.
func Admit() (refusal string) {
	refusal, _ = seccomp.Send(admit)
	return refusal
}

func (s *supervisor) message(r *seccomp.Request, p *process) string {
	sender := p.lineage()[0].pid
	switch {
	case r.Text == canHide && s.own.stopsReads:
		return ""
	case r.Text == canHide:
		return "no"
	case r.Text == admit:
		return s.admit(p)
	case r.Text == leave:
		if f := s.table.fenceAt(sender); f != nil {
			s.end(f)
			s.release(f)
		}
		return ""
	}
	c := decodeOrder(strings.TrimPrefix(r.Text, enter))
	if c == nil {
		return "the fence around this one is another release's"
	}
	return s.enter(c, p)
}

func (s *supervisor) enter(c *order, p *process) (refusal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, outer := newFence(c, stderrOf(p.pid)), s.fences(p)
	project, _ := c.Project()
	if len(outer) > 0 && c.Ticket == outer[0].Ticket && project != nil && outer[0].holds(project.Root) &&
		(!c.Wrapped && !c.Exact || c.Wrapped && outer[0].Wrapped && c.Session == outer[0].Session) {
		f.detach()
		return "" // it is that fence, with the grants of its call
	}
	if f.adopt(); f.hides() && !s.own.stopsReads && c.Ticket == "" {
		f.detach()
		return "this task hides files, but " + errCannotHide.Error() + "; run it outside that fence"
	}
	s.table.addFence(p, f)
	s.restLater()
	return ""
}

// admit decides on one of ratchet's commands, as the hook would have if it had seen it.
func (s *supervisor) admit(p *process) (refusal string) {
	line := p.lineage()
	argv := line[0].argv()
	if len(argv) == 0 {
		return "the fence cannot tell which command this is"
	}
	call, dir := command.Parse(argv[1:]), p.cwd()
	inHook := call.Name == "gate" && call.On("staged")
	if call.Name == "exec" || inHook || len(line) > 1 && s.table.isOurs(line[1].exe) && call.Hidden {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	role := ownProgram
	if call.Is(command.RunsOthers) {
		role = runsChecks
	}
	for _, f := range s.fences(p) {
		t := f.home()
		if t == nil {
			continue
		}
		_, d := t.Decide(dir, quote(append([]string{command.Program}, argv[1:]...)), "")
		isHere := f.holds(dir)
		drives := isHere && !t.InRun && call.Name == "loop sole" && len(call.Args) > 1 &&
			call.Arg() == "sh" && sameFile(filepath.Join(t.Task.Repo.Tree, layout.Drive), dir, call.Args[1])
		// A test suite may use ratchet in a repository of its own.
		elsewhere := !isHere && !call.Has("user") && slices.Contains([]guard.Rule{guard.ForPeople, guard.Role}, d.Rule)
		if !d.Allow && !drives && !elsewhere && (!f.handoff.Approved || !d.Rule.Liftable()) {
			f.log(t, d, "")
			return d.Reason
		}
		if drives || isHere && (call.Is(command.Drives) || call.Is(command.Delivers)) {
			if role = drivesRun; (d.Sweep || drives) && !t.InRun {
				if err := f.beginSweep(t, dir, line[0].pid); err != nil {
					return unrecorded(err).Reason
				}
			}
		}
	}
	if s.table.isOurs(p.exe) { // a copy is held like any other program
		s.table.setRole(line[0].pid, role)
	}
	return ""
}

func sameFile(path, dir, name string) bool {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	a, errA := os.Stat(path)
	b, errB := os.Stat(name)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func unrecorded(err error) guard.Decision {
	return guard.Deny(guard.Unreadable, "the fence cannot keep its records ("+
		files.Advise(err.Error())+"). Ask the user to run `ratchet doctor`.")
}
