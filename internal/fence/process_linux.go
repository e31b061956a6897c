package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/fence/early"
	"ratchet/internal/files"
	"ratchet/internal/seccomp"
)

// This file finds out who has made a call, from /proc.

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
	isIt := func(name string) bool { return strings.HasPrefix(p.name(), name) }
	if len(argv) == 0 || !slices.ContainsFunc([]string{"node", "python", "ruby", "php"}, isIt) {
		return p.name(), argv[min(len(argv), 1):]
	}
	if title := strings.Fields(argv[0]); len(title) > 0 && strings.Join(argv[1:], "") == "" {
		return title[0], title[1:]
	}
	i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if i < 0 || argv[i] == "-c" || argv[i] == "-e" {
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

// isOwn reports whether the process is ratchet's, or a git that does ratchet's work.
func (p *process) isOwn() bool {
	if !p.isGit() {
		return p.table.isOurs(p.exe)
	}
	line := p.lineage()
	for i, a := range line {
		if p.table.isOurs(a.exe) {
			return !a.startsFence() && p.table.role(a.pid) != runsChecks
		} else if !a.isGit() && (i+1 == len(line) || !line[i+1].isGit()) { // git may run sh -c git
			return false
		}
	}
	return false
}

// startsFence reports whether a process of ratchet's is the front process or the supervisor of one.
func (p *process) startsFence() bool {
	_, args := p.program()
	return len(args) > 0 &&
		(args[0] == early.Flag || args[0] == "exec" || strings.HasPrefix(args[0], "shell"))
}

func isAlive(pid int) bool { return files.Exists(procFile(pid, "")) }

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
