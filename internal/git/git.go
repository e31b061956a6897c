// Package git makes the few git calls that ratchet needs, and finds a
// repository's folders without any. Start with [Locate] and [Repo.Run].
package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// A Repo is one work tree of a repository.
type Repo struct {
	Tree   string // its root
	Dir    string // its own git folder
	Common string // the git folder that all the work trees share

	env []string
}

// At returns the work tree whose root is dir, if there is one.
func At(dir string) (Repo, bool) {
	r := Repo{Tree: dir, Dir: filepath.Join(dir, ".git")}
	info, err := os.Stat(r.Dir)
	if err != nil {
		return Repo{}, false
	}
	r.Common = r.Dir
	if !info.IsDir() {
		r.Dir = pointer(r.Dir, "gitdir:")
		r.Common = cmp.Or(pointer(filepath.Join(r.Dir, "commondir"), ""), r.Dir)
	}
	return r, r.Dir != ""
}

// Locate returns the innermost work tree that holds dir, whose symlinks must be resolved.
func Locate(dir string) (Repo, bool) {
	for {
		if r, ok := At(dir); ok || dir == filepath.Dir(dir) {
			return r, ok
		}
		dir = filepath.Dir(dir)
	}
}

// Require is [Locate] for a command that needs a repository. It resolves dir's symlinks, and
// appends advice to its error.
func Require(dir, advice string) (Repo, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Repo{}, err
	}
	r, ok := Locate(dir)
	if !ok {
		return Repo{}, errors.New("this folder is in no git repository" + advice)
	}
	return r, nil
}

// pointer reads one of the files in which git keeps a path, and resolves that path.
func pointer(file, prefix string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	path, _ = filepath.EvalSymlinks(path) // "" if it is gone
	return path
}

// Main returns the root of the first work tree, or "" for a bare repository.
func (r Repo) Main() string {
	switch {
	case r.Dir == r.Common:
		return r.Tree
	case filepath.Base(r.Common) == ".git":
		return filepath.Dir(r.Common)
	}
	return ""
}

// Bare reports whether the repository of a linked work tree has no main one.
func (r Repo) Bare() bool { return !files.Exists(filepath.Join(r.Common, "index")) }

// Linked returns the roots of the repository's linked work trees.
func (r Repo) Linked() (trees []string) {
	dir := filepath.Join(r.Common, "worktrees")
	entries, _ := os.ReadDir(dir) // most repositories have none
	for _, e := range entries {
		if file := pointer(filepath.Join(dir, e.Name(), "gitdir"), ""); file != "" {
			trees = append(trees, filepath.Dir(file))
		}
	}
	return trees
}

// has reports whether the work tree's git folder has that file.
func (r Repo) has(name string) bool { return files.Exists(filepath.Join(r.Dir, name)) }

// With returns r with more environment variables for its calls.
func (r Repo) With(env ...string) Repo {
	r.env = slices.Concat(r.env, env)
	return r
}

// Run runs git in the work tree and returns its output.
func (r Repo) Run(args ...string) (string, error) { return r.Feed("", args...) }

// Feed is [Repo.Run] with standard input.
func (r Repo) Feed(stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.WaitDelay = r.Tree, time.Second
	// Without optional locks, our reads never block the user's own git.
	env := []string{"GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1"}
	cmd.Env = slices.Concat(os.Environ(), env, r.env)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		if line, _, _ := strings.Cut(stderr.String(), "\n"); line != "" {
			err = errors.New(plain.Clip(line, 200))
		}
		for len(args) > 2 && args[0] == "-c" {
			args = args[2:]
		}
		return string(out), fmt.Errorf("git %s failed: %w", args[0], err)
	}
	return string(out), nil
}

// Line runs git and returns its one line of output.
func (r Repo) Line(args ...string) (string, error) {
	out, err := r.Run(args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Names runs git, with -z among the arguments, and returns the names it lists.
func (r Repo) Names(args ...string) ([]string, error) {
	out, err := r.Run(args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// Trees returns the roots of this work tree, of the linked ones and of one more, in order.
func (r Repo) Trees(more string) []string {
	trees := []string{more, r.Tree}
	if r.Dir != "" {
		trees = append(trees, r.Linked()...)
	}
	slices.Sort(trees)
	return slices.Compact(trees)
}
