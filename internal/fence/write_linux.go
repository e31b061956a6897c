package fence

import (
	"io/fs"
	"path/filepath"

	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/seccomp"
)

// This file splits a request into changes to single paths, and decides on each.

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

func fileChange(op shell.Op, path string, exists bool) change {
	return change{File: seccomp.File{Path: path, Exists: exists}, op: op}
}

func (c *change) effect() shell.Effect {
	e := shell.Effect{Op: c.op, Path: c.Path, By: "this command"}
	if c.isFolder && c.op == shell.Remove {
		e.Reach = shell.Existing
	}
	return e
}

// An outcome is the answer for one change.
type outcome uint8

const (
	refused outcome = iota
	allowed
	free // and so is all below it, which needs no record
)

func (q *query) decide() (a seccomp.Answer) {
	switch q.Op {
	case seccomp.Read:
		return q.read(q.File)
	case seccomp.Connect:
		return q.sweepForDaemon()
	case seccomp.Rename:
		if a = q.move(q.From, q.File); a.Error == 0 && q.Exchange {
			a = q.move(q.File, q.From)
		}
		return a
	case seccomp.Link:
		a = q.link()
	case seccomp.Write, seccomp.Alter:
		if first := q.linked[q.File.Inode]; first != q.File.Path && files.Exists(first) {
			_, a = q.write(fileChange(shell.Write, first, true))
		}
	}
	c := change{File: q.File, op: shell.Write}
	if q.File.Type.IsDir() || q.Op == seccomp.MakeFolder {
		c.op, c.isFolder = shell.Folder, true
	} else if q.Op == seccomp.Remove {
		c.op = shell.Remove
	}
	if a.Error == 0 {
		_, a = q.write(c)
	}
	return a
}

// link decides on the source of a hard link, and notes it if a write through the link matters.
func (q *query) link() seccomp.Answer {
	from := q.From
	t, tree, rel := q.at(from.Path)
	if t != nil && from.Exists && q.linked[from.Inode] == "" {
		inProject := tree != "" && t.rules.Check(access.Write, rel) != access.Scratch
		if inProject || t.Policy.IsProtected(from.Path) {
			q.linked[from.Inode] = from.Path
		}
	}
	return q.read(from)
}

// move decides on a rename, which removes a folder's files from one place and makes them in
// another.
func (q *query) move(from, to seccomp.File) seccomp.Answer {
	isFolder := from.Type.IsDir()
	left, a := q.write(change{File: from, op: shell.Remove, isFolder: isFolder})
	if a.Error != 0 {
		return a
	}
	arrived, a := q.write(change{File: to, op: shell.Write, isFolder: isFolder})
	t, _, rel := q.at(from.Path)
	hides := t != nil && t.rules.Hides(rel)
	if a.Error != 0 || !isFolder || left == free && arrived == free && !hides {
		return a
	}
	_ = filepath.WalkDir(from.Path, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() { // what we cannot list moves with its folder
			return nil
		}
		_, a = q.write(fileChange(shell.Remove, path, true))
		if a.Error == 0 && arrived != free {
			_, a = q.write(fileChange(shell.Write, to.Path+path[len(from.Path):], false))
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
	t, tree, rel := q.at(c.Path)
	if c.terms, c.tree, c.rel = t, tree, rel; t == nil {
		return free, seccomp.Answer{}
	}
	if filepath.Base(c.Path) == ".gitignore" {
		q.ignores.watch(c.Path)
	}
	if !t.InRun && q.isGitsOwn(&c) {
		return allowed, q.gitWrite(&c)
	}
	switch result := q.rule(&c); {
	case result == free:
		return free, seccomp.Answer{}
	case !t.InRun && tree != "" && q.runsWhole(t):
		return free, q.sweepFirst(t, q.outermostGit())
	case result == refused:
		if a := q.refuse(&c); a.Error != 0 {
			return refused, a
		}
	}
	if c.journaled || c.novelty != old {
		q.changes = append(q.changes, c)
	}
	hasOtherNames := c.Inode != seccomp.Inode{} && q.linked[c.Inode] == ""
	inPlace := q.Op == seccomp.Write || q.Op == seccomp.Alter
	if hasOtherNames && c.journaled && inPlace { // they may be out of scope
		return allowed, q.sweepFirst(t, q.lineage()[0])
	}
	return allowed, seccomp.Answer{}
}
