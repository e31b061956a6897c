package audit_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"ratchet/internal/audit"
	"ratchet/internal/plain"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(300)
	os.Exit(m.Run())
}

func TestReferences(t *testing.T) {
	p := audit.Project{
		Files: fstest.MapFS{
			"a b/x_test.go": {Data: []byte("package x\nfunc TestScope() {}\n")},
			"t/test_a.py":   {Data: []byte("class A:\n  def test_b(): pass\n")},
			"Makefile":      {Data: []byte("lint:\n")},
			"package.json":  {Data: []byte(`{"scripts": {"test:unit": ""}}`)},
			"ci.sh":         {},
		},
		OnPath: func(name string) bool {
			return slices.Contains(strings.Fields("go make npm eslint yes sh"), name)
		},
		Mentions: func(word string) bool { return word == "TestScope" },
		Commands: []string{"guard", "task", "task start", "task start --scope"},
	}
	for proof, exists := range map[string]bool{
		"a b/x_test.go":           true,
		`.\a b\x_test.go`:         true,
		"a b":                     true,
		"a b/y_test.go":           false,
		".":                       false,
		"../x":                    false,
		"a b/x_test.go:TestScope": true,
		"a b/x_test.go#TestScop":  false,
		"a b/x_test.go:2":         true,
		"a b/x_test.go:3":         false,
		"t/test_a.py::A::test_b":  true,
		"t/test_a.py::A::test_c":  false,
		"TestScope":               true,
		"TestGone":                false,
		"ratchet guard":           true,
		"ratchet fly":             false,
		"ratchet":                 false,
		"`go test ./...`":         true,
		"go test ./gone/...":      false,
		"go test -run TestGone":   false,
		"make lint":               true,
		"make sure it works":      false,
		"npm run test:unit":       true,
		"npm run gone":            false,
		"sh ci.sh":                true, "sh gone.sh": false, "yes": false, "eslint": false, "code review": false,
		"ratchet task start --scope=src": true,
		"ratchet task nope":              false,
		"ratchet guard --nope":           false,
		"go over it by hand":             false,
		"ci.sh; TestScope":               true, "ci.sh; TestGone": false, "": false, " - ": false,
	} {
		rules := []audit.Rule{
			{Rule: "r", Layer: "ci", Enforcer: "eslint", Proof: proof},
			{Rule: "r", Layer: audit.Prose, Proof: proof},
		}
		if failed := p.Audit(rules); (failed == 0) != exists || rules[1].Problems != nil {
			t.Errorf("%q: want it to exist: %v; got %+v", proof, exists, rules)
		}
	}
}

// TestAsSpreadsheetsSaveIt writes the same rules in many forms.
func TestAsSpreadsheetsSaveIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`[a-z"é規則][a-z ,;"\n規]{0,8}|a\tb`)
		order := rapid.Permutation([]int{0, 1, 2, 3, 4}).Draw(t, "order")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = '\t', rapid.Bool().Draw(t, "crlf")
		write := func(cells ...string) {
			row := make([]string, len(order)+rapid.IntRange(0, 2).Draw(t, "padding"))
			for i, cell := range cells {
				row[order[i]] = cell
			}
			_ = w.Write(row)
		}
		write(rapid.SampledFrom([]string{"", "Our rules"}).Draw(t, "title"))
		write("Rule", " LAYER", "enforcer ", "Proof", "Notes")
		want := []audit.Rule{}
		for _, c := range rapid.SliceOf(rapid.SliceOfN(cell, 5, 5)).Draw(t, "rows") {
			write(c...)
			write()
			want = append(want, audit.Rule{
				Rule: plain.Squeeze(c[0]), Layer: plain.Squeeze(c[1]),
				Enforcer: plain.Squeeze(c[2]), Proof: plain.Squeeze(c[3]),
			})
		}
		w.Flush()
		wide, _ := unicode.UTF16(unicode.LittleEndian,
			unicode.UseBOM).NewEncoder().String(text.String())
		got, err := audit.Parse([]byte(rapid.SampledFrom([]string{text.String(), "\uFEFF" + text.String(), wide}).Draw(t, "encoding")))
		for i := range got {
			got[i].Line = 0
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestAmbiguousTableNamesItsLine(t *testing.T) {
	const head = "rule\tlayer\tenforcer\tproof\n"
	for text, want := range map[string]string{
		"rule,layer,enforcer,proof\n":                 "line 1: no row names the columns",
		head + "\n\"done\" refuses\thook\ta\tb\nx\ty": "line 3: a cell begins with a quote",
		head + "\"a\tprose\nb\tci\n5\"\tprose\n":      "line 2: a cell begins with a quote",
		"# version 2\n" + head:                        "line 1: format version 2",
	} {
		if _, err := audit.Parse([]byte(text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
