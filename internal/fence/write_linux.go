package fence

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/seccomp"
	"ratchet/internal/task/snapshot"
)

// This file decides on a write. The answer is the path rule's, but for what no sweep would hold
// against the task either: ignored files, temporary ones, and git's own work.

// A query is one request, put to one fence.
type query struct {
	*fence
	*seccomp.Request
	*process
	changes []change // to record, if every fence allows the request
}

// A change is what a request does to one path.
type change struct {
	seccomp.File
	op       shell.Op // Write, Remove, or Folder for an empty folder or a folder's mode
	isFolder bool

	// These are filled in as it is decided on.
	terms     *terms
	tree, rel string
	counts    bool // against the budget
	journaled bool
	novelty   novelty
}

// An outcome is the answer for one change.
type outcome uint8

const (
	refused outcome = iota
	allowed
	free // and so is all below it, which needs no record
)

func (q *query) decide() seccomp.Answer {
	switch file := q.File; q.Op {
	case seccomp.Read:
		return q.read(file)
	case seccomp.Connect:
		return q.sweepFirst(q.home(), q.lineage()[0])
	case seccomp.Link:
		if a := q.read(q.From); a.Error != 0 {
			return a
		}
		if q.linked[q.From.Inode] == "" && q.From.Path != "" && q.isPrecious(q.From.Path) {
			q.linked[q.From.Inode] = q.From.Path
		}
	case seccomp.Rename:
		if a := q.move(q.From, file); a.Error != 0 || !q.Exchange {
			return a
		}
		return q.move(file, q.From)
	case seccomp.Write, seccomp.Alter:
		if first := q.linked[file.Inode]; first != "" && first != file.Path && files.Exists(first) {
			if _, a := q.write(change{File: seccomp.File{Path: first, Exists: true}, op: shell.Write}); a.Error != 0 {
				return a
			}
		}
	}
	c := change{File: q.File, op: shell.Write, isFolder: q.File.Type.IsDir() || q.Op == seccomp.MakeFolder}
	if c.isFolder {
		c.op = shell.Folder
	} else if q.Op == seccomp.Remove {
		c.op = shell.Remove
	}
	_, a := q.write(c)
	return a
}

// isPrecious reports whether a path is one that a write through another name must not change.
func (q *query) isPrecious(path string) bool {
	t, tree, rel := q.at(path)
	return t != nil && (t.Policy.IsProtected(path) || tree != "" && t.rules.Check(access.Write, rel) != access.Scratch)
}

// move decides on a rename, which removes a folder's files from one place and makes them in
// another.
func (q *query) move(from, to seccomp.File) seccomp.Answer {
	isFolder := from.Type.IsDir()
	gone, made := change{File: from, op: shell.Remove, isFolder: isFolder}, change{File: to, op: shell.Write, isFolder: isFolder}
	left, a := q.write(gone)
	if a.Error != 0 {
		return a
	}
	arrived, a := q.write(made)
	t, _, rel := q.at(from.Path)
	if a.Error != 0 || !isFolder || left == free && arrived == free && (t == nil || !t.rules.Hides(rel)) {
		return a
	}
	_ = filepath.WalkDir(from.Path, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() { // what we cannot list moves with its folder
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return nil
		}
		gone := change{File: seccomp.File{Path: path, Exists: true, Size: info.Size()}, op: shell.Remove}
		if _, a = q.write(gone); a.Error == 0 && arrived != free {
			_, a = q.write(change{File: seccomp.File{Path: to.Path + path[len(from.Path):]}, op: shell.Write})
		}
		if a.Error != 0 {
			return filepath.SkipAll
		}
		return nil
	})
	return a
}

// write decides on one change, and adds it to the query's if it is to be recorded.
func (q *query) write(c change) (outcome, seccomp.Answer) {
	if c.terms, c.tree, c.rel = q.at(c.Path); c.terms == nil {
		return free, seccomp.Answer{}
	}
	if filepath.Base(c.Path) == ".gitignore" {
		q.ignores.expire()
	}
	t := c.terms
	if !t.InRun && q.isGitsOwn(&c) {
		return allowed, q.gitWrite(&c)
	}
	result := q.rule(&c)
	if result == free || t.InRun && result == allowed {
		return result, seccomp.Answer{}
	}
	if !t.InRun && c.tree != "" && q.runsWhole(t) {
		return free, q.sweepFirst(t, q.outermostGit())
	}
	if result == refused {
		if a := q.refuse(&c); a.Error != 0 {
			return refused, a
		}
	}
	if c.journaled || c.novelty != old {
		q.changes = append(q.changes, c)
	}
	if c.journaled && c.Inode != (seccomp.Inode{}) && q.Op == seccomp.Write && q.linked[c.Inode] == "" {
		return allowed, q.sweepFirst(t, q.lineage()[0]) // its other names may be out of scope
	}
	return allowed, seccomp.Answer{}
}

func (c *change) effect() shell.Effect {
	e := shell.Effect{Op: c.op, Path: c.Path, By: "this command"}
	if c.isFolder && c.op == shell.Remove {
		e.Reach = shell.Existing
	}
	return e
}

