package snapshot

import (
	"path/filepath"
	"time"

	"ratchet/internal/files"
)

// This file goes by the times of files, where no snapshot says whether they have changed.

// changedSince reports whether a file may have changed since a time. For one that is gone, it goes
// by the nearest folder.
func changedSince(path string, t time.Time) bool {
	for !files.Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return !changeTime(path).Before(t.Add(-20 * time.Millisecond)) // a disk's clock is coarse
}

// IsCommitted reports whether a file that exists is still as the survey's commit has it.
func (s *Survey) IsCommitted(path string) bool {
	_, dirty := s.Change(path)
	return !dirty && s.Head != "" && !s.Ignores(path) &&
		!changedSince(filepath.Join(s.Tree, path), s.time)
}

// AsOf estimates the snapshot of an earlier time. A file that has changed since then is taken from
// an older snapshot, which may be nil.
func (s *Survey) AsOf(t time.Time, older *Snapshot) *Snapshot {
	snap := s.Snapshot(func(string) bool { return true })
	for path := range snap.Dirty {
		if !changedSince(filepath.Join(s.Tree, path), t) {
			continue
		}
		if delete(snap.Dirty, path); older.dirty()[path].ID != "" {
			snap.Dirty[path] = older.Dirty[path]
		}
	}
	for path, was := range older.dirty() { // what has been removed, or reverted
		if _, dirty := s.Change(path); !dirty && was.ID != "" &&
			changedSince(filepath.Join(s.Tree, path), t) {
			snap.Dirty[path] = was
		}
	}
	snap.Time = t
	return snap
}

func (snap *Snapshot) dirty() Prints {
	if snap == nil {
		return nil
	}
	return snap.Dirty
}
