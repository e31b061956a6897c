package checkpoint

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// The limits on the whole store.
const (
	MaxAge   = 14 * 24 * time.Hour
	MaxTotal = 1 << 30 // compressed, and without what an undo has moved here
)

// PruneDue reports whether the store should be pruned: every hour, and whenever it has grown much.
func (s *Store) PruneDue() bool {
	info, err := os.Stat(s.path(layout.Pruned))
	return err != nil || time.Since(info.ModTime()).Abs() > time.Hour || s.added > MaxTotal/64
}

// Grown reports whether this process has added to the store.
func (s *Store) Grown() bool { return s.added > 0 }

// Prune removes the calls from before the cutoff, and the copies that only they needed. Then, while
// the copies take up more than total bytes, it removes the one that was needed longest ago.
func (s *Store) Prune(cutoff time.Time, total int64) error {
	if err := put(s.path(layout.Pruned), nil); err != nil {
		return err
	}
	for _, f := range s.list(layout.Journal) {
		if f.path < s.day(cutoff) {
			_ = os.Remove(f.path)
		}
	}
	for dir, before := range map[string]time.Time{
		layout.Overdue: time.Now().Add(-24 * time.Hour),
		layout.Latest:  cutoff, layout.Running: cutoff, layout.Fenced: cutoff,
		layout.Handoffs: time.Now().Add(-24 * time.Hour),
	} {
		for _, f := range s.list(dir) {
			if f.used.Before(before) {
				_ = os.RemoveAll(f.path)
			}
		}
	}
	used, err := s.lastUses()
	if err != nil {
		return err
	}
	for _, f := range s.list(layout.Moved) {
		if _, needed := used[filepath.Base(f.path)]; !needed {
			_ = os.RemoveAll(f.path)
		}
	}
	objects := s.list(layout.Objects)
	for i, f := range objects {
		if t := used[filepath.Base(f.path)]; t.After(f.used) {
			objects[i].used = t
		}
	}
	slices.SortFunc(objects, func(a, b stored) int { return b.used.Compare(a.used) })
	for _, f := range objects {
		_, needed := used[filepath.Base(f.path)]
		if total -= f.size; total < 0 || !needed && f.used.Before(cutoff) {
			_ = os.Remove(f.path)
		}
	}
	return nil
}

// A stored is a file in the store.
type stored struct {
	path string
	size int64
	used time.Time
}

func (s *Store) list(dir string) (all []stored) {
	entries, _ := os.ReadDir(s.path(dir)) // none yet
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			all = append(all, stored{s.path(dir, e.Name()), info.Size(), info.ModTime()})
		}
	}
	return all
}

// lastUses returns when each content was last named by a call or a snapshot.
func (s *Store) lastUses() (map[string]time.Time, error) {
	used := map[string]time.Time{}
	use := func(p snapshot.Print, t time.Time) {
		if t.After(used[p.ID]) {
			used[p.ID] = t
		}
	}
	j, err := s.Read(time.Time{})
	if err != nil {
		return nil, err
	}
	for _, c := range j.Calls {
		for _, f := range c.Files {
			use(f.Before.Print, c.last())
			use(f.After, c.last())
		}
	}
	running, err := s.AllRunning()
	latest, _ := loadAll(s.path(layout.Latest)) // they only save reading files again
	for _, r := range append(running, latest...) {
		for _, snap := range r.Before {
			for _, p := range snap.Prints() {
				use(p, snap.Time)
			}
		}
	}
	return used, err
}
