package fence

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/hook"
	"ratchet/internal/seccomp"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
)

// This file keeps a fence's terms current.

// A fence holds one command, and all that it starts, to its caller's terms.
type fence struct {
	*order
	store   *checkpoint.Store  // only in the front process; nil outside a repository
	handoff checkpoint.Handoff // empty but for its Call, if no hook saw the command

	terms     map[string]*terms // by work tree; "" is where the command began
	ignores   ignores
	gits      map[int]*gitCall
	made      map[string]novelty
	linked    map[seccomp.Inode]string  // the first name of each file that the command has linked
	lifted    map[string]bool           // what `ratchet allow` has let through
	recorders map[string]*task.Recorder // by task
	allowed   map[int]allowedCall       // by thread
	sweepFor  []int                     // the processes that a sweep is waiting for

	stderr   pipe // -1 once nobody reads it
	refusals refusals
	noticed  bool // it has been told of a file with no copy
}

func newFence(o *order, stderr pipe) *fence {
	return &fence{
		order: o, stderr: stderr, terms: map[string]*terms{}, gits: map[int]*gitCall{},
		made: map[string]novelty{}, linked: map[seccomp.Inode]string{}, lifted: map[string]bool{},
		recorders: map[string]*task.Recorder{}, allowed: map[int]allowedCall{},
	}
}

// terms are the hook's, with what is needed to see that they are out of date.
type terms struct {
	*hook.Terms           // nil if the caller is unguarded
	rules                 *access.Rules
	task                  string // the latest that was open
	stamps                []stamp
	loaded, checked, used time.Time
}

// A stamp changes when its file does. It is zero for one that is not there.
type stamp struct {
	inode uint64
	size  int64
	time  unix.Timespec
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}
	}
	return stamp{st.Ino, st.Size, st.Ctim}
}

func stamps(paths []string) []stamp {
	all := make([]stamp, len(paths))
	for i, path := range paths {
		all[i] = stampOf(path)
	}
	return all
}

// isCurrent checks the terms' files, except that in a burst of requests it does so every 5 ms.
func (t *terms) isCurrent(now time.Time) bool {
	inBurst := now.Sub(t.used) < 200*time.Microsecond && now.Sub(t.checked) < 5*time.Millisecond
	if t.used = now; now.Sub(t.loaded) > time.Second { // a contract also expires
		return false
	} else if inBurst || t.Terms == nil {
		return true
	}
	t.checked = now
	return slices.Equal(t.stamps, stamps(t.Sources))
}

func (t *terms) expire() { t.loaded = time.Time{} }

func (t *terms) forbids(rel string) bool { return t.rules.Check(access.Write, rel).Refuses() }

// in returns the terms for a work tree, or nil.
func (f *fence) in(tree string) *terms {
	t, now := f.terms[tree], time.Now()
	if t == nil || !t.isCurrent(now) {
		t = f.load(tree, now)
	}
	if t.Terms == nil {
		return nil
	}
	return t
}

func (f *fence) load(tree string, now time.Time) *terms {
	shell, earlier := f.Shell, f.terms[tree]
	shell.Dir = cmp.Or(tree, f.Dir, f.Home, "/")
	t := &terms{Terms: shell.Terms(), loaded: now, checked: now}
	if f.terms[tree] = t; t.Terms == nil {
		return t
	}
	p := t.Policy
	t.stamps, t.rules = stamps(t.Sources), p.Rules(p.Config, p.Contract)
	f.Home = cmp.Or(f.Home, t.Task.Repo.Tree) // the folder may be removed, or become a repository
	// No task is not another task: a `git clean` takes the records away for a moment.
	if t.task = t.Task.ID; earlier != nil && t.task == "" {
		t.task = earlier.task
	} else if earlier != nil && earlier.task != t.task {
		f.dropGrants()
		f.refusals = refusals{}
	}
	return t
}

func (f *fence) home() *terms { return f.in("") }

// at returns the terms for a path, and where that is. Tree is "" outside the project.
func (f *fence) at(path string) (t *terms, tree, rel string) {
	if t = f.home(); t == nil {
		return nil, "", ""
	}
	for _, dir := range t.Policy.Trees {
		if below, ok := files.Under(dir, path); ok && len(dir) > len(tree) {
			tree, rel = dir, below
		}
	}
	if tree != "" && tree != t.Task.Repo.Tree && !t.InRun { // it may have a task of its own
		t = cmp.Or(f.in(tree), t)
	}
	return t, tree, rel
}

// holds reports whether a command of ratchet's that runs in dir would act on the fence's project.
func (f *fence) holds(dir string) bool {
	t, there := f.home(), task.Find(dir)
	return t != nil && (there != nil && there.Root == t.Task.Root ||
		there == nil && files.Within(t.Task.Root, dir))
}

func (f *fence) hides() bool { return f.home() != nil && f.home().Hides }
