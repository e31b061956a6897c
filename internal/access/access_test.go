package access

import (
	"testing"

	"ratchet/contract"
)

var terms = Terms{
	Limits: contract.Limits{
		Scope: contract.Globs{"src/**", "*.md", "{go.mod,go.sum}"},
		Deny:  contract.Globs{"**/migrations", "src/*.lock"},
		Hide:  contract.Globs{"**/secrets", ".*"},
	},
	Scratch: contract.Globs{"**/build/**"}, Own: "src/secrets/mine",
}

var cases = []struct {
	op   Op
	path string
	want Reason
}{
	{Write, "src/a.go", Allowed},
	{Write, "go.sum", Allowed},
	{Write, "docs/a.md", OutOfScope},
	{Write, "a.md/b", OutOfScope},
	{Write, "src/migrations", Denied},
	{Commit, "src/db/migrations/up/1.sql", Denied},
	{Write, "src/a.lock/b", Denied},
	{Write, "src/migrations/build/x", Denied},
	{Read, "src/migrations/1.sql", Allowed},
	{Read, "lib/secrets/a/b", Hidden},
	{Write, "src/secrets/key", Hidden},
	{Write, "src/secrets/mine/key", Allowed},
	{Read, ".", Allowed},
	{Write, "build/x.o", Scratch},
	{Commit, "build/x.o", OutOfScope},
	{Write, ".git/hooks/pre-commit", Protected},
	{Write, "src/.ratchet/config.json", Protected},
	{Write, "src/.Ratchet/config.json", Allowed},
	{Commit, "src/.Ratchet/config.json", Protected},
	{Write, "src/Migrations/1.sql", Allowed},
}

func TestCheck(t *testing.T) {
	rules := New(terms)
	for _, c := range cases {
		var got Reason
		allocations := testing.AllocsPerRun(10, func() { got = rules.Check(c.op, c.path) })
		if got != c.want || allocations > 0 {
			t.Errorf("%+v: got reason %d, with %v allocations", c, got, allocations)
		}
	}
}

func TestCheckOnADiskThatFoldsCase(t *testing.T) {
	folding := terms
	folding.FoldsCase = true
	for path, want := range map[string]Reason{
		"SRC/a.go": Allowed, "src/Migrations/1.sql": Denied, "src/.Ratchet/x": Protected,
	} {
		if got := New(folding).Check(Write, path); got != want {
			t.Errorf("%s: got reason %d, want %d", path, got, want)
		}
	}
}

func TestZeroRulesAllowNoWrite(t *testing.T) {
	if !new(Rules).Check(Write, "a").Refuses() {
		t.Error("it is allowed")
	}
}
