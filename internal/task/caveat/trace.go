package caveat

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/plain"
)

// This file follows a command into the scripts that it runs.

// The limits of one trace.
const (
	maxDepth    = 8       // scripts, recipes and package scripts that call each other
	maxCommands = 500     // of those in all
	maxExpanded = 1 << 20 // bytes of make's variables
)

// A trace collects what one check runs, in one version of the work tree.
type trace struct {
	*finder
	read            func(path string) (text string, exists bool)
	members         func() []string // see [finder.packages]
	seen            map[string]bool
	depth, expanded int

	scripts   []string // some may not exist
	manifests []string // package.json files whose scripts are run
	configs   []string // named by an option
	uses      []use
}

// A use is a program's reading of its settings, in a folder.
type use struct {
	*setting
	dir string
}

// root stands for the work tree's root when a command is read.
const root = "/tree"

// shell traces shell source, which is run in dir with those words as $0, $1 and so on.
func (t *trace) shell(dir, source string, words ...string) {
	// After a program that it does not know, the reader takes both sides of each test. No glob
	// matches, so the tests that a script loops over are not taken for its own code.
	source = "unknown-program\n" + strings.NewReplacer(
		"${BASH_SOURCE[0]", "${0", "${BASH_SOURCE", "${0", "$BASH_SOURCE", "$0",
		"git rev-parse --show-toplevel", "echo "+root).Replace(source)
	line := "bash -c " + quote(append([]string{source}, words...))
	if t.seen[dir+line] || t.depth == maxDepth || len(t.seen) == maxCommands {
		return
	}
	t.seen[dir+line] = true
	reading, err := shell.Read(emptyHost{}, path.Join(root, dir), line)
	if err != nil {
		return
	}
	t.depth++
	for _, call := range reading.Unread {
		at, inside := resolve(".", filepath.ToSlash(call.Dir))
		if !inside { // it is not known, most often
			at = dir
		}
		t.program(at, call.Name, call.Args)
	}
	for _, name := range reading.Programs {
		if !slices.Contains(reading.Opaque, name) {
			t.useSettings(dir, name)
		}
	}
	t.depth--
}

func quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = plain.Word(word)
	}
	return strings.Join(quoted, " ")
}

// resolve returns the path from the root of a name that is used in dir, if it is in the work tree.
func resolve(dir, name string) (string, bool) {
	if !path.IsAbs(name) {
		name = path.Join(root, dir, name)
	}
	rest, ok := strings.CutPrefix(path.Clean(name)+"/", root+"/")
	return path.Clean(rest), ok
}

// note adds a file to one of the trace's lists, and reads it.
func (t *trace) note(list *[]string, dir, name string) (file, text string, exists bool) {
	file, inside := resolve(dir, name)
	if !inside || file == "." || inFolder("node_modules .venv venv target", file) {
		return "", "", false
	}
	if !slices.Contains(*list, file) {
		*list = append(*list, file)
	}
	text, exists = t.read(file)
	return file, text, exists
}

// script traces a file that is run in dir. If byShell, a shell reads it whatever its first line.
func (t *trace) script(dir, name string, args []string, byShell bool) {
	file, text, exists := t.note(&t.scripts, dir, name)
	switch {
	case !exists || !plain.IsText([]byte(text)):
	case !strings.ContainsAny(text, " \n"): // a link, most likely
		if target, ok := resolve(path.Dir(file), text); ok && !slices.Contains(t.scripts, target) {
			t.script(dir, path.Join(root, target), args, byShell)
		}
	case byShell || isShell(file, text):
		t.shell(dir, text, append([]string{path.Join(root, file)}, args...)...)
	default:
		t.spawns(dir, text)
	}
}

func isShell(name, text string) bool {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") {
		return slices.ContainsFunc(strings.Fields(first), func(word string) bool {
			return listed(shells, path.Base(word))
		})
	}
	return path.Ext(name) == "" || listed(".sh .bash .zsh", path.Ext(name))
}

// spawns traces the commands that a script in another language gives as literals to its library.
func (t *trace) spawns(dir, text string) {
	const call = `\b(?:run|call|check_call|check_output|Popen|system|exec\w*|spawn\w*|sh|Command)` +
		`\(\s*(\[[^\]]*|[^)\n]*)`
	for _, m := range t.re(call).FindAllStringSubmatch(text, maxCommands) {
		var words []string
		if strings.Contains(m[1], "sys.executable") {
			words = append(words, "python")
		}
		for _, literal := range t.re(quoted).FindAllStringSubmatch(m[1], -1) {
			words = append(words, cmp.Or(literal[1:]...))
		}
		t.shell(dir, strings.Join(words, " "))
	}
}

// emptyHost is a [shell.Host] with no variables and no files.
type emptyHost struct{}

func (emptyHost) LookupEnv(string) (string, bool)        { return "", false }
func (emptyHost) Lstat(string) (fs.FileInfo, error)      { return nil, fs.ErrNotExist }
func (emptyHost) Readlink(string) (string, error)        { return "", fs.ErrNotExist }
func (emptyHost) ReadDir(string) ([]fs.DirEntry, error)  { return nil, fs.ErrNotExist }
func (emptyHost) ReadFile(string) ([]byte, error)        { return nil, fs.ErrNotExist }
func (emptyHost) List(string, ...string) (string, error) { return "", fs.ErrNotExist }
