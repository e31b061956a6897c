package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// This file reads the config, which is in git, and so may change or vanish with the branch.

const maxConfig = 1 << 20

var errNoConfig = errors.New(layout.Config + " is missing; " +
	"restore it from git, or run `ratchet init`")

func readConfig(path string) (*contract.Config, error) {
	data, err := files.ReadSmall(path, maxConfig)
	if err != nil {
		return nil, err
	}
	return contract.ParseConfig(data)
}

// Config reads the project's config. The error says what to do about it.
func (p *Project) Config() (*contract.Config, error) {
	cfg, err := readConfig(p.path(layout.Config))
	if errors.Is(err, fs.ErrNotExist) && p.Repo.Tree != p.Root { // this one's branch may have it
		cfg, err = readConfig(filepath.Join(p.Repo.Tree, layout.Config))
	}
	switch {
	case err == nil:
		return cfg, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNoConfig
	case errors.Is(err, contract.ErrForeign):
		return nil, fmt.Errorf("%s: %w; a person must move it away and run `ratchet init`",
			layout.Config, err)
	}
	return nil, fmt.Errorf("%s: %w; a person must fix that file", layout.Config, err)
}

// Config returns the project's config or, if that is missing or unreadable, the one that the task
// began with.
func (t *Task) Config() (*contract.Config, error) {
	cfg, err := t.Project.Config()
	if err != nil && t.Contract != nil {
		if kept, gone := readConfig(t.file(layout.Terms)); gone == nil {
			return kept, nil
		}
	}
	return cfg, err
}

// Unguarded reports whether an error from [Task.Config] only means that the caller has no task, and
// is on a branch that does not use ratchet.
func (t *Task) Unguarded(err error) bool {
	if !errors.Is(err, errNoConfig) || t.ID != "" || t.Fault != nil || t.Repo.Dir == "" {
		return false
	}
	t.exclude()
	listed, err := t.Repo.Line("ls-tree", "HEAD", "--", layout.Config)
	if err != nil || listed != "" {
		return false
	}
	if !layout.Has(t.Root, ignoreFile) { // a checkout took both
		return true
	}
	// One that was never committed has been deleted.
	committed, _ := t.Repo.Line("rev-list", "-1", "--all", "--", layout.Config)
	return committed != ""
}

const ignoreFile = layout.State + "/.gitignore"

// prepare makes the state folder ready for files that git must not see.
func (p *Project) prepare() error {
	p.exclude()
	// On a branch with no config, a new file there would stand in the way of the next checkout.
	if layout.Has(p.Root, layout.Config) || !layout.Has(p.Root, layout.Tasks) {
		if err := p.ignoreState(); err != nil {
			return err
		}
	}
	return os.MkdirAll(p.path(layout.Tasks), 0o777)
}

func (p *Project) ignoreState() error {
	const ignore = "# Written by ratchet. Only the policy is tracked; the rest is local state.\n" +
		"*\n!.gitignore\n!config.json\n!rules.tsv\n"
	if files.Exists(p.path(ignoreFile)) {
		return nil
	}
	return files.Write(p.path(ignoreFile), []byte(ignore), 0o644)
}

// exclude has git ignore the state on every branch. It may fail in a sandbox, and then the
// .gitignore still serves on the branches that have it.
func (p *Project) exclude() {
	if p.Repo.Dir == "" {
		return
	}
	path := filepath.Join(p.Repo.Common, "info", "exclude")
	data, _ := os.ReadFile(path) // a missing file has no lines
	if slices.Contains(strings.Fields(string(data)), layout.Excludes[0]) {
		return
	}
	lines := "\n# ratchet's local state\n" + strings.Join(layout.Excludes, "\n") + "\n"
	_ = files.Append(path, []byte(lines), func() error {
		return os.MkdirAll(filepath.Dir(path), 0o777)
	})
}
