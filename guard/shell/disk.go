package shell

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
)

type kind uint8

const (
	absent kind = iota
	file
	folder
	link
	special // a pipe, socket or device
)

// A node is what is at a path, or will be once the commands so far have run.
type node struct {
	kind     kind
	target   string      // of a symlink
	hardLink string      // the other name of a hard link that the command line made
	content  *stream     // of a file that the command line wrote; nil if unknown
	info     fs.FileInfo // set if it is on the real disk
	maybe    bool        // the command that made this change may fail, or not run
}

// A disk is the real one with the command line's own changes laid over it. Its
// methods other than resolve take paths that resolve returned.
type disk struct {
	Host
	guess   func()
	real    map[string]*node
	made    map[string]map[string]*node // by folder, then by name
	changes []*node
	entries int // listed so far, against maxEntries
}

func newDisk(h Host, guess func()) *disk {
	made := map[string]map[string]*node{}
	return &disk{Host: h, guess: guess, real: map[string]*node{}, made: made}
}

func (d *disk) changed(path string) *node {
	if len(d.made) == 0 {
		return nil
	}
	return d.made[filepath.Dir(path)][filepath.Base(path)]
}

// changeAbove returns the change, if any, that hides what really lies below dir.
func (d *disk) changeAbove(dir string) *node {
	for ; len(d.made) > 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if n := d.changed(dir); n != nil {
			return n
		}
	}
	return nil
}

func (d *disk) at(path string) *node {
	n := d.changed(path)
	if n == nil {
		above := d.changeAbove(filepath.Dir(path))
		if above == nil {
			return d.onDisk(path)
		}
		n = &node{maybe: above.maybe}
	}
	if n.maybe {
		d.guess()
	}
	return n
}

func (d *disk) onDisk(path string) *node {
	n := d.real[path]
	if n != nil {
		return n
	}
	if above := d.real[filepath.Dir(path)]; above != nil && above.kind == absent {
		d.real[path] = above
		return above
	}
	n = new(node)
	if info, err := d.Lstat(path); err == nil {
		n.kind, n.info = kindOf(info.Mode()), info
	}
	if n.kind == link {
		n.target, _ = d.Readlink(path) // on an error, the empty target means the link's own folder
	}
	d.real[path] = n
	return n
}

func kindOf(mode fs.FileMode) kind {
	switch {
	case mode.IsDir():
		return folder
	case mode&fs.ModeSymlink != 0:
		return link
	case mode.IsRegular():
		return file
	}
	return special
}

// put records what a command leaves at path, in place of all that was there.
func (d *disk) put(path string, n node) {
	if d.at(path).kind == folder {
		below := func(dir string, _ map[string]*node) bool { return files.Within(path, dir) }
		maps.DeleteFunc(d.made, below)
	}
	dir := filepath.Dir(path)
	if d.made[dir] == nil {
		d.made[dir] = map[string]*node{}
	}
	d.made[dir][filepath.Base(path)] = &n
	d.changes = append(d.changes, &n)
}

// resolve walks an absolute path as the kernel does: ".." leaves the folder
// that a symlink led to. It follows a final symlink only if asked to, or
// if the path ends in a slash.
func (d *disk) resolve(path string, follow bool) string {
	const maxLinks, sep = 40, string(filepath.Separator)
	volume := filepath.VolumeName(path)
	done, rest := volume+sep, filepath.ToSlash(path[len(volume):])
	for links, more := 0, true; more; {
		var name string
		name, rest, more = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		next := filepath.Dir(done)
		if name != ".." {
			next = strings.TrimSuffix(done, sep) + sep + name
		}
		if name == ".." || !more && !follow || links == maxLinks {
			done = next
			continue
		}
		n := d.at(next)
		switch {
		case n.kind != link:
			done = next
			continue
		case files.Within("/proc", next), hasAnything(n.target):
			return anything // /proc/self would be the guard's own process
		case filepath.IsAbs(n.target):
			done = filepath.VolumeName(n.target) + sep
		}
		if more {
			rest = "/" + rest
		}
		links, more = links+1, true
		rest = filepath.ToSlash(n.target[len(filepath.VolumeName(n.target)):]) + rest
	}
	return done
}

// An entry is a name in a folder. It implements [fs.DirEntry] for glob expansion.
type entry struct {
	name string
	kind kind
}

func (e entry) Name() string               { return e.name }
func (e entry) IsDir() bool                { return e.kind == folder }
func (e entry) Info() (fs.FileInfo, error) { return nil, fs.ErrInvalid }
func (e entry) Type() fs.FileMode {
	modes := [...]fs.FileMode{folder: fs.ModeDir, link: fs.ModeSymlink, special: fs.ModeIrregular}
	return modes[e.kind]
}

// list returns a folder's entries in order. Past maxEntries it returns one
// unknown name in their place.
func (d *disk) list(dir string) []entry {
	if d.entries > maxEntries {
		d.guess()
		return []entry{{someName, file}}
	}
	var all []entry
	made := d.made[dir]
	if d.changeAbove(dir) == nil {
		found, _ := d.ReadDir(dir) // what we cannot list, the command cannot either
		for _, e := range found {
			if made[e.Name()] == nil {
				all = append(all, entry{e.Name(), kindOf(e.Type())})
			}
		}
	}
	for name, n := range made {
		if n.maybe {
			d.guess()
		}
		if n.kind != absent {
			all = append(all, entry{name, n.kind})
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	d.entries += len(all)
	return all
}

// walk visits what lies below dir, by its path relative to dir. It enters a
// folder if visit returns true.
func (d *disk) walk(dir string, visit func(rel string, k kind) bool) {
	var down func(rel string)
	down = func(rel string) {
		for _, e := range d.list(filepath.Join(dir, rel)) {
			if visit(rel+e.name, e.kind) && e.kind == folder {
				down(rel + e.name + "/")
			}
		}
	}
	down("")
}

// content returns what the file at path holds at this point, to be read later.
func (d *disk) content(path string) *stream {
	n := d.at(path)
	if n.info == nil || n.kind != file || n.info.Size() > maxText {
		return n.content
	}
	return lazy(func() text {
		data, err := d.ReadFile(path)
		if err != nil {
			return unknownText
		}
		return text{s: string(data)}
	})
}

// Resolver returns a function that resolves the symlinks in an absolute path, as
// far as the path exists. It caches what it sees, so use it for one decision only.
// With a nil host, it follows no symlinks.
func Resolver(h Host) func(path string) string {
	if h == nil {
		return filepath.Clean
	}
	d := newDisk(h, func() {})
	return func(path string) string { return show(d.resolve(path, true)) }
}
