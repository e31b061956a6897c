package fence

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/seccomp"
	"ratchet/internal/task"
)

// This file words a refusal, tells the agent of it and logs it.

// How many of one command's refusals are shown, and logged. A background job gets as many each
// hour.
const maxShown, maxLogged = 3, 50

// A refusal is told once to a process group, which is 0 for the whole command.
type refusal struct {
	group  int
	reason string
}

// refuse answers a change that the rule does not allow. In warn mode, or if a person has lifted the
// refusal, the answer lets it through.
func (q *query) refuse(c *change) seccomp.Answer {
	if errno := q.Fails(); errno != 0 {
		return seccomp.Answer{Error: errno}
	}
	// Python does without its cache, so nobody need hear of this.
	if strings.Contains(c.Path+"/", "/__pycache__/") && c.terms.Policy.Config.Mode != contract.Warn {
		return seccomp.Answer{Error: unix.EACCES}
	}
	meant := *c
	if !c.Exists && q.looksTemporary(c) && c.tree != "" { // name the file that it is on its way to
		dir, name := filepath.Split(c.Path)
		names := slices.DeleteFunc(originals(name), func(name string) bool { return !files.Exists(dir + name) })
		if names = append(names, q.operandsBeside(c)...); len(names) > 0 {
			meant.Path, meant.rel = dir+names[0], filepath.Join(filepath.Dir(c.rel), names[0])
		}
	}
	a := q.deny(c.terms, meant.explain(q.lift(c.terms, meant.Path)), meant.Path)
	if a.Error == 0 && meant.Path != c.Path {
		c.novelty = temporary
	}
	return a
}

// explain returns the guard's own denial of a change.
func (c *change) explain(lift string) guard.Decision {
	p, e := c.terms.WithLift(lift), c.effect()
	p.Strict = true // the fence has made its own exceptions
	if d := p.Decide(&shell.Reading{Effects: []shell.Effect{e}}); d.Reason != "" {
		return d
	}
	// The guard would let a folder be made or moved there, since a call's files tell it the rest.
	e.Op, e.Reach = shell.Write, shell.Itself
	return p.Decide(&shell.Reading{Effects: []shell.Effect{e}})
}

// denial identifies the refusal of a path for `ratchet allow`.
func (f *fence) denial(path string) string { return files.Key("fence", f.Session, path) }

// lift returns the command with which a person lifts the refusal of a path, or "" if none can.
func (f *fence) lift(t *terms, path string) string {
	if t.InRun || !t.Logs || t.Task.Fault != nil || t.Policy.Config.Mode == contract.Warn {
		return ""
	}
	return command.Program + " allow " + f.denial(path)[:task.DenialID]
}

// takeGrant reports whether a person has lifted the refusal of a path, for this one command.
func (f *fence) takeGrant(t *terms, path string) bool {
	if !f.lifted[path] && f.lift(t, path) != "" && t.Task.TakeGrant(f.denial(path), time.Now()) {
		f.lifted[path] = true
	}
	return f.lifted[path]
}

// deny gives the guard's decision on a request. Path is what a person could lift it for: a file, a
// command line of git's, or "".
func (q *query) deny(t *terms, d guard.Decision, path string) seccomp.Answer {
	if d.Allow && d.Reason == "" {
		return seccomp.Answer{}
	}
	denial := ""
	if path != "" && !d.Allow && d.Rule.Liftable() && q.lift(t, path) != "" {
		if denial = q.denial(path); q.takeGrant(t, path) {
			if q.Op != seccomp.Read {
				q.recorder(t).Approve(path)
			}
			return seccomp.Answer{}
		}
	}
	if time.Since(q.firstRefusal) > time.Hour {
		clear(q.refused)
		clear(q.shown)
		q.firstRefusal = time.Now()
	}
	// A harness that runs under the fence starts each of its commands in a group of its own.
	group := 0
	if q.Ticket != "" {
		_, _, group = seccomp.Family(q.PID)
	}
	if r := (refusal{group, d.Reason}); !q.refused[r] && len(q.refused) < 10_000 {
		if q.refused[r] = true; len(q.refused) <= maxLogged {
			q.log(t, d, denial)
		}
		if q.shown[group]++; q.shown[group] <= maxShown && d.Allow {
			q.tell("warning: " + d.Reason)
		} else if q.shown[group] <= maxShown {
			q.tell("refused: " + d.Reason)
		}
	}
	if d.Allow {
		return seccomp.Answer{}
	}
	return seccomp.Answer{Error: unix.EACCES}
}

func (f *fence) log(t *terms, d guard.Decision, denial string) {
	if call := f.handoff.Call; t.Logs {
		_ = t.Task.Log(task.Event{ // it is refused either way
			Time: time.Now(), Kind: task.KindFence, Session: call.Session, Agent: call.Agent,
			Tool: call.Tool, Input: call.Input, Allow: d.Allow, Rule: d.Rule, Reason: d.Reason,
			Paths: d.Paths, Denial: denial,
		})
	}
}

// summarize says how many refusals were not shown.
func (f *fence) summarize() {
	if more := len(f.refused) - maxShown; more > 0 && f.Ticket == "" {
		f.tell(fmt.Sprintf("and %d more like those; `ratchet log --denied` lists the first %d.", more, maxLogged))
	}
}

// tell writes a line to the command's standard error. A background job's has been given up, and a
// harness's is not what its agent reads, so those go to the process's own.
func (q *query) tell(text string) {
	if q.stderr >= 0 && (q.Ticket == "" || q.Wrapped) {
		q.fence.tell(text)
	} else if own := stderrOf(q.lineage()[0].pid); own >= 0 {
		writeSoon(own, text, func() { _ = unix.Close(int(own)) })
	}
}

func (f *fence) tell(text string) {
	if text != "" && f.stderr >= 0 {
		writeSoon(f.stderr, text, func() {})
	}
}

// writeSoon does not wait long for a pipe that nobody is reading.
func writeSoon(to pipe, text string, then func()) {
	done := make(chan struct{})
	go func() {
		_, _ = to.Write([]byte(line(text))) // the log has it too
		then()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(200 * time.Millisecond):
	}
}

// detach gives up the command's standard error.
func (f *fence) detach() {
	if f.stderr > 2 {
		_ = unix.Close(int(f.stderr))
	}
	f.stderr = -1
}
