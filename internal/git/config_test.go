package git

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Generated config files must give the same hooks folders as git reads from them.
func TestSettingsAreReadAsGitReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	dir, compared := t.TempDir(), 0
	for range 60 {
		end := pick("\n", "\r\n")
		text := "[core]hooksPath=first" + end
		for range 8 {
			text += pick("", "", "[CORE] ", "[user]"+end,
				`[includeIf "gitdir:~/a]b/"]`+end, "; x"+end) +
				pick("", "\t") + pick("hooksPath", "HOOKSPATH", "other", "# hooksPath") +
				pick("=", " = ", "\t=\t")
			for range 1 + random.IntN(3) {
				text += pick("a/b", `"c #d"`, `e\\f`, "g h", `\"`, `i\`+end+"j")
			}
			text += pick("", "  ", " # note", `; "`) + end
		}
		if err := os.WriteFile(filepath.Join(dir, "c"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		want, err := Repo{Tree: dir}.Names("config", "-z", "-f", "c", "--get-all", "core.hooksPath")
		if err != nil {
			continue
		}
		compared++
		var got []string
		eachSetting(text, func(section, key, value string) {
			if section == "core" && key == "hookspath" {
				got = append(got, value)
			}
		})
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q from\n%s", got, want, text)
		}
		for n := range text { // a file that is cut short must not hang or crash it
			eachSetting(text[:n], func(_, _, _ string) {})
		}
	}
	if compared < 30 {
		t.Errorf("git could read only %d of the files", compared)
	}
}
