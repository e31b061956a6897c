package task

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// A finding is some paths that changed out of scope, and how they stood before.
type finding struct {
	Paths  prints    `json:"paths"` // a set
	Before *snapshot `json:"before"`
}

type findingsFile struct {
	Version  jsonx.V1  `json:"version"`
	Findings []finding `json:"findings"`
}

func newFinding(before *snapshot, paths []string) finding {
	f := finding{Paths: prints{}}
	for _, path := range paths {
		f.Paths[path] = fingerprint{}
	}
	kept := *before
	kept.Dirty, kept.Guarded = maps.Clone(before.Dirty), maps.Clone(before.Guarded)
	for _, all := range []prints{kept.Dirty, kept.Guarded} {
		maps.DeleteFunc(all, func(path string, _ fingerprint) bool { return !f.has(path) })
	}
	f.Before = &kept
	return f
}

func (f finding) has(path string) bool {
	_, ok := f.Paths[path]
	return ok
}

func (t *Task) findings() ([]finding, error) {
	var file findingsFile
	err := loadIfThere(t.file(layout.Findings), &file)
	return slices.DeleteFunc(file.Findings, func(f finding) bool { return f.Before == nil }), err
}

func (t *Task) saveFindings(all []finding) error {
	return jsonx.Save(t.file(layout.Findings), findingsFile{Findings: append([]finding{}, all...)})
}

func (t *Task) treeOf(snap *snapshot) string { return cmp.Or(snap.Tree, t.Root) }

// nameOf is the reverse of treeOf. The root has no name, so that a project can move.
func (p *Project) nameOf(tree string) string {
	if tree == p.Root {
		return ""
	}
	return tree
}

// resurvey looks again at a snapshot's work tree. It returns nil if that is gone.
func (t *Task) resurvey(snap *snapshot, thorough bool) (*survey, error) {
	repo, ok := git.At(t.treeOf(snap))
	if !ok {
		return nil, nil
	}
	s, err := t.survey(repo, thorough)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// stillOpen returns the findings less the paths that have been put back, or
// have come into scope.
func (t *Task) stillOpen(cfg *contract.Config, c *contract.Contract, all []finding) (open []finding, err error) {
	surveys := map[string]*survey{}
	for _, f := range all {
		s, seen := surveys[f.Before.Tree]
		if !seen {
			if s, err = t.resurvey(f.Before, false); err != nil {
				return nil, err
			}
			surveys[f.Before.Tree] = s
		}
		if s == nil {
			continue
		}
		j := t.judge(cfg, c, s.Tree)
		paths, err := s.since(f.Before, func(path string) bool { return f.has(path) && j.outside(path) })
		if err != nil {
			return nil, err
		}
		if len(paths) > 0 {
			open = append(open, newFinding(f.Before, paths))
		}
	}
	return open, nil
}

// A Stray is a file that changed out of scope.
type Stray struct {
	Path string `json:"path"`           // relative to its work tree
	Tree string `json:"tree,omitempty"` // that, if it is not the project's root
	// Undo is a command that puts it back when run in the work tree's root, if
	// there is one. The guard lets it through.
	Undo string `json:"undo,omitempty"`
}

func (t *Task) strays(before *snapshot, paths []string) []Stray {
	tracked := t.tracked(before)
	all := make([]Stray, len(paths))
	for i, path := range paths {
		s := Stray{Path: path, Tree: before.Tree}
		word := plain.Word(path)
		was, dirty := before.Dirty[path]
		_, guarded := before.Guarded[path]
		switch saved := t.file(layout.Saved, was.ID); {
		case guarded:
		case dirty && was.ID != noFile:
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

// tracked returns a test for the files of a snapshot's commit. If git cannot
// say, every file passes it, so that none is offered for removal.
func (t *Task) tracked(snap *snapshot) func(path string) bool {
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
		return e.Reach == shell.Itself && slices.ContainsFunc(load(), func(test func(shell.Effect) bool) bool { return test(e) })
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
		return was.ID == noFile || !dirty && !tracked(path)
	default:
		return dirty && e.From == t.file(layout.Saved, was.ID)
	}
}

// Uncommitted work has no other copy, so the sweep keeps one of each such file
// that the task may not change, within these limits.
const maxCopies, maxCopySize = 200, 1 << 20

func (t *Task) keepCopies(cfg *contract.Config, snap *snapshot) {
	var j *judge
	left := maxCopies
	for _, path := range slices.Sorted(maps.Keys(snap.Dirty)) {
		id, from := snap.Dirty[path].ID, filepath.Join(t.treeOf(snap), path)
		if !strings.HasPrefix(id, "f") && !strings.HasPrefix(id, "x") {
			continue
		}
		if j == nil {
			j = t.judge(cfg, t.Contract, t.treeOf(snap))
		}
		if !j.outside(path) || j.hide.Match(j.key(path)) {
			continue
		}
		if left--; left < 0 {
			return
		}
		if files.Exists(t.file(layout.Saved, id)) {
			continue
		}
		// A copy that cannot be made only means that no undo is offered.
		if data, err := files.ReadSmall(from, maxCopySize); err == nil {
			_ = files.Write(t.file(layout.Saved, id), data, map[byte]os.FileMode{'f': 0o600, 'x': 0o700}[id[0]])
		}
	}
}
