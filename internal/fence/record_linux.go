package fence

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"ratchet/internal/files"
	"ratchet/internal/plain"
	"ratchet/internal/seccomp"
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
		c := &q.changes[i]
		if !c.counts || q.Fails() != 0 {
			continue
		}
		d, err := c.terms.Task.ChargeFile(c.terms.WithLift(q.lift(c.terms, c.Path)), c.rel)
		if err != nil {
			d = unrecorded(err)
		}
		if d.Reason != "" {
			if a := q.deny(c.terms, d, c.Path); a.Error != 0 {
				return a.Error
			}
		}
	}
	for _, c := range q.changes {
		if c.novelty != old {
			q.made[c.Path] = c.novelty
		}
		if !c.journaled || !innermost || c.terms.InRun {
			continue
		}
		q.flushed = false
		notice, err := q.recorder(c.terms).Note(c.Path, c.Exists)
		if isReadOnly(err) && c.Exists && q.handoff.Sweep != checkpoint.SweepSpare &&
			q.handoff.Sweep != checkpoint.SweepNeeded {
			notice = "the git folder is read-only here, so no copy is kept of what this command replaces"
		} else if err != nil && !isReadOnly(err) {
			return q.deny(c.terms, unrecorded(err), "").Error
		}
		if notice != "" && !q.noticed {
			q.noticed = true
			q.tell(notice)
		}
	}
	return 0
}

// isReadOnly reports whether an error is a sandbox's. Codex's lets no command write the git folder.
func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
}

// beginSweep makes sure of a sweep from now until a process, or else the command, has ended.
func (f *fence) beginSweep(t *terms, dir string, pid int) error {
	if t == nil || t.InRun || !t.Logs || f.handoff.Sweep == checkpoint.SweepNeeded {
		return nil
	}
	if !slices.Contains(f.sweepFor, pid) {
		f.sweepFor = append(f.sweepFor, pid)
	}
	if err := f.recorder(t).BeginSweep(dir); !isReadOnly(err) {
		return err
	}
	return nil
}

// sweepFirst allows a request, once a sweep is there to see what comes of it.
func (q *query) sweepFirst(t *terms, p *process) seccomp.Answer {
	if slices.Contains(q.sweepFor, p.pid) {
		return seccomp.Answer{}
	}
	if err := q.beginSweep(t, p.cwd(), p.pid); err != nil {
		q.sweepFor = q.sweepFor[:len(q.sweepFor)-1]
		return q.deny(t, unrecorded(err), "")
	}
	return seccomp.Answer{}
}

func (f *fence) isSweeping() bool { return len(f.sweepFor) > 0 }

// end finishes the records of a command whose caller is waiting, or reports true to leave that for
// later. Until then the journal has each file as about to change, which serves as well.
func (f *fence) end() (later bool) {
	left := f.leftBehind()
	if len(left) > 0 {
		f.tell("this command has left " + plain.Clip(plain.List(left, 3), 150) + " new or changed, " +
			"out of scope. `ratchet done` will refuse until `ratchet undo` puts that back or the user " +
			"amends the task.")
	}
	f.summarize()
	for _, r := range f.recorders {
		if r.Len() > checkpoint.ManyFiles && !f.isSweeping() {
			return true
		}
	}
	f.sweepFor = nil
	f.flush(false)
	return false
}

// goToBackground makes what the command's jobs do from now on a call of its own. It reports whether
// some file is still being written.
func (f *fence) goToBackground() (busy bool) {
	busy = f.flush(false)
	if f.handoff.Sweep = checkpoint.NoSweep; !busy {
		clear(f.recorders)
		f.adopt()
		f.handoff.Call.Start()
	}
	return busy
}

// leftBehind returns the temporary files that are still there, and the lock files that differ. It
// also logs, as new, the files that git does not ignore in the provisional folders.
func (f *fence) leftBehind() (names []string) {
	for _, path := range slices.Sorted(maps.Keys(f.made)) {
		switch kind := f.made[path]; {
		case kind == ignored:
		case !files.Exists(path):
			delete(f.made, path)
		case kind == provisional:
			f.ignores.close()
			names = append(names, f.noteFolder(path)...)
		case kind == rewritten:
			if t, _, rel := f.at(path); t != nil && f.recorder(t).Changed(path) {
				names = append(names, rel)
			}
		case kind == temporary:
			if _, tree, rel := f.at(path); tree != "" && !f.ignores.file(tree, rel) {
				names = append(names, rel)
			}
		}
	}
	return names
}

func (f *fence) noteFolder(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		t, tree, rel := f.at(path)
		switch {
		case err != nil || tree == "":
		case d.IsDir() && f.ignores.folder(tree, rel) != "":
			return filepath.SkipDir
		case !d.IsDir() && !f.ignores.file(tree, rel):
			_, _ = f.recorder(t).Note(path, false) // else `done` lists it as someone else's
			names, f.flushed = append(names, rel), false
		}
		return nil
	})
	return names
}

// flush logs how the command has left its files, and ends a sweep whose processes have. It reports
// whether something is left to do.
func (f *fence) flush(final bool) (again bool) {
	f.ignores.close()
	f.sweepFor = slices.DeleteFunc(f.sweepFor, func(pid int) bool { return final || !isAlive(pid) })
	for _, r := range f.recorders {
		var err error
		if !f.flushed {
			err = r.Flush(func(path string) bool { return !final && isBeingWritten(path) })
		}
		if again = again || r.Len() > 0 && err == nil; !f.isSweeping() && r.Sweeping() {
			report, also := r.EndSweep()
			if err = errors.Join(err, also); f.home() != nil && also == nil {
				f.tell(f.home().Answer(report))
			}
		}
		if err != nil && !isReadOnly(err) {
			f.tell(unrecorded(err).Reason)
		}
	}
	f.flushed = !again
	return again || f.isSweeping()
}

// isBeingWritten reports whether a process has a file open for writing. The kernel then refuses a
// lease on it.
func isBeingWritten(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|files.NoPoll, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
