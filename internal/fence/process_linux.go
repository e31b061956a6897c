package fence

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/command"
	"ratchet/internal/fence/early"
	"ratchet/internal/files"
	"ratchet/internal/seccomp"
)

// This file finds out who has made a call, from /proc.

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

func newTable() *table {
	self, _ := os.Executable() // without /proc there is no fence
	return &table{
		ours:  programsBeside(self),
		roles: map[int]role{}, inner: map[int]*fence{}, firstDir: map[int]string{},
		lineages: map[int]lineage{},
	}
}

func programsBeside(exe string) []string {
	return []string{exe, command.Beside(exe, command.Program), command.Beside(exe, command.HookProgram)}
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

type sighting struct {
	*process
	time time.Time
}

// A process is a thread that has made a call, or one of its ancestors.
type process struct {
	table *table
	pid   int
	exe   string
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func (t *table) process(pid int) *process {
	exe, _ := os.Readlink(procFile(pid, "exe")) // "" is no program of ours
	return &process{t, pid, strings.TrimSuffix(exe, " (deleted)")}
}

func (p *process) name() string { return filepath.Base(p.exe) }

func (p *process) isGit() bool { return p.name() == "git" || strings.HasPrefix(p.name(), "git-") }

func (p *process) words(file string) []string {
	data, _ := os.ReadFile(procFile(p.pid, file)) // one that has ended has none
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

func (p *process) argv() []string { return p.words("cmdline") }

// program returns the name of what the process runs, and its arguments. For an interpreter, that is
// the path of its script, or the title that the script has set.
func (p *process) program() (name string, args []string) {
	argv := p.argv()
	interprets := func(name string) bool { return strings.HasPrefix(p.name(), name) }
	if len(argv) == 0 || !slices.ContainsFunc([]string{"node", "bun", "python", "ruby", "php"}, interprets) {
		return p.name(), argv[min(len(argv), 1):]
	}
	if title := strings.Fields(argv[0]); len(title) > 0 && strings.Join(argv[1:], "") == "" {
		return title[0], title[1:]
	}
	i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if i < 0 || argv[i] == "-c" || argv[i] == "-e" || p.name() == "bun" && !strings.Contains(argv[i+1], "/") {
		return p.name(), argv[1:]
	}
	return argv[i+1], argv[i+2:]
}

func (p *process) cwd() string {
	dir, _ := os.Readlink(procFile(p.pid, "cwd")) // "" is in no project
	return dir
}

// lineage returns the whole process that a thread is in, and then its ancestors below the
// supervisor.
func (p *process) lineage() []*process {
	t := p.table
	t.mu.Lock()
	defer t.mu.Unlock()
	// No process id comes round again in so short a time.
	if l := t.lineages[p.pid]; time.Since(l.time) < 50*time.Millisecond && l.all[0].exe == p.exe {
		return l.all
	}
	pid, parent, _ := seccomp.Family(p.pid)
	all := []*process{{t, pid, p.exe}}
	for parent > 1 && parent != seccomp.Self() && len(all) < 1000 {
		all = append(all, t.process(parent))
		_, parent, _ = seccomp.Family(parent)
	}
	if len(t.lineages) > 200 {
		clear(t.lineages)
	}
	t.lineages[p.pid] = lineage{all, time.Now()}
	return all
}

// isOurs reports whether an executable is one of ratchet's two: beside this one, or on PATH.
func (t *table) isOurs(exe string) bool {
	programs := []string{command.Program, command.HookProgram}
	t.mu.Lock()
	defer t.mu.Unlock()
	if name := filepath.Base(exe); !slices.Contains(t.ours, exe) && slices.Contains(programs, name) {
		path, _ := exec.LookPath(name)
		path, _ = filepath.EvalSymlinks(path) // "" if there is none
		return path == exe
	}
	return slices.Contains(t.ours, exe)
}

// isOwn reports whether the process is ratchet's, or a git that does ratchet's work.
func (p *process) isOwn() bool {
	if !p.isGit() {
		return p.table.isOurs(p.exe)
	}
	line := p.lineage()
	for i, a := range line {
		if p.table.isOurs(a.exe) {
			words := a.argv()
			isFence := len(words) > 1 && (words[1] == early.Flag || words[1] == "exec" || strings.HasPrefix(words[1], "shell"))
			return !isFence && p.table.role(a.pid) != runsChecks
		} else if !a.isGit() && (i+1 == len(line) || !line[i+1].isGit()) { // git runs git through sh
			return false
		}
	}
	return false
}

func isAlive(pid int) bool { return files.Exists(procFile(pid, "")) }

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

// startedIn returns the folder in which a git was started.
func (p *process) startedIn() string {
	p.table.mu.Lock()
	defer p.table.mu.Unlock()
	if dir := p.table.firstDir[p.pid]; dir != "" {
		return dir
	}
	return p.cwd()
}

// stderrOf returns a copy of a process's standard error, or -1.
func stderrOf(pid int) pipe {
	handle, err := seccomp.Open(pid)
	if err != nil {
		return -1
	}
	defer func() { _ = unix.Close(handle) }()
	fd, _ := unix.PidfdGetfd(handle, 2, 0)
	return pipe(fd)
}
