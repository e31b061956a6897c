package task

import (
	"ratchet/internal/task/snapshot"
)

// This file has what the gates need to know of tasks.

// JustDone returns the task that ended last, if it was done and HEAD was then
// at head, which is "" before the first commit. Else it returns nil.
func (p *Project) JustDone(head string) *Task {
	var last *Task
	var ended Result
	for _, t := range p.All() {
		// An unreadable result is skipped: that task has ended, and cannot be repaired.
		if r, _ := t.Result(); r != nil && !r.Time.Before(ended.Time) {
			last, ended = t, *r
		}
	}
	if ended.Outcome != Done || ended.Head != head {
		return nil
	}
	return last
}

// Excused returns a test of whether a file's present content is not the task's work: it was there
// when the task began, a person has accepted it, or another task wrote it.
func (t *Task) Excused() (func(path string) bool, error) {
	base, err := t.base()
	if err != nil {
		return nil, err
	}
	known := base.Dirty
	if name := snapshot.Name(t.Root, t.Repo.Tree); name != base.Tree {
		known = base.Others[name].Accepted
	}
	s, others := &snapshot.Survey{Repo: t.Repo}, t.writtenByOthers()
	return func(path string) bool {
		was := known[path]
		return others[path] || was.ID != "" && s.Print(path, was).ID == was.ID
	}, nil
}
