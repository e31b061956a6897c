package install

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ratchet/adapters"
)

// This file takes out what the manifest lists.

// Uninstall plans the removal of what the manifest lists for those harnesses.
func (p Place) Uninstall(setups []adapters.Setup) (*Plan, error) {
	plan, err := p.plan()
	if err != nil {
		return nil, err
	}
	setups = plan.claim(setups, true)
	err = plan.remove(func(e entry) bool {
		return slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness == e.Harness })
	})
	if err == nil {
		err = plan.removeGitHook(setups)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; mend it and run this again", err)
	}
	return plan.settled(), nil
}

// remove undoes the chosen entries. Later ones in the same files were made on
// top of them, so those are undone first, and then made again.
func (p *Plan) remove(chosen func(entry) bool) error {
	var kept, undone []entry
	for _, e := range p.manifest.Entries {
		if chosen(e) || slices.ContainsFunc(undone, func(u entry) bool { return u.File == e.File }) {
			undone = append(undone, e)
		} else {
			kept = append(kept, e)
		}
	}
	p.manifest.Entries = kept
	for _, e := range slices.Backward(undone) {
		if err := p.undo(e); err != nil {
			return err
		}
	}
	for _, e := range slices.DeleteFunc(undone, chosen) {
		if err := p.redo(e); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) undo(e entry) error {
	s, err := p.step(e.File)
	switch {
	case err != nil:
		return err
	case s.gone:
	case bytes.Equal(s.data, e.After) || e.Whole && sameText(s.data, e.After):
		s.data, s.gone = e.Before, e.Created
	case e.Whole:
		s.Note = "it was edited after ratchet wrote it"
	case e.Line != "":
		s.data = removeLine(s.data, e.Line)
	default:
		doc, err := parse(s.data)
		if err == nil {
			err = doc.removeStatusLine(e)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.File, err)
		}
		doc.removeRules(e.Rules, e.Before)
		if e.Program != "" {
			doc.harness = e.Harness
			doc.removeHooks(e.moments(), e.Program, e.Before)
		}
		if s.data, s.gone = doc.bytes(), e.Created && strings.Trim(doc.text, "{} \t\r\n") == ""; s.gone {
			s.data = nil
		}
	}
	return nil
}

func (p *Plan) redo(e entry) error {
	if e.Line != "" {
		return p.exclude(e.Harness, strings.TrimPrefix(e.Line, "/"))
	}
	s, err := p.step(e.File)
	if err != nil {
		return err
	}
	if e.Whole {
		return p.addWhole(e.Harness, s, e.After)
	}
	e, data, err := p.place.edit(e, s.data)
	if err == nil {
		p.record(s, e, data)
	}
	return err
}
