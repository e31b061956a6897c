package caveat

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// This file finds the tests in a file's text. It goes by lines, and parses no language.

// A standing is how sure it is that a file holds tests.
type standing int

const (
	noTest   standing = iota
	mayHold           // in a language that has tests among its code
	byFolder          // its folder is one of tests
	byName
)

// classify returns the language of a file that may hold tests, or else nil.
func (p patterns) classify(name string) (*language, standing) {
	ext := path.Ext(name)
	i := slices.IndexFunc(languages, func(l language) bool { return listed(l.extensions, ext) })
	if i < 0 || inFolder(notOurs, name) {
		return nil, noTest
	}
	l, stem := &languages[i], strings.TrimSuffix(path.Base(name), ext)
	switch {
	case l.file != "" && p.re(l.file).MatchString(stem):
		return l, byName
	case inFolder(l.folders, name):
		return l, byFolder
	case l.inline:
		return l, mayHold
	}
	return nil, noTest
}

// A testCase is one test, with its annotations and all that comes before the next.
type testCase struct {
	file *testFile
	name string
	body string // what follows the name, without white space
	text string
	kept bool // it is in both versions
}

// A testFile is one version of a file that may hold tests.
type testFile struct {
	*language
	path     string
	standing standing
	text     string // without comments
	cases    []*testCase
	preamble string // the text before the first test
}

// maxHeader is how far a test's name may be from the start of its first line, in bytes.
const maxHeader = 400

func (p patterns) parse(name, text string) *testFile {
	l, standing := p.classify(name)
	f := &testFile{language: l, path: name, standing: standing}
	if l == nil || standing == mayHold && !strings.Contains(text, "test") {
		return f
	}
	f.text = uncomment(text, l)
	opens := p.re(`^(?:` + l.opens + `)`)
	var starts, bodies []int
	offset, annotated := 0, -1 // where the annotations above this line begin
	for line := range strings.Lines(f.text) {
		if annotated < 0 {
			annotated = offset
		}
		header, isAnnotation := line, strings.ContainsRune("@#[", rune(line[0]))
		if isAnnotation || strings.HasSuffix(line, "(\n") { // the name is on a later line
			header = f.text[offset:]
		}
		inHeader := len(bodies) > 0 && offset < bodies[len(bodies)-1]
		m := opens.FindStringSubmatch(header[:min(len(header), maxHeader)])
		if m != nil && !inHeader && m[0] != "func TestMain(" {
			f.cases = append(f.cases, &testCase{file: f, name: cmp.Or(m[1:]...)})
			starts, bodies = append(starts, annotated), append(bodies, offset+len(m[0]))
			annotated = -1
		} else if inHeader || !isAnnotation {
			annotated = -1
		}
		offset += len(line)
	}
	starts = append(starts, len(f.text))
	f.preamble = f.text[:starts[0]]
	for i, c := range f.cases {
		c.text = f.text[starts[i]:starts[i+1]]
		c.body = strings.Join(strings.Fields(f.text[bodies[i]:starts[i+1]]), "")
	}
	return f
}

// uncomment returns the lines of code, without indentation. It drops the comments that begin a
// line, and Python's long strings.
func uncomment(text string, l *language) string {
	var code strings.Builder
	closer := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case closer != "":
			if strings.Contains(line, closer) {
				closer = ""
			}
		case line == "" || strings.HasPrefix(line, l.comment):
		case l.comment != "#" && strings.HasPrefix(line, "/*") && !strings.Contains(line, "*/"):
			closer = "*/"
		default:
			code.WriteString(line + "\n")
			for _, quotes := range []string{`"""`, `'''`} {
				if l.extensions == ".py" && strings.Count(line, quotes)%2 == 1 {
					closer = quotes
				}
			}
		}
	}
	return code.String()
}

// gains reports whether more lines match a pattern after a change than before it.
func (p patterns) gains(pattern, before, after string) bool {
	if pattern == "" || before == after {
		return false
	}
	added, gained := map[string]int{}, 0
	for line := range strings.Lines(after) {
		added[line]++
	}
	for line := range strings.Lines(before) {
		added[line]--
	}
	for line, n := range added {
		if n != 0 && p.re(pattern).MatchString(strings.TrimSpace(line)) {
			gained += n
		}
	}
	return gained > 0
}

// likeness returns the share, from 0 to 1, of the runs of four bytes that two texts have in common.
func likeness(a, b string) float64 {
	const run = 4
	if len(a) < run || len(b) < run {
		return 0
	}
	runs, shared := map[string]int{}, 0
	for i := range len(a) - run + 1 {
		runs[a[i:i+run]]++
	}
	for i := range len(b) - run + 1 {
		if runs[b[i:i+run]]--; runs[b[i:i+run]] >= 0 {
			shared++
		}
	}
	return float64(2*shared) / float64(len(a)+len(b)-2*run+2)
}
