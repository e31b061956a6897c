package install

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ratchet/adapters"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// This file installs what the loop needs besides the hook: the skill, the roles
// and the permission rules.

// unasked are the commands that an agent may run with no prompt. None of them is
// for people, or the start of one that is: Grok Build matches by letters, not words.
var unasked = []string{
	"next", "next-round", "seal-run", "slate", "adjudicate", "merge", "promote", "spawn", "wait", "land", "report", "verify",
	"packet", "record", "note", "capture", "floors", "loop init", "loop resume", "loop repair",
}

// rules returns a harness's permission rules, in the form that both read.
func rules(h adapters.Harness) (all []string) {
	for _, command := range unasked {
		all = append(all, "Bash(ratchet "+command+":*)")
	}
	all = append(all, "Edit(**/.ratchet/tickets/**)", "Edit(**/.ratchet/brief/**)")
	if h == adapters.Claude {
		return append(all, "Skill("+kit.Skill+")")
	}
	return append(all, "Task") // Grok Build asks before each subagent, and takes no narrower rule
}

func claudeSetup() adapters.Setup { return adapters.Setups()[0] }

// rulesSetup returns the setup whose files hold a harness's rules. Grok Build has
// no untracked file of its own for them. It reads Claude Code's, at their usual place.
func rulesSetup(h adapters.Harness) adapters.Setup {
	setup := claudeSetup()
	if h != adapters.Claude {
		setup.HomeVar = ""
	}
	return setup
}

// addKit plans the skill and the roles. A file that is not as we left it stays.
func (p *Plan) addKit(setup adapters.Setup, shared bool) error {
	content, err := kit.ForHarness(string(setup.Harness))
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		file := setup.HomeDir + "/" + name
		if p.place.repo.Tree == "" {
			file = filepath.Join(setup.Home(os.Getenv), name)
		}
		s, err := p.step(file)
		if err != nil {
			return err
		}
		fresh := s.gone
		if err := p.addWhole(setup.Harness, s, content[name]); err != nil {
			return err
		}
		switch {
		case shared:
			err = p.remove(func(e entry) bool { return e.Line == "/"+file })
		case fresh && p.place.repo.Tree != "":
			err = p.exclude(setup.Harness, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) addWhole(h adapters.Harness, s *Step, data []byte) error {
	if !s.gone && sameText(s.data, data) {
		return nil
	}
	ours := func(e entry) bool { return e.File == s.File && (s.gone || sameText(s.data, e.After)) }
	if !s.gone && !slices.ContainsFunc(p.manifest.Entries, ours) {
		s.Note = "it is not as ratchet wrote it; to get ratchet's, delete it and install again"
		return nil
	}
	p.manifest.Entries = slices.DeleteFunc(p.manifest.Entries, ours)
	s.data, s.gone = nil, true
	p.record(s, entry{Harness: h, Whole: true}, data)
	return nil
}

// sameText overlooks what git or an editor may do to a file that nobody changed.
func sameText(a, b []byte) bool {
	bare := func(data []byte) []byte { return bytes.ReplaceAll(plain.TrimBOM(data), []byte("\r\n"), []byte("\n")) }
	return bytes.Equal(bare(a), bare(b))
}
