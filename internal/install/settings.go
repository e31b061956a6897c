package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ratchet/adapters"
)

// This file plans ratchet's part of a harness's settings file.

func (p *Plan) addHooksAndKit(setup adapters.Setup, program string, shared bool) error {
	wanted := []entry{{Harness: setup.Harness, File: p.place.settings(setup, shared), Program: program}}
	if file := p.place.settings(rulesSetup(setup.Harness), shared); file == wanted[0].File {
		wanted[0].Allows = true
	} else {
		wanted = append(wanted, entry{Harness: setup.Harness, File: file, Allows: true})
	}
	for _, e := range wanted {
		if err := p.addSettings(e); err != nil {
			return fmt.Errorf("%w; mend it and run this again", err)
		}
	}
	return p.addKit(setup, shared)
}

func (p Place) settings(setup adapters.Setup, shared bool) string {
	switch {
	case p.repo.Tree == "":
		return filepath.Join(setup.Home(os.Getenv), setup.User)
	case shared:
		return setup.Shared
	}
	return setup.Local
}

// addSettings brings a harness's part of a settings file up to date.
func (p *Plan) addSettings(want entry) error {
	s, err := p.step(want.File)
	if err != nil {
		return err
	}
	inFile := func(e entry) bool { return e.File == want.File }
	same := func(e entry) bool { return inFile(e) && e.Harness == want.Harness }
	_, data, err := p.place.edit(want, s.data)
	if err != nil {
		return err
	}
	// Rules that the other harness brought are listed too, so that they outlast it.
	borrowed := slices.ContainsFunc(p.manifest.Entries, inFile) && !slices.ContainsFunc(p.manifest.Entries, same)
	if borrowed || !bytes.Equal(data, s.data) {
		if err := p.remove(same); err != nil {
			return err
		}
		if want, data, err = p.place.edit(want, s.data); err != nil {
			return err
		}
		p.record(s, want, data)
	}
	if slices.ContainsFunc(adapters.Setups(), func(s adapters.Setup) bool { return s.Local == want.File }) {
		return p.exclude(want.Harness, want.File)
	}
	return nil
}

// edit returns a settings file with what it lacks of want, and the entry for that.
func (p Place) edit(want entry, data []byte) (_ entry, _ []byte, err error) {
	e := entry{Harness: want.Harness, File: want.File, Program: want.Program, Allows: want.Allows}
	doc, err := parse(data)
	if err == nil && e.Program != "" {
		doc.harness = e.Harness
		err = doc.addHooks(e.moments(), e.Program)
	}
	if err == nil && e.Allows {
		e.Rules, err = doc.addRules(rules(e.Harness))
	}
	if claude := claudeSetup(); err == nil && e.Harness == claude.Harness {
		hidden := ""
		if e.File == claude.Local {
			hidden = theirStatusLine(p.abs(claude.Shared))
		}
		err = doc.addStatusLine(&e, hidden)
	}
	if err != nil {
		return e, nil, fmt.Errorf("%s: %w", e.File, err)
	}
	return e, doc.bytes(), nil
}

func (e entry) moments() []adapters.Moment {
	setup, _ := Setup(string(e.Harness)) // an unknown one has none
	return slices.Concat(setup.Moments, setup.Loop, setup.Route)
}

// exclude tells git to ignore a file.
func (p *Plan) exclude(h adapters.Harness, file string) error {
	s, err := p.step(p.place.rel(filepath.Join(p.place.repo.Common, "info", "exclude")))
	if err != nil {
		return err
	}
	line := "/" + file
	listed := func(e entry) bool { return e.Line == line }
	own := func(e entry) bool { return listed(e) && e.Harness == h }
	switch {
	case len(removeLine(s.data, line)) == len(s.data):
		p.record(s, entry{Harness: h, Line: line}, addLine(s.data, line))
	case slices.ContainsFunc(p.manifest.Entries, listed) && !slices.ContainsFunc(p.manifest.Entries, own):
		p.record(s, entry{Harness: h, Line: line}, s.data) // so that it outlasts the other harness
	}
	return nil
}
