package task

import (
	"cmp"
	"slices"

	"ratchet/contract"
	"ratchet/internal/harness"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file has what the gates need to know of tasks.

// JustDone returns the task that ended last, if it was done and HEAD was then
// at head, which is "" before the first commit. Else it returns nil.
func (p *Project) JustDone(head string) *Task {
	var last *Task
	var ended Result
	for _, t := range p.All() {
		if k := t.Contract; k.ServesTree() && k.Tree != p.Repo.Tree {
			continue
		}
		// An unreadable result is skipped: that task has ended, and cannot be repaired.
		if r, _ := t.Result(); r != nil && !r.Time.Before(ended.Time) {
			last, ended = t, *r
		}
	}
	if ended.Outcome != Done || ended.Head != head {
		return nil
	}
	return last
}

// Blame says which files a commit gate is to hold against a task.
type Blame struct {
	// Excused reports whether a file's present content is not the task's work: it was there when
	// the task began, a person has accepted it, another task wrote it, or it is a stray put back.
	// A harness's own notes are excused too.
	Excused func(path string) bool
	// Approved lists the files of which a person has approved some version.
	Approved []string
	// Strays has what the task's own calls have changed out of scope.
	Strays map[string]bool
}

// Blame returns what is known of who changed the files in this work tree.
func (t *Task) Blame(cfg *contract.Config) (b Blame, err error) {
	if err := t.AcceptRunning(cfg); err != nil {
		return b, err
	}
	base, err := t.base()
	if err != nil {
		return b, err
	}
	v, tree := t.view(cfg, t.Store()), t.treeName(t.Repo.Tree)
	defer v.close()
	open, err := v.openFindings()
	if err != nil {
		return b, err
	}
	s, putBack := &snapshot.Survey{Repo: t.Repo}, map[string]bool{}
	b.Strays, b.Approved = map[string]bool{}, t.Approved()
	for _, r := range v.repairs(open) {
		if path := string(r.Path); r.Tree == tree && r.maybeBy == "" && err == nil {
			err = v.journal.Resolve([]*checkpoint.File{r.File})
			putBack[path] = r.Before.ID == s.Print(path).ID
			b.Strays[path] = !putBack[path]
		}
	}
	known, authors := base.Accepted(tree), v.authors()
	rules := t.bounds(cfg, t.Contract, t.Repo.Tree).rules
	b.Excused = func(path string) bool {
		was := known[path]
		return putBack[path] || rules.IsNote(path) && !rules.Forbids(path) ||
			was.ID != "" && s.Print(path).ID == was.ID ||
			!b.Strays[path] && authors(checkpoint.At(tree, path)) != ""
	}
	return b, err
}

// Calling returns the calls that are under way in this work tree, as far as the hook knows.
func (p *Project) Calling() []*checkpoint.Running {
	all, _ := p.Store().AllRunning() // the next review reports one that is unreadable
	return slices.DeleteFunc(all, func(r *checkpoint.Running) bool {
		tree := p.treeName(p.Repo.Tree)
		return r.Overdue || !r.Live() || r.Tree != tree && r.Snapshot(tree) == nil
	})
}

// Committer returns the agent that is making a commit here, if one is known to be: by the variables
// of its shell or, in a harness that sets none, by a running call of `git commit`.
func (p *Project) Committer() *Caller {
	if who := shellCaller(); who != nil {
		return who
	}
	for _, r := range p.Calling() {
		if r.Commits && harness.Get(r.Call.Harness).SessionVar == "" {
			return &Caller{r.Call.Session, r.Call.Agent}
		}
	}
	return nil
}

// Undoer returns the agent that is running `ratchet undo`, if one is.
func (p *Project) Undoer() *Caller {
	shell := shellCaller()
	all, _ := p.Store().AllRunning() // one that is unreadable must not hold up an undo
	all = slices.DeleteFunc(all, func(r *checkpoint.Running) bool {
		return !r.Undoes || r.Overdue || !r.Live()
	})
	if len(all) == 0 {
		return shell
	}
	// The hook's word counts for more than a variable: it knows subagents, and no call can set it.
	rank := func(r *checkpoint.Running) int {
		if shell != nil && shell.Session == r.Call.Session {
			return 1
		}
		return 0
	}
	r := slices.MaxFunc(all, func(a, b *checkpoint.Running) int {
		return cmp.Or(rank(a)-rank(b), a.Call.Time.Compare(b.Call.Time))
	})
	return &Caller{r.Call.Session, r.Call.Agent}
}

func shellCaller() *Caller {
	if session, agent := harness.Caller(); session+agent != "" {
		return &Caller{session, agent}
	}
	return nil
}

// ExcusesPeople reports whether a person's commit is not held to the task. That is so if the task
// excuses others and is some session's: it is bound to one, or one has worked under it.
func (t *Task) ExcusesPeople(cfg *contract.Config) bool {
	h, _ := t.history("") // a log that cannot be read names no session
	delete(h.sessions, "")
	bound := t.Contract.Session+t.Contract.Agent != ""
	return t.ExcusesOthers(cfg) && (bound || len(h.sessions) > 0)
}
