package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"ratchet/internal/files"
)

// A pair is a source and where it goes, as the command names them.
type pair struct{ from, to string }

// pairs applies the rule that cp, mv, ln and install share: the sources go into
// the last operand if it is a folder, and else the source replaces it.
func (c *call) pairs(intoLinks bool) []pair {
	c.printed, c.s.status = !c.has("-v --verbose"), likely
	sources, dir := c.operands, c.value("-t --t[arget-directory]")
	if dir == "" {
		if len(sources) < 2 {
			if hasAnything(c.operand(0)) { // it may be several words
				return []pair{{anything, anything}}
			}
			return nil
		}
		sources, dir = sources[:len(sources)-1], sources[len(sources)-1]
		isFolder := c.node(dir, intoLinks).kind == folder
		onto := len(sources) == 1 && !isFolder &&
			(!strings.HasSuffix(dir, "/") || c.isFolder(sources[0]))
		if onto || c.has("-T --no-target-directory") {
			return []pair{{sources[0], cmp.Or(strings.TrimRight(dir, "/"), "/")}}
		}
	}
	var all []pair
	for _, from := range sources {
		name := baseName(from)
		switch {
		case c.has("--parents"):
			name = from
		case name == "..":
			name = "."
		}
		all = append(all, pair{from, dir + "/" + name})
	}
	return all
}

func (c *call) backUp(name string) {
	if c.has("-b --backup -S") && c.exists(name) {
		c.markUnsure() // the name depends on the environment
		c.replace(name + cmp.Or(c.value("-S --suffix"), "~"))
	}
}

// A copier copies the way that one program does.
type copier struct {
	*call
	recursive bool
	keepLinks bool // copy a symlink as a symlink
	through   bool // write through a symlink at the destination
	skip      func(rel string) bool
}

func (k copier) copy(p pair) {
	from := k.path(p.from, !k.keepLinks)
	source := k.node(p.from, !k.keepLinks)
	switch {
	case source.kind == folder && !k.recursive:
		k.guess()
	case source.kind == folder:
		k.look(p.from, Existing)
		k.copyTree(from, p.to)
	case k.recursive && source.kind == absent && (unknown(from) || k.guessed):
		k.look(p.from, Existing)
		k.markUnsure() // it may be a folder by then
		k.copyFile(from, source, p.to)
	default:
		k.look(p.from, Itself)
		k.copyFile(from, source, p.to)
	}
}

func (k copier) copyFile(from string, source *node, to string) {
	if isDevice(to) && k.through {
		return
	}
	e := Effect{Op: Write, Path: k.path(to, k.through && source.kind != link), From: from}
	switch {
	case source.kind == link:
		if k.record(e) {
			k.disk.put(e.Path, node{kind: link, target: source.target, maybe: true})
		}
	case k.through && source.kind == file && !k.has("-n -u -i"):
		k.writeReal(e, k.disk.content(from))
	case k.through:
		k.writeReal(e, nil)
	case k.record(e):
		n := node{kind: file, content: k.disk.content(from), hardLink: source.hardLink, maybe: true}
		k.disk.put(e.Path, n)
		if source.info != nil && hardLinked(source.info) {
			k.markUnsure()
		}
	}
}

func (k copier) copyTree(from, to string) {
	dest := k.path(to, true)
	if hasAnything(dest) {
		k.record(Effect{Op: Write, Path: dest})
		return
	}
	if k.disk.at(dest).kind != folder && k.node(to, false).kind == link {
		k.replace(to)
		dest = k.path(to, false)
	}
	var entries []entry // listed first, since the copy may lie inside its source
	k.disk.walk(from, func(rel string, kind kind) bool {
		if k.skip != nil && k.skip(rel) {
			return false
		}
		entries = append(entries, entry{rel, kind})
		return true
	})
	k.mkdir(dest, true)
	for _, e := range entries {
		if e.kind == folder {
			k.mkdir(dest+"/"+e.name, true)
			continue
		}
		if e.kind == link && !k.keepLinks {
			k.markUnsure() // it may lead to a folder
		}
		source := filepath.Join(from, e.name)
		k.copyFile(source, k.disk.at(source), dest+"/"+e.name)
	}
}

func (c *call) cp() {
	if c.has("-l --link -s --symbolic-link") {
		c.markUnsure()
	}
	k := copier{call: c, through: !c.has("--remove-destination")}
	k.recursive = c.has("-r -R -a --recursive --archive")
	k.keepLinks = (k.recursive || c.has("-P -d --no-dereference")) && !c.has("-L -H --dereference")
	for _, p := range c.pairs(true) {
		c.backUp(p.to)
		k.copy(p)
	}
}

