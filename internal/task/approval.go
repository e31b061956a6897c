package task

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/task/checkpoint"
)

// This file keeps a call that a person has approved from counting against its task. What the call
// left is accepted, by its content, so the contract stays as it is.

// NewApproval describes for [Task.Begin] the writes that need a person's consent.
func (t *Task) NewApproval(p *guard.Policy, writes []shell.Effect,
	granted bool) *checkpoint.Approval {
	a := &checkpoint.Approval{Granted: granted}
	for _, e := range writes {
		tree, rel := locate(p.Trees, e.Path)
		switch at := checkpoint.At(t.treeName(tree), rel); {
		case tree == "": // no sweep looks there
		case e.Reach == shell.Itself:
			a.Paths = append(a.Paths, at)
		default:
			a.Folders = append(a.Folders, at)
		}
	}
	return a
}

// covers reports whether an approval, which may be nil, is for a place. One for a folder leaves out
// what the contract denies there, since the person was not shown that.
func (v *view) covers(a *checkpoint.Approval, at checkpoint.Place) bool {
	if a == nil {
		return false
	}
	name := string(at.Path)
	if slices.Contains(a.Paths, at) {
		return true
	}
	matches := func(p checkpoint.Place) bool {
		ok, _ := path.Match(string(p.Path), name)
		return ok && p.Tree == at.Tree && strings.Contains(string(p.Path), "*")
	}
	above := func(dir checkpoint.Place) bool {
		return dir.Tree == at.Tree && holds(string(dir.Path), name)
	}
	if !slices.ContainsFunc(a.Paths, matches) && !slices.ContainsFunc(a.Folders, above) {
		return false
	}
	b := v.bounds(v.cfg, v.Contract, v.treePath(at.Tree))
	return !b.protects(name) && !b.rules.Forbids(name)
}

// endApproval accepts what a call has changed, if it is known to have been approved. Changed is
// what its sweep found.
func (v *view) endApproval(r *checkpoint.Running, changed []checkpoint.File, ran bool) error {
	a := r.Approval
	if a == nil {
		return nil
	}
	for _, f := range slices.Concat(r.Call.Files, changed) {
		if v.covers(a, f.Place) {
			a.Seen = append(a.Seen, f)
		}
	}
	if !ran && !a.Granted {
		return nil
	}
	earlier, err := v.findings()
	if err != nil {
		return err
	}
	// An approved edit does not excuse a stray that the file already held.
	skip, byTree := places(earlier), map[string][]string{}
	e := Event{Time: time.Now(), Kind: KindApproved, Allow: true, Tool: r.Call.Tool}
	e.Session, e.Agent, e.Input = r.Call.Session, r.Call.Agent, r.Call.Input
	for _, f := range a.Seen {
		if !skip[f.Place] && v.store.Now(f.Place).ID != f.Before.ID {
			byTree[f.Tree] = append(byTree[f.Tree], string(f.Path))
			e.Paths = append(e.Paths, string(f.Path))
		}
		skip[f.Place] = true
	}
	a.Seen = nil
	for tree, paths := range byTree {
		if v.Contract != nil && !v.ended() {
			err = errors.Join(err, v.Excuse(v.treePath(tree), paths...))
		}
	}
	return errors.Join(err, v.Log(e))
}

// AcceptRunning accepts what an approved call has changed so far, if that call goes on to commit or
// to finish the task.
func (t *Task) AcceptRunning(cfg *contract.Config) error {
	v := t.view(cfg, t.Store())
	defer v.close()
	all, _ := v.store.AllRunning() // the review reports one that is unreadable
	for _, r := range all {
		if r.Approval == nil || r.Overdue || !r.Commits && !r.Finishes || !t.AnswersFor(r) {
			continue
		}
		_, changed, err := v.observe(r)
		if err == nil {
			err = v.endApproval(r, changed, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Approved returns the files that the task has changed beyond its contract, with consent.
func (t *Task) Approved() (paths []string) {
	_, _ = t.Events(func(e Event) { // a log that cannot be read names none
		if e.Kind == KindApproved {
			paths = append(paths, e.Paths...)
		}
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}
