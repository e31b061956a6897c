package install

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/kit"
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
	root    string // of the work tree, or ""
	subject string
	routes  bool             // the project has routing on
	named   []adapters.Setup // on the command line
}

func (d *doctor) add(level Level, detail, fix string) {
	d.OK = d.OK && level != Fail
	d.Findings = append(d.Findings, Finding{d.subject, level, detail, fix})
}

// Doctor checks the project that dir is in, and the hooks of the harnesses, or
// of those that have any if none is named. It changes nothing.
func Doctor(dir string, named []adapters.Setup) Report {
	d := &doctor{Report: Report{OK: true}, subject: "project", named: named}
	if place, err := InProject(dir); err == nil {
		d.root = place.repo.Tree
	}
	d.project(dir)
	setups, checked, found := named, 0, Detect()
	if len(named) == 0 {
		setups = Targets()
	}
	for _, setup := range setups {
		d.subject = string(setup.Harness)
		detected := slices.ContainsFunc(found, func(s adapters.Setup) bool { return s.Harness == setup.Harness })
		switch fix := "run `ratchet install --harness " + d.subject + "`"; {
		case installerOf(setup.Harness).check(d, setup):
			checked++
		case len(named) > 0:
			d.add(Fail, "the hook is not installed", fix)
		case detected:
			d.add(Warn, setup.Title+" is on this machine, and the hook is not installed for it", fix)
		}
	}
	if checked == 0 && len(named) == 0 {
		d.subject = "project"
		d.add(Fail, "the hook is not installed for any harness", "run `ratchet install`")
	}
	return d.Report
}

func (d *doctor) checkHooksAndKit(setup adapters.Setup) bool {
	own := d.hooks(setup)
	if len(own) > 0 {
		d.harness(setup, own)
	}
	return len(own) > 0
}

func (d *doctor) project(dir string) {
	p, cfg, err := task.Open(dir)
	if err != nil {
		d.add(Fail, err.Error(), "")
		return
	}
	d.add(OK, fmt.Sprintf("the config is valid, in %s mode", cfg.Mode), "")
	d.routeSection(cfg)
	if _, err := p.Repo.Status(); err != nil {
		d.add(Fail, "the sweep cannot run: "+err.Error(), "mend the repository, or install git 2.38 or later")
	}
	if f, err := os.CreateTemp(filepath.Join(p.Root, ".ratchet"), ".tmp-"); err != nil {
		d.add(Fail, "the guard cannot keep its records: "+err.Error(), "make .ratchet writable")
	} else {
		_ = errors.Join(f.Close(), os.Remove(f.Name()))
	}
}

// A source is a settings file that has our hooks.
type source struct {
	adapters.Hooks
	file   string
	ofUser bool
}

// hooks returns the harness's own files that have our hook, and reports those
// that are broken or turn hooks off.
func (d *doctor) hooks(setup adapters.Setup) []source {
	sources, problems := d.read(setup)
	for _, problem := range problems {
		d.add(Fail, problem, "mend that file")
	}
	return sources
}

// settings returns the files that a harness may have been installed into, the user's first.
func (d *doctor) settings(setup adapters.Setup) []string {
	paths := []string{filepath.Join(setup.Home(os.Getenv), setup.User)}
	if d.root != "" {
		paths = append(paths, filepath.Join(d.root, setup.Shared), filepath.Join(d.root, setup.Local))
	}
	return paths
}

func (d *doctor) read(setup adapters.Setup) (sources []source, problems []string) {
	for i, path := range d.settings(setup) {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
			continue
		}
		s := source{file: path, ofUser: i == 0}
		if rel, ok := files.Under(d.root, path); ok {
			s.file = rel
		}
		if err == nil {
			s.Hooks, err = adapters.ReadHooks(data)
		}
		switch {
		case err != nil:
			problems = append(problems, fmt.Sprintf("%s is skipped, hooks and all: %v", s.file, err))
		case s.Disabled:
			problems = append(problems, s.file+" sets disableAllHooks")
		}
		if len(s.Programs) > 0 {
			sources = append(sources, s)
		}
	}
	return sources, problems
}

