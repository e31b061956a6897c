package guard

import (
	"cmp"
	"path/filepath"
	"strings"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
)

// A Site lists a project's work trees and protected paths. Its paths are absolute, with
// symlinks resolved. [NewPolicy] fills it in.
type Site struct {
	Trees []string // the project's work trees; each has the contract's scope

	// Protected holds files and folders that no contract lets an agent write.
	Protected []string
	// ProtectedNames holds more, which count in any folder of a work tree. Ratchet's own state,
	// git's hooks and the harnesses' hook settings are protected without being listed.
	ProtectedNames []string
	// Own, if set, is a folder that the caller may use although it lies in a protected one.
	Own string
	// Confined keeps the caller from reading or writing anything outside Own.
	Confined bool
	// Drafts, if set, is a folder like Own, in which any caller may draft a brief.
	Drafts string
	// Secret holds files and folders that the caller may not read. Under a contract that hides
	// anything, it may not search through their parents either.
	Secret []string
	// Free holds folders outside the project that any agent may write in, and Kept ones that it
	// may not. Where they nest, the innermost counts.
	Free, Kept []string
	FreeGlobs  contract.Globs // more free paths, with forward slashes
	FoldsCase  bool           // the file system ignores letter case

	root      string // the work tree that holds ratchet's state
	gitDir    string // the one that all the work trees share
	hookFiles func() hookFiles
}

// Rules returns the path rule for a contract. A nil one has an empty scope.
func (s *Site) Rules(cfg *contract.Config, c *contract.Contract) *access.Rules {
	terms := access.Terms{FoldsCase: s.FoldsCase}
	if cfg != nil {
		terms.Scratch = cfg.Scratch
	}
	if _, terms.Own = s.Locate(s.Own); s.root != "" && s.Own == "" { // a run's child has no notes
		terms.Notes = notes(s.root)
	}
	if c != nil {
		terms.Limits = c.Limits
	}
	return access.New(terms)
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
	return access.Lower(g)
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
	_, key := s.Locate(path)
	return s.innermost(s.Protected, path) != "" ||
		access.IsProtected(key, s.ProtectedNames, s.FoldsCase)
}

// Endangers returns the protected path that an effect would change, directly or through a folder
// above it, or "".
func (s *Site) Endangers(h shell.Host, e shell.Effect) string {
	if s.IsProtected(e.Path) {
		return e.Path
	}
	return cmp.Or(s.below(h, e, s.Protected), s.endangersHooks(h, e))
}

// below returns the one of the paths that an effect would change through a folder above it, or "".
func (s *Site) below(h shell.Host, e shell.Effect, paths []string) string {
	// A revert lists each file by itself. Files unpacked above the project are assumed to miss it.
	outside := s.innermost(s.Trees, e.Path) == ""
	if e.Op == shell.Folder || e.Reach == shell.Anything && (e.Op == shell.Revert || outside) {
		return ""
	}
	for _, p := range paths {
		if !s.within(e.Path, p) {
			continue
		}
		// If it does not exist yet, a link put in its parent's place could still supply it.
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
	removesIt := e.Path == dir && e.Op == shell.Remove
	return dir != "" && len(dir) >= len(s.innermost(s.Kept, e.Path)) && !removesIt
}

// walk calls visit for each file below dir, until it returns false. Enter picks the folders.
func walk(h shell.Host, dir string, enter, visit func(path string) bool) bool {
	entries, _ := h.ReadDir(dir) // what we cannot list, the call cannot either
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.IsDir() && enter(path) && !walk(h, path, enter, visit) || !e.IsDir() && !visit(path) {
			return false
		}
	}
	return true
}
