package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// addCodex plans Codex's hooks. A project has one file for them, so installing
// with --shared and without it replace each other.
func (p *Plan) addCodex(setup adapters.Setup, program string, shared bool) error {
	repo, file := p.place.repo, setup.Shared
	local := repo.Tree != "" && !shared
	if repo.Tree == "" {
		file = filepath.Join(setup.Home(os.Getenv), setup.User)
	} else if main := repo.Main(); local && main != "" && main != repo.Tree {
		return p.addCodexFolder(setup, main)
	}
	s, err := p.step(file)
	if err != nil {
		return err
	}
	if err := codexTakes(s.data); err != nil {
		return fmt.Errorf("%s: %w; mend it and run this again", file, err)
	}
	if local {
		tracked, err := repo.Names("ls-files", "-z", "--", file)
		switch {
		case err != nil:
			return err
		case codexProgram(s.data) == adapters.HookProgram && len(tracked) > 0:
			return nil
		case len(tracked) > 0:
			return fmt.Errorf("git tracks %s, so a path on this machine does not belong in it; add --shared or --user", file)
		}
	}
	if err := p.addSettings(entry{Harness: setup.Harness, File: file, Program: program}); err != nil {
		return fmt.Errorf("%w; mend it and run this again", err)
	}
	if local {
		return p.exclude(setup.Harness, file)
	}
	return p.remove(func(e entry) bool { return e.Line == "/"+file })
}

// addCodexFolder gives a linked worktree the folder without which Codex ignores the main checkout's hooks.
func (p *Plan) addCodexFolder(setup adapters.Setup, main string) error {
	data, _ := os.ReadFile(filepath.Join(main, setup.Shared)) // a missing file has no hooks
	if codexProgram(data) == "" {
		return fmt.Errorf("in a linked worktree Codex runs the main checkout's hooks; run this in %s and then here, or add --user", main)
	}
	if files.Exists(p.place.abs(setup.HomeDir)) {
		return nil
	}
	s, err := p.step(setup.HomeDir + "/.gitignore")
	if err != nil {
		return err
	}
	return p.addWhole(setup.Harness, s, []byte("# Written by ratchet. Codex runs no project hook in a worktree without this folder.\n/.gitignore\n"))
}

func codexProgram(data []byte) string {
	hooks, _ := adapters.Codex.ReadHooks(data) // a broken file has none
	return hooks.Programs[adapters.Before]
}

// codexTakes returns why Codex would drop a whole hooks file, or nil.
func codexTakes(data []byte) error {
	doc, err := parse(data)
	if err != nil {
		return err
	}
	if !bytes.Equal(data, plain.TrimBOM(data)) {
		return errors.New("it starts with a byte order mark, which Codex does not take")
	}
	stranger := ""
	for key := range gjson.Parse(doc.text).ForEach {
		if key.Str != "hooks" && key.Str != "description" {
			stranger = cmp.Or(stranger, fmt.Sprintf("%q", plain.Clip(key.Str, 40)))
		}
	}
	if stranger != "" {
		return fmt.Errorf(`it has the key %s, and Codex drops a file with any but "hooks" and "description"`, stranger)
	}
	return nil
}
