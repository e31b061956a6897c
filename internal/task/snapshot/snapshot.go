// Package snapshot records a work tree, and tells later what has changed in it. Start with [Look],
// then [Survey.Snapshot] and [Survey.Since].
package snapshot

import (
	"maps"
	"path"
	"strings"
	"time"

	"ratchet/internal/jsonx"
)

// A Snapshot is enough of a work tree to tell later what changed in it: its commit, and a
// fingerprint of each file that differs from that commit. A list of those files would miss a
// second edit of one that was already modified.
type Snapshot struct {
	Version jsonx.V1  `json:"version"`
	Time    time.Time `json:"time,omitzero"`
	Tree    string    `json:"tree,omitempty"` // see [Name]
	Head    string    `json:"head"`
	Branch  string    `json:"branch"`
	Reflog  int64     `json:"reflog"` // the size of HEAD's log

	Branches []string `json:"branches,omitempty"` // the local ones that the task found

	// These are only in a [Survey.Baseline].
	Tips   []string             `json:"tips,omitempty"` // the commits of all refs
	Others map[string]OtherTree `json:"others,omitempty"`
	// Unwatched has the files among Dirty that git was told not to look at.
	Unwatched []Path `json:"unwatched,omitempty"`

	Dirty   Prints `json:"dirty"`
	Guarded Prints `json:"guarded"` // see [Survey.Guarded]
	// Aside has the files whose changes are nobody's fault: those that git ignores, and those of
	// an unfinished merge. The name of an ignored folder ends in a slash.
	Aside Prints `json:"aside,omitempty"`
	// Inner has a snapshot of each submodule or other repository that is among Dirty.
	Inner map[string]*Snapshot `json:"inner,omitempty"`
}

// An OtherTree is what a task knows of another work tree.
type OtherTree struct {
	Older    bool   `json:"older,omitempty"`    // than the task, and so someone else's
	Accepted Prints `json:"accepted,omitempty"` // changes that a person has said are theirs
}

// Name returns a work tree's name in a snapshot. The project's root has none, so that it can move.
func Name(root, tree string) string {
	if tree == root {
		return ""
	}
	return tree
}

// Prints returns every fingerprint that was taken, also in the repositories inside the work tree.
func (snap *Snapshot) Prints() Prints {
	all := Prints{}
	for dir, inner := range snap.Inner {
		for name, p := range inner.Prints() {
			all[dir+"/"+name] = p
		}
	}
	maps.Copy(all, snap.Aside)
	maps.Copy(all, snap.Dirty)
	maps.DeleteFunc(all, func(_ string, p Print) bool { return p.ID == "" })
	return all
}

// Ignores reports whether git ignored a path, or a folder above it.
func (snap *Snapshot) Ignores(name string) bool {
	_, found := snap.Aside[name]
	for dir := name; !found && dir != "." && dir != "/"; dir = path.Dir(dir) {
		_, found = snap.Aside[dir+"/"]
	}
	return found
}

// Accepted returns the uncommitted files of a work tree that are not the task's doing.
func (snap *Snapshot) Accepted(tree string) Prints {
	if tree == snap.Tree {
		return snap.Dirty
	}
	return snap.Others[tree].Accepted
}

// Fork returns what to compare another work tree with, if it was made after the snapshot. Such a
// tree began as a clean checkout, or as a copy of the first.
func (snap *Snapshot) Fork(s *Survey) *Snapshot {
	other := *snap
	other.Tree, other.Reflog, other.Dirty, other.Guarded = Name(s.root, s.Tree), 0, Prints{}, nil
	other.Aside, other.Inner = nil, nil
	for _, c := range s.Changes {
		if was, ok := snap.Dirty[c.Path]; ok {
			other.Dirty[c.Path] = was
		}
	}
	maps.Copy(other.Dirty, snap.Others[other.Tree].Accepted)
	return &other
}

// Only returns a copy with nothing but what is needed to compare those paths.
func (snap *Snapshot) Only(paths []string) *Snapshot {
	only := *snap
	only.Tips, only.Others, only.Unwatched, only.Inner = nil, nil, nil, nil
	only.Dirty, only.Guarded, only.Aside = Prints{}, Prints{}, Prints{}
	inside := map[string][]string{}
	keep := func(to, from Prints, name string) {
		if p, ok := from[name]; ok {
			to[name] = p
		}
	}
	for _, name := range paths {
		keep(only.Dirty, snap.Dirty, name)
		keep(only.Guarded, snap.Guarded, name)
		if snap.Ignores(name) {
			only.Aside[name] = snap.Aside[name]
		}
		for dir := range snap.Inner {
			if rest, ok := strings.CutPrefix(name+"/", dir+"/"); ok {
				inside[dir] = append(inside[dir], strings.TrimSuffix(rest, "/"))
			}
		}
	}
	if len(inside) > 0 {
		only.Inner = map[string]*Snapshot{}
	}
	for dir, names := range inside {
		only.Dirty[dir], only.Inner[dir] = snap.Dirty[dir], snap.Inner[dir].Only(names)
	}
	return &only
}
