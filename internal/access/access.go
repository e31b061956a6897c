// Package access is the path rule: whether a path may be read, written or committed. The guard,
// the sweep and the gates all ask [Rules.Check], and each phrases its own message.
//
// Paths are relative to a work tree's root, which is ".", and use forward slashes. Nothing here
// touches the disk.
package access

import (
	"slices"
	"strings"

	"ratchet/contract"
)

// An Op is what is done to a path.
type Op uint8

// The operations. Commit is Write, except that scratch paths get no exemption.
const (
	Read Op = iota
	Write
	Commit
)

// A Reason is why a path is allowed or refused.
type Reason uint8

// The reasons. The zero one refuses.
const (
	OutOfScope Reason = iota
	Denied
	Hidden
	Protected
	Scratch // build output, which any task may write
	Allowed // in scope, or only read
)

// Refuses reports whether the path is refused.
func (r Reason) Refuses() bool { return r < Scratch }

// Terms are what [Rules] are made from.
type Terms struct {
	contract.Limits
	Scratch contract.Globs
	// Notes, if set, returns the folders in which harnesses keep plans and memories. The Markdown
	// files there count as scratch.
	Notes func() []string
	// Protected adds to the names that are always protected. Each counts in any folder.
	Protected []string
	// Own, if set, is a folder that is neither protected nor hidden, even inside one that is.
	Own       string
	FoldsCase bool // the file system ignores letter case
}

// Rules decide on paths. The zero value has an empty scope.
type Rules struct{ terms Terms }

// New returns the rules of those terms. A deny or hide pattern also stands for all that is below
// the paths that it matches. In a scope, "*" stays in its folder.
func New(t Terms) *Rules {
	t.Deny, t.Hide = t.Deny.Recursive(), t.Hide.Recursive()
	if t.FoldsCase {
		t.Scope, t.Deny, t.Hide = Lower(t.Scope), Lower(t.Deny), Lower(t.Hide)
		t.Scratch, t.Own = Lower(t.Scratch), strings.ToLower(t.Own)
	}
	return &Rules{t}
}

// Lower returns a copy of a list in lower case.
func Lower(list []string) []string {
	lower := make([]string, len(list))
	for i, s := range list {
		lower[i] = strings.ToLower(s)
	}
	return lower
}

func (r *Rules) fold(path string) string {
	if r.terms.FoldsCase {
		return strings.ToLower(path)
	}
	return path
}

// Check decides on one path. It allocates nothing, unless it must change the path's letter case
// or a pattern with braces is over 32 bytes long.
func (r *Rules) Check(op Op, path string) Reason { return r.check(op, path, contract.Globs.Match) }

// CheckAll is [Rules.Check] for a write to any name below a folder. The folder itself may be
// denied or hidden; [Rules.Excludes] says whether something inside it may be.
func (r *Rules) CheckAll(dir string) Reason { return r.check(Write, dir, contract.Globs.Covers) }

func (r *Rules) check(op Op, path string, grants func(contract.Globs, string) bool) Reason {
	t, path := &r.terms, r.fold(path)
	own, forbids := r.owns(path), contract.Globs.Match
	if path == "." { // the root is not a name, so ".*" does not match it
		forbids = contract.Globs.Covers
	}
	switch {
	// A commit may be checked out on a disk that folds case.
	case op != Read && !own && IsProtected(path, t.Protected, t.FoldsCase || op == Commit):
		return Protected
	case op == Write && path == ".git/index.lock": // git leaves it behind when it is killed
		return Scratch
	case !own && forbids(t.Hide, path):
		return Hidden
	case op == Read:
		return Allowed
	case forbids(t.Deny, path):
		return Denied
	case op == Write && grants(t.Scratch, path), op == Write && r.IsNote(path):
		return Scratch
	case grants(t.Scope, path):
		return Allowed
	}
	return OutOfScope
}

// IsNote reports whether a path is that of a harness's plan or memory.
func (r *Rules) IsNote(path string) bool {
	return r.terms.Notes != nil && strings.HasSuffix(path, ".md") &&
		slices.ContainsFunc(r.terms.Notes(), func(dir string) bool {
			return within(dir, path, r.terms.FoldsCase)
		})
}

// HoldsNotes reports whether a folder is one for notes, or lies above or below one.
func (r *Rules) HoldsNotes(dir string) bool {
	return r.terms.Notes != nil && dir != "" &&
		slices.ContainsFunc(r.terms.Notes(), func(notes string) bool {
			return within(notes, dir, r.terms.FoldsCase) || within(dir, notes, r.terms.FoldsCase)
		})
}

// Forbids reports whether a write is refused whatever the scope.
func (r *Rules) Forbids(path string) bool {
	answer := r.Check(Write, path)
	return answer.Refuses() && answer != OutOfScope
}

// Reaches reports whether the scope has dir, or anything that could be below it.
func (r *Rules) Reaches(dir string) bool { return r.terms.Scope.Reaches(r.fold(dir)) }

// Hides reports whether dir, or anything that could be below it, is hidden.
func (r *Rules) Hides(dir string) bool {
	dir = r.fold(dir)
	return !r.owns(dir) && r.terms.Hide.Reaches(dir)
}

func (r *Rules) owns(path string) bool {
	return r.terms.Own != "" && within(r.terms.Own, path, false)
}

// Excludes reports whether dir, or anything that could be below it, is denied or hidden.
func (r *Rules) Excludes(dir string) bool {
	return r.Hides(dir) || r.terms.Deny.Reaches(r.fold(dir))
}