// rule applies the path rule to a change, and says in the change how to record it.
func (q *query) rule(c *change) outcome {
	t, p := c.terms, c.terms.Policy
	if t.InRun && files.Within(p.Own, c.Path) {
		return free
	}
	c.journaled = !c.isFolder
	if q.granted(c.Path, q.Op == seccomp.Remove) || q.isBesideGrant(c) {
		return allowed
	}
	if hit := p.Endangers(p.Host, c.effect()); hit != "" {
		switch {
		case c.tree == "" && q.keepsOwnTrust(hit):
			return free
		case t.InRun:
		case hit == c.Path && q.isDependency(c):
			return free
		case q.installsHooks(t, hit):
			return free
		}
		return refused
	}
	if c.tree == "" || files.Within(p.Drafts, c.Path) {
		return free
	} else if t.InRun {
		return refused
	}
	answer := t.rules.Check(access.Write, c.rel)
	switch {
	case answer == access.Scratch:
		if c.isFolder && t.rules.Excludes(c.rel) {
			return allowed
		}
		return free
	case answer == access.Allowed && !p.Contract.ReadOnly:
		return q.inScope(c)
	case answer != access.Allowed && answer != access.OutOfScope:
		return refused
	case c.isFolder && (t.rules.IsNote(c.rel+"/plan.md") || t.rules.CheckAll(c.rel) == access.Scratch ||
		p.Config.Scratch.Reaches(c.rel) && q.ignores.folder(c.tree, c.rel) != "" ||
		t.rules.Reaches(c.rel) && !p.Contract.ReadOnly):
		return allowed
	case slices.ContainsFunc(q.handoff.Folders, func(dir snapshot.Path) bool {
		return files.Within(string(dir), c.Path)
	}):
		return allowed
	}
	return q.outOfScope(c)
}

// manyInScope is how many files a command may change in scope before git is asked which it ignores.
// Most commands change fewer, and so start no git.
const manyInScope = 32

func (q *query) inScope(c *change) outcome {
	hasBudget := c.terms.Policy.Contract.MaxFiles > 0 && !q.handoff.Approved
	if c.isFolder || !hasBudget && q.recorder(c.terms).Len() < manyInScope {
		return allowed
	}
	dir := filepath.Dir(c.rel)
	if parts := strings.SplitN(dir, "/", 3); len(parts) == 3 && !hasBudget && !c.Exists {
		dir = parts[0] + "/" + parts[1] // logging a new file costs less than asking about its folder
	}
	if dir = q.ignores.folder(c.tree, dir); dir != "" && q.ignores.file(c.tree, c.rel) {
		return q.inIgnoredFolder(c, dir)
	}
	if hasBudget && q.made[c.Path] == old && !q.ignores.file(c.tree, c.rel) {
		c.counts = c.Exists || !q.looksTemporary(c)
		if !c.counts {
			c.novelty = unbudgeted
		}
	}
	return allowed
}

// outOfScope decides on a change that only the scope forbids.
func (q *query) outOfScope(c *change) outcome {
	if q.made[c.Path] == temporary || q.inProvisionalFolder(c) {
		c.journaled = c.journaled && q.made[c.Path] == temporary
		return allowed
	}
	dir := filepath.Dir(c.rel)
	if c.isFolder {
		dir = c.rel
	}
	if top := q.ignores.folder(c.tree, dir); top != "" && (c.isFolder || q.ignores.file(c.tree, c.rel)) {
		return q.inIgnoredFolder(c, top)
	}
	switch {
	case c.isFolder && !c.Exists && q.isProvisionalFolder(c):
		c.novelty = provisional
	case c.isFolder:
		return refused
	case q.ignores.file(c.tree, c.rel):
		if c.Exists && q.made[c.Path] != ignored && !isLitter(c) {
			return refused
		}
		if c.journaled = false; !c.Exists {
			c.novelty = ignored
		}
	case !c.Exists && q.isTemporary(c):
		c.novelty = temporary
	case q.rewritesLock(c):
		c.novelty = rewritten
	default:
		return refused
	}
	return allowed
}

// inIgnoredFolder allows a change there. It keeps a copy if a sweep would have.
func (q *query) inIgnoredFolder(c *change, top string) outcome {
	const small = 1 << 20
	keeps := c.Exists && q.ignores.worthKeeping(c.tree, top)
	c.journaled = keeps && !c.isFolder && c.Size <= small && !access.IsNoise(c.rel)
	if c.journaled || c.isFolder && (keeps || c.terms.rules.Excludes(c.rel)) {
		return allowed
	}
	return free
}

// keepsOwnTrust reports whether the process is a harness, and the path the file in which that notes
// the folders that it trusts. Some write it at every start.
func (q *query) keepsOwnTrust(path string) bool {
	program, _ := q.program()
	h := harness.Get(filepath.Base(program))
	return h.Trust.File != "" && path == shell.Resolver(shell.Local())(filepath.Join(h.Home(os.Getenv), h.Trust.File))
}

// isDependency reports whether a path is protected only by a name that it has inside a dependency.
// Packages do ship their authors' harness settings.
func (q *query) isDependency(c *change) bool {
	p := c.terms.Policy
	if c.tree == "" || slices.ContainsFunc(p.Protected, func(dir string) bool { return files.Within(dir, c.Path) }) {
		return false
	}
	dir := c.rel
	for access.IsProtected(dir, nil, p.FoldsCase) {
		dir = filepath.Dir(dir)
	}
	if dir = filepath.Dir(dir); dir == "." || dir == filepath.Dir(c.rel) && !access.IsProtected(c.rel, nil, p.FoldsCase) {
		return false
	}
	return c.terms.rules.CheckAll(dir) == access.Scratch || q.ignores.folder(c.tree, dir) != ""
}
