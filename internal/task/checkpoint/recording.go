package checkpoint

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/task/snapshot"
)

// This file logs a call whose files become known one at a time, as under the fence.

// A Recording is such a call. Each file is in the journal before it changes, so a kill loses
// nothing.
type Recording struct {
	store *Store
	call  Call
	log   *os.File
	open  map[Place]*snapshot.Origin // changed since the last End; nil if it was absent
	left  map[Place]string           // the ID that each had at an End
	found map[Place]string
	kept  int
	bytes int64
}

// ManyFiles is how many files an End copies. Of any more, it takes only fingerprints.
const ManyFiles = 200

// Record returns a recording for a call that has been started, and may be in the journal already.
func (s *Store) Record(c Call) *Recording {
	c.Key, c.Files = "", nil // so that the call's after-event still finds the hook's own line
	return &Recording{
		store: s, call: c, open: map[Place]*snapshot.Origin{},
		left: map[Place]string{}, found: map[Place]string{},
	}
}

// Has reports whether a place has been added since the last End.
func (r *Recording) Has(at Place) bool {
	_, ok := r.open[at]
	return ok
}

// Found returns the ID that a place had when it was first added. It is "" if no copy was taken.
func (r *Recording) Found(at Place) string { return r.found[at] }

// Len returns how many places have been added since the last End.
func (r *Recording) Len() int { return len(r.open) }

// Copies returns how many files have been read for a copy.
func (r *Recording) Copies() int { return r.kept }

// Add logs that a place is about to change, and copies what is there, unless that is absent or as a
// commit has it. It reports false if the file is too large to keep.
func (r *Recording) Add(at Place, exists bool, commit string) (kept bool, err error) {
	left, again := r.left[at]
	var before snapshot.Origin
	switch {
	case !exists:
		before.ID = snapshot.Absent
	case commit != "" && !again:
		before.Commit = commit
	default:
		before.Print = snapshot.Take(r.store.full(at))
	}
	if again && left != before.ID { // someone else has changed it since
		if err := r.restart(); err != nil {
			return false, err
		}
	}
	if before.WasRead() {
		r.kept, r.bytes = r.kept+1, r.bytes+before.Size
		if r.kept <= MaxFiles && r.bytes <= MaxBytes {
			err = r.store.keep(at, before.Print)
		}
	}
	line := Call{ID: r.call.ID, Time: r.call.Time}
	if r.log == nil && err == nil {
		line = r.call
		day := r.store.day(time.Now())
		if err = r.store.append(time.Now(), nil); err == nil {
			r.log, err = os.OpenFile(day, os.O_WRONLY|os.O_APPEND|files.NoPoll, 0)
		}
	}
	if err == nil {
		line.Files = []File{{Place: at, Before: before}}
		_, err = r.log.Write(line.line())
	}
	if err != nil {
		return false, err
	}
	if r.open[at] = nil; exists {
		r.open[at], r.found[at] = new(before), cmp.Or(r.found[at], before.ID)
	}
	return !before.Exists() || r.store.Has(before.Print), nil
}

// restart ends the call, and begins another like it. That takes over the files that have not been
// ended, since they may still be changing.
func (r *Recording) restart() error {
	ended := r.call
	err := errors.Join(r.closeLog(), r.store.end(&ended, false))
	r.call.Start()
	r.left, r.kept, r.bytes = map[Place]string{}, 0, 0
	return err
}

func (r *Recording) closeLog() (err error) {
	if r.log != nil {
		err, r.log = r.log.Close(), nil
	}
	return err
}

// End logs how the call has left its files, but for those that busy says are still being written.
// The call may go on afterwards.
func (r *Recording) End(busy func(path string) bool) error {
	err := r.closeLog()
	isBusy := func(at Place) bool { return busy(r.store.full(at)) }
	all := slices.DeleteFunc(slices.Collect(maps.Keys(r.open)), isBusy)
	for some := range slices.Chunk(all, ManyFiles) {
		c := r.call
		for _, at := range some {
			f := File{Place: at, Named: true}
			if f.Before.ID = snapshot.Absent; r.open[at] != nil {
				f.Before = *r.open[at]
			}
			c.Files = append(c.Files, f)
			delete(r.open, at)
		}
		err = errors.Join(err, r.store.end(&c, len(all) <= ManyFiles))
		for _, f := range c.Files {
			r.left[f.Place] = f.After.ID
		}
	}
	return err
}
