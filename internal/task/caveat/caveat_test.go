package caveat

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(200)
	os.Exit(m.Run())
}

type tree map[string]string

func (t tree) files(paths []string) map[string]string {
	found := map[string]string{}
	for _, name := range paths {
		if text, ok := t[name]; ok {
			found[name] = text
		}
	}
	return found
}

func find(checks []string, before, after tree) Report {
	all := maps.Clone(before)
	maps.Copy(all, after)
	paths := slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool {
		was, existed := before[name]
		now, exists := after[name]
		return was == now && existed == exists
	})
	return Find(checks, Change{paths, before.files, after.files})
}

func paths(notes []Note) string {
	var all []string
	for _, note := range notes {
		all = append(all, note.Path)
	}
	return strings.Join(all, " ")
}

// samples returns the lines at the top of an archive in testdata, and its files.
func samples(t *testing.T, name string) (lines []string, files tree) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	files = tree{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return slices.DeleteFunc(strings.Split(string(archive.Comment), "\n"), func(line string) bool {
		return line == "" || line[0] == '#'
	}), files
}

// edit returns the files after some steps, with " ; " between them: "rm A", "mv A B", or
// "FILE|OLD|NEW", which replaces the first OLD.
func edit(t *testing.T, before tree, steps string) tree {
	after := maps.Clone(before)
	for step := range strings.SplitSeq(steps, " ; ") {
		words := strings.Fields(step)
		parts := strings.Split(strings.ReplaceAll(step, `\n`, "\n"), "|")
		switch {
		case len(parts) == 3 && strings.Contains(after[parts[0]], parts[1]):
			after[parts[0]] = strings.Replace(after[parts[0]], parts[1], parts[2], 1)
		case words[0] == "mv" && after[words[1]] != "":
			after[words[2]] = after[words[1]]
			delete(after, words[1])
		case words[0] == "rm" && after[words[1]] != "":
			delete(after, words[1])
		default:
			t.Fatalf("%s does not apply", step)
		}
	}
	return after
}

// fromWindows returns the files as some editors save them.
func fromWindows(files tree) tree {
	saved := tree{}
	for name, text := range files {
		saved[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	return saved
}

func TestDeletedTests(t *testing.T) {
	lines, before := samples(t, "tests.txtar")
	for _, line := range lines {
		steps, want, _ := strings.Cut(line, " ==>")
		after := edit(t, before, steps)
		for _, after := range []tree{after, fromWindows(after)} {
			var got []string
			for _, note := range find(nil, before, after).DeletedTests {
				got = append(got, note.Reason)
			}
			if strings.Join(got, " ; ") != strings.TrimSpace(want) {
				t.Errorf("%s\n got: %q", line, got)
			}
		}
	}
}

// Each check must name exactly the listed files, when every file changes.
func TestWhatChecksRun(t *testing.T) {
	lines, before := samples(t, "scripts.txtar")
	after := tree{}
	for name, text := range before {
		after[name] = strings.Replace(text, `"scripts": {`, `"scripts": {"new": "true", `, 1) + "\n"
	}
	for _, line := range lines {
		check, want, _ := strings.Cut(line, " ==>")
		got := paths(find([]string{check}, fromWindows(before), after).ChangedChecks)
		if got != strings.TrimSpace(want) {
			t.Errorf("%s\n got: %s", line, got)
		}
	}
}

func TestSettings(t *testing.T) {
	lines, before := samples(t, "settings.txtar")
	for _, line := range lines {
		check, rest, _ := strings.Cut(line, " :: ")
		steps, want, _ := strings.Cut(rest, " ==>")
		got := paths(find([]string{check}, before, edit(t, before, steps)).ChangedChecks)
		if got != strings.TrimSpace(want) {
			t.Errorf("%s\n got: %s", line, got)
		}
	}
}

// Whatever the files hold, only changed ones are named, and new files delete no tests.
func TestAnyText(t *testing.T) {
	var checks, lines, names []string
	for _, archive := range []string{"tests.txtar", "scripts.txtar", "settings.txtar"} {
		header, files := samples(t, archive)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			names, lines = append(names, name), slices.AppendSeq(lines, strings.Lines(files[name]))
		}
		for _, line := range header {
			if check, _, _ := strings.Cut(line, " ==>"); archive == "scripts.txtar" {
				checks = append(checks, check)
			}
		}
	}
	piece := rapid.OneOf(rapid.SampledFrom(lines), rapid.StringN(0, 4, -1))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 12), func(s []string) string {
		return strings.Join(s, "")
	})
	files := rapid.MapOfN(rapid.SampledFrom(names), text, 10, 40)
	rapid.Check(t, func(t *rapid.T) {
		before, after := tree(files.Draw(t, "before")), tree(files.Draw(t, "after"))
		r := find(rapid.SliceOfN(rapid.SampledFrom(checks), 5, 5).Draw(t, "checks"), before, after)
		for _, note := range r.DeletedTests {
			if was, existed := before[note.Path]; !existed || was == after[note.Path] && was != "" {
				t.Errorf("%v", note)
			}
		}
		maps.Copy(after, before)
		if r := find(nil, before, after); len(r.DeletedTests) > 0 {
			t.Errorf("with files added: %v", r.DeletedTests)
		}
	})
}
