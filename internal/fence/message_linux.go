package fence

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"ratchet/guard"
	"ratchet/internal/command"
	"ratchet/internal/layout"
	"ratchet/internal/seccomp"
)

// This file has what ratchet's own programs say to a supervisor above them. The reply to each
// message is a refusal, or "".

const (
	admit   = "admit"   // may this command of ratchet's run?
	canHide = "hide"    // does the filter stop reads?
	enter   = "enter\n" // hold the sender's descendants to the order that follows, too
	leave   = "leave"   // that order's command has ended
)

var errCannotHide = errors.New("the fence around this one stops no reads, so none can be hidden")

// Admit returns why this call of ratchet may not run under the fence that it is in, if any.
func Admit() (refusal string) {
	refusal, _ = seccomp.Send(admit)
	return refusal
}

func (s *supervisor) message(text string, p *process) (refusal string) {
	switch text {
	case canHide:
		if !s.own.stopsReads {
			return errCannotHide.Error()
		}
	case admit:
		return s.admit(p)
	case leave:
		if f := s.table.fenceAt(p.lineage()[0].pid); f != nil {
			s.end(f, false)
			s.release(f)
		}
	default:
		o := decodeOrder(strings.TrimPrefix(text, enter))
		if o == nil {
			return "the fence around this one is another release's"
		}
		return s.enter(o, p)
	}
	return ""
}

func (s *supervisor) enter(o *order, p *process) (refusal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if outer := s.fences(p); len(outer) > 0 && outer[0].isSameAs(o) {
		return "" // so the grants of its call go on
	}
	f := newFence(o, stderrOf(p.pid))
	if f.adopt(); f.hides() && !s.own.stopsReads && o.Ticket == "" {
		f.detach()
		return "this task hides files, but " + errCannotHide.Error() + "; run it outside that fence"
	}
	s.table.addFence(p, f)
	s.restLater(restAfter)
	return ""
}

// isSameAs reports whether an order inside the fence is for the same caller and project.
func (f *fence) isSameAs(o *order) bool {
	project, _ := o.Project()
	sameCaller := !o.Wrapped && !o.Exact || o.Wrapped && f.Wrapped && o.Session == f.Session
	return sameCaller && o.Ticket == f.Ticket && project != nil && f.holds(project.Root)
}

// admit decides on one of ratchet's commands, as the hook would have if it had seen it.
func (s *supervisor) admit(p *process) (refusal string) {
	line := p.lineage()
	_, args := p.program()
	call, dir := command.Parse(args), p.cwd()
	isCommitGate := call.Name == "gate" && call.On("staged")
	isForHook := call.Hidden && len(line) > 1 && s.table.isOurs(line[1].exe)
	if call.Name == "exec" || isCommitGate || isForHook {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	role, text := ownProgram, quote(append([]string{command.Program}, args...))
	if call.Is(command.RunsOthers) {
		role = runsChecks
	}
	for _, f := range s.fences(p) {
		t := f.home()
		if t == nil {
			continue
		}
		_, d := t.Decide(dir, text, "")
		isHere := f.holds(dir)
		isDriver := isHere && !t.InRun && startsDriver(call, dir, t.Task.Repo.Tree)
		switch {
		case d.Allow, isDriver, d.Rule.Liftable() && f.wasShown(text):
		case !isHere && !call.Has("user") && (d.Rule == guard.ForPeople || d.Rule == guard.Role):
			// A test suite may use ratchet in a repository of its own.
		default:
			f.log(t, d, "")
			return d.Reason
		}
		if isDriver || isHere && call.Is(command.Drives|command.Delivers) {
			role = drivesRun
		}
		if role == drivesRun && (d.Sweep || isDriver) {
			if err := f.beginSweep(t, dir, line[0].pid); err != nil {
				return unrecorded(err).Reason
			}
		}
	}
	if s.table.isOurs(p.exe) { // a copy is held like any other program
		s.table.setRole(line[0].pid, role)
	}
	return ""
}

// startsDriver reports whether a call is the one with which a run's own drive.sh begins.
func startsDriver(call command.Call, dir, tree string) bool {
	if call.Name != "loop sole" || len(call.Args) < 2 || call.Arg() != "sh" {
		return false
	}
	script := call.Args[1]
	if !filepath.IsAbs(script) {
		script = filepath.Join(dir, script)
	}
	given, err := os.Stat(script)
	own, also := os.Stat(filepath.Join(tree, layout.Drive))
	return err == nil && also == nil && os.SameFile(given, own)
}
