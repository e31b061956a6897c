package install

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ratchet/adapters"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
)

// This file plans ratchet's part of a harness's JSON settings.

// file returns the file to install a harness's hook into.
func (p *Plan) file(h *harness.Facts) string {
	switch {
	case p.User:
		return inHome(h, h.User)
	case p.Shared:
		return h.Shared
	}
	return cmp.Or(h.Local, h.Shared)
}

func (p *Plan) addHooks(h *harness.Facts) error {
	want := entry{Harness: h.ID, File: p.file(h), Program: p.program}
	switch {
	case h.Local == "" && !p.User:
		return p.addToOnlyFile(h, want)
	case h.LoopEvents == nil:
		return p.addSettings(want)
	}
	rulesFile := p.file(rulesOwner(h))
	want.Allows = rulesFile == want.File
	err := p.addSettings(want)
	if err == nil && !want.Allows {
		err = p.addSettings(entry{Harness: h.ID, File: rulesFile, Allows: true})
	}
	if err != nil {
		return err
	}
	return p.addKit(h)
}

// addToOnlyFile is for a harness that has one hooks file in a project. Installing with --shared
// and without it replace each other.
func (p *Plan) addToOnlyFile(h *harness.Facts, want entry) error {
	if p.Shared {
		if err := p.addSettings(want); err != nil {
			return err
		}
		return p.unexclude(want.File)
	}
	repo := p.place.repo
	if main := repo.Main(); h.FromMainTree && main != "" && main != repo.Tree {
		return p.addFolder(h, main)
	}
	switch tracked, err := repo.Names("ls-files", "-z", "--", want.File); {
	case err != nil:
		return err
	case len(tracked) > 0 && programIn(h, p.place.abs(want.File)) == command.HookProgram:
		return nil
	case len(tracked) > 0:
		return fmt.Errorf("git tracks %s, so a path on this machine does not belong in it; "+
			"add --shared or --user", want.File)
	}
	if err := p.addSettings(want); err != nil {
		return err
	}
	return p.exclude(h.ID, want.File)
}

// addFolder gives a linked worktree the folder without which it gets no hooks from the main one.
func (p *Plan) addFolder(h *harness.Facts, main string) error {
	if programIn(h, filepath.Join(main, h.Shared)) == "" {
		return fmt.Errorf("in a linked worktree %s runs the main checkout's hooks; "+
			"run this in %s and then here, or add --user", h.Title, main)
	}
	if files.Exists(p.place.abs(h.HomeDir)) {
		return nil
	}
	s, err := p.step(h.HomeDir + "/.gitignore")
	if err != nil {
		return err
	}
	return p.addWhole(h.ID, s, []byte("# Written by ratchet. "+h.Title+
		" runs no project hook in a worktree without this folder.\n/.gitignore\n"))
}

// programIn returns the program that a hooks file runs before a call, if that is ours.
func programIn(h *harness.Facts, path string) string {
	data, _ := os.ReadFile(path)
	hooks, _ := adapters.Harness(h.ID).ReadHooks(data) // a missing or broken file has none
	return hooks.Programs[adapters.Before]
}

// addSettings brings a harness's part of a settings file up to date.
func (p *Plan) addSettings(want entry) error {
	s, err := p.step(want.File)
	if err != nil {
		return err
	}
	inFile := func(e entry) bool { return e.File == want.File && !e.Fence }
	same := func(e entry) bool { return inFile(e) && e.Harness == want.Harness }
	_, data, err := p.place.edit(want, s.data)
	if err != nil {
		return err
	}
	// Rules that another harness added are listed for this one too, so that they outlast the other.
	entries := p.manifest.Entries
	borrowed := slices.ContainsFunc(entries, inFile) && !slices.ContainsFunc(entries, same)
	if borrowed || !bytes.Equal(data, s.data) {
		if err := p.remove(same); err != nil {
			return err
		}
		if want, data, err = p.place.edit(want, s.data); err != nil {
			return err
		}
		p.record(s, want, data)
	}
	if harness.IsLocal(want.File) {
		return p.exclude(want.Harness, want.File)
	}
	return nil
}

// edit adds to a settings file what it lacks of want. It also returns the entry for that.
func (p place) edit(want entry, data []byte) (entry, []byte, error) {
	e := entry{Harness: want.Harness, File: want.File, Program: want.Program, Allows: want.Allows}
	h := harness.Get(e.Harness)
	doc, err := parseStrict(h, data)
	if err == nil && e.Program != "" {
		err = doc.addHooks(e.Program)
	}
	if err == nil && e.Allows {
		e.Rules, err = doc.addRules(rules(h))
	}
	if err == nil && h.StatusLine {
		outranked := ""
		if e.File == h.Local {
			outranked = theirStatusLine(p.abs(h.Shared))
		}
		err = doc.addStatusLine(&e, outranked)
	}
	if err != nil {
		return e, nil, unusable(e.File, err)
	}
	return e, doc.bytes(), nil
}

func unusable(file string, err error) error {
	return fmt.Errorf("%s: %w; fix it and run this again", file, err)
}

func (p *Plan) unexclude(file string) error {
	return p.remove(func(e entry) bool { return e.Line == "/"+file })
}

// exclude tells git to ignore a file.
func (p *Plan) exclude(id, file string) error {
	s, err := p.step(p.place.rel(filepath.Join(p.place.repo.Common, "info", "exclude")))
	if err != nil {
		return err
	}
	line := "/" + file
	entries := p.manifest.Entries
	ours := func(e entry) bool { return e.Line == line }
	own := func(e entry) bool { return ours(e) && e.Harness == id }
	switch {
	case len(removeLine(s.data, line)) == len(s.data):
		p.record(s, entry{Harness: id, Line: line}, addLine(s.data, line))
	case slices.ContainsFunc(entries, ours) && !slices.ContainsFunc(entries, own):
		p.record(s, entry{Harness: id, Line: line}, s.data) // so that it outlasts the other harness
	}
	return nil
}
