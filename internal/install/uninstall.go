package install

import (
	"bytes"
	"slices"
	"strings"

	"ratchet/internal/harness"
)

// Uninstall plans the removal of what the manifest lists for the targets (by default, all).
func (r Request) Uninstall() (*Plan, error) {
	return r.plan(func(p *Plan) error {
		if p.Fence {
			return p.remove(func(e entry) bool {
				named := slices.Contains(p.Targets, harness.Get(e.Harness))
				return e.Fence && (named || p.Targets == nil)
			})
		}
		if p.Targets == nil {
			p.Targets = Targets()
			if !p.User && userManifest().ForT3 != nil {
				p.Note = "T3 Code's providers keep the hook in your home, for other projects. " +
					removeT3
			}
		}
		if p.home != nil && p.home.Changes() {
			p.Note = "T3 Code's providers lose the hook in your home, and so in the worktrees of " +
				"other projects too. `ratchet install --harness t3` puts it back."
		}
		chosen := p.Targets
		if slices.Contains(chosen, t3) {
			forT3 := func(h *harness.Facts) bool { return slices.Contains(p.manifest.ForT3, h.ID) }
			chosen = append(harnesses(forT3), chosen...)
		}
		p.forgetT3(chosen)
		isChosen := func(e entry) bool { return slices.Contains(chosen, harness.Get(e.Harness)) }
		if err := p.remove(isChosen); err != nil {
			return err
		}
		return p.removeGitHook()
	})
}

// remove undoes the chosen entries. Later ones in the same files were made on
// top of them, so those are undone first, and then made again.
func (p *Plan) remove(chosen func(entry) bool) error {
	var kept, undone []entry
	for _, e := range p.manifest.Entries {
		sameFile := func(u entry) bool { return u.File == e.File }
		if chosen(e) || slices.ContainsFunc(undone, sameFile) {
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
	case e.Wrapper != "":
		return unsetWrapper(e, s)
	default:
		doc, err := parse(harness.Get(e.Harness), s.data)
		if err == nil {
			err = doc.removeStatusLine(e)
		}
		if err != nil {
			return unusable(e.File, err)
		}
		doc.removeRules(e.Rules, e.Before)
		if e.Program != "" {
			doc.removeHooks(e.Program, e.Before)
		}
		s.data, s.gone = doc.bytes(), e.Created && strings.Trim(doc.text, "{}"+blank) == ""
		if s.gone {
			s.data = nil
		}
	}
	return nil
}

func (p *Plan) redo(e entry) error {
	if e.Line != "" {
		return p.forFence(e.Fence, func() error {
			return p.exclude(e.Harness, strings.TrimPrefix(e.Line, "/"))
		})
	}
	s, err := p.step(e.File)
	if err != nil {
		return err
	}
	if e.Whole {
		return p.addWhole(e.Harness, s, e.After)
	} else if e.Wrapper != "" {
		return p.setWrapper(harness.Get(e.Harness), s, e.Wrapper)
	}
	e, data, err := p.place.edit(e, s.data)
	if err == nil {
		p.record(s, e, data)
	}
	return err
}
