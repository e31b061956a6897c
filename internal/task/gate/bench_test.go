package gate

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/testing/fixture"
)

// BenchmarkGate judges 10,000 changed files, of which one in ten is out of scope.
func BenchmarkGate(b *testing.B) {
	const changed = 10_000
	var history strings.Builder
	put := func(name, text string) {
		fmt.Fprintf(&history, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
	for _, text := range []string{"before", "after"} {
		history.WriteString("commit refs/heads/main\ncommitter test <test@example.com> 0 +0000\ndata 0\n")
		put(layout.Config, string(jsonx.Encode(contract.NewConfig(nil, nil))))
		for i := range changed {
			top := "src"
			if i%10 == 0 {
				top = "lib"
			}
			put(fmt.Sprintf("%s/part%d/file%d.go", top, i/100, i), fmt.Sprint(text, i))
		}
	}
	repo := git.Repo{Tree: b.TempDir()}.With(fixture.GitEnv...)
	if _, err := repo.Run("init", "-q", "-b", "main"); err != nil {
		b.Fatal(err)
	}
	if _, err := repo.Feed(history.String(), "fast-import", "--quiet"); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		r, err := Branch(b.Context(), repo,
			Request{Base: "HEAD~", Scope: contract.Globs{"docs", "src/**/*.go"}}, io.Discard)
		if err != nil {
			b.Fatal(err)
		}
		if r.Files != changed || len(r.Violations) != changed/10 {
			b.Fatalf("%d files, %d violations", r.Files, len(r.Violations))
		}
	}
}
