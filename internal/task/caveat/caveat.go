// Package caveat finds what makes passing checks mean less: tests that a change deletes, and its
// changes to what the checks run. It is pure. Start with [Find].
//
// It is linked with the hook, so its patterns are compiled when they are needed.
package caveat

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"ratchet/internal/plain"
)

// A Note names one changed file.
type Note struct {
	Path   string `json:"path"`
	Reason string `json:"reason"` // a sentence that names the path
}

// A Report holds the files that a person should look at before relying on a pass.
type Report struct {
	DeletedTests  []Note `json:"deleted_tests,omitempty"`
	ChangedChecks []Note `json:"changed_checks,omitempty"`
}

// Files returns the content of those of the paths that exist in one version of a work tree. That of
// a link is its target.
type Files func(paths []string) map[string]string

// A Change is the difference between two versions of a work tree.
type Change struct {
	Paths         []string // from the root, with slashes. A rename is two of them.
	Before, After Files    // Before is asked only for those among Paths
}

// Find reports on a change. The checks are shell commands that run in the root.
func Find(checks []string, c Change) Report {
	f := &finder{changed: slices.Sorted(slices.Values(c.Paths)), patterns: patterns{}}
	f.after = &version{files: c.After, texts: map[string]*string{}}
	f.before = &version{files: c.Before, texts: map[string]*string{}}
	if len(f.changed) == 0 {
		return Report{}
	}
	return Report{DeletedTests: f.deletedTests(), ChangedChecks: f.changedChecks(checks)}
}

// Add takes in the report on another work tree.
func (r *Report) Add(other Report) {
	merge := func(a, b []Note) []Note {
		all := slices.Concat(a, b)
		slices.SortStableFunc(all, func(a, b Note) int { return strings.Compare(a.Path, b.Path) })
		return slices.CompactFunc(all, func(a, b Note) bool { return a.Path == b.Path })
	}
	r.DeletedTests = merge(r.DeletedTests, other.DeletedTests)
	r.ChangedChecks = merge(r.ChangedChecks, other.ChangedChecks)
}

type finder struct {
	patterns
	changed       []string // in order
	before, after *version
}

func (f *finder) isChanged(path string) bool {
	_, found := slices.BinarySearch(f.changed, path)
	return found
}

// earlier returns a file as it was before the change.
func (f *finder) earlier(path string) (text string, exists bool) {
	if f.isChanged(path) {
		return f.before.read(path)
	}
	return f.after.read(path)
}

// A version reads each of its files once.
type version struct {
	files Files
	texts map[string]*string // nil for a file that does not exist
}

// fetch reads many files at a time, which is quicker.
func (v *version) fetch(paths []string) {
	wanted := map[string]*string{}
	for _, path := range paths {
		if _, known := v.texts[path]; !known {
			wanted[path] = nil
		}
	}
	if len(wanted) == 0 {
		return
	}
	for path, text := range v.files(slices.Sorted(maps.Keys(wanted))) {
		wanted[path] = new(strings.ReplaceAll(string(plain.TrimBOM([]byte(text))), "\r\n", "\n"))
	}
	maps.Copy(v.texts, wanted)
}

func (v *version) read(path string) (text string, exists bool) {
	if v.fetch([]string{path}); v.texts[path] == nil {
		return "", false
	}
	return *v.texts[path], true
}

// patterns holds compiled regular expressions, by their source.
type patterns map[string]*regexp.Regexp

func (p patterns) re(source string) *regexp.Regexp {
	if p[source] == nil {
		p[source] = regexp.MustCompile(source)
	}
	return p[source]
}

// listed reports whether a word is in a list of words with spaces between them.
func listed(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") &&
		strings.Contains(" "+list+" ", " "+word+" ")
}

// inFolder reports whether a path is below a folder with one of the listed names.
func inFolder(list, path string) bool {
	names := strings.Split(strings.ToLower(path), "/")
	return slices.ContainsFunc(names[:len(names)-1], func(n string) bool { return listed(list, n) })
}

// notOurs names the folders whose tests and settings are data, or belong to a dependency.
const notOurs = "testdata fixtures __fixtures__ node_modules vendor"
