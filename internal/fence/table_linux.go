package fence

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ratchet/internal/command"
)

// This file has what a supervisor remembers of processes.

// A role is what one of ratchet's own processes is doing.
type role uint8

const (
	ownProgram role = iota // it, and the git that it runs, may write its files
	runsChecks             // its children are fenced, git too
	drivesRun              // its children are the run's checks and agents, and answer to the run
)

// A table is what a supervisor knows of the processes below it.
type table struct {
	last atomic.Pointer[sighting]

	mu       sync.Mutex
	ours     []string // the paths of ratchet's programs
	roles    map[int]role
	inner    map[int]*fence // by the supervisor that each was started with
	firstDir map[int]string // of each git that has moved to its work tree's root
	lineages map[int]lineage
}

type lineage struct {
	all  []*process
	time time.Time
}

type sighting struct {
	*process
	time time.Time
}

func newTable() *table {
	self, _ := os.Executable() // without /proc there is no fence
	return &table{
		ours:  programsBeside(self),
		roles: map[int]role{}, inner: map[int]*fence{}, firstDir: map[int]string{},
		lineages: map[int]lineage{},
	}
}

func programsBeside(exe string) []string {
	return []string{
		exe, command.Beside(exe, command.Program), command.Beside(exe, command.HookProgram),
	}
}

// caller returns the process that has made a call. It asks /proc less often in a burst of calls,
// since no program starts within so short a time.
func (t *table) caller(pid int) *process {
	last := t.last.Load()
	if last == nil || last.pid != pid || time.Since(last.time) > 200*time.Microsecond {
		last = &sighting{t.process(pid), time.Now()}
		t.last.Store(last)
	}
	return last.process
}

// isOurs reports whether an executable is one of ratchet's two: beside this one, or on PATH.
func (t *table) isOurs(exe string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := filepath.Base(exe)
	if slices.Contains(t.ours, exe) {
		return true
	} else if name != command.Program && name != command.HookProgram {
		return false
	}
	path, _ := exec.LookPath(name)
	path, _ = filepath.EvalSymlinks(path) // "" if there is none
	return path == exe
}

func dropEnded[V role | string | *gitCall](byPID map[int]V) {
	maps.DeleteFunc(byPID, func(pid int, _ V) bool { return !isAlive(pid) })
}

func (t *table) role(pid int) role {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.roles[pid]
}

func (t *table) setRole(pid int, r role) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if dropEnded(t.roles); r != ownProgram {
		t.roles[pid] = r
	}
}

// isPlain reports whether every process is held by the supervisor's own fence alone.
func (t *table) isPlain() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	dropEnded(t.roles)
	return len(t.inner)+len(t.roles) == 0
}

func (t *table) fenceAt(pid int) *fence {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inner[pid]
}

// addFence notes an inner fence. It may be that of another installation, as in ratchet's own tests.
func (t *table) addFence(supervisor *process, f *fence) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inner[supervisor.pid] = f; !slices.Contains(t.ours, supervisor.exe) {
		t.ours = append(t.ours, programsBeside(supervisor.exe)...)
	}
}

// prune forgets the inner fences whose processes have all ended.
func (t *table) prune() (living, gone []*fence) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for pid, f := range t.inner {
		if isAlive(pid) {
			living = append(living, f)
		} else {
			gone = append(gone, f)
			delete(t.inner, pid)
		}
	}
	return living, gone
}

func (t *table) noteChdir(p *process, from string) {
	if !p.isGit() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if dropEnded(t.firstDir); t.firstDir[p.pid] == "" {
		t.firstDir[p.pid] = from
	}
}
