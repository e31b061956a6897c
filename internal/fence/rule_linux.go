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
)

// This file applies the path rule to a change. Its exceptions are what no sweep would hold against
// the task either: ignored files, and temporary ones.

// rule also says in the change how to record it.
func (q *query) rule(c *change) outcome {
	t, p := c.terms, c.terms.Policy
	if t.InRun && files.Within(p.Own, c.Path) {
		return free
	}
	c.journaled = !c.isFolder
	if q.granted(c.Path, c.op == shell.Remove || c.isFolder) || q.isBesideGrant(c) {
		return allowed
	}
	if hit := p.Endangers(p.Host, c.effect()); hit != "" {
		if c.tree == "" && q.keepsOwnTrust(hit) ||
			!t.InRun && (hit == c.Path && q.isDependency(c) || q.installsHooks(t, hit)) {
			return free
		}
		return refused
	}
	switch {
	case c.tree == "" || files.Within(p.Drafts, c.Path):
		return free
	case t.InRun:
		return refused
	}
	writes := p.Contract != nil && !p.Contract.ReadOnly
	switch answer := t.rules.Check(access.Write, c.rel); {
	case answer == access.Scratch && (!c.isFolder || !t.rules.Excludes(c.rel)):
		return free
	case answer == access.Allowed && writes:
		return q.inScope(c)
	case answer.Refuses() && answer != access.OutOfScope:
		return refused
	case c.isFolder && (writes && t.rules.Reaches(c.rel) || holdsScratch(c)),
		q.inGrantedFolder(c.Path):
		return allowed
	}
	return q.outOfScope(c)
}

// holdsScratch reports whether a folder is one for build output, or for a harness's notes.
func holdsScratch(c *change) bool {
	rules := c.terms.rules
	return rules.CheckAll(c.rel) == access.Scratch || rules.IsNote(c.rel+"/plan.md")
}

// manyInScope is how many files a command may change in scope before git is asked which it ignores.
// Most commands change fewer, and so start no git.
const manyInScope = 32

func (q *query) inScope(c *change) outcome {
	hasBudget := c.terms.Policy.Contract.MaxFiles > 0 && !q.inGrantedFolder(c.Path)
	if c.isFolder {
		if hasBudget && !c.Exists && q.isProvisionalFolder(c) {
			c.novelty = provisional
		}
		return allowed
	} else if !hasBudget && q.recorder(c.terms).Len() < manyInScope {
		return allowed
	}
	dir := filepath.Dir(c.rel)
	// Logging a new file costs less than asking about each folder of a deep tree.
	if parts := strings.SplitN(dir, "/", 3); len(parts) == 3 && !hasBudget && !c.Exists {
		dir = parts[0] + "/" + parts[1]
	}
	if top := q.ignores.folder(c.tree, dir); top != "" && q.ignores.file(c.tree, c.rel) {
		return q.inIgnoredFolder(c, top)
	}
	switch {
	case !hasBudget, q.made[c.Path] != old, q.inProvisionalFolder(c), q.ignores.file(c.tree, c.rel):
	case c.Exists:
		c.counts = true
	case q.Private || len(existingOriginals(c.Path)) > 0:
		c.novelty = unbudgeted
	default:
		c.counts, c.novelty = true, charged
	}
	return allowed
}

// outOfScope decides on a change that only the scope forbids.
func (q *query) outOfScope(c *change) outcome {
	dir := filepath.Dir(c.rel)
	if c.isFolder {
		dir = c.rel
	}
	top := q.ignores.folder(c.tree, dir)
	isIgnored := c.isFolder && top != "" || !c.isFolder && q.ignores.file(c.tree, c.rel)
	switch {
	case isIgnored && top != "":
		return q.inIgnoredFolder(c, top)
	case q.made[c.Path] == temporary, q.inProvisionalFolder(c):
	case c.isFolder && !c.Exists && q.isProvisionalFolder(c):
		c.novelty = provisional
	case c.isFolder:
		return refused
	case q.Op == seccomp.Remove && c.Type == fs.ModeSocket: // to make one needs no scope either
		c.journaled = false
	case isIgnored && (!c.Exists || q.made[c.Path] == ignored):
		c.journaled, c.novelty = !isBuildOutput(c), ignored
	case isIgnored && isBuildOutput(c):
		c.journaled = false
	case !c.Exists && q.isTemporary(c):
		c.novelty = temporary
	case c.Exists && c.op == shell.Write && q.rewritesLock(filepath.Base(c.Path)):
		c.novelty = rewritten
	default:
		return refused
	}
	return allowed
}

// inIgnoredFolder allows a change there. In a folder that is small enough for a sweep to keep, it
// keeps a copy, but not of a large file that is only being written, such as a database.
func (q *query) inIgnoredFolder(c *change, top string) outcome {
	const small = 1 << 20
	keeps := c.Exists && q.ignores.worthKeeping(c.tree, top)
	c.journaled = keeps && !c.isFolder && !access.IsNoise(c.rel) &&
		(c.Size <= small || c.op == shell.Remove)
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
	file := filepath.Join(h.Home(os.Getenv), h.Trust.File)
	return h.Trust.File != "" && path == shell.Resolver(shell.Local())(file)
}

// isDependency reports whether a path is protected only by a name that it has inside a dependency.
// Packages do ship their authors' harness settings.
func (q *query) isDependency(c *change) bool {
	p, owner := c.terms.Policy, c.rel
	holds := func(dir string) bool { return files.Within(dir, c.Path) }
	if !access.IsProtected(owner, nil, p.FoldsCase) || slices.ContainsFunc(p.Protected, holds) {
		return false
	}
	for access.IsProtected(owner, nil, p.FoldsCase) {
		owner = filepath.Dir(owner)
	}
	owner = filepath.Dir(owner) // which is above a harness's own folder, such as .claude
	return owner != "." &&
		(c.terms.rules.CheckAll(owner) == access.Scratch || q.ignores.folder(c.tree, owner) != "")
}
