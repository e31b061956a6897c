package caveat

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ratchet/internal/plain"
)

// This file follows each test through a change, to find those that no longer run.

// How alike two tests' bodies must be for one to be the other, edited.
const (
	ifMoved   = 0.3 // to another file, under the same name
	ifRenamed = 0.8 // in the same file
	// maxTried bounds how many new tests are compared with one that is gone.
	maxTried = 50
)

func (f *finder) deletedTests() (notes []Note) {
	paths := slices.DeleteFunc(slices.Clone(f.changed), func(name string) bool {
		_, standing := f.classify(name)
		return standing == noTest
	})
	f.before.fetch(paths)
	f.after.fetch(paths)
	var earlier, later []*testFile
	now := map[string]*testFile{}
	for _, name := range paths {
		if text, existed := f.before.read(name); existed {
			earlier = append(earlier, f.parse(name, text))
		}
		if text, exists := f.after.read(name); exists {
			now[name] = f.parse(name, text)
			later = append(later, now[name])
		}
	}
	became := follow(earlier, later)
	moved := f.movedFiles(later)
	for _, was := range earlier {
		if why := f.loss(was, now[was.path], became, moved); why != "" {
			notes = append(notes, Note{was.path, was.path + " " + why})
		}
	}
	return notes
}

// follow returns what each earlier test has become, if it is still there. Surer matches go first.
func follow(earlier, later []*testFile) map[*testCase]*testCase {
	became := map[*testCase]*testCase{}
	type key struct{ path, name, body string }
	for _, match := range []struct {
		key   func(*testCase) key
		alike float64
	}{
		{func(c *testCase) key { return key{c.file.path, c.name, c.body} }, 0},
		{func(c *testCase) key { return key{path: c.file.path, name: c.name} }, 0},
		{func(c *testCase) key { return key{name: c.name, body: c.body} }, 0},
		{func(c *testCase) key { return key{name: c.name} }, ifMoved},
		{func(c *testCase) key { return key{body: c.body} }, 0},
		{func(c *testCase) key { return key{path: c.file.path} }, ifRenamed},
	} {
		free := map[key][]*testCase{}
		for _, c := range unkept(later...) {
			free[match.key(c)] = append(free[match.key(c)], c)
		}
		for _, was := range unkept(earlier...) {
			k := match.key(was)
			i := slices.IndexFunc(free[k][:min(len(free[k]), maxTried)], func(c *testCase) bool {
				return was.file.mayBecome(c.file) &&
					(match.alike == 0 || likeness(was.body, c.body) >= match.alike)
			})
			if i >= 0 {
				became[was], was.kept, free[k][i].kept = free[k][i], true, true
				free[k][i] = free[k][0]
				free[k] = free[k][1:]
			}
		}
	}
	return became
}

func unkept(files ...*testFile) (cases []*testCase) {
	for _, f := range files {
		for _, c := range f.cases {
			if !c.kept {
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// mayBecome reports whether what moves to the other file is still a test. It is not if the file has
// only lost the name that made it one.
func (f *testFile) mayBecome(other *testFile) bool {
	return f.standing != byName || other.standing == byName ||
		path.Dir(f.path) != path.Dir(other.path)
}

// movedFiles indexes the new test files by their text, and by their name less its extension.
func (f *finder) movedFiles(later []*testFile) map[string]*testFile {
	moved := map[string]*testFile{}
	for _, file := range later {
		if _, existed := f.before.read(file.path); !existed && file.standing >= byFolder {
			moved["\n"+file.text], moved[stem(file.path)] = file, file
		}
	}
	return moved
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// loss says what has become of a file's tests, or returns "" if they all still run.
func (f *finder) loss(was, now *testFile, became map[*testCase]*testCase,
	moved map[string]*testFile) string {
	var lost, skipped []string
	for _, c := range was.cases {
		name := plain.Clip(cmp.Or(c.name, "(unnamed)"), 60)
		switch next := became[c]; {
		case next == nil:
			lost = append(lost, name)
		case f.gains(was.skips, c.text, next.text) ||
			f.gains(was.skips, was.preamble, next.file.preamble):
			skipped = append(skipped, name)
		}
	}
	if now == nil && len(was.cases) == 0 { // its tests, if any, are in a form that is not known
		next := cmp.Or(moved["\n"+was.text], moved[stem(was.path)])
		if was.standing < byFolder || was.text == "" || f.re(helpers).MatchString(stem(was.path)) ||
			next != nil && was.mayBecome(next) {
			return ""
		}
	}
	var parts []string
	switch {
	case now == nil && len(lost) == len(was.cases):
		return "was deleted, or is no longer a test"
	case len(lost) > 0:
		parts = append(parts, "lost "+plain.Count(len(lost), "test")+": "+plain.List(lost, 3))
	}
	if len(skipped) > 0 {
		parts = append(parts,
			"now skips "+plain.Count(len(skipped), "test")+": "+plain.List(skipped, 3))
	}
	if now != nil && f.gains(was.focuses, was.text, now.text) {
		parts = append(parts, "now runs only the tests that it marks")
	}
	return strings.Join(parts, "; ")
}
