package task

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// A Caller is who a contract is looked up for. Either part may be empty.
type Caller struct{ Session, Agent string }

// A Task is one contract and its folder. With no ID it stands for the time between tasks, which
// has a log and sweeps but no contract.
type Task struct {
	*Project
	ID       string
	Contract *contract.Contract // nil if there is none, or if it has a Fault
	Fault    error

	site *guard.Site // found on first use
}

func (t *Task) file(parts ...string) string {
	if t.ID == "" {
		return t.path(layout.Idle, filepath.Join(parts...))
	}
	return t.path(layout.Tasks, t.ID, filepath.Join(parts...))
}

// pointer returns the file that holds the id of that caller's own task. For a caller with no ids,
// that is the task of a linked work tree, or with none the current one. A work tree goes by the
// name of its git folder, which stays when it is moved.
func (p *Project) pointer(c Caller, tree string) string {
	switch {
	case c.Agent != "":
		return p.path(layout.Agents, files.Key(c.Agent))
	case c.Session != "":
		return p.path(layout.Sessions, files.Key(c.Session))
	case tree != "":
		repo, _ := git.At(tree) // one that is gone has no task
		return p.path(layout.Trees, files.Key(filepath.Base(repo.Dir)))
	}
	return p.path(layout.Current)
}

func (p *Project) pointerTo(c *contract.Contract) string {
	return p.pointer(Caller{c.Session, c.Agent}, c.Tree)
}

// Sources returns the files that a caller's task and its config are found from.
func (t *Task) Sources(c Caller) []string {
	return []string{
		t.pointer(Caller{Agent: c.Agent}, ""), t.pointer(Caller{Session: c.Session}, ""),
		t.path(layout.Current), t.path(layout.Trees), t.path(layout.Config),
		t.file(layout.Contract), t.file(layout.Result), filepath.Join(t.Repo.Common, "worktrees"),
	}
}

// Lookup returns the agent's task, else the session's, else the work tree's, else the current one.
func (p *Project) Lookup(c Caller) *Task {
	for i, who := range [...]Caller{{Agent: c.Agent}, {Session: c.Session}} {
		if who == (Caller{}) {
			continue
		}
		t := p.follow(p.pointer(who, ""))
		if t == nil {
			continue
		}
		if t.Contract.Routed() { // a task for every session outranks it
			if shared := p.shared(); shared != nil {
				return shared
			}
		}
		// A subagent's own pointer applies, whichever session the harness reports for it.
		if k := t.Contract; k == nil || i == 0 || serves(k, c) {
			return t
		}
	}
	if t := p.shared(); t != nil && (t.Contract == nil || serves(t.Contract, c)) {
		return t
	}
	return &Task{Project: p}
}

func serves(k *contract.Contract, c Caller) bool {
	return k.Agent == "" && (k.Session == "" || k.Session == c.Session)
}

// shared returns the task that serves every session in this work tree, or nil. A linked work tree
// with none of its own has that of the one where the session started, or else the current one.
func (p *Project) shared() *Task {
	if p.Repo.Tree != p.Root {
		for _, tree := range [...]string{p.Repo.Tree, p.Home} {
			if tree == "" || tree == p.Root {
				continue
			}
			if t := p.follow(p.pointer(Caller{}, tree)); t != nil {
				return t
			}
		}
	}
	return p.follow(p.pointer(Caller{}, ""))
}

