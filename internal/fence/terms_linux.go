package fence

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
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

	terms   map[string]*terms // by work tree; "" is where the command began
	ignores ignores
	gits    map[int]*gitCall
	// made has the ignored and temporary files that the command has made, and may go on changing.
	made      map[string]novelty
	linked    map[seccomp.Inode]string // the first name of each file that the command has linked
	recorders map[string]*task.Recorder
	sweepFor  []int // the processes that a sweep is waiting for
	flushed   bool  // the journal has all that there is

	stderr       pipe             // -1 once nobody reads it
	refused      map[refusal]bool // since firstRefusal
	firstRefusal time.Time
	shown        map[int]int     // how many of those each group has met
	noticed      bool            // it has been told of a file with no copy
	lifted       map[string]bool // the paths that `ratchet allow` has let through
}

func newFence(o *order, stderr pipe) *fence {
	return &fence{
		order: o, stderr: stderr, terms: map[string]*terms{}, gits: map[int]*gitCall{},
		made: map[string]novelty{}, linked: map[seccomp.Inode]string{},
		recorders: map[string]*task.Recorder{}, refused: map[refusal]bool{},
		shown: map[int]int{}, lifted: map[string]bool{},
	}
}

// terms are the hook's, with what is needed to see that they are out of date.
type terms struct {
	*hook.Terms           // nil if the caller is unguarded
	rules                 *access.Rules
	stamps                []stamp
	loaded, checked, used time.Time
}

type stamp struct {
	inode uint64
	time  unix.Timespec
}

func stamps(paths []string) []stamp {
	all := make([]stamp, len(paths))
	for i, path := range paths {
		var st unix.Stat_t
		if unix.Stat(path, &st) == nil {
			all[i] = stamp{st.Ino, st.Ctim}
		}
	}
	return all
}

// in returns the terms for a work tree, or nil. They are checked at each request, except that in a
// burst of requests they may be 5 ms old.
func (f *fence) in(tree string) *terms {
	t, now := f.terms[tree], time.Now()
	if t != nil && (now.Sub(t.used) > 200*time.Microsecond || now.Sub(t.checked) > 5*time.Millisecond) {
		if t.checked = now; now.Sub(t.loaded) > time.Second ||
			t.Terms != nil && !slices.Equal(t.stamps, stamps(t.Sources)) {
			t = nil
		}
	}
	if t == nil {
		shell := f.Shell
		shell.Dir = cmp.Or(tree, f.Dir, f.Home, "/")
		t = &terms{Terms: shell.Terms(), loaded: now, checked: now}
		if f.terms[tree] = t; t.Terms != nil {
			t.stamps, t.rules = stamps(t.Sources), t.Policy.Rules(t.Policy.Config, t.Policy.Contract)
			if f.Home == "" { // the folder may be removed, or become a repository
				f.Home = t.Task.Repo.Tree
			}
		}
	}
	if t.used = now; t.Terms == nil {
		return nil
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

// granted reports whether the hook has let the call change a path, whatever the contract says.
func (f *fence) granted(path string, removes bool) bool {
	for _, g := range f.handoff.Paths {
		if string(g) == path || removes && files.Within(string(g), path) {
			return true
		} else if ok, _ := filepath.Match(string(g), path); ok && strings.Contains(string(g), "*") {
			return true
		}
	}
	return false
}
