package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ratchet/internal/files"
	"ratchet/internal/layout"
)

func bareProject(t testing.TB) (root, home string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root, home = filepath.Join(dir, "repo"), filepath.Join(dir, "home")
	for _, file := range []string{
		"repo/.git/HEAD", "repo/" + layout.Config, "repo/src/a", "home/.claude/settings.json",
	} {
		if err := files.Write(filepath.Join(dir, file), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("CODEX_HOME", "")
	return root, home
}

func TestLinkedSettingsAreProtected(t *testing.T) {
	for _, crowd := range []int{0, 1500} { // the second is too many to list
		root, home := bareProject(t)
		for i := range crowd {
			if err := os.WriteFile(filepath.Join(home, fmt.Sprint("file-", i)), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for link, target := range map[string]string{
			home + "/.codex": root + "/src/mine", root + "/.codex": "src/ours",
		} {
			if err := os.Symlink(target, link); err != nil {
				t.Fatal(err)
			}
		}
		site := newSite(root)
		for _, path := range []string{
			root + "/src/mine/config.toml", root + "/src/ours/hooks.json",
			home + "/.grok/config.toml",
		} {
			if !site.IsProtected(path) {
				t.Errorf("beside %d files, %s is not protected", crowd, path)
			}
		}
		if site.IsProtected(root+"/src/a") ||
			!slices.Contains(site.Protected, root+"/.grok/hooks") {
			t.Errorf("beside %d files, these are protected: %q", crowd, site.Protected)
		}
	}
}

func BenchmarkSite(b *testing.B) {
	root, _ := bareProject(b)
	b.ReportAllocs()
	for b.Loop() {
		newSite(root)
	}
}
