// Package task keeps a project's tasks on disk, in the files that package layout names.
//
// Start with [Find], then [Project.Start] and [Project.Lookup]. The sweep is in sweep.go, the
// checks in check.go, and the review that ends a task in done.go.
package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
)

// A Project is a repository that uses ratchet.
type Project struct {
	Root string   // the work tree that holds the state; usually the main one
	Repo git.Repo // the work tree that it was found from
}

// Find returns the project that a folder is in, or nil. The folder need not exist.
func Find(dir string) *Project {
	// A builder's repository may have a copy of the config, and is still part of the run's project.
	dir, _, _ = strings.Cut(shell.Resolver(shell.Local())(dir),
		filepath.FromSlash("/"+layout.Tickets+"/"))
	for ; ; dir = filepath.Dir(dir) {
		repo, isRepo := git.At(dir)
		if !isRepo {
			repo = git.Repo{Tree: dir}
		} else if main := repo.Main(); main != "" && main != dir && layout.InUse(main) {
			return &Project{Root: main, Repo: repo}
		}
		// Away from a repository, .ratchet is more likely another tool's home.
		if layout.InUse(dir) && (isRepo || layout.Has(dir, layout.Tasks)) {
			return &Project{Root: dir, Repo: repo}
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

// Open is [Find] for a command that needs a project.
func Open(dir string) (*Project, *contract.Config, error) {
	p := Find(dir)
	if p == nil {
		return nil, nil, errors.New("this folder is in no ratchet project; " +
			"run `ratchet init` in a git repository")
	}
	cfg, err := p.Config()
	return p, cfg, err
}

func (p *Project) path(parts ...string) string {
	return filepath.Join(p.Root, filepath.Join(parts...))
}

const maxConfig = 1 << 20

// Config reads the project's config. The error says what to do about it.
func (p *Project) Config() (*contract.Config, error) {
	data, err := files.ReadSmall(p.path(layout.Config), maxConfig)
	var cfg *contract.Config
	if err == nil {
		cfg, err = contract.ParseConfig(data)
	}
	switch {
	case err == nil:
		return cfg, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New(layout.Config + " is missing; " +
			"restore it from git, or run `ratchet init`")
	case errors.Is(err, contract.ErrForeign):
		return nil, fmt.Errorf("%s: %w; a person must move it away and run `ratchet init`",
			layout.Config, err)
	}
	return nil, fmt.Errorf("%s: %w; a person must fix that file", layout.Config, err)
}

const ignoreFile = layout.State + "/.gitignore"

// prepare makes the state folder ready for files that git must not see.
func (p *Project) prepare() error {
	const ignore = "# Written by ratchet. Only the policy is tracked; the rest is local state.\n" +
		"*\n!.gitignore\n!config.json\n!rules.tsv\n"
	if !files.Exists(p.path(ignoreFile)) {
		if err := files.Write(p.path(ignoreFile), []byte(ignore), 0o644); err != nil {
			return err
		}
	}
	return os.MkdirAll(p.path(layout.Tasks), 0o777)
}
