package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// This file keeps the calls that await their after-event, for as long as something depends on it.

// A Running is a call that is to be swept, or that other commands must know of.
type Running struct {
	Version jsonx.V1 `json:"version"`
	Call    Call     `json:"call"`
	Tree    string   `json:"tree,omitempty"` // where it runs; see [snapshot.Name]
	// Before has a snapshot of each work tree to sweep, and Trees the names of all that there were.
	Before []*snapshot.Snapshot `json:"before,omitempty"`
	Trees  []string             `json:"trees,omitempty"`
	// Offset is the size that the journal's file for the day had when the call began.
	Offset int64 `json:"offset,omitempty"`

	// These say that the command line has `git commit`, `ratchet undo` or `ratchet done`.
	Commits  bool `json:"commits,omitempty"`
	Undoes   bool `json:"undoes,omitempty"`
	Finishes bool `json:"finishes,omitempty"`
	// Approval is set if the call needs a person's consent.
	Approval *Approval `json:"approval,omitempty"`
	// Overdue is set once its caller has gone on without the after-event, which may still come.
	Overdue   bool `json:"overdue,omitempty"`
	TurnEnded bool `json:"turn_ended,omitempty"` // and that was by ending its turn
}

// An Approval is what a call may change beyond its contract, if a person consents.
type Approval struct {
	// Granted is set if they have. Otherwise the harness is asking, and only the call's after-event
	// shows that they said yes.
	Granted bool    `json:"granted,omitempty"`
	Paths   []Place `json:"paths,omitempty"`   // a "*" stands for a name that is not known yet
	Folders []Place `json:"folders,omitempty"` // with all that is below them
	Seen    []File  `json:"seen,omitempty"`    // the files there that an overdue call has changed
}

func callerKey(session, agent string) string { return files.Key(session, agent) }

func (s *Store) runningFile(c *Call, overdue bool) string {
	if overdue {
		return s.path(layout.Overdue, c.Key+".json")
	}
	return s.path(layout.Running, callerKey(c.Session, c.Agent), c.Key+".json")
}

// Lock runs do while no other process changes the running calls of that caller.
func (s *Store) Lock(session, agent string, do func() error) error {
	if err := os.MkdirAll(s.path(layout.CallLocks), 0o700); err != nil {
		return err
	}
	// Callers share 256 locks, so that the files never need removing.
	return files.Locked(s.path(layout.CallLocks, callerKey(session, agent)[:2]), do)
}

// Mark notes where the journal ends, as a running call is about to take its snapshots.
func (s *Store) Mark(r *Running) {
	if info, err := os.Stat(s.day(r.Call.Time)); err == nil {
		r.Offset = info.Size()
	}
}

// Meanwhile returns how other calls have left the files that they changed since the mark.
func (s *Store) Meanwhile(r *Running) (map[Place]snapshot.Print, error) {
	left := map[Place]snapshot.Print{}
	return left, s.scan(r.Call.Time, r.Offset, func(c Call) {
		for _, f := range c.Files {
			if c.ID != r.Call.ID && f.After.ID != "" && f.Changed() && !f.Ignored {
				left[f.Place] = f.After
			}
		}
	})
}

// Save stores a running call, and makes its snapshots the latest.
func (s *Store) Save(r *Running) error {
	data := jsonx.EncodeLine(r)
	if err := put(s.runningFile(&r.Call, r.Overdue), data); err != nil {
		return err
	}
	s.remove(&r.Call, !r.Overdue)
	if len(r.Before) == 0 {
		return nil
	}
	return put(s.latestFile(r.Tree), data)
}

// SetLatest makes a snapshot the latest of its work tree.
func (s *Store) SetLatest(snap *snapshot.Snapshot) error {
	r := Running{Before: []*snapshot.Snapshot{snap}}
	return put(s.latestFile(snap.Tree), jsonx.EncodeLine(r))
}

// Latest returns the call that last took snapshots in a work tree. With none, it is empty.
func (s *Store) Latest(tree string) *Running {
	r := new(Running)
	_ = jsonx.Load(s.latestFile(tree), r) // they only save reading files again
	return r
}

func (s *Store) latestFile(tree string) string {
	return s.path(layout.Latest, files.Key(tree)+".json")
}

func put(path string, data []byte) error {
	return files.WritePrivate(path, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

// Forget removes a running call.
func (s *Store) Forget(r *Running) { s.remove(&r.Call, r.Overdue) }

func (s *Store) remove(c *Call, overdue bool) {
	path := s.runningFile(c, overdue)
	if _ = os.Remove(path); !overdue {
		_ = os.Remove(filepath.Dir(path)) // this fails while the caller has another
	}
}

// IsRunning reports whether there is a running call with the same caller and key.
func (s *Store) IsRunning(c *Call) bool {
	return files.Exists(s.runningFile(c, false)) || files.Exists(s.runningFile(c, true))
}

// Find returns the running call with the same caller and key, or nil.
func (s *Store) Find(c *Call) (*Running, error) {
	for _, overdue := range []bool{false, true} {
		if path := s.runningFile(c, overdue); files.Exists(path) {
			return loadRunning(path)
		}
	}
	return nil, nil
}

// loadRunning returns nil for a file that is gone, or that a power cut left empty.
func loadRunning(path string) (*Running, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	}
	r := new(Running)
	if err == nil {
		err = jsonx.Decode(data, r)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is unreadable (%w); a person must remove it", path, err)
	}
	return r, nil
}

// Awaits reports whether a caller has a running call that is not overdue.
func (s *Store) Awaits(session, agent string) bool {
	return files.Exists(s.path(layout.Running, callerKey(session, agent)))
}

// RunningOf returns a caller's running calls that are not overdue.
func (s *Store) RunningOf(session, agent string) ([]*Running, error) {
	dir := s.path(layout.Running, callerKey(session, agent))
	_ = os.Remove(dir) // in case a crash left it empty
	return loadAll(dir)
}

// AllRunning returns every caller's running calls, overdue or not.
func (s *Store) AllRunning() ([]*Running, error) {
	all, err := loadAll(s.path(layout.Overdue))
	callers, _ := os.ReadDir(s.path(layout.Running)) // none yet
	for _, caller := range callers {
		some, also := loadAll(s.path(layout.Running, caller.Name()))
		all, err = append(all, some...), errors.Join(err, also)
	}
	return all, err
}

func loadAll(dir string) (all []*Running, err error) {
	entries, _ := os.ReadDir(dir) // none yet
	for _, e := range entries {
		if filepath.Ext(e.Name()) != ".json" {
			continue
		}
		r, err := loadRunning(filepath.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		} else if r != nil {
			all = append(all, r)
		}
	}
	return all, nil
}

// Live reports whether the call may still be at work. Without an after-event, that is assumed for
// an hour. Once its caller has made another call, it is assumed for ten minutes, and only in a
// harness that runs such calls side by side.
func (r *Running) Live() bool {
	if r.Overdue {
		return harness.Get(r.Call.Harness).Overlaps && !r.TurnEnded && len(r.Before) > 0 &&
			time.Since(r.Before[0].Time) < 10*time.Minute
	}
	return time.Since(r.Call.Time) < time.Hour
}

// Snapshot returns the call's snapshot of the work tree of that name, or nil.
func (r *Running) Snapshot(tree string) *snapshot.Snapshot {
	for _, snap := range r.Before {
		if snap.Tree == tree {
			return snap
		}
	}
	return nil
}
