package shell_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ratchet/guard/shell"
	"ratchet/internal/testing/fixture"
)

func Example() {
	reading, _ := shell.Read(shell.Local(), "/no/such/project",
		`for f in a b; do sort -o "out/$f" in; done; make`)
	for _, e := range reading.Effects {
		fmt.Println(e.Op, e.Path)
	}
	fmt.Println("opaque:", reading.Opaque)
	// Output:
	// write /no/such/project/out/a
	// read /no/such/project/in
	// write /no/such/project/out/b
	// opaque: [make]
}

func newRepo(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = fixture.Write(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func writes(dir string, r *shell.Reading) string {
	var paths []string
	for _, e := range slices.Concat(r.Effects, r.Unresolved) {
		if e.Op != shell.Look {
			paths = append(paths, strings.TrimPrefix(e.Path, dir+"/"))
		}
	}
	return strings.Join(paths, " ")
}

// These programs need a network, a terminal or an install, so the tests that
// run bash cannot cover their rows.
func TestRows(t *testing.T) {
	dir := newRepo(t)
	for command, want := range map[string]string{
		"wget -q https://example.com/a.tgz?x=1":            "a.tgz",
		"wget -P src https://example.com/a.tgz":            "src/a.tgz",
		"wget -qO- https://example.com":                    "",
		"curl --output-dir src -O https://example.com/a":   "src/a",
		"curl -d -o https://example.com":                   "",
		"scp host:/etc/motd docs/":                         "docs/motd",
		"rsync -a src/ host:backup":                        "",
		"sudo -u web tee lib/x.txt":                        "lib/x.txt",
		"npx prettier --write README.md":                   "README.md",
		"prettier --check README.md":                       "",
		"gofmt -l -w src/a.txt":                            "src/a.txt",
		"go build -o bin/app ./cmd/app":                    "bin/app",
		"go -C lib test -coverprofile=c.out":               "lib/c.out",
		"gcc -O2 -o app main.c":                            "app",
		"openssl rand -out key 32":                         "key",
		"sed -i '' s/a/b/ lib/x.txt":                       "lib/x.txt",
		"vim -es -c '%s/a/b/' -c wq lib/x.txt":             "lib/x.txt",
		"ruby -pi -e 'sub(/a/, %q(b))' lib/x.txt":          "lib/x.txt",
		"curl -s https://example.com/fix.diff | patch -p1": "?",
		"./install lib/x.txt docs":                         "",
		"git clone https://example.com/dep.git":            "dep",
		"rm --help":                                        "",
	} {
		r, err := shell.Read(shell.Local(), dir, command)
		if err != nil || writes(dir, r) != want {
			t.Errorf("%s: got %+v, %v; want %q", command, r, err, want)
		}
	}
}

// Everyday commands must not cost a sweep, which starts git twice.
func TestEverydayCommandsAreSure(t *testing.T) {
	dir := newRepo(t)
	for _, command := range []string{
		"ls -la && cat README.md | head -20", "grep -rn foo . | sort | uniq -c",
		"git status && git diff && git log -5",
		"git add -A && git commit -m 'x'", "mkdir -p src/a && cd src/a && echo x > b",
		"cat > src/new <<'E'\n$x\nE",
		"sed -i s/a/b/ src/*.txt", "cp lib/x.txt src/ && rm src/a.txt",
		"find . -name '*.txt' | xargs wc -l", "mv src/a.txt src/c.txt",
	} {
		if r, err := shell.Read(shell.Local(), dir, command); err != nil || r.Unsure ||
			r.Opaque != nil || r.Unresolved != nil {
			t.Errorf("%s: got %+v, %v", command, r, err)
		}
	}
}

func TestPatches(t *testing.T) {
	dir := newRepo(t)
	for patch, want := range map[string]string{
		"*** Begin Patch\r\n*** Add File: a \r\n+x\r\n*** Delete File: src/link\r\n*** End Patch": "a src/link",
		"*** Update File: src/link/x.txt\n*** Move to: b\n@@\n *** Add File: context\n":           "lib/x.txt b",
		"  *** Add File:a\n+*** Add File: content\n  *** Add File: b\n":                           "a b",
		"--- a/a\t2001-01-01\n+++ b/a\n@@ -1 +1 @@\n--- old\n+++ new\n--- a/b\n+++ /dev/null\n":   "a b",
		"--- \"a/\\346\\227\\245\"\n+++ \"b/\\346\\227\\245\"\n":                                  "日",
	} {
		r, err := shell.ReadPatch(shell.Local(), dir, patch)
		if err != nil || writes(dir, r) != want {
			t.Errorf("%q: got %+v, %v; want %q", patch, r, err, want)
		}
	}
}
