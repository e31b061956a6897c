package fence

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"ratchet/guard/shell"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
)

// This file records what a fence allows: in the budget, the checkpoints and the journal.

func (f *fence) recorder(t *terms) *task.Recorder {
	r := f.recorders[t.Task.ID]
	if r == nil {
		call := f.handoff.Call
		if len(f.recorders) > 0 || call.Task != "" && call.Task != t.Task.ID {
			call.Start() // a call is one task's
		}
		r = t.Task.Recorder(t.Policy, call)
		f.recorders[t.Task.ID] = r
	}
	r.Follow(t.Policy)
	return r
}

// record is called once every fence has allowed a request. Only the innermost keeps the journal.
func (q *query) record(innermost bool) syscall.Errno {
	for i := range q.changes {
		if errno := q.charge(&q.changes[i]); errno != 0 {
			return errno
		}
	}
	var noted []string
	for _, c := range q.changes {
		if c.novelty != old {
			q.made[c.Path] = c.novelty
		}
		if !c.journaled || !innermost || c.terms.InRun {
			continue
		}
		noted = append(noted, c.Path)
		notice, err := q.recorder(c.terms).Note(c.Path, c.Exists, c.op == shell.Remove)
		hookHasCopy := q.handoff.Sweep == checkpoint.SweepSpare ||
			q.handoff.Sweep == checkpoint.SweepNeeded
		if err != nil && !isReadOnly(err) {
			return q.deny(c.terms, unrecorded(err), "").Error
		} else if err != nil && c.Exists && !hookHasCopy {
			notice = "the git folder is read-only here, so this command gets no checkpoint."
		}
		if notice != "" && !q.noticed {
			q.noticed = true
			q.tell(notice)
		}
	}
	if noted != nil {
		q.allowed[q.PID] = allowedCall{q.Progress(), noted}
	}
	return 0
}

// charge counts a change against the budget. A file that the command makes and removes is free.
func (q *query) charge(c *change) syscall.Errno {
	t := c.terms
	if c.op == shell.Remove && q.made[c.Path] == charged {
		delete(q.made, c.Path)
		_ = t.Task.RefundFile(t.Policy, c.rel) // else it stays counted
		return 0
	} else if !c.counts {
		return 0
	} else if errno := q.Fails(); errno != 0 {
		return errno
	}
	d, isNew, err := t.Task.ChargeFile(t.WithLift(q.lift(t, c.Path)), c.rel)
	if err != nil {
		d = unrecorded(err)
	}
	if !isNew {
		c.novelty = old
	}
	return q.deny(t, d, c.Path).Error
}

// isReadOnly reports whether an error is a sandbox's. Codex's lets no command write the git folder.
func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
}

// end finishes the records of a command whose caller is waiting, or reports true to leave that for
// later. Until then the journal has each file as about to change, which serves as well. Final says
// that the command has left no process behind.
func (f *fence) end(final bool) (later bool) {
	if left := f.leftBehind(); len(left) > 0 {
		f.tell("this command has left " + plain.Clip(plain.List(left, 3), 150) + " new or " +
			"changed, out of scope. `ratchet done` will refuse until `ratchet undo` puts that " +
			"back or the user amends the task.")
	}
	if f.summarize(); f.hasMany() && len(f.sweepFor) == 0 {
		return true
	}
	f.sweepFor = nil
	f.flush(final)
	return false
}

func (f *fence) hasMany() bool {
	for _, r := range f.recorders {
		if r.Len() > checkpoint.ManyFiles {
			return true
		}
	}
	return false
}

// goToBackground makes what the command's jobs do from now on a call of its own. It reports whether
// the records need another flush.
func (f *fence) goToBackground() (again bool) {
	f.adopt()
	f.dropGrants()
	again, f.handoff.Sweep = f.flush(false), checkpoint.NoSweep
	maps.DeleteFunc(f.recorders, func(_ string, r *task.Recorder) bool { return r.Len() == 0 })
	f.handoff.Call.Start()
	return again
}

// leftBehind returns the files out of scope that the command was let make or rewrite, and that git
// now sees as new or changed.
func (f *fence) leftBehind() (names []string) {
	for _, top := range slices.Sorted(maps.Keys(f.made)) {
		kind := f.made[top]
		if kind != temporary && kind != rewritten && kind != provisional {
			continue
		} else if kind == provisional {
			f.ignores.close()
		}
		_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
			switch t, tree, rel := f.at(path); {
			case err != nil || tree == "":
			case d.IsDir() && f.ignores.folder(tree, rel) != "":
				return filepath.SkipDir
			case d.IsDir(), !t.forbids(rel), kind == rewritten && !f.recorder(t).Changed(path):
			case !f.ignores.file(tree, rel):
				names = append(names, rel)
			}
			return nil
		})
	}
	return names
}

// flush logs how the command has left its files, and ends a sweep whose processes have. It reports
// whether something is left to do.
func (f *fence) flush(final bool) (again bool) {
	again = f.ignores.closeIfOld()
	f.sweepFor = slices.DeleteFunc(f.sweepFor, func(pid int) bool { return final || !isAlive(pid) })
	busy := func(string) bool { return false }
	if !final {
		busy = f.busyFiles()
	}
	for _, r := range f.recorders {
		err := r.Flush(busy)
		if again = again || r.Len() > 0; len(f.sweepFor) == 0 {
			report, also := r.EndSweep()
			if err = errors.Join(err, also); report.Task != nil && f.home() != nil {
				f.tell(f.home().Answer(report))
			}
		}
		if err != nil && !isReadOnly(err) {
			f.tell(unrecorded(err).Reason)
		}
	}
	return again || len(f.sweepFor) > 0
}
