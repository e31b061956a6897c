package install

import (
	"maps"
	"slices"
	"strings"

	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// This file installs what the loop needs besides the hook: the skill, the roles
// and the permission rules.

// rules returns a harness's permission rules, in Claude Code's form.
func rules(h *harness.Facts) (all []string) {
	for _, spec := range command.All {
		if spec.Is(command.Unprompted) {
			all = append(all, "Bash(ratchet "+spec.Name+":*)")
		}
	}
	edit := func(dir string) string { return "Edit(**/" + dir + "/**)" }
	return append(all, edit(layout.Tickets), edit(layout.Drafts), h.SpawnRule)
}

// rulesOwner returns the harness whose files hold h's permission rules.
func rulesOwner(h *harness.Facts) *harness.Facts {
	if h.RulesIn == "" {
		return h
	}
	owner := *harness.Get(h.RulesIn)
	owner.HomeVar = "" // h looks in the usual place only
	return &owner
}

const notOurs = "it is not as ratchet wrote it"

// addKit plans the skill and the roles. A file that the user has edited is left alone.
func (p *Plan) addKit(h *harness.Facts) error {
	content, err := kit.ForHarness(h.ID)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		file := h.HomeDir + "/" + name
		if p.User {
			file = inHome(h, name)
		}
		s, err := p.step(file)
		if err != nil {
			return err
		}
		fresh := s.gone
		if err := p.addWhole(h.ID, s, content[name]); err != nil {
			return err
		}
		switch {
		case p.Shared:
			err = p.unexclude(file)
		case fresh && !p.User:
			err = p.exclude(h.ID, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) addWhole(id string, s *Step, data []byte) error {
	if !s.gone && sameText(s.data, data) {
		return nil
	}
	ours := func(e entry) bool { return e.File == s.File && (s.gone || sameText(s.data, e.After)) }
	if !s.gone && !slices.ContainsFunc(p.manifest.Entries, ours) {
		s.Note = notOurs + "; to get ratchet's, delete it and install again"
		return nil
	}
	p.manifest.Entries = slices.DeleteFunc(p.manifest.Entries, ours)
	s.data, s.gone = nil, true
	p.record(s, entry{Harness: id, Whole: true}, data)
	return nil
}

// sameText ignores the line ends and byte order mark, which git or an editor may change.
func sameText(a, b []byte) bool {
	bare := func(data []byte) string {
		return strings.ReplaceAll(string(plain.TrimBOM(data)), "\r\n", "\n")
	}
	return bare(a) == bare(b)
}
