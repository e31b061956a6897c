package checkpoint

import (
	"slices"
	"strings"
	"time"

	"ratchet/internal/task/snapshot"
)

// This file finds the calls that discarded content that git has no copy of.

// A Summary describes one such call.
type Summary struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind,omitempty"`
	Task    string    `json:"task,omitempty"`
	Session string    `json:"session,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	Input   string    `json:"input,omitempty"`
	Files   []Loss    `json:"files"`
}

// A Loss is a file that a call replaced or removed.
type Loss struct {
	Place
	Size int64 `json:"size"`
	Kept bool  `json:"kept"` // false if it was too large, or its copy has been pruned
}

func (l Loss) String() string {
	if l.Kept {
		return l.Place.String()
	}
	return l.Place.String() + " (no copy)"
}

// Lost reports whether the call replaced or removed content, or a deletion that was uncommitted.
func (f File) Lost() bool { return f.Before.Exists() || f.Before.Commit != "" || f.Deleted }

// ReadAll returns the whole journal. A call that awaits its sweep has all that has changed since it
// began, among the files that its snapshots have fingerprints of.
func (s *Store) ReadAll() (*Journal, error) {
	running, _ := s.AllRunning() // one that is unreadable must not hold up the rest
	var unlogged []Call
	for _, r := range running {
		if r.Overdue {
			continue
		}
		c := r.Call
		c.Files, c.Ended, c.Cut = nil, time.Now(), true
		for _, snap := range r.Before {
			for path, was := range snap.Prints() {
				at := At(snap.Tree, path)
				now := snapshot.Retake(s.tree(at), path, was)
				if now.ID != was.ID && !was.IsRepo() && !strings.HasSuffix(path, "/") {
					c.Files = append(c.Files,
						File{Place: at, Before: snapshot.Origin{Print: was}, After: now})
				}
			}
		}
		unlogged = append(unlogged, c)
	}
	j, err := s.Read(time.Time{}, unlogged...)
	if err != nil {
		return nil, err
	}
	var contested []Place
	for at, history := range j.byPlace {
		overlaps := func(e Entry) bool {
			accounts := func(o Entry) bool { return o.accountsFor(e) }
			return !e.Named && slices.ContainsFunc(history, accounts)
		}
		if slices.ContainsFunc(history, overlaps) {
			contested = append(contested, at)
		}
	}
	return j, j.ResolveShared(contested)
}

// Changes returns what a call, which may be nil, has changed itself.
func (j *Journal) Changes(c *Call) (all []File) {
	if c == nil {
		return nil
	}
	for _, f := range c.Files {
		// If another call's change came between two parts, only the later can be put back alone.
		if own := j.Shares(f.Place, func(other *Call) bool { return other == c }); len(own) > 0 {
			all = append(all, *own[len(own)-1].File)
		}
	}
	return all
}

// Summarize describes a call, with the files among those changes that it discarded.
func (j *Journal) Summarize(c *Call, changes []File) Summary {
	s := Summary{c.ID, c.Time, c.Kind, c.Task, c.Session, c.Agent, c.Tool, c.Input, []Loss{}}
	moved := map[string]bool{}
	for _, f := range c.Files {
		moved[f.After.ID] = true
	}
	for _, f := range changes {
		if f.Lost() && !f.Deleted {
			kept := moved[f.Before.ID] || j.CanGive(f.Before)
			s.Files = append(s.Files, Loss{f.Place, f.Before.Size, kept})
		}
	}
	slices.SortFunc(s.Files, func(a, b Loss) int { return a.Compare(b.Place) })
	return s
}

// Destructive summarizes those of the calls that match which discarded content that git has no copy
// of, at a chosen place. The latest is first.
func (j *Journal) Destructive(match func(*Call) bool, chosen func(Place) bool) ([]Summary, error) {
	calls := slices.DeleteFunc(slices.Clone(j.Calls), func(c *Call) bool { return !match(c) })
	slices.Reverse(calls)
	losses, err := j.losses(calls)
	all := []Summary{}
	for _, c := range calls {
		if slices.ContainsFunc(losses[c], func(f File) bool { return chosen(f.Place) }) {
			all = append(all, j.Summarize(c, losses[c]))
		}
	}
	return all, err
}

// Last returns the latest of the calls that match which discarded such content at a chosen place.
// It passes over an undo that was cut short, so that running that again goes on with it.
func (j *Journal) Last(match func(*Call) bool, chosen func(Place) bool) (*Call, error) {
	calls := slices.DeleteFunc(slices.Clone(j.Calls), func(c *Call) bool {
		return !match(c) || c.Kind == WholeTask || c.Kind == Undo && c.Ended.IsZero()
	})
	slices.Reverse(calls)
	for some := range slices.Chunk(calls, 50) {
		losses, err := j.losses(some)
		if err != nil {
			return nil, err
		}
		for _, c := range some {
			if slices.ContainsFunc(losses[c], func(f File) bool { return chosen(f.Place) }) {
				return c, nil
			}
		}
	}
	return nil, nil
}

// losses returns what each call discarded that git has no copy of. The hook copies a file that a
// call names without asking git, so those are compared with HEAD here. All that an undo replaced
// counts, so that it can be taken back.
func (j *Journal) losses(calls []*Call) (map[*Call][]File, error) {
	all := map[*Call][]File{}
	var named []Place
	for _, c := range calls {
		for _, f := range j.Changes(c) {
			if was := f.Before; was.Exists() && was.Commit == "" &&
				(!was.IsRepo() || !f.After.Exists()) {
				all[c] = append(all[c], f)
				if f.Named && c.Kind != Undo {
					named = append(named, f.Place)
				}
			}
		}
	}
	slices.SortFunc(named, Place.Compare)
	committed, err := j.Committed(slices.Compact(named))
	for c, lost := range all {
		all[c] = slices.DeleteFunc(lost, func(f File) bool {
			return c.Kind != Undo && committed[f.Place].ID == f.Before.ID
		})
	}
	return all, err
}
