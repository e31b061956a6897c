package shell

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/files"
)

// isDevice reports whether writing to the name leaves nothing on the disk.
func isDevice(name string) bool {
	rest, ok := strings.CutPrefix(name, "/dev/")
	if !ok {
		rest, ok = strings.CutPrefix(name, "/proc/self/")
	}
	head, _, _ := strings.Cut(rest, "/")
	const devices = "null zero stdin stdout stderr tty fd tcp udp"
	return ok && listed(devices, head) && !strings.Contains(rest, "..")
}

// path resolves a name to a real path, following a final symlink if asked to.
// If the path cannot be worked out, the result contains an unknown-text marker.
func (c *call) path(name string, follow bool) string {
	if before, _, ok := strings.Cut(name, anything); ok {
		if !c.staysInFolder(before) {
			return name
		}
		name = strings.ReplaceAll(name, anything, someName)
	}
	if !filepath.IsAbs(name) {
		name = c.s.dir + "/" + name
	}
	if hasAnything(name) {
		return name
	}
	return c.disk.resolve(name, follow)
}

// staysInFolder reports whether every path with this prefix is in the same folder.
// That holds for "src/log-", unless there is a subfolder such as src/log-old.
func (c *call) staysInFolder(start string) bool {
	dir, stem := filepath.Split(start)
	if strings.Trim(stem, "."+someName) == "" || unknown(dir) || unknown(c.s.dir) {
		return false
	}
	return !slices.ContainsFunc(c.disk.list(c.path(dir+".", true)), func(e entry) bool {
		return e.kind != file && strings.HasPrefix(e.name, stem)
	})
}

// node returns what is at a name, or an absent node if that is unknown.
func (c *call) node(name string, follow bool) *node {
	path := c.path(name, follow)
	if name == "" || hasAnything(path) {
		return new(node)
	}
	return c.disk.at(path)
}

func (c *call) isFolder(name string) bool { return c.node(name, true).kind == folder }
func (c *call) isFile(name string) bool   { return c.node(name, true).kind == file }
func (c *call) exists(name string) bool   { return c.node(name, false).kind != absent }

// record adds an effect on a real path, and reports whether the path is known.
func (c *call) record(e Effect) bool {
	resolved := !hasAnything(e.Path)
	if e.Op != Look && strings.Contains(e.Path, someName) {
		c.markUnsure()
	}
	e.Path, e.From, e.By = show(e.Path), show(e.From), c.name
	if e.Op != Look && e.Op != Remove {
		c.keep(e.Path)
	}
	switch {
	case c.seen[e]:
	case resolved:
		c.Effects = append(c.Effects, e)
	default:
		c.Unresolved = append(c.Unresolved, e)
	}
	c.seen[e] = true
	return resolved
}

// candidates returns the names that one argument may stand for. A value built
// from a superset, as in "$(grep -l x * | head -1)", may be any one of its lines.
func (c *call) candidates(name string) []string {
	switch {
	case name == "":
		return nil
	case c.guessed && strings.Contains(name, "\n"):
		return split(name, "\n")
	}
	return []string{name}
}

// look records a read.
func (c *call) look(name string, reach Reach) {
	if name == "" || name == "-" || isDevice(name) {
		return
	}
	tracked := reach == Existing && strings.HasPrefix(c.name, "git ") &&
		!c.has("--no-i[ndex] --unt[racked] --no-exc[lude-standard]")
	c.record(Effect{Op: Look, Path: c.path(name, true), Reach: reach, Tracked: tracked})
}

// content returns what a file holds, without recording a read.
func (c *call) content(name string) *stream {
	if fd, ok := strings.CutPrefix(name, "/dev/fd/"); ok {
		if n, _ := strconv.Atoi(fd); n >= 63 && n-63 < len(c.pipes) {
			return c.pipes[n-63]
		}
	}
	switch path := c.path(name, true); {
	case name == "/dev/null":
		return literal("")
	case name == "/dev/stdin":
		return c.stdin()
	case unknown(path):
		return nil
	default:
		return c.disk.content(path)
	}
}

// input records a read and returns what the file holds.
func (c *call) input(name string) *stream {
	c.look(name, Itself)
	return c.content(name)
}

// write records that a file is opened for writing, through any symlink, and what
// it then holds (nil if that is unknown).
func (c *call) write(name string, content *stream) {
	for _, name := range c.candidates(name) {
		if !isDevice(name) {
			c.writeReal(Effect{Op: Write, Path: c.path(name, true)}, content)
		}
	}
}

