package task

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/snapshot"
)

// A Stray is a file that changed out of scope.
type Stray struct {
	Path string `json:"path"`           // relative to its work tree
	Tree string `json:"tree,omitempty"` // the work tree, unless it is the project's root
	// Undo, if set, is a command that puts it back when run in the work tree's root. The guard
	// allows that command.
	Undo string `json:"undo,omitempty"`
}

func (t *Task) strays(before *snapshot.Snapshot, paths []string) []Stray {
	tracked := t.tracked(before)
	all := make([]Stray, len(paths))
	for i, path := range paths {
		s := Stray{Path: path, Tree: before.Tree}
		word := plain.Word(path)
		was, dirty := before.Dirty[path]
		_, guarded := before.Guarded[path]
		switch saved := t.file(layout.Saved, was.ID); {
		case guarded:
		case dirty && was.ID != snapshot.Absent:
			if near, _ := files.Under(t.treeOf(before), saved); files.Exists(saved) {
				s.Undo = "cp " + plain.Word(cmp.Or(near, saved)) + " " + plain.Word("./"+path)
			}
		case !dirty && tracked(path):
			s.Undo = fmt.Sprintf("git restore -SW -s %.10s -- %s", before.Head, word)
		default:
			s.Undo = "rm -- " + word
		}
		all[i] = s
	}
	return all
}

// tracked returns a test of whether a file is in a snapshot's commit. If git cannot say, the
// answer is yes, so that no file is offered for removal.
func (t *Task) tracked(snap *snapshot.Snapshot) func(path string) bool {
	list := sync.OnceValues(func() ([]string, error) {
		repo, _ := git.At(t.treeOf(snap))
		names, err := repo.Names("ls-tree", "-r", "-z", "--name-only", snap.Head)
		slices.Sort(names)
		return names, err
	})
	return func(path string) bool {
		if snap.Head == "" {
			return false
		}
		names, err := list()
		_, found := slices.BinarySearch(names, path)
		return found || err != nil
	}
}

// undoer returns a test for the effects that put back what has been found.
// Without it, the guard would deny the very repair that the sweep asks for.
func (t *Task) undoer() func(shell.Effect) bool {
	load := sync.OnceValue(func() (tests []func(shell.Effect) bool) {
		all, _ := t.findings() // if they cannot be read, nothing is let through
		for _, f := range all {
			tracked := t.tracked(f.Before)
			tests = append(tests, func(e shell.Effect) bool { return t.undoes(f, e, tracked) })
		}
		return tests
	})
	return func(e shell.Effect) bool {
		return e.Reach == shell.Itself &&
			slices.ContainsFunc(load(), func(test func(shell.Effect) bool) bool { return test(e) })
	}
}

func (t *Task) undoes(f finding, e shell.Effect, tracked func(string) bool) bool {
	path, _ := files.Under(t.treeOf(f.Before), e.Path)
	was, dirty := f.Before.Dirty[path]
	if _, guarded := f.Before.Guarded[path]; guarded || !f.has(path) {
		return false
	}
	switch e.Op {
	case shell.Revert:
		return !dirty
	case shell.Remove:
		return was.ID == snapshot.Absent || !dirty && !tracked(path)
	default:
		return dirty && e.From == t.file(layout.Saved, was.ID)
	}
}

// StrayPaths returns the strays' paths.
func StrayPaths(strays []Stray) []string {
	paths := make([]string, len(strays))
	for i, s := range strays {
		paths[i] = s.Path
	}
	return paths
}

// Overstepped describes the limits of a contract that the strays broke, for a message. It also
// returns the flag of `task amend` that would lift them.
func Overstepped(c *contract.Contract, strays []Stray) (limits, flag string) {
	rules := access.New(access.Terms{Limits: c.Limits})
	for _, s := range strays {
		if why := rules.Check(access.Write, s.Path); why == access.Denied || why == access.Hidden {
			return fmt.Sprintf("%v except %v", c.Scope, slices.Concat(c.Deny, c.Hide)), "--allow"
		}
	}
	return c.Scope.String(), "--scope"
}
