package contract_test

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ratchet/contract"
	"ratchet/internal/jsonx"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(2000)
	os.Exit(m.Run())
}

func draft(t interface{ Fatal(...any) }, goal string, scope ...string) *contract.Contract {
	c, err := contract.NewConfig([]string{"make test"}, nil).Draft(
		contract.Request{Goal: goal, Limits: contract.Limits{Scope: scope}}, time.Unix(1e9, 0))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryAlteredByteIsRefused(t *testing.T) {
	c := draft(t, "a goal", "src/**")
	data := c.Encode()
	if back, err := contract.Parse(data); err != nil || !reflect.DeepEqual(back, c) {
		t.Fatalf("got %+v, %v", back, err)
	}
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 1
		if _, err := contract.Parse(damaged); err == nil {
			t.Errorf("a change at byte %d went unseen:\n%s", i, damaged)
		}
	}
}

func TestGoalStaysQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		goal := "x" + rapid.StringOf(rapid.SampledFrom([]rune("\n\r\x1b#`> a日\u2028"))).Draw(t,
			"goal")
		back, err := contract.Parse(draft(t, goal, "src").Encode())
		if err != nil {
			t.Fatal(err)
		}
		if brief := back.Brief(); strings.Count(brief, "\n#") != 4 ||
			strings.ContainsAny(brief, "\r\x1b\u2028") {
			t.Fatalf("the goal broke out:\n%s", brief)
		}
	})
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		glob, path             string
		match, covers, reaches bool
	}{
		{"src/**", "src/a/b", true, true, true},
		{"src/**", "src.bak", false, false, false},
		{"src/**", ".", false, false, true},
		{"./src/", "src", true, true, true},
		{"src", "src/.hidden", true, true, true},
		{"src/*", "src/a/b", false, false, false},
		{"**/*.go", "any/where", false, false, true},
		{"docs/api/x.md", "docs", false, false, true},
		{"app/[id]/**", "app/[id]/page.tsx", true, true, true},
		{"{src/a,lib}/**", "src", false, false, true},
		{"{src/a,lib}/**", "docs", false, false, false},
		{".", ".", true, true, true},
	} {
		g := draft(t, "g", c.glob).Scope
		if m, co, r := g.Match(c.path), g.Covers(c.path), g.Reaches(c.path); m != c.match ||
			co != c.covers || r != c.reaches {
			t.Errorf("%s on %s: match %v, covers %v, reaches %v", c.glob, c.path, m, co, r)
		}
	}
}

// Covers, Reaches and Within are shortcuts for Match, and must agree with it.
func TestGlobShortcuts(t *testing.T) {
	path := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3), func(p []string) string {
			return strings.Join(p, "/")
		})
	}
	names, globs := path("a", "b", "ab"), path("a", "b", "*", "**", "a*", "{a,b}", "{a/b,b}", "?")
	rapid.Check(t, func(t *rapid.T) {
		g, outer := contract.Globs{globs.Draw(t, "glob")}, contract.Globs{globs.Draw(t, "outer")}
		dir := names.Draw(t, "dir")
		file := dir + "/" + names.Draw(t, "rest")
		switch {
		case g.Covers(dir) && !g.Match(file):
			t.Fatal("covers too much")
		case g.Match(file) && !g.Reaches(dir):
			t.Fatal("reaches too little")
		case g.Within(outer) && g.Match(file) && !outer.Match(file):
			t.Fatal("is not within")
		}
	})
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	clean := string(jsonx.Encode(contract.NewConfig([]string{"make test"}, contract.Globs{"ビルド/**"})))
	want, err := contract.ParseConfig([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"bom":         "\uFEFF" + clean,
		"crlf":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"tabs":        strings.ReplaceAll(clean, "  ", "\t"),
		"blank lines": "\n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"letter case": strings.NewReplacer("mode", "Mode", "enforce", "ENFORCE", `"role": "coder"`,
			`"role": "Coder"`, "10m", "10M").Replace(clean),
		"globs": strings.Replace(clean, "ビルド/**", " ./ビルド/", 1),
	} {
		if got, err := contract.ParseConfig([]byte(text)); err != nil ||
			string(jsonx.Encode(got)) != string(jsonx.Encode(want)) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