func (c *call) writeReal(e Effect, content *stream) {
	if isDevice(e.Path) || !c.record(e) {
		return
	}
	old := c.disk.at(e.Path)
	if old.hardLink != "" {
		c.record(Effect{Op: Write, Path: old.hardLink})
	}
	if old.kind == file && old.info != nil && hardLinked(old.info) {
		c.markUnsure() // its other hard links change too, and their paths are unknown
	}
	if old.kind == file || old.kind == absent {
		inFolder := c.disk.at(filepath.Dir(e.Path)).kind == folder
		n := node{kind: file, content: content, hardLink: old.hardLink, maybe: !inFolder}
		c.disk.put(e.Path, n)
	}
}

// replace records that a new file takes over a name, as with sed -i. A symlink
// there is replaced, not followed.
func (c *call) replace(name string) {
	for _, name := range c.candidates(name) {
		path := c.path(name, false)
		if c.record(Effect{Op: Write, Path: path}) && !c.isFolder(name) {
			c.disk.put(path, node{kind: file, maybe: c.disk.at(path).kind != file})
		}
	}
}

// alter records a change of mode, owner or time, which leaves the content.
func (c *call) alter(name string, recursive bool) {
	for _, name := range c.candidates(name) {
		e := Effect{Op: Write, Path: c.path(name, true)}
		n := c.node(name, true)
		if recursive && n.kind == folder {
			e.Reach = Existing
		}
		c.record(e)
		if n.hardLink != "" {
			c.record(Effect{Op: Write, Path: n.hardLink})
		}
	}
}

// remove records that a name is removed and, if recursive, all below it.
func (c *call) remove(name string, recursive bool) {
	for _, name := range c.candidates(name) {
		e := Effect{Op: Remove, Path: c.path(name, false)}
		isFolder := c.node(name, false).kind == folder
		if strings.Contains(name, "*") && !unknown(e.Path) && !c.exists(name) && !c.guessed {
			continue // a glob that matches nothing
		}
		if recursive && isFolder {
			e.Reach = Existing
		}
		if c.record(e) && (recursive || !isFolder) {
			// These may survive: rm refuses "x/.", "link/" keeps its folder, and
			// the working folder is rarely removed.
			mayStay := strings.HasSuffix(name, "/") || strings.HasSuffix(name, ".")
			c.disk.put(e.Path, node{maybe: mayStay || files.Within(e.Path, c.s.dir)})
			c.throwAway(show(e.Path), isFolder)
		}
	}
}

// throwAway marks the effects at and below a path that has been removed, if the command line itself
// made all that was there.
func (c *call) throwAway(path string, isFolder bool) {
	made := func(e Effect) bool { return e.Path == path && e.Op != Look && e.Op != Remove }
	if strings.Contains(path, "*") || c.disk.onDisk(path).kind != absent ||
		len(c.Effects) > maxThrowaway || !slices.ContainsFunc(c.Effects, made) && !isFolder {
		return
	}
	for i := range c.Effects {
		if e := &c.Effects[i]; e.Op != Look && files.Within(path, e.Path) {
			e.Throwaway = true
		}
	}
}

// keep takes that mark away, as the path is written again.
func (c *call) keep(path string) {
	if len(c.Effects) > maxThrowaway+1 {
		return // the sweep finds it
	}
	for i := range c.Effects {
		if e := &c.Effects[i]; e.Throwaway && files.Within(e.Path, path) {
			e.Throwaway = false
		}
	}
}

// maxThrowaway bounds the effects that are searched at each write and removal.
const maxThrowaway = 1000

// mkdir records a new folder and, if parents, the missing ones above it.
func (c *call) mkdir(name string, parents bool) status {
	if before, _, ok := strings.Cut(name, "/.."); ok && parents {
		c.mkdir(before, true)
	}
	path := c.path(name, true)
	k := c.node(name, true).kind
	if name == "" || k == folder {
		return truth(parents && k == folder)
	}
	if !c.record(Effect{Op: Folder, Path: path}) || k != absent {
		return either
	}
	var missing []string
	for ; c.disk.at(path).kind == absent && path != filepath.Dir(path); path = filepath.Dir(path) {
		missing = append(missing, path)
	}
	works := c.disk.at(path).kind == folder && (parents || len(missing) == 1) && !c.exists(name)
	for _, dir := range slices.Backward(missing) {
		c.disk.put(dir, node{kind: folder, maybe: !works})
	}
	return likely
}

// writeBelow records that files with unknown names are written below a folder.
func (c *call) writeBelow(name string) {
	c.markUnsure()
	c.record(Effect{Op: Write, Path: c.path(name, true), Reach: Anything})
}