func (c *call) mv() {
	for _, p := range c.pairs(!c.has("-h")) { // only BSD's has -h
		c.backUp(p.to)
		from, changes := c.path(p.from, false), len(c.disk.changes)
		copier{call: c, recursive: true, keepLinks: true}.copy(p)
		if !files.Within(from, c.path(p.to, false)) || unknown(from) {
			c.remove(p.from, true)
		}
		for _, n := range c.disk.changes[changes:] {
			n.maybe = true
		}
	}
}

func (c *call) install() {
	if c.has("-d --directory") {
		for _, name := range c.operands {
			c.alter(name, false)
			c.mkdir(name, true)
		}
		return
	}
	for _, p := range c.pairs(true) {
		if c.has("-D") {
			c.mkdir(dirName(p.to), true)
		}
		c.backUp(p.to)
		copier{call: c}.copy(p)
	}
}

func (c *call) ln() {
	if len(c.operands) == 1 && !c.has("-t") {
		c.operands = append(c.operands, ".")
	}
	for _, p := range c.pairs(!c.has("-n --no-dereference")) {
		c.backUp(p.to)
		made := node{kind: link, target: p.from, maybe: true}
		switch source := c.node(p.from, false); {
		case c.has("-r --relative"):
			made.target = c.path(p.from, true)
		case c.has("-s --symbolic"):
		case source.kind == link:
			made.target = source.target
		default:
			c.look(p.from, Itself)
			made = node{kind: file, hardLink: c.path(p.from, false), maybe: true}
		}
		if to := c.path(p.to, false); c.record(Effect{Op: Write, Path: to}) {
			c.disk.put(to, made)
		}
	}
}

// isRemote reports whether rsync or scp takes a name to be on another machine.
func isRemote(name string) bool {
	host, _, ok := strings.Cut(name, ":")
	return ok && !strings.Contains(host, "/")
}

func (c *call) rsync() {
	if len(c.operands) < 2 || c.name == "rsync" && c.has("-n --dry-run --list-only") {
		c.search(c.operands, true)
		return
	}
	sources, dest := c.operands[:len(c.operands)-1], c.operands[len(c.operands)-1]
	k := copier{call: c, keepLinks: !c.has("-L --copy-links"), skip: c.excluded}
	k.recursive = c.has("-r -a --recursive --archive")
	deletes := c.has("--delete --del --delete-before --delete-during --delete-after " +
		"--delete-delay --delete-excluded")
	if c.has("--include --include-from --exclude-from --files-from -f --filter " +
		"-b --backup -K --inplace") {
		c.markUnsure()
	}
	for _, from := range sources {
		to, name := dest, baseName(from)
		isFolder := c.isFolder(from)
		switch {
		case c.has("-R --relative"):
			to += "/" + from
		case isFolder && (strings.HasSuffix(from, "/") || name == "."):
		case isFolder || len(sources) > 1 || strings.HasSuffix(dest, "/") || c.isFolder(dest):
			to += "/" + name
		}
		switch {
		case isRemote(dest):
			c.look(from, Existing)
		case isRemote(from) && k.recursive || c.has("--files-from"):
			c.writeBelow(dest)
		default:
			if isFolder && deletes {
				c.prune(c.path(from, true), c.path(to, true))
			}
			k.copy(pair{from, to})
		}
		if c.has("--remove-source-files") && !isRemote(from) {
			c.remove(from, true)
			c.guess() // the folders stay
		}
	}
}

// excluded applies rsync's simplest --exclude patterns; others exclude nothing.
func (c *call) excluded(rel string) bool {
	if c.has("--include --include-from -f --filter") {
		return false
	}
	globs := c.all("--exclude")
	for i, glob := range globs {
		globs[i] = strings.TrimSuffix(glob, "/")
	}
	return matchesAny(globs, path.Base(rel)) || matchesAny(globs, rel) || matchesAny(globs, "/"+rel)
}

// prune removes what rsync --delete finds below to and not below from.
func (c *call) prune(from, to string) {
	c.disk.walk(to, func(rel string, _ kind) bool {
		if c.excluded(rel) && !c.has("--delete-excluded") {
			return false
		}
		if c.disk.at(filepath.Join(from, rel)).kind == absent {
			c.remove(filepath.Join(to, rel), true)
			return false
		}
		return true
	})
}
