// Package task keeps a project's tasks on disk, in the files that package layout names.
//
// Start with [Find], then [Project.Start] and [Project.Lookup]. A call is followed in calls.go
// and swept in sweep.go. The checks are in check.go, and the review that ends a task in review.go.
package task

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/git"
	"ratchet/internal/layout"
)

// A Project is a repository that uses ratchet.
type Project struct {
	Root string   // the work tree that holds the state; usually the main one
	Repo git.Repo // the work tree that it was found from
	Home string   // the work tree in which the caller's session started, if that is known
}

// In returns the project as it is found from another of its work trees, if that still exists.
func (p *Project) In(tree string) *Project {
	repo, ok := git.At(tree)
	if !ok {
		return p
	}
	return &Project{Root: p.Root, Repo: repo, Home: p.Home}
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
		} else {
			restoreSpared(repo)
			if root := layout.Root(repo); root != dir {
				return &Project{Root: root, Repo: repo}
			}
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

// OpenToUndo is [Open], but it returns a project for any repository, even with an error. The work
// that is to be had back may include the config.
func OpenToUndo(dir string) (*Project, *contract.Config, error) {
	p, cfg, err := Open(dir)
	if p != nil && p.Repo.Dir != "" {
		return p, cfg, err
	}
	repo, noRepo := git.Require(dir, ", so it has no checkpoints")
	if noRepo != nil {
		return nil, nil, noRepo
	}
	return &Project{Root: cmp.Or(repo.Main(), repo.Tree), Repo: repo}, nil, err
}

func (p *Project) path(parts ...string) string {
	return filepath.Join(p.Root, filepath.Join(parts...))
}
