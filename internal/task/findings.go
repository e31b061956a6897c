package task

import (
	"maps"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// A finding is some paths that changed out of scope during a call, and their earlier state.
type finding struct {
	Paths  snapshot.Prints    `json:"paths"` // a set
	Before *snapshot.Snapshot `json:"before"`
	Call   string             `json:"call,omitempty"` // its id in the journal
}

type findingsFile struct {
	Version  jsonx.V1  `json:"version"`
	Findings []finding `json:"findings"`
}

func newFinding(before *snapshot.Snapshot, paths []string, call string) finding {
	f := finding{Paths: snapshot.Prints{}, Before: before.Only(paths), Call: call}
	for _, path := range paths {
		f.Paths[path] = snapshot.Print{}
	}
	return f
}

// findingOf returns a finding for one entry of the journal, in the surveyed work tree.
func findingOf(e checkpoint.Entry, s *snapshot.Survey) finding {
	path := string(e.Path)
	before := &snapshot.Snapshot{Tree: e.Tree, Head: s.Head, Branch: s.Branch}
	if e.Before.ID != "" {
		before.Dirty = snapshot.Prints{path: e.Before.Print}
	} else if e.Before.Repo == "" {
		before.Head = e.Before.Commit
	}
	return newFinding(before, []string{path}, e.Call.ID)
}

func (f finding) has(path string) bool {
	_, ok := f.Paths[path]
	return ok
}

func (f finding) paths() []string { return slices.Sorted(maps.Keys(f.Paths)) }

func (f finding) at(path string) checkpoint.Place { return checkpoint.At(f.Before.Tree, path) }

// places returns the places of all the findings, as a set.
func places(all []finding) map[checkpoint.Place]bool {
	set := map[checkpoint.Place]bool{}
	for _, f := range all {
		for path := range f.Paths {
			set[f.at(path)] = true
		}
	}
	return set
}

// merge adds later findings to earlier ones. A path that was found before is still compared with
// its state before that first change.
func merge(earlier, later []finding) []finding {
	held := places(earlier)
	for _, f := range later {
		fresh := slices.DeleteFunc(f.paths(), func(path string) bool { return held[f.at(path)] })
		if len(fresh) > 0 {
			earlier = append(slices.Clip(earlier), newFinding(f.Before, fresh, f.Call))
		}
	}
	return earlier
}

func (t *Task) findings() ([]finding, error) {
	var file findingsFile
	err := loadIfThere(t.file(layout.Findings), &file)
	return slices.DeleteFunc(file.Findings, func(f finding) bool { return f.Before == nil }), err
}

// updateFindings replaces the stored findings, under their lock.
func (t *Task) updateFindings(change func([]finding) ([]finding, error)) error {
	if err := t.ready(); err != nil {
		return err
	}
	return files.Locked(t.file(layout.SweepLock), func() error {
		all, err := t.findings()
		if err == nil {
			all, err = change(all)
		}
		switch {
		case err != nil:
			return err
		case len(all) == 0:
			return files.Remove(t.file(layout.Findings))
		}
		return jsonx.Save(t.file(layout.Findings), findingsFile{Findings: all})
	})
}

// openFindings returns all that the task's own calls have changed out of scope, and that has not
// been put back.
func (v *view) openFindings() ([]finding, error) {
	all, err := v.findings()
	if err == nil {
		err = v.readJournal(true)
	}
	if err != nil {
		return nil, err
	}
	v.stored = all
	unswept, err := v.unswept()
	if err != nil {
		return nil, err
	}
	return v.stillOpen(merge(merge(all, v.live), unswept))
}

// stillOpen leaves out the paths that other calls account for, that have been put back, or that
// have come into scope.
func (v *view) stillOpen(all []finding) (open []finding, err error) {
	if v.journal == nil {
		err = v.readJournal(false)
	}
	if err == nil {
		err = v.journal.ResolveShared(slices.Collect(maps.Keys(places(all))))
	}
	if err != nil {
		return nil, err
	}
	for _, whole := range all {
		s, err := v.survey(whole.Before.Tree)
		if err != nil {
			return nil, err
		} else if s == nil {
			continue
		}
		b := v.boundsIn(s)
		for _, f := range v.ownPart(whole, s) {
			paths, err := s.Since(f.Before, func(p string) bool { return f.has(p) && b.outside(p) })
			if err != nil {
				return nil, err
			} else if len(paths) > 0 {
				open = append(open, newFinding(f.Before, paths, f.Call))
			}
		}
	}
	return open, nil
}

// toStore returns the open findings, and those that only seem closed: nothing has put the file
// back, and a commit may have the change. A merge or a switch of branch would open those again.
func (v *view) toStore(all, open []finding) []finding {
	held := places(open)
	for _, f := range all {
		s, _ := v.survey(f.Before.Tree) // [view.stillOpen] has done that already
		if s != nil && !s.CommittedSince(f.Before) {
			continue
		}
		paths := slices.DeleteFunc(f.paths(), func(path string) bool {
			match := v.since(f, path)
			return held[f.at(path)] || match == nil || len(v.journal.Work(f.at(path), match)) == 0
		})
		if len(paths) > 0 {
			open = append(slices.Clip(open), newFinding(f.Before, paths, f.Call))
		}
	}
	return open
}

// cameFromElsewhere reports whether a change may be a stray that the task made in another work
// tree or on another branch, and that has been merged or moved here.
func (v *view) cameFromElsewhere(at checkpoint.Place, uncommitted bool) bool {
	if !uncommitted && v.reached(string(at.Path)) {
		return true
	}
	return slices.ContainsFunc(v.stored, func(f finding) bool {
		return f.Before.Tree != at.Tree && f.has(string(at.Path)) &&
			(!uncommitted || !files.Exists(v.treePath(f.Before.Tree)))
	})
}

// since returns a test for a finding's call, and the task's calls after it. It returns nil if the
// journal does not know of that call's change to the path.
func (v *view) since(f finding, path string) func(*checkpoint.Call) bool {
	first := v.journal.Call(f.Call)
	isFirst := func(e checkpoint.Entry) bool { return e.Call == first }
	if !slices.ContainsFunc(v.journal.History(f.at(path)), isFirst) {
		return nil
	}
	return func(c *checkpoint.Call) bool {
		return c == first || v.owns(c) && c.Time.After(first.Time) && c.Kind != checkpoint.Undo
	}
}

// ownPart splits a finding by the journal. It drops a path that only others changed, and compares
// one that others changed first with the state that they left.
func (v *view) ownPart(f finding, s *snapshot.Survey) (parts []finding) {
	whole := slices.DeleteFunc(f.paths(), func(path string) bool {
		match := v.since(f, path)
		if match == nil {
			return false
		}
		own := v.journal.Shares(f.at(path), match)
		if len(own) == 0 {
			return true
		}
		// To go back to the first state over someone else's change is a stray of its own.
		if work := v.journal.Work(f.at(path), match); len(work) > 1 &&
			work[len(work)-1].After.ID == own[0].Before.ID {
			parts = append(parts, findingOf(work[len(work)-1], s))
			return true
		}
		unchanged := func(e checkpoint.Entry) bool {
			return e.Call.ID == f.Call && e.Call == own[0].Call && e.Before == own[0].Before
		}
		if slices.ContainsFunc(v.journal.History(f.at(path)), unchanged) {
			return false
		}
		parts = append(parts, findingOf(own[0], s))
		return true
	})
	if len(whole) > 0 {
		parts = append(parts, newFinding(f.Before, whole, f.Call))
	}
	return parts
}

// unswept returns the task's changes out of scope that no sweep took for such: those that warn mode
// let through, and those to what an amendment has denied since.
func (v *view) unswept() (found []finding, err error) {
	base, err := v.base()
	if v.Contract == nil {
		return nil, nil
	}
	for _, at := range v.journal.Places(v.owns) {
		path, b := string(at.Path), v.bounds(v.cfg, v.inForce, v.treePath(at.Tree))
		if err != nil || !b.outside(path) {
			continue
		}
		work := v.journal.Work(at, func(c *checkpoint.Call) bool {
			swept := func(e checkpoint.Entry) bool {
				return e.Call == c && (e.Outside || e.Ignored)
			}
			return v.owns(c) && !slices.ContainsFunc(v.journal.History(at), swept)
		})
		if len(work) == 0 {
			continue
		}
		var s *snapshot.Survey
		if s, err = v.survey(at.Tree); s == nil || s.WouldIgnore(path) && !b.protects(path) {
			continue
		}
		last, accepted := work[len(work)-1], base.Accepted(at.Tree)[path].ID
		if accepted != last.After.ID && accepted != s.Print(path).ID {
			found = append(found, findingOf(work[0], s))
		}
	}
	return found, err
}
