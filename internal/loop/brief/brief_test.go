package brief_test

import (
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/loop/brief"
)

const valid = `version = 1
goal = "Sum a column."

[bar]
name = "awk"
path = "bar.txt"
measure = "prints all 12 rows"

[cap]
rounds = 4

[[criteria]]
id = "sums"
text = "The sums are right"
measure = "The last line"

[[models]]
name = "maker"
vendor = "acme"
`

// TestRead changes one thing in a valid brief, and requires that problem, or none.
func TestRead(t *testing.T) {
	for _, c := range []struct{ from, to, problem string }{
		{`"acme"`, `"z.ai"`, ""},
		{`"acme"`, `"Moonshot AI"`, ""},
		{`"acme"`, `"智谱"`, ""},
		{`"acme"`, `" "`, ":19: models.0.vendor: "},
		{"\n", "\r\n", ""},
		{"version", "\uFEFFversion", ""},
		{"[cap]\nrounds", "[CAP]\n\tRounds", ""},
		{"rounds = 4", "rounds = 0\ndollars = 5", ":10: cap.rounds: must be above zero"},
		{"rounds = 4", "rounds = 4\nround = 5", ":11: cap.round: is not a key"},
		{"bar.txt", "gone.txt", ":6: bar.path: there is no file"},
		{"prints all 12 rows", "good", `:7: bar.measure: "good" is not a measurement`},
		{"\n[bar]", "builder = \"nobody\"\n[bar]", `:3: builder: "nobody" is not among`},
		{"\n[bar]", "tier = \"duet\"\n[bar]", ":3: tier: "},
		{`id = "sums"`, "id = \"sums\"\npieces = [\"x\"]", `:14: criteria.0.pieces: piece "x"`},
	} {
		dir, text := t.TempDir(), strings.ReplaceAll(valid, c.from, c.to)
		tree := files.Tree{"BRIEF.toml": {Data: []byte(text)}, "bar.txt": {Data: []byte("12\n")}}
		if err := tree.Write(dir); err != nil {
			t.Fatal(err)
		}
		b, err := brief.Read(filepath.Join(dir, "BRIEF.toml"), git.Repo{Tree: t.TempDir()}, nil)
		switch {
		case c.problem == "" && (err != nil || b.Plan.Cap.Rounds != 4):
			t.Errorf("with %q: %v", c.to, err)
		case c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)):
			t.Errorf("with %q: got %v, want %s", c.to, err, c.problem)
		}
	}
}
