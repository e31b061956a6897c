package fence

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/seccomp"
	"ratchet/internal/task"
)

// This file words a refusal, tells the agent of it and logs it.

// How many of one command's refusals are shown, and logged. A background job gets as many again for
// each task, and each hour.
const maxShown, maxLogged = 3, 50

// refusals are those that a fence has made lately.
type refusals struct {
	since time.Time
	seen  map[refusal]bool
	count map[int]int // for each group
}

// A refusal is told once to a process group, which is 0 for the whole command.
type refusal struct {
	group  int
	reason string
}

// add reports whether to show a refusal, and whether to log it.
func (r *refusals) add(next refusal) (show, log bool) {
	if time.Since(r.since) > time.Hour {
		*r = refusals{time.Now(), map[refusal]bool{}, map[int]int{}}
	}
	if r.seen[next] || len(r.seen) >= 10_000 {
		return false, false
	}
	r.seen[next] = true
	r.count[next.group]++
	return r.count[next.group] <= maxShown, len(r.seen) <= maxLogged
}

// refuse answers a change that the rule does not allow. In warn mode, or if a person has lifted the
// refusal, the answer lets it through.
func (q *query) refuse(c *change) seccomp.Answer {
	if errno := q.Fails(); errno != 0 {
		return seccomp.Answer{Error: errno}
	}
	enforces := c.terms.Policy.Config.Mode != contract.Warn
	if enforces && strings.Contains(c.Path+"/", "/__pycache__/") {
		return seccomp.Answer{Error: unix.EACCES} // Python does without, so nobody need hear of it
	}
	meant := q.meant(c)
	a := q.deny(c.terms, meant.explain(q.lift(c.terms, meant.Path)), meant.Path)
	if a.Error == 0 && meant.Path != c.Path {
		c.novelty = temporary
	}
	return a
}

// meant returns the change that a refusal should name: for a temporary file, that to the file that
// it is for.
func (q *query) meant(c *change) *change {
	if c.Exists || c.isFolder || c.tree == "" || !q.looksTemporary(c) {
		return c
	}
	for _, name := range append(existingOriginals(c.Path), q.operandsBeside(c)...) {
		other := *c
		other.Path = filepath.Join(filepath.Dir(c.Path), name)
		if other.explain("").Reason != "" {
			return &other
		}
	}
	return c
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

// deny gives the guard's decision on a request. What is that for which a person could lift it: a
// path, a git command, or "".
func (q *query) deny(t *terms, d guard.Decision, what string) (a seccomp.Answer) {
	verb, denial := "warning: ", ""
	if !d.Allow {
		verb, a.Error = "refused: ", unix.EACCES
	}
	switch {
	case d.Reason == "":
		return a
	case d.Allow || !d.Rule.Liftable() || q.lift(t, what) == "":
	case !q.takeGrant(t, what):
		denial = q.denial(what)
	case q.Op != seccomp.Read:
		q.recorder(t).Approve(what)
		fallthrough
	default:
		return seccomp.Answer{}
	}
	group := 0
	if q.Ticket != "" { // a harness starts each of its commands in a group of its own
		_, _, group = seccomp.Family(q.PID)
	}
	show, log := q.refusals.add(refusal{group, d.Reason})
	if log {
		q.log(t, d, denial)
	}
	if show {
		q.tell(verb + d.Reason)
	}
	return a
}

func unrecorded(err error) guard.Decision {
	return guard.Deny(guard.Unreadable, "the fence cannot keep its records ("+
		files.Advise(err.Error())+"). Ask the user to run `ratchet doctor`.")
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
	if more := f.refusals.count[0] - maxShown; more > 0 {
		f.tell(fmt.Sprintf("and %d more like those; `ratchet log --denied` lists the first %d.",
			more, maxLogged))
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
