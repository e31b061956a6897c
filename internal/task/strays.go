package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"ratchet/contract"
	"ratchet/internal/access"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// A Stray is a file that changed out of scope.
type Stray struct {
	Path string `json:"path"`           // relative to its work tree
	Tree string `json:"tree,omitempty"` // the work tree, unless it is the project's root
	// Undo, if set, is a command that puts it back when run in the work tree's root.
	Undo string `json:"undo,omitempty"`
	Note string `json:"note,omitempty"` // why there is no such command, if that is known
	// MaybeBy names another task that may write there, and had a call running at the time. Once
	// that call's after-event comes, the change counts as that task's.
	MaybeBy string `json:"maybe_by,omitempty"`
	// Unended is set if the call has had no after-event. If it never ran, the change is not its
	// own.
	Unended bool `json:"unended,omitempty"`
}

func (s Stray) compare(o Stray) int {
	return cmp.Or(cmp.Compare(s.Tree, o.Tree), cmp.Compare(s.Path, o.Path))
}

// A repair is how to put one stray back, or why that cannot be done.
type repair struct {
	checkpoint.Entry        // its Call is nil if the journal does not have the change
	obstacle         string // "" if there is none
	forcible         bool   // a person may go ahead all the same
	maybeBy          string
	ignored          bool // git ignored the file
}

// repairs returns a repair for each path of the open findings.
func (v *view) repairs(open []finding) (all []repair) {
	for _, f := range open {
		s, _ := v.survey(f.Before.Tree) // an open finding's work tree has been surveyed
		origins, err := s.Origins(f.Before, f.paths())
		v.err = cmp.Or(v.err, err)
		for _, path := range f.paths() {
			r := repair{Entry: checkpoint.Entry{
				File: &checkpoint.File{Place: f.at(path), Before: origins[path]},
			}}
			if c, _ := s.Change(path); f.Before.Ignores(path) && !c.Untracked {
				_, guarded := f.Before.Guarded[path]
				r.ignored = !guarded && (r.Before.ID == "" || !s.Differs(path, r.Before.Print))
			}
			err := v.journal.Offer(r.Before.Print, v.file(layout.Saved, r.Before.ID))
			v.err = cmp.Or(v.err, err)
			v.assess(&r, v.since(f, path), s.Print(path))
			all = append(all, r)
		}
	}
	return all
}

const stillCommitted = "it is put back, but a commit still has the change; commit it as it is now"

// assess fills in a repair, from the calls that match and the file as it is now.
func (v *view) assess(r *repair, match func(*checkpoint.Call) bool, now snapshot.Print) {
	var work []checkpoint.Entry
	if match != nil {
		work = v.journal.Work(r.Place, match)
	}
	if len(work) > 0 {
		r.maybeBy = v.rival(work[len(work)-1])
	}
	if len(work) > 0 && work[len(work)-1].After.ID == now.ID {
		r.Entry = work[len(work)-1]
	} else if history := v.journal.History(r.Place); match != nil && len(work) == 0 &&
		history[len(history)-1].After.ID == now.ID {
		r.obstacle = stillCommitted
	} else if match != nil && now.ID != r.Before.ID {
		r.After = snapshot.Print{ID: snapshot.Absent}
		r.obstacle, r.forcible = checkpoint.ChangedSince, true
	}
	switch {
	case r.maybeBy != "":
		r.obstacle, r.forcible = "it may be the work of task "+r.maybeBy, true
	case r.Call != nil && r.Call.Interrupted && now.Exists():
		r.obstacle, r.forcible = checkpoint.MayNotHaveRun, true
	case r.Sole:
		r.obstacle, r.forcible = "it was moved here, and may be the only copy", true
	case r.ignored:
		r.obstacle, r.forcible = "git ignored it, and now tracks it; use `git rm --cached`", false
	case r.Before.IsRepo() && now.IsRepo():
		r.obstacle, r.forcible = "it is a repository, whose commit only a person can move", false
	case r.Before.WasRead() && !v.journal.CanGive(r.Before), r.Before == snapshot.Origin{}:
		r.obstacle, r.forcible = checkpoint.NoCopy, false
	}
}

// rival returns another task that may have made an entry's change, or "".
func (v *view) rival(e checkpoint.Entry) string {
	if c := v.journal.Rival(e, time.Now()); c != nil {
		return c.Task
	} else if e.Named {
		return ""
	}
	return v.mayAccountFor(e.Place, e.Call)
}

// mayAccountFor returns another task whose running call may have made a change that c saw, or "".
func (v *view) mayAccountFor(at checkpoint.Place, c *checkpoint.Call) string {
	for _, r := range v.running {
		if r.Call.Task == v.ID || r.Call.Task == c.Task || r.Call.ID == c.ID || !r.Live() ||
			r.Call.Kind == checkpoint.Check || r.Call.Time.After(c.Ended) ||
			r.Snapshot(at.Tree) == nil {
			continue
		}
		if other := v.load(r.Call.Task); other.Contract != nil && !other.ended() &&
			!v.bounds(v.cfg, other.Contract, v.treePath(at.Tree)).outside(string(at.Path)) {
			return other.ID
		}
	}
	return ""
}

// strays lists the paths of the open findings.
func (v *view) strays(open []finding) (all []Stray) {
	for _, r := range v.repairs(open) {
		s := Stray{Path: string(r.Path), Tree: r.Tree, Note: r.obstacle, MaybeBy: r.maybeBy}
		s.Unended = r.Call != nil && r.Call.Cut
		if r.obstacle == "" {
			s.Undo = v.Contract.Command("undo")
			if utf8.ValidString(s.Path) && plain.Line(s.Path) == s.Path { // else it cannot be shown
				s.Undo += " -- " + plain.Word(s.Path)
			}
		}
		all = append(all, s)
	}
	slices.SortFunc(all, Stray.compare)
	return all
}

// StrayPaths returns the strays' paths.
func StrayPaths(strays []Stray) []string {
	paths := make([]string, len(strays))
	for i, s := range strays {
		paths[i] = s.Path
	}
	return paths
}

// Overstepped describes the limits of a contract that the strays broke, for a message. It also
// returns the flag of `task amend` that would lift them.
func Overstepped(c *contract.Contract, strays []Stray) (limits, flag string) {
	rules := access.New(access.Terms{Limits: c.Limits})
	for _, s := range strays {
		if why := rules.Check(access.Write, s.Path); why == access.Denied || why == access.Hidden {
			return fmt.Sprintf("%v except %v", c.Scope, slices.Concat(c.Deny, c.Hide)), "--allow"
		}
	}
	return c.Scope.String(), "--scope"
}
