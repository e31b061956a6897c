package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ratchet/internal/fence"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file puts a harness's commands under the fence. That takes a small script, and a setting
// that names it. The setting has a path on this machine, so it never goes in a file that git
// tracks.

// addFences plans the fence if it is asked for, and otherwise keeps one that is there up to date.
func (p *Plan) addFences() error {
	for _, h := range p.Targets {
		has := func(e entry) bool { return e.Fence && e.Harness == h.ID }
		if h.Wrapper.Probe == nil || !p.Fence && !slices.ContainsFunc(p.manifest.Entries, has) {
			continue
		}
		if err := fence.Available(); err != nil {
			p.Note = plain.Squeeze(p.Note + " There can be no fence here, as " + err.Error() +
				". Opaque commands are swept instead.")
			return nil
		}
		if _, err := p.wrapperFile(h); err != nil && !p.Fence {
			continue // it stays as it is
		} else if err := p.addFence(h); err != nil {
			return err
		}
	}
	return nil
}

// forFence marks the entries that add makes as the fence's.
func (p *Plan) forFence(mark bool, add func() error) error {
	before := slices.Clone(p.manifest.Entries)
	err := add()
	for i, e := range p.manifest.Entries {
		same := func(o entry) bool {
			return o.File == e.File && o.Harness == e.Harness && o.Line == e.Line
		}
		if mark && !slices.ContainsFunc(before, same) {
			p.manifest.Entries[i].Fence = true
		}
	}
	return err
}

func (p *Plan) addFence(h *harness.Facts) error {
	err := p.remove(func(e entry) bool { return e.Fence && e.Harness == h.ID })
	if err != nil {
		return err
	}
	script, theirs := p.place.wrapperPath(h), ""
	if h.Wrapper.Prefix && strings.Contains(script, " -") ||
		h.Wrapper.Sourced && strings.ContainsAny(script, "$`\\") {
		return fmt.Errorf("%s would misread the path %s; add --user, or rename the folder",
			h.Title, plain.Line(script))
	}
	file, err := p.wrapperFile(h)
	if file != "" {
		var s *Step
		if s, err = p.step(file); err == nil {
			theirs = p.theirWrapper(h, s.data)
			err = p.setWrapper(h, s, script)
		}
		if err == nil && !p.User {
			err = p.forFence(true, func() error { return p.exclude(h.ID, file) })
		}
	} else if err == nil {
		p.Starts = append(p.Starts, Start{h.Title, startLine(h, script)})
	}
	if err != nil {
		return err
	}
	s, err := p.step(p.place.rel(script))
	if err != nil {
		return err
	}
	program, err := hookPath()
	if err != nil {
		return err
	}
	s.runnable = true
	p.record(s, entry{Harness: h.ID, Fence: true, Whole: true}, wrapperText(h, program, theirs))
	return nil
}

// A Start is how to start a harness whose commands no file can put under the fence.
type Start struct {
	Harness string `json:"harness"`
	Line    string `json:"line"`
}

func startLine(h *harness.Facts, script string) string {
	return strings.NewReplacer("WRAPPER", plain.Word(script),
		"FOLDER", plain.Word(filepath.Dir(script))).Replace(h.Wrapper.Start)
}

// wrapperPath returns where a harness's script goes. Some go by its name to tell which shell it is.
func (p place) wrapperPath(h *harness.Facts) string {
	name := "bash"
	if h.Wrapper.Sourced || h.Wrapper.Prefix {
		name = "fence.sh"
	} else if h.Shell == harness.ShellVar && strings.Contains(os.Getenv("SHELL"), "zsh") {
		name = "zsh"
	}
	return filepath.Join(filepath.Dir(p.manifest), layout.Wrappers, h.ID, name)
}

func wrapperText(h *harness.Facts, program, theirs string) []byte {
	const about = "# Written by ratchet (version 1). It runs an agent's commands under the fence.\n"
	start := "exec " + plain.Word(program) + " shell " + h.ID
	if h.Wrapper.Sourced {
		restore := "unset BASH_ENV"
		if theirs != "" {
			restore = "BASH_ENV=" + plain.Word(theirs)
		}
		return []byte(about + `if [ -n "${BASH_EXECUTION_STRING+set}" ]; then` + "\n\t" + restore +
			"\n\t" + start + ` "$BASH" "$BASH_SOURCE" -c "$BASH_EXECUTION_STRING" "$0" "$@"` +
			"\nfi\n")
	}
	// With no shell in between, a command starts a millisecond sooner. But that line has no
	// quoting.
	direct := strings.TrimSpace("#!" + program + " shell " + h.ID + " " + theirs)
	if len(direct) < 250 && plain.Word(program) == program && plain.Line(theirs) == theirs {
		return []byte(direct + "\n" + about)
	}
	return []byte("#!/bin/sh\n" + about + start + " " + plain.Word(theirs) + ` "$0" "$@"` + "\n")
}

// wrapperFile returns the file for the setting, or "" if it must be given as the harness starts.
func (p *Plan) wrapperFile(h *harness.Facts) (string, error) {
	w := &h.Wrapper
	if w.Files == nil {
		return "", nil
	}
	file := p.place.firstOf(w.Files)
	if p.User {
		file = p.place.firstOf(userFiles(h))
	}
	s, err := p.step(file)
	if err != nil {
		return "", err
	}
	var tracked []string
	if !p.User {
		if tracked, err = p.place.repo.Names("ls-files", "-z", "--", file); err != nil {
			return "", err
		}
	}
	switch {
	case w.Table != "" && (len(tracked) > 0 || !isTOML(addTable(w, s.data, ""))):
		return "", nil // the latter has such a table already
	case len(tracked) > 0:
		return "", fmt.Errorf("git tracks %s, so the fence's path on this machine does not "+
			"belong in it; add --user", file)
	}
	return file, nil
}

func isTOML(data []byte) bool {
	return toml.Unmarshal(plain.TrimBOM(data), new(map[string]any)) == nil
}

// firstOf returns the first of the files that exists, or else the first.
func (p place) firstOf(names []string) string {
	exists := func(name string) bool { return files.Exists(p.abs(name)) }
	return names[max(slices.IndexFunc(names, exists), 0)]
}

// userFiles returns the user's own files for the setting, which have the names of a project's.
func userFiles(h *harness.Facts) []string {
	all := []string{inHome(h, h.Wrapper.UserFile)}
	for _, name := range h.Wrapper.Files[1:] {
		all = append(all, inHome(h, name))
	}
	return all
}