func (d *doctor) harness(setup adapters.Setup, own []source) {
	fix := ""
	for _, s := range own {
		reinstall := "`ratchet install --harness " + d.subject
		switch program := s.Programs[adapters.Before]; {
		case s.ofUser:
			reinstall += " --user"
		case program == adapters.HookProgram:
			reinstall += " --shared"
		}
		d.source(setup, s, reinstall+"`")
		fix = "run " + reinstall + "`"
	}
	d.kit(setup, own, fix)
	d.routeHooks(setup, own, fix)
	loaded := own
	if setup.Harness == adapters.Grok {
		also, _ := d.read(claudeSetup()) // Grok runs Claude Code's hooks too
		loaded = slices.Concat(also, own)
	}
	for _, s := range loaded[1:] {
		if s.Programs[adapters.Before] != loaded[0].Programs[adapters.Before] {
			d.add(Warn, fmt.Sprintf("%s and %s name different programs, so the hook fires twice", loaded[0].file, s.file),
				"uninstall one, or install both the same way")
		}
	}
	if d.root != "" {
		d.trust(setup, slices.ContainsFunc(loaded, func(s source) bool { return s.ofUser }))
	}
}

func (d *doctor) source(setup adapters.Setup, s source, reinstall string) {
	for _, when := range setup.Moments {
		if s.Programs[when] == "" {
			d.add(Fail, fmt.Sprintf("%s has no %s hook for all tools", s.file, when), "run "+reinstall)
			return
		}
	}
	program := s.Programs[adapters.Before]
	if _, err := exec.LookPath(program); err != nil {
		d.add(Fail, fmt.Sprintf("%s runs %s, which is missing or not executable, so every tool call is denied", s.file, program),
			getHook+", then "+reinstall+" here")
	} else if err := probe(setup.Harness, setup.Harness.Command(program, adapters.Before)); err != nil {
		d.add(Fail, fmt.Sprintf("the hook in %s does not work: %v", s.file, err), getHook+", then "+reinstall+" here")
	} else {
		d.add(OK, fmt.Sprintf("the hook in %s denied a write and passed a read, sent as %s sends them", s.file, setup.Title), "")
	}
}

// kit checks what only a run needs. The guard works without it, so nothing here fails.
func (d *doctor) kit(setup adapters.Setup, own []source, fix string) {
	var lacks []string
	for _, when := range setup.Loop {
		if !slices.ContainsFunc(own, func(s source) bool { return s.Programs[when] != "" }) {
			lacks = append(lacks, "the "+string(when)+" hook")
		}
	}
	content, _ := kit.ForHarness(string(setup.Harness)) // it is embedded
	for _, name := range slices.Sorted(maps.Keys(content)) {
		if !files.Exists(filepath.Join(setup.Home(os.Getenv), name)) && !files.Exists(filepath.Join(d.root, setup.HomeDir, name)) {
			lacks = append(lacks, name)
		}
	}
	unmet := rules(setup.Harness)
	for _, path := range d.settings(rulesSetup(setup.Harness)) {
		data, _ := os.ReadFile(path) // a missing file has no rules
		if doc, err := parse(data); err == nil {
			unmet = slices.DeleteFunc(unmet, func(rule string) bool { return doc.findRule(rule) >= 0 })
		}
	}
	if len(unmet) > 0 {
		lacks = append(lacks, plain.Count(len(unmet), "permission rule"))
	}
	if len(lacks) > 0 {
		d.add(Warn, "the loop's kit is missing "+plain.List(lacks, 4), fix)
	} else if _, err := exec.LookPath("ratchet"); err != nil {
		d.add(Warn, "ratchet is not on PATH, where a run's agents look for it", "add its folder to PATH before you start "+setup.Title)
	} else {
		d.add(OK, "the loop's kit is installed", "")
	}
}
