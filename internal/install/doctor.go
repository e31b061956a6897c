package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/task"
)

// A Level says how much a finding matters.
type Level string

// The levels. Only Fail means that the guard is not at work.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// A Finding is one thing that the doctor checked.
type Finding struct {
	Subject string `json:"subject"` // "project", or a harness
	Level   Level  `json:"level"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// A Report is all that the doctor found.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

type doctor struct {
	Report
	place          // the project, if there is one
	root    string // of its work tree, or ""
	subject string
	routes  bool             // the project has routing on
	named   []*harness.Facts // on the command line
}

func newDoctor(dir string) *doctor {
	d := &doctor{Report: Report{OK: true}, subject: "project"}
	if project, err := inProject(dir); err == nil {
		d.place, d.root = project, project.repo.Tree
	}
	return d
}

func (d *doctor) add(level Level, detail, fix string) {
	d.OK = d.OK && level != Fail
	d.Findings = append(d.Findings, Finding{d.subject, level, detail, fix})
}

// Doctor checks the project that dir is in, and the hooks of the named targets, or of all that
// have any. It changes nothing.
func Doctor(dir string, named []*harness.Facts) Report {
	d := newDoctor(dir)
	d.checkProject(dir)
	d.checkGitVersion()
	targets, installed, detected := named, 0, Detect()
	d.named = named
	if named == nil {
		targets = Targets()
	}
	for _, h := range targets {
		d.subject = h.ID
		switch fix := runInstall(h.ID); {
		case installerOf(h).check(d, h):
			installed++
			d.checkFence(h)
		case named != nil:
			d.add(Fail, "the hook is not installed", fix)
		case slices.Contains(detected, h):
			d.add(Warn, h.Title+" is on this machine, and the hook is not installed for it", fix)
		}
	}
	d.subject = "project"
	if installed == 0 && named == nil {
		d.add(Fail, "the hook is not installed for any harness", "run `ratchet install`")
	}
	return d.Report
}

// CanHookRun reports whether the harness of that name can hold a run's agents to their roles, and
// has the hook: for the user, or in the project that dir is in.
func CanHookRun(dir, id string) bool {
	h := harness.Get(id)
	d := newDoctor(dir)
	return h.LoopEvents != nil && (d.hookSources(h) != nil || d.hasPlugin(h))
}

func (d *doctor) checkProject(dir string) {
	p, cfg, err := task.Open(dir)
	if err != nil {
		d.add(Fail, err.Error(), "")
		return
	}
	d.add(OK, fmt.Sprintf("the config is valid, in %s mode", cfg.Mode), "")
	if routing, err := cfg.Routing(); err != nil {
		d.add(Fail, "no prompt gets a task, because of "+err.Error(), "fix that section")
	} else {
		d.routes = routing.Enabled
		d.suggestKeys(cfg, routing)
	}
	if _, err := p.Repo.Status(); err != nil {
		d.add(Fail, "the sweep cannot run: "+err.Error(), "repair the repository")
	}
	if f, err := os.CreateTemp(filepath.Join(p.Root, layout.State), files.TempPrefix); err != nil {
		d.add(Fail, "the guard cannot keep its records: "+err.Error(),
			"make "+layout.State+" writable")
	} else {
		_ = errors.Join(f.Close(), os.Remove(f.Name()))
	}
}

// suggestKeys names those that `init` writes, and that a config from an earlier release lacks.
func (d *doctor) suggestKeys(cfg *contract.Config, routing *contract.Routing) {
	for _, key := range []struct {
		absent         bool
		without, toAdd string
	}{
		{cfg.Others == "", "`done` refuses changes that the task did not make", `"others": "report"`},
		{cfg.Outside == "", "a write outside the scope is denied without asking you", `"outside": "ask"`},
		{cfg.Irreversible == "", "commands that cannot be undone are let through", `"irreversible": "ask"`},
		{cfg.Route == nil, "a prompt starts no task",
			`"route": {"enabled": true, "reopen": true, "fallback": {"profile": "default"}}`},
		{routing.Enabled && !bytes.Contains(bytes.ToLower(cfg.Route), []byte(`"reopen"`)),
			"an agent that writes after `done` gets no new task", `"reopen": true, in "route",`},
	} {
		if key.absent {
			d.add(Warn, "the config lacks a newer key, so "+key.without,
				"add "+key.toAdd+" to "+layout.Config)
		}
	}
}

// A source is a file that a harness may load our hook from.
type source struct {
	adapters.Hooks
	path, file string // in full, and as it is shown
	data       []byte
	ofUser     bool // it applies in every project
	managed    bool // by an administrator
	program    string
}

// sources returns those of a harness's files that exist, the user's own first.
func (d *doctor) sources(h *harness.Facts) (all []source) {
	var paths []string
	for _, name := range append([]string{h.User}, h.UserOthers...) {
		paths = append(paths, inHome(h, name))
	}
	users, root := len(paths), d.root
	if h.FromMainTree {
		root = cmp.Or(d.repo.Main(), root)
	}
	for _, name := range append([]string{h.Shared, h.Local}, h.Others...) {
		if root != "" && name != "" {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	for i, path := range paths {
		data, err := files.ReadSmall(path, maxSettings)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			d.add(Fail, d.rel(path)+" is unreadable: "+err.Error(), "fix that file")
		} else if len(data) > 0 {
			all = append(all, source{path: path, file: d.rel(path), data: data, ofUser: i < users})
		}
	}
	return all
}

// runInstall returns the advice to install for a target, which flags may follow.
func runInstall(target string) string { return "run `ratchet install --harness " + target + "`" }

// reinstall returns the advice that writes the source again.
func (d *doctor) reinstall(s source) string {
	switch {
	case s.managed:
		return askAdmin + "update the hooks in " + s.file
	case s.ofUser:
		return runInstall(d.subject + " --user")
	case s.program == command.HookProgram:
		return runInstall(d.subject + " --shared")
	}
	return runInstall(d.subject)
}

// try checks that a source's program exists, and answers the harness's payloads when run by line.
func (d *doctor) try(h *harness.Facts, s source, line string) {
	fix := buildAdvice + ", then " + d.reinstall(s) + " here"
	if _, err := exec.LookPath(s.program); err != nil {
		d.add(Fail, s.file+" runs "+s.program+
			", which is missing or not executable, so every tool call is denied", fix)
	} else if err := probe(h, line); err != nil {
		d.add(Fail, "the hook in "+s.file+" does not work: "+err.Error(), fix)
	} else {
		d.add(OK, "the hook in "+s.file+" denied a write and passed a read, sent as "+
			h.Title+" sends them", "")
	}
}

// checkLoading checks the settings that decide whether the harness loads its sources at all.
// UserHook says that the user's own hook is known to run.
func (d *doctor) checkLoading(h *harness.Facts, sources []source, userHook bool) {
	for _, s := range h.Off {
		harmless := s.ProjectOnly && userHook
		if s.Var != "" && s.Holds(os.Getenv(s.Var)) && !harmless {
			d.add(Fail, s.Var+" is set, so "+h.Title+" skips the hook", "unset it")
		}
	}
	inProject := slices.ContainsFunc(sources, func(s source) bool { return !s.ofUser })
	if d.root != "" && h.Trust.File != "" {
		d.checkTrust(h, inProject, userHook)
	}
	if h.RootOnly && !userHook {
		d.add(Warn, h.Title+" loads a project's hook only when it is started at the root, "+
			"and says nothing elsewhere", runInstall(h.ID+" --user"))
	}
}
