package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/files"
	"ratchet/internal/seccomp"
)

// This file recognises what a program makes on its way to a file that it may write. If such a thing
// is left behind, it is a stray.

// A novelty is why a command may go on changing something that it has made.
type novelty uint8

const (
	old         novelty = iota // it did not make it
	ignored                    // git ignores it
	temporary                  // out of scope
	unbudgeted                 // temporary, and in scope
	rewritten                  // not new, but a lock file that its package manager has opened
	provisional                // a folder that may come to ignore itself, or to have an ignored name
)

// selfIgnoring are the folders that tools make with a .gitignore of their own.
var selfIgnoring = []string{
	".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv",
}

// temporaryWords are those that programs add to a name for its temporary file.
var temporaryWords = []string{
	"tmp", "temp", "new", "bak", "backup", "orig", "old", "part", "lock", "swp", "swx", "journal",
	"wal", "shm",
}

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// isTemporarySuffix reports whether what follows a file's name makes it that of its temporary file.
func isTemporarySuffix(suffix string) bool {
	return suffix == "~" || slices.ContainsFunc(words(suffix), func(word string) bool {
		isRandom := len(word) >= 6 && word != "" && (strings.ContainsAny(word, "0123456789") ||
			strings.ToLower(suffix) != suffix) || len(word) > 1 && strings.Trim(word, "0123456789") == ""
		return isRandom || strings.HasPrefix(word, "tmp") || slices.Contains(temporaryWords, word)
	})
}

// originals returns the names of which a name could be the temporary file, as a.txt for .a.txt.swp.
func originals(name string) (all []string) {
	for i := 1; i < len(name); i++ {
		if strings.IndexByte(".-_~", name[i]) >= 0 && isTemporarySuffix(name[i:]) {
			all = append(all, name[:i])
			if hidden, ok := strings.CutPrefix(name[:i], "."); ok && hidden != "" {
				all = append(all, hidden)
			}
		}
	}
	return all
}

// isAnonymous reports whether a new file is temporary, and does not say for which other.
func (q *query) isAnonymous(c *change) bool {
	return q.Private || slices.ContainsFunc(words(filepath.Base(c.Path)), func(word string) bool {
		return word == "tmp" || word == "temp" || strings.HasPrefix(word, "tmp") && len(word) >= 9
	})
}

func (q *query) looksTemporary(c *change) bool {
	dir, name := filepath.Split(c.Path)
	return q.isAnonymous(c) ||
		slices.ContainsFunc(originals(name), func(name string) bool { return files.Exists(dir + name) })
}

// isTemporary reports whether a new file is on its way to one beside it that the command may write.
func (q *query) isTemporary(c *change) bool {
	dir, name := filepath.Split(c.rel)
	inScope := func(name string) bool {
		info, err := os.Lstat(filepath.Join(c.tree, dir, name))
		return c.terms.rules.Check(access.Write, dir+name) == access.Allowed &&
			!c.terms.Policy.Contract.ReadOnly && (err != nil || !info.IsDir())
	}
	writable := func(name string) bool {
		lock := change{File: seccomp.File{Path: name, Exists: true}, op: shell.Write}
		return inScope(name) || q.ignores.file(c.tree, dir+name) || q.rewritesLock(&lock)
	}
	if slices.ContainsFunc(originals(name), writable) {
		return true
	} else if !q.isAnonymous(c) {
		return false
	}
	entries, _ := os.ReadDir(filepath.Dir(c.Path)) // then the call will fail too
	beside := func(glob string) bool {
		return filepath.Dir(glob) == filepath.Dir(c.rel) && inScope(filepath.Base(glob))
	}
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return inScope(e.Name()) }) ||
		c.terms.Policy.Contract != nil && slices.ContainsFunc(c.terms.Policy.Contract.Scope, beside) ||
		slices.ContainsFunc(q.operandsBeside(c), writable)
}

// operandsBeside returns the names of the files in a change's folder that its process was given.
func (q *query) operandsBeside(c *change) (names []string) {
	cwd, argv := q.cwd(), q.argv()
	for _, arg := range argv[min(len(argv), 1):] {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(cwd, arg)
		}
		if info, err := os.Lstat(arg); filepath.Dir(arg) == filepath.Dir(c.Path) && err == nil && !info.IsDir() {
			names = append(names, filepath.Base(arg))
		}
	}
	return names
}

// isBesideGrant reports whether a file is a temporary one for another that the hook has granted.
func (q *query) isBesideGrant(c *change) bool {
	if len(q.handoff.Paths) == 0 || c.isFolder || c.Exists && q.made[c.Path] != temporary {
		return false
	}
	for _, g := range q.handoff.Paths {
		if filepath.Dir(string(g)) == filepath.Dir(c.Path) && (c.Exists || q.looksTemporary(c)) {
			c.novelty = temporary
			return true
		}
	}
	return false
}

// isProvisionalFolder reports whether a new folder is a tool's cache, or the first form of one that
// git ignores. Cargo and pytest fill theirs under a random name, and then rename it.
func (q *query) isProvisionalFolder(c *change) bool {
	name, random := filepath.Base(c.rel), len("XXXXXX")
	if slices.Contains(selfIgnoring, name) || strings.HasPrefix(name, "pytest-cache-files-") ||
		(name == ".husky" || name == "_") && q.isHookManager() {
		return true
	}
	if len(name) <= random || strings.ContainsAny(name[len(name)-random:], "._- ") {
		return false
	}
	final := c.rel[:len(c.rel)-random]
	return !files.Exists(filepath.Join(c.tree, final)) &&
		(c.terms.rules.CheckAll(final) == access.Scratch || q.ignores.folder(c.tree, final) == final)
}

func (q *query) inProvisionalFolder(c *change) bool {
	for dir := c.Path; len(dir) > len(c.tree); dir = filepath.Dir(dir) {
		if q.made[dir] == provisional {
			return true
		}
	}
	// The files of a folder that is being renamed are decided on before that is recorded.
	return slices.ContainsFunc(q.changes, func(o change) bool {
		return o.novelty == provisional && files.Within(o.Path, c.Path)
	})
}

// lockFiles pairs each lock file with the package manager that writes it even when nothing has
// changed.
var lockFiles = [][2]string{
	{"package-lock.json", "npm"}, {"npm-shrinkwrap.json", "npm"}, {"pnpm-lock.yaml", "pnpm"},
	{"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"Cargo.lock", "cargo"}, {"go.sum", "go"},
	{"go.mod", "go"}, {"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"Gemfile.lock", "bundle"},
	{"composer.lock", "composer"},
}

// rewritesLock reports whether the change is such a one. Nothing shows beforehand whether the
// content will differ, and if it does, the file is a stray.
func (q *query) rewritesLock(c *change) bool {
	name := filepath.Base(c.Path)
	i := slices.IndexFunc(lockFiles, func(pair [2]string) bool { return pair[0] == name })
	if i < 0 || !c.Exists || c.op != shell.Write {
		return false
	}
	program, args := q.program()
	return slices.Contains(words(filepath.Base(program)), lockFiles[i][1]) &&
		(name != "go.mod" || slices.Contains(args, "tidy"))
}

// isLitter reports whether an ignored file is a log, a cache or a program.
func isLitter(c *change) bool {
	if access.IsNoise(c.rel) || slices.Contains(buildEndings, filepath.Ext(c.rel)) {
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

// buildEndings are those of files that compilers leave beside their sources, besides the usual
// litter.
var buildEndings = []string{".a", ".d", ".lo", ".la", ".class", ".gcda", ".gcno", ".pid"}
