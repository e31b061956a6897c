package fence

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/access"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/hook"
	"ratchet/internal/plain"
	"ratchet/internal/seccomp"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
)

// This file keeps a fence's terms current, and takes over from the hook.

// A fence holds one command, and all that it starts, to its caller's terms.
type fence struct {
	*Command
	store   *checkpoint.Store  // nil outside a repository
	handoff checkpoint.Handoff // empty but for its Call, if no hook saw the command
	whole   bool               // the handoff is for this command, and not for a line that has it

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

func newFence(c *Command, stderr pipe) *fence {
	return &fence{
		Command: c, stderr: stderr, terms: map[string]*terms{}, gits: map[int]*gitCall{},
		made: map[string]novelty{}, linked: map[seccomp.Inode]string{},
		recorders: map[string]*task.Recorder{}, refused: map[refusal]bool{},
		shown: map[int]int{}, lifted: map[string]bool{},
	}
}

// terms are the hook's, with what is needed to see that they are out of date.
type terms struct {
	*hook.Terms     // nil if the caller is unguarded
	rules           *access.Rules
	stamps          []stamp
	loaded, checked time.Time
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

// in returns the terms for a work tree, or nil. A contract takes longer to replace than the time for
// which they are taken on trust.
func (f *fence) in(tree string) *terms {
	t, now := f.terms[tree], time.Now()
	if t != nil && now.Sub(t.checked) > 500*time.Microsecond {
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
	if t.Terms == nil {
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

// mayNestHiding reports whether a fence that hides files may well be started inside this one. A
// filter cannot be made to stop reads later.
func (f *fence) mayNestHiding() bool {
	text := f.text()
	has := func(word string) bool { return strings.Contains(text, word) }
	if has(command.Program) && slices.ContainsFunc([]string{" exec ", " spawn ", " loop", "--hide"}, has) {
		return true
	}
	return f.home() != nil && slices.ContainsFunc(f.home().Task.Serving(), func(t *task.Task) bool {
		return len(t.Contract.Hide) > 0
	})
}

// takeHandoff finds what the hook has said of the command. Of the calls that it could be, that is
// the one with the most text, and then the latest.
func (f *fence) takeHandoff() {
	letters, call := checkpoint.Letters(f.text()), &f.handoff.Call
	call.Session, call.Agent, call.Tool = f.Session, f.Agent, "exec"
	call.Input, call.Key = plain.Clip(f.text(), 200), files.Key(f.Session, time.Now().String())
	call.Start()
	project, _ := f.Project()
	if project == nil || project.Repo.Dir == "" {
		return
	}
	f.store = project.Store()
	all := slices.DeleteFunc(f.store.Handoffs(f.Session), func(h *checkpoint.Handoff) bool {
		runsThis := !f.Wrapped && strings.Contains(h.Letters, command.Program+"exec") &&
			strings.Contains(h.Letters, letters)
		return !runsThis && (!strings.Contains(letters, h.Letters) || h.Letters == "" && letters != "")
	})
	if len(all) == 0 {
		return
	}
	f.handoff = *slices.MaxFunc(all, func(a, b *checkpoint.Handoff) int {
		return cmp.Or(len(a.Letters)-len(b.Letters), a.Call.Time.Compare(b.Call.Time))
	})
	f.whole = strings.Contains(letters, f.handoff.Letters)
	if f.Home = cmp.Or(string(f.handoff.Home), f.Home); f.whole || !f.Exact {
		f.Caller, f.Exact = task.Caller{Session: f.handoff.Call.Session, Agent: f.handoff.Call.Agent}, true
	}
}

// claim tells the hook that the command is in our hands, and whether it is fenced. If the store is
// read-only, as in some sandboxes, the hook goes on sweeping.
func (f *fence) claim(fenced bool) {
	h := &f.handoff
	claimed := f.whole && f.store.Drop(h) == nil
	if claimed && fenced && h.Sweep == checkpoint.SweepSpare && f.store.DropSnapshots(&h.Call) == nil {
		h.Sweep = checkpoint.SweepSkipped
	}
	if fenced && f.store != nil && (claimed || f.Wrapped && f.Session != "") {
		f.store.SetFenced(f.Session, true)
	}
}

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
