package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/task/snapshot"
)

// This file recognises what a program makes on its way to a file that it may write. If such a thing
// is left behind out of scope, it is a stray.

// A novelty is how a command came by a file, and so why it may go on changing it.
type novelty uint8

const (
	old         novelty = iota // it did not make it
	ignored                    // git ignores it
	temporary                  // out of scope
	unbudgeted                 // temporary, and in scope
	charged                    // in scope, and counted against the budget
	rewritten                  // not new, but a lock file that its package manager has opened
	provisional                // a folder that is temporary, or may come to ignore itself
)

var (
	// selfIgnoring are the folders that tools make with a .gitignore of their own.
	selfIgnoring = []string{
		".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv",
		"venv",
	}
	// temporaryWords are those that programs add to a name for its temporary file.
	temporaryWords = []string{
		"temp", "new", "bak", "backup", "orig", "old", "part", "lock", "swp", "swx", "journal",
		"wal", "shm",
	}
	// bundleMarks are in the names of the copies that Vite, tsup and Rollup make to load a config.
	bundleMarks = []string{".timestamp-", ".bundled_", "rollup.config-"}
	// buildEndings are those of the files that builds and test runs leave, besides the usual
	// litter.
	buildEndings = []string{
		".a", ".d", ".lo", ".la", ".map", ".class", ".jar", ".tgz", ".whl", ".gcda", ".gcno",
		".pid", "coverage.xml", "coverage.json", "junit.xml", "lcov.info",
	}
	// lockFiles pairs each lock file with the package manager that writes it even when nothing has
	// changed.
	lockFiles = [][2]string{
		{"package-lock.json", "npm"}, {"npm-shrinkwrap.json", "npm"}, {"pnpm-lock.yaml", "pnpm"},
		{"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"Cargo.lock", "cargo"}, {"go.sum", "go"},
		{"go.mod", "go"}, {"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"Gemfile.lock", "bundle"},
		{"composer.lock", "composer"},
	}
)

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// marksTemporary reports whether a word that follows a file's name makes it that of its temporary
// file: it is a usual one, a process id or random.
func marksTemporary(word string) bool {
	const digits = "0123456789"
	lower := strings.ToLower(word)
	return slices.Contains(temporaryWords, lower) || strings.HasPrefix(lower, "tmp") ||
		len(word) > 1 && strings.Trim(word, digits) == "" ||
		len(word) >= 6 && (lower != word || strings.ContainsAny(word, digits))
}

// originals returns the names of which a name could be the temporary file, as a.txt for .a.txt.swp.
func originals(name string) (all []string) {
	for i := 1; i < len(name); i++ {
		if name[i:] == "~" || strings.IndexByte(".-_", name[i]) >= 0 &&
			slices.ContainsFunc(words(name[i:]), marksTemporary) {
			all = append(all, name[:i])
			if hidden, ok := strings.CutPrefix(name[:i], "."); ok && hidden != "" {
				all = append(all, hidden)
			}
		}
	}
	return all
}

func existingOriginals(path string) []string {
	dir, name := filepath.Split(path)
	return slices.DeleteFunc(originals(name), func(name string) bool { return !isFile(dir + name) })
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir()
}

// isAnonymous reports whether a new file is temporary, and does not say for which other.
func (q *query) isAnonymous(c *change) bool {
	name := strings.ToLower(filepath.Base(c.Path))
	return q.Private || slices.ContainsFunc(words(name), func(word string) bool {
		return word == "tmp" || word == "temp" || strings.HasPrefix(word, "tmp") && len(word) >= 9
	})
}

func (q *query) looksTemporary(c *change) bool {
	return q.isAnonymous(c) || len(existingOriginals(c.Path)) > 0
}

// isTemporary reports whether a new file is on its way to one beside it that the command may write,
// or is a tool's copy of its config.
func (q *query) isTemporary(c *change) bool {
	dir, name := filepath.Split(c.rel)
	k := c.terms.Policy.Contract
	inScope := func(name string) bool {
		info, err := os.Lstat(filepath.Join(c.tree, dir, name))
		return c.terms.rules.Check(access.Write, dir+name) == access.Allowed && !k.ReadOnly &&
			(err != nil || !info.IsDir())
	}
	writable := func(name string) bool {
		return inScope(name) || q.ignores.file(c.tree, dir+name) || q.rewritesLock(name)
	}
	isBundle := func(mark string) bool { return strings.Contains(name, mark) }
	if slices.ContainsFunc(bundleMarks, isBundle) ||
		slices.ContainsFunc(originals(name), writable) {
		return true
	} else if !q.isAnonymous(c) {
		return false
	}
	var beside []string
	entries, _ := os.ReadDir(filepath.Dir(c.Path)) // if this fails, so will the call
	for _, e := range entries {
		beside = append(beside, e.Name())
	}
	for i := 0; k != nil && i < len(k.Scope); i++ { // a file in scope may not be there yet
		beside = append(beside, filepath.Base(strings.Trim(k.Scope[i], "{}")))
	}
	return slices.ContainsFunc(beside, inScope) ||
		slices.ContainsFunc(q.operandsBeside(c), writable)
}

// operandsBeside returns the names of the files in a change's folder that its process was given.
func (q *query) operandsBeside(c *change) (names []string) {
	cwd := q.cwd()
	_, args := q.program()
	for _, path := range args {
		if !filepath.IsAbs(path) {
			path = filepath.Join(cwd, path)
		}
		if filepath.Dir(path) == filepath.Dir(c.Path) && isFile(path) {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

// isBesideGrant reports whether a file is a temporary one for another that the hook has granted.
func (q *query) isBesideGrant(c *change) bool {
	dir := filepath.Dir(c.Path)
	isBeside := func(g snapshot.Path) bool { return filepath.Dir(string(g)) == dir }
	if c.isFolder || !slices.ContainsFunc(q.handoff.Paths, isBeside) {
		return false
	} else if !c.Exists && q.looksTemporary(c) {
		c.novelty = temporary
	}
	return c.novelty == temporary || q.made[c.Path] == temporary
}

// isProvisionalFolder reports whether a new folder is made as mkdtemp does, is a tool's cache, or
// is the first form of one that git ignores. Cargo fills its own under a random name, and renames
// it.
func (q *query) isProvisionalFolder(c *change) bool {
	const random = len("XXXXXX")
	name := filepath.Base(c.rel)
	switch {
	case slices.Contains(selfIgnoring, name),
		(name == ".husky" || name == "_") && q.isHookManager():
		return true
	case len(name) <= random || strings.ContainsAny(name[len(name)-random:], ".- "):
		return false
	case q.Private:
		return true
	}
	final := c.rel[:len(c.rel)-random]
	isOutput := c.terms.rules.CheckAll(final) == access.Scratch
	return !files.Exists(filepath.Join(c.tree, final)) &&
		(isOutput || q.ignores.folder(c.tree, final) == final)
}

func (q *query) inProvisionalFolder(c *change) bool {
	for dir := c.Path; len(dir) > len(c.tree); dir = filepath.Dir(dir) {
		if q.made[dir] == provisional {
			return true
		}
	}
	// The files of a folder that is being renamed are decided on before that is recorded.
	return slices.ContainsFunc(q.changes[:min(len(q.changes), 2)], func(o change) bool {
		return o.novelty == provisional && files.Within(o.Path, c.Path)
	})
}

// rewritesLock reports whether the process is the package manager of a lock file. Nothing shows
// beforehand whether the content will differ, and if it does, the file is a stray.
func (q *query) rewritesLock(name string) bool {
	i := slices.IndexFunc(lockFiles, func(pair [2]string) bool { return pair[0] == name })
	if i < 0 {
		return false
	}
	program, args := q.program()
	return slices.Contains(words(filepath.Base(program)), lockFiles[i][1]) &&
		(name != "go.mod" || slices.Contains(args, "tidy"))
}

// isBuildOutput reports whether an ignored file is a log, a cache, a report or a program.
func isBuildOutput(c *change) bool {
	ends := func(ending string) bool { return strings.HasSuffix(c.rel, ending) }
	if access.IsNoise(c.rel) || slices.ContainsFunc(buildEndings, ends) {
		return true
	}
	f, err := os.OpenFile(c.Path, os.O_RDONLY|files.NoPoll, 0)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	head := make([]byte, 4)
	_, _ = f.Read(head) // a short file is no program
	return access.IsProgram(head)
}
