package guard

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/access"
)

// This file recognises litter: logs, caches and build products, which a task may write outside its
// scope. Being git-ignored is not enough, since .env and local databases are ignored too.

var compilers = strings.Fields("go cc c++ gcc g++ clang clang++ rustc")

// maxIgnoreChecks bounds how often one decision asks git what it ignores.
const maxIgnoreChecks = 64

// harmless reports whether an effect needs no scope. The answer depends on the disk, which may
// change before the call runs, so the call must be swept.
func (r *ruling) harmless(e shell.Effect, key string) bool {
	switch {
	case key == "" || r.Strict:
		return false
	case e.Listed:
		return true // each file at stake is decided on by itself
	case e.Throwaway && !r.ignores(r.innermost(r.Trees, e.Path), r.show(e.Path)):
		return true // the sweep finds it if it stays
	case e.Reach != shell.Itself && r.rules.Excludes(key):
		return false
	}
	info, err := r.Host.Lstat(e.Path)
	// A "*" is an unknown name, and bash may drop a backslash that the reader kept.
	absent := errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(key, `*\`)
	if absent && e.Op == shell.Remove && e.By == "rm" {
		return true
	}
	tree := r.innermost(r.Trees, e.Path)
	shown := r.show(e.Path)
	makesFolder := absent && (e.Op == shell.Folder || e.Reach != shell.Itself)
	isFolder := makesFolder || err == nil && info.IsDir()
	names := strings.Split(shown, "/")
	for i, name := range names {
		if (isFolder || i < len(names)-1) && access.IsLitterFolder(name) &&
			r.ignores(tree, path.Join(names[:i+1]...)+"/") {
			// Inside another ignored folder, such as one of data, the name proves nothing.
			return i == 0 || !r.ignores(tree, path.Join(names[:i]...)+"/")
		}
	}
	if isFolder || strings.Contains(shown, "*") {
		return false
	}
	built := absent && slices.Contains(compilers, e.By) || err == nil && r.compiled(e.Path, info)
	if !built && !access.IsLitterFile(shown) || !r.ignores(tree, shown) {
		return false
	}
	return built || absent || len(names) == 1 || !r.ignores(tree, path.Dir(shown)+"/")
}

// compiled reports whether a file is a program in ELF or Mach-O format.
func (r *ruling) compiled(file string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Mode()&0o100 == 0 || info.Size() > 128<<20 {
		return false
	}
	data, _ := r.Host.ReadFile(file) // an unreadable file is not known to be one
	return access.IsProgram(data)
}

// ignores reports whether git ignores a name, and tracks nothing at or below it.
func (r *ruling) ignores(tree, name string) bool {
	key := tree + "/" + name
	if _, asked := r.ignored[key]; !asked && len(r.ignored) < maxIgnoreChecks {
		_, err := r.Host.List(tree, "git", "-c", "core.fsmonitor=false",
			"check-ignore", "-q", "--", "./"+name)
		r.ignored[key] = err == nil
	}
	return r.ignored[key]
}
