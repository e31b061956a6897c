package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/files"
)

// A Site is the lie of the land around a project. Its paths are absolute and real.
type Site struct {
	Trees []string // the project's work trees; each has the contract's scope
	// Protected holds files and folders that no contract lets an agent write.
	Protected []string
	// ProtectedNames holds more of them, by how their paths end, wherever in a
	// work tree they are.
	ProtectedNames []string
	// Own, if set, is a folder that is the caller's although it lies in a protected one.
	Own string
	// Drafts, if set, is another such folder, in which any caller may draft a brief.
	Drafts string
	// Secret holds files and folders that the caller may not read. Under a contract
	// that hides anything, it may not search through their parents either.
	Secret []string
	// Free holds folders outside the project that any agent may write in, and
	// Kept ones that it may not. Where they nest, the innermost counts.
	Free, Kept []string
	FreeGlobs  contract.Globs // more free paths, with forward slashes
	FoldsCase  bool           // the disk takes "a" and "A" for the same name
}

func (s *Site) fold(path string) string {
	if s.FoldsCase {
		return strings.ToLower(path)
	}
	return path
}

// Globs returns patterns in the form that matches what [Site.Locate] returns as key.
func (s *Site) Globs(g contract.Globs) contract.Globs {
	if !s.FoldsCase {
		return g
	}
	folded := make(contract.Globs, len(g))
	for i, p := range g {
		folded[i] = s.fold(p)
	}
	return folded
}

func (s *Site) within(dir, path string) bool { return files.Within(s.fold(dir), s.fold(path)) }

func (s *Site) innermost(dirs []string, path string) (found string) {
	for _, dir := range dirs {
		if len(dir) > len(found) && s.within(dir, path) {
			found = dir
		}
	}
	return found
}

// Locate returns a path as it is shown, and as it is matched. For one outside
// the project, key is "".
func (s *Site) Locate(path string) (shown, key string) {
	tree := s.innermost(s.Trees, path)
	if tree == "" {
		return path, ""
	}
	key, _ = files.Under(s.fold(tree), s.fold(path))
	if shown, ok := files.Under(tree, path); ok {
		return shown, key
	}
	return key, key
}

// IsProtected reports whether a path is protected, or lies in a folder that is.
func (s *Site) IsProtected(path string) bool {
	if s.within(s.Own, path) || s.within(s.Drafts, path) {
		return false
	}
	if s.innermost(s.Protected, path) != "" {
		return true
	}
	_, key := s.Locate(path)
	return key != "" && slices.ContainsFunc(s.ProtectedNames, func(name string) bool {
		return strings.Contains("/"+key+"/", "/"+s.fold(name)+"/")
	})
}

// endangers returns the protected path that an effect touches, if any, itself
// or by way of a folder above it.
func (s *Site) endangers(h shell.Host, e shell.Effect) string {
	if s.IsProtected(e.Path) {
		return e.Path
	}
	if e.Op == shell.Folder || e.Reach == shell.Anything && (e.Op == shell.Revert || s.innermost(s.Trees, e.Path) == "") {
		return "" // git has listed what it would revert, and an archive knows nothing of the project
	}
	for _, p := range s.Protected {
		if !s.within(e.Path, p) {
			continue
		}
		// A link or file in a parent's place decides what is there later.
		if _, err := h.Lstat(p); err == nil || e.Op == shell.Write && e.Reach != shell.Existing {
			return p
		}
	}
	return ""
}

func (s *Site) free(e shell.Effect) bool {
	if s.FreeGlobs.Match(filepath.ToSlash(e.Path)) {
		return true
	}
	dir := s.innermost(s.Free, e.Path)
	return len(dir) >= len(s.innermost(s.Kept, e.Path)) && dir != "" && (e.Path != dir || e.Op != shell.Remove)
}

// below calls visit for each file below dir, until it returns false.
func below(h shell.Host, dir string, enter func(dir string) bool, visit func(path string) bool) bool {
	entries, _ := h.ReadDir(dir) // what we cannot list, the call cannot either
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.IsDir() && enter(path) && !below(h, path, enter, visit) || !e.IsDir() && !visit(path) {
			return false
		}
	}
	return true
}