// follow returns the open task that a pointer names, or nil.
func (p *Project) follow(pointer string) *Task {
	data, err := files.ReadSmall(pointer, 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	id := strings.TrimSpace(string(plain.TrimBOM(data)))
	if err != nil || !validID(id) {
		name, _ := files.Under(p.Root, pointer)
		fault := integrity.Errorf("%s names no task; a person must run `ratchet task start`", name)
		return &Task{Project: p, Fault: fault}
	}
	t := p.load(id)
	if !t.ended() {
		return t
	}
	// A crash may have come after the task ended, and before the pointer went back to its parent.
	if r, _ := t.Result(); r != nil && validID(r.Resumed) {
		if t = p.load(r.Resumed); t.Contract != nil && !t.ended() {
			return t
		}
	}
	return nil
}

func validID(id string) bool {
	const letters = "0123456789abcdefghijklmnopqrstuvwxyz-"
	return id != "" && len(id) < 64 && strings.Trim(id, letters) == ""
}

// load returns a task or, for "", the time between tasks.
func (p *Project) load(id string) *Task {
	t := &Task{Project: p, ID: id}
	if id == "" {
		return t
	}
	data, err := files.ReadSmall(t.file(layout.Contract), maxConfig)
	if err == nil {
		t.Contract, err = contract.Parse(data)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("it is missing")
	case err == nil && t.Contract.ID != id:
		err = contract.ErrAltered
	}
	if err != nil {
		t.Contract = nil
		t.Fault = integrity.Errorf("the contract of task %s is unusable: %s; a person must run "+
			"`ratchet task start` for a new one", id, plain.Clip(err.Error(), 120))
	}
	return t
}

// ByID returns a task, open or not.
func (p *Project) ByID(id string) (*Task, error) {
	if !validID(id) || !files.Exists(p.path(layout.Tasks, id)) {
		return nil, fmt.Errorf("there is no task %q; `ratchet task list` shows them",
			plain.Clip(id, 40))
	}
	t := p.load(id)
	if t.Contract != nil {
		t.Project = p.In(p.treePath(t.Contract.Tree))
	}
	return t, nil
}

// All returns every task that has a contract, open or not, oldest first.
func (p *Project) All() (tasks []*Task) {
	entries, _ := os.ReadDir(p.path(layout.Tasks)) // none yet
	for _, e := range entries {
		if t := p.load(e.Name()); t.Contract != nil {
			tasks = append(tasks, t)
		}
	}
	byAge := func(a, b *Task) int { return a.Contract.Created.Compare(b.Contract.Created) }
	slices.SortFunc(tasks, byAge)
	return tasks
}

// open returns the tasks that have a contract and have not ended, oldest first.
func (p *Project) open() []*Task { return slices.DeleteFunc(p.All(), (*Task).ended) }

// Bound returns the open tasks that serve only one session or agent.
func (p *Project) Bound() []*Task {
	return slices.DeleteFunc(p.Serving(), func(t *Task) bool {
		return t.Contract.Session+t.Contract.Agent == ""
	})
}

// Serving returns the open tasks that are not waiting for another to end.
func (p *Project) Serving() (tasks []*Task) {
	for _, pointer := range p.pointers() {
		t := p.follow(pointer)
		// A subagent's pointer may lead to its session's task.
		if t != nil && t.Contract != nil &&
			(t.Contract.ServesTree() || p.pointerTo(t.Contract) == pointer) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// HidesAnything reports whether any task that is in force hides a path.
func (p *Project) HidesAnything() bool {
	return slices.ContainsFunc(p.pointers(), func(pointer string) bool {
		// Most contracts need not be decoded. One that has ended may lead to its parent.
		id, _ := os.ReadFile(pointer)
		terms, _ := os.ReadFile(p.path(layout.Tasks, string(bytes.TrimSpace(id)), layout.Contract))
		if !bytes.Contains(terms, []byte(`"hide"`)) && !bytes.Contains(terms, []byte(`"parent"`)) {
			return false
		}
		t := p.follow(pointer)
		return t != nil && t.Contract != nil && len(t.Contract.Hide) > 0
	})
}

func (p *Project) pointers() []string {
	all := []string{p.path(layout.Current)}
	for _, dir := range []string{layout.Trees, layout.Sessions, layout.Agents} {
		entries, _ := os.ReadDir(p.path(dir)) // none yet
		for _, e := range entries {
			all = append(all, p.path(dir, e.Name()))
		}
	}
	return all
}

// Adopt makes a session's task serve a subagent that has a session of its own.
func (p *Project) Adopt(session, agent string) error {
	t := p.follow(p.pointer(Caller{Session: session}, ""))
	if session == "" || agent == "" || t == nil || t.ID == "" {
		return nil
	}
	return t.point(p.pointer(Caller{Agent: agent}, ""))
}

func (t *Task) point(file string) error { return files.Write(file, []byte(t.ID+"\n"), 0o644) }

// Need returns an error, with the next step, unless the task has a contract.
func (t *Task) Need() error {
	switch {
	case t.Fault != nil:
		return t.Fault
	case t.Contract == nil && len(t.Bound()) > 0:
		return errors.New("each open task is bound to a session or an agent; " +
			"add --session or --agent, with an id that `ratchet status` lists")
	case t.Contract == nil:
		return errors.New("no task is open; start one with " +
			"`ratchet task start --goal \"...\" --scope \"GLOB\"`")
	}
	return nil
}
