package task

import (
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/task/checkpoint"
)

// This file follows a task's calls into other work trees and branches.

// treesToSweep returns the work trees that a call works in or mentions, and those in which its task
// has worked. People may be at work in the others.
func (t *Task) treesToSweep(p *guard.Policy, r *shell.Reading) []string {
	if len(p.Trees) == 1 {
		return p.Trees
	}
	trees := append(WorksIn(p, r), t.Repo.Tree)
	for _, tree := range trees {
		t.note(tree)
	}
	for _, call := range r.Unread {
		for _, arg := range call.Args {
			trees = append(trees, mentioned(p.Trees, call.Dir, arg))
		}
	}
	for _, tree := range p.Trees {
		if k := t.Contract; k != nil && (tree == t.treePath(k.Tree) || t.reached(tree)) {
			trees = append(trees, tree)
		}
	}
	slices.Sort(trees)
	return slices.DeleteFunc(slices.Compact(trees), func(tree string) bool { return tree == "" })
}

// mentioned returns the innermost work tree that an argument names or has the path of, or "".
func mentioned(trees []string, dir, arg string) string {
	found, _ := locate(trees, filepath.Join(dir, arg))
	if !strings.HasPrefix(arg, "..") {
		found = ""
	}
	for _, tree := range trees {
		if len(tree) > len(found) && strings.Contains(arg+"/", tree+"/") {
			found = tree
		}
	}
	return found
}

// note leaves a mark in the task's folder, of a work tree or a file that its calls have reached.
func (t *Task) note(path string) {
	if t.Contract != nil && !t.reached(path) {
		_ = files.Write(t.file(layout.Reached, files.Key(path)), nil, 0o600) // done still lists it
	}
}

func (t *Task) reached(path string) bool {
	return files.Exists(t.file(layout.Reached, files.Key(path)))
}

// noteReach notes the work trees that a call has made, so that later calls sweep them. It also
// notes what the call has committed on another branch, which a later merge may bring here.
func (v *view) noteReach(r *checkpoint.Running) error {
	for _, tree := range v.Repo.Trees(v.Root) {
		if !slices.Contains(r.Trees, v.treeName(tree)) {
			v.note(tree)
		}
	}
	for _, before := range r.Before {
		s := v.surveys[before.Tree]
		if s == nil {
			continue
		}
		away, err := s.CommittedAway(before)
		if err != nil {
			return err
		}
		for _, path := range away {
			if v.boundsIn(s).outside(path) {
				v.note(path)
			}
		}
	}
	return nil
}

// WorksIn returns the work trees in which a call writes, or runs an opaque program.
func WorksIn(p *guard.Policy, r *shell.Reading) (trees []string) {
	add := func(path string) {
		if tree, _ := locate(p.Trees, path); tree != "" && !slices.Contains(trees, tree) {
			trees = append(trees, tree)
		}
	}
	for _, e := range r.Effects {
		if e.Op != shell.Look {
			add(e.Path)
		}
	}
	for _, call := range r.Unread {
		add(call.Dir)
	}
	return trees
}
