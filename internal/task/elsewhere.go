package task

import (
	"maps"
	"os"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file keeps a pass in one work tree from vouching for the task's work in another.

// passMark returns the file that says on which content the checks last passed in a work tree.
func (t *Task) passMark(tree string) string { return t.file(layout.Passed, files.Key(tree)) }

func (t *Task) passKey(hash string) []byte {
	return []byte(files.Key(append([]string{hash}, t.Contract.Verify...)...))
}

func (t *Task) markPass(tree string, record *Checks) error {
	if !record.Passed {
		return files.Remove(t.passMark(tree))
	}
	return files.Write(t.passMark(tree), t.passKey(record.Tree), 0o600)
}

// reviewElsewhere finds the work trees with work of the task's that is not here, and that the
// checks have not passed on.
func (v *view) reviewElsewhere(here *snapshot.Survey, r *Review) error {
	for _, w := range r.own {
		s := w.survey
		if s == here || r.Checks != ChecksPassed {
			continue
		}
		_, unmerged := here.Run("merge-base", "--is-ancestor", s.Head, "HEAD")
		apart := slices.DeleteFunc(slices.Sorted(maps.Keys(w.files)), func(path string) bool {
			_, uncommitted := s.Change(path)
			return unmerged == nil && !uncommitted || s.Print(path).ID == here.Print(path).ID ||
				len(v.journal.Work(checkpoint.At(w.before.Tree, path), v.owns)) == 0
		})
		if len(apart) == 0 {
			continue
		}
		hash, err := s.Hash(v.boundsIn(s).counts)
		if err != nil {
			return err
		}
		if mark, _ := os.ReadFile(v.passMark(s.Tree)); string(mark) != string(v.passKey(hash)) {
			r.Checks = ChecksMissing
			r.add("the checks have not passed in the worktree %s, where the task changed %s; "+
				"merge that work here, or run `%s` there and then here", plain.Line(s.Tree),
				plain.List(apart, 3), v.Contract.Command("check"))
		}
	}
	return nil
}
