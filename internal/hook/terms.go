package hook

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/task"
)

// This file gives the fence the terms that the hook would hold its caller to.

// A Shell is a place where commands run, and whose they are.
type Shell struct {
	task.Caller
	Exact  bool   // the caller is as the hook knows it, and not as the shell's variables have it
	Ticket string // of a run's spawned child
	Dir    string
	Home   string // where the session started, if that is known
}

func (s Shell) event() *event {
	e := &event{dir: s.Dir, now: time.Now(), fromShell: !s.Exact, ticket: s.Ticket}
	e.Session, e.Agent, e.Home = s.Session, s.Agent, s.Home
	e.Call = guard.Call{Action: guard.Shell, Dir: s.Dir}
	return e
}

// Project returns the project that the shell is in, or nil. A run needs no config, and so may be in
// none; then this is its repository.
func (s Shell) Project() (p *task.Project, usesRatchet bool) {
	if p = s.event().project(); p != nil || s.Ticket == "" {
		return p, p != nil
	}
	if repo, ok := git.At(string(hookstate.Find(s.Dir))); ok {
		p = &task.Project{Root: repo.Tree, Repo: repo}
	}
	return p, false
}

// MayHide reports whether anything is hidden from the shell, or from another in its project. It
// costs much less than finding the terms.
func (s Shell) MayHide(project *task.Project) bool {
	e := s.event()
	c := e.identify(e.run(project), roles.Call{Event: &e.Event, Reading: new(shell.Reading)})
	return c.hasSecrets() || project.HidesAnything()
}

func (c *caller) hasSecrets() bool { return c != nil && c.Terms().Paths.Secret != nil }

// Terms are what a shell's commands are held to, at one time.
type Terms struct {
	Task   *task.Task
	Policy *guard.Policy
	InRun  bool // the caller has a role in a run, and not a task
	Logs   bool // the project has a log to write to
	Hides  bool // the caller may not read everything
	// Sources are files, one of which changes when the terms do, other than by expiring.
	Sources []string

	event  *event
	ruling ruling
}

// Terms returns the shell's terms, or nil if it is unguarded.
func (s Shell) Terms() *Terms {
	project, logs := s.Project()
	if project == nil {
		return nil
	}
	e := s.event()
	// With a write in the project, a role gets its whole policy.
	anyWrite := &shell.Reading{Effects: []shell.Effect{{Op: shell.Write, Path: project.Root}}}
	r, run := ruling{call: roles.Call{Event: &e.Event, Reading: anyWrite}}, e.run(project)
	r.caller, r.task = e.identify(run, r.call), &task.Task{Project: project}
	if !r.caller.takesPart() {
		r.task = project.Lookup(e.holder())
	}
	cfg, err := r.config()
	if err != nil && r.caller == nil && r.task.Unguarded(err) {
		return nil
	} else if err != nil { // the folder may be another tool's
		cfg, logs = &contract.Config{Mode: contract.Enforce}, false
		r.task = &task.Task{Project: project, Fault: err}
	}
	r.policy = e.policy(r, cfg)
	k := r.policy.Contract
	t := &Terms{
		Task: r.task, Policy: r.policy, InRun: r.caller.takesPart(), Logs: logs,
		Hides:   k != nil && len(k.Hide) > 0 || r.caller.hasSecrets(),
		Sources: r.task.Sources(e.holder()), event: e, ruling: r,
	}
	if run != "" {
		t.Sources = append(t.Sources, run.Sources()...)
	}
	if t.InRun {
		t.confine(project.Repo, s.Ticket)
	}
	return t
}

// confine fits a role's policy to all that a process does, and not only to its tool calls.
func (t *Terms) confine(repo git.Repo, ticket string) {
	p, run := t.Policy, t.ruling.caller.Tree
	p.Confined = false // a program must read its own libraries
	if ticket != "" {  // a harness goes on using its folder after the last record
		p.Own = filepath.Join(run, layout.Tickets, ticket)
	}
	isRuns := func(tree string) bool { return tree == run }
	others := slices.DeleteFunc(repo.Trees(t.Task.Root), isRuns)
	state, _ := layout.UserState() // it has the ledger's anchor
	p.Protected = slices.Concat(p.Protected, others, []string{repo.Common, state})
	p.Secret = append(p.Secret, filepath.Join(repo.Dir, layout.RunCopies))
	for _, check := range t.ruling.caller.Sealed { // its criterion lies beside it
		if !filepath.IsAbs(check) {
			check = filepath.Join(run, check)
		}
		p.Secret = append(p.Secret, strings.TrimSuffix(check, filepath.Ext(check))+".toml")
	}
	if t.ruling.caller.Role == roles.Judge { // the commits would tell which side is which
		for _, name := range []string{"objects", "refs", "packed-refs", "logs"} {
			p.Secret = append(p.Secret, filepath.Join(repo.Common, name))
		}
	}
}

// Decide answers as the hook would for a command, but leaves alone what the fence sees for itself:
// opaque programs and unknown targets. It also leaves to the hook what cannot be undone. Lift is
// for [guard.Policy.Lift].
func (t *Terms) Decide(dir, line, lift string) (*shell.Reading, guard.Decision) {
	read, err := shell.Read(shell.Local(), dir, line)
	if err != nil {
		return new(shell.Reading), guard.Decision{Allow: true, Sweep: true}
	}
	known, r := *read, t.ruling
	r.policy = t.WithLift(lift)
	known.Opaque, known.Unread, known.Unresolved, known.Irreversible = nil, nil, nil, nil
	r.call.Reading, r.call.Commands, r.call.Text = &known, command.ParseAll(read.Ratchet), line
	d := t.event.apply(r)
	if d.Allow && !t.InRun && t.event.refusesUndo(r) {
		d = guard.Deny(guard.ForPeople, task.ErrNotOwnCall.Error())
	}
	return read, d
}

// WithLift returns the policy, with the command by which a person would lift its denial.
func (t *Terms) WithLift(lift string) *guard.Policy {
	p := *t.Policy
	p.Lift = lift
	return &p
}

// Answer logs a sweep's report, and returns what to tell the agent, or "".
func (t *Terms) Answer(report task.Report) string {
	t.event.now = time.Now()
	return t.event.answerTo(report).Reason
}
