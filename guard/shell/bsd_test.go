package shell_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"ratchet/guard/shell"
)

// TestBSDCases holds the reader to testdata/shell/bsd.jsonl, which follows the manual pages.
func TestBSDCases(t *testing.T) {
	data, err := os.ReadFile("../../testdata/shell/bsd.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	dir := newRepo(t)
	t.Setenv("TMPDIR", dir+"/docs")
	for line := range bytes.Lines(data) {
		var c struct {
			Command, Writes, Reads string
			Swept                  bool
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		r, err := shell.Dialect{BSD: true}.Read(shell.Local(), dir, c.Command)
		if err != nil {
			t.Fatalf("%s: %v", c.Command, err)
		}
		reads := c.Reads == "" || slices.ContainsFunc(r.Effects, func(e shell.Effect) bool {
			return e.Op == shell.Look && strings.TrimPrefix(e.Path, dir+"/") == c.Reads
		})
		swept := r.Unsure || len(r.Opaque) > 0
		if got := writes(dir, r); got != c.Writes || !reads || swept != c.Swept {
			t.Errorf("%sgot writes %q, the read %v, swept %v", line, got, reads, swept)
		}
	}
}
