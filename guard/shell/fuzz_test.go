package shell_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/testing/fixture"
)

// island is a machine with one project on it, and no programs to run.
type island struct {
	shell.Host
	dir string
}

func newIsland(f *testing.F) island {
	dir, err := filepath.EvalSymlinks(f.TempDir())
	if err = errors.Join(err, fixture.Write(dir)); err != nil {
		f.Fatal(err)
	}
	return island{shell.Local(), dir}
}

func (i island) LookupEnv(name string) (string, bool) { return i.dir, name == "HOME" }

func (island) List(string, ...string) (string, error) { return "", fs.ErrNotExist }

func (i island) ReadDir(path string) ([]fs.DirEntry, error) {
	if !files.Within(i.dir, path) {
		return nil, fs.ErrPermission
	}
	return os.ReadDir(path)
}

func (i island) ReadFile(path string) ([]byte, error) {
	if !files.Within(i.dir, path) {
		return nil, fs.ErrPermission
	}
	return os.ReadFile(path)
}

// sound requires that the reader did not crash, and that each path is one that a glob can be held
// to.
func sound(t *testing.T, r *shell.Reading, err error) {
	if err != nil {
		if strings.Contains(err.Error(), "could not be read (") {
			t.Fatal(err)
		}
		return
	}
	for _, e := range r.Effects {
		if !filepath.IsAbs(e.Path) || filepath.Clean(e.Path) != e.Path {
			t.Fatalf("the path of %+v is not absolute and clean", e)
		}
	}
}

// FuzzRead also requires that nothing that follows a write can hide it.
func FuzzRead(f *testing.F) {
	for _, command := range []string{
		`for f in a b{1..3}; do sort -o "out/$f" in; done; make`,
		"cat > src/new <<E\n$x $(date)\nE", `f() { rm -rf "${1:-lib}"/*; }; f src`,
		`find . -name '*.txt' -exec sed -i.bak -e 's/a/b/w log' {} +`,
		`ls src | grep -v a | xargs -I{} cp -r src/{} docs`,
		`a=(x y); i=$((1+2)); echo "${a[@]/x/z}" ${i%3} | tee -a >(cat > b) c`,
		`cd src/link && ln -s .. up && mv up/README.md .`,
		`git -C lib checkout -- . ; git stash; git clean -fdx`,
		`tar -czf a.tgz src && tar xf a.tgz -C docs --strip-components=1`,
		`awk -F: '{print $1 > "o"}' lib/x.txt`, `while read -r l; do touch "$l"; done < lib/x.txt`,
		`printf '%s\n%5d' a 1 | cut -c1-2 | head -n1 | sh`,
		`case $x in a*) exec 3> f;; *) [[ -f a && b =~ c ]] || dd of=z;; esac`,
		`env A=1 timeout 5 bash -c 'trap "rm t" EXIT; eval echo \> y'`,
		`python3 -c "open('a','w')"; rsync -a --delete src/ docs; curl -o x u; install -D a b/c`,
		`for f (src/**/*(.N:t) <1-3>) { print -l ${(s:,:)f[1,2]} $f:r >! "${${f:h}%a}" }`,
		`setopt extendedglob; if [[ a == (a|b)# ]] { rm ^a~b } else { repeat 2 =rm ${^@} }`,
		`sed -i '' -e '/a/,$s/[ \t]*\(b\)$//' .gitignore; find -sE . -depth 1; ditto a b`,
	} {
		f.Add(command)
	}
	host := newIsland(f)
	f.Fuzz(func(t *testing.T, command string) {
		other, err := shell.Dialect{Zsh: true, BSD: true}.Read(host, host.dir, command)
		sound(t, other, err)
		r, err := shell.Read(host, host.dir, "echo > first\n"+command)
		sound(t, r, err)
		if err == nil && !slices.ContainsFunc(r.Effects, func(e shell.Effect) bool { return e.Op == shell.Write && e.Path == host.dir+"/first" }) {
			t.Fatalf("the first write is missing from %+v", r)
		}
	})
}

// FuzzReadPatch also requires that line endings change nothing.
func FuzzReadPatch(f *testing.F) {
	for _, patch := range []string{
		"*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: src/link\n*** Update File: src/link/x.txt\n*** Move to: ../b\n@@\n-a\n*** End Patch\n",
		"--- a/a\t2001-01-01\n+++ b/a\n@@ -1,2 +1 @@\n--- old\n+++ new\n--- a/b\n+++ /dev/null\n",
		"--- \"a/\\346\"\n+++ \"b/\\346\"\n",
		"diff --git a/x b/x\nold mode 100644\ndiff --git a/x b/y\nrename from x\nrename to y\n",
		"*** a/x\n--- b/x\n***************\n*** 1 ****\n--- 1 ----\n",
	} {
		f.Add(patch)
	}
	host := newIsland(f)
	f.Fuzz(func(t *testing.T, patch string) {
		r, err := shell.ReadPatch(host, host.dir, patch)
		sound(t, r, err)
		if again, _ := shell.ReadPatch(host, host.dir, strings.ReplaceAll(patch, "\n", "\r\n")); !reflect.DeepEqual(r, again) {
			t.Fatalf("got %+v, and with CRLF %+v", r, again)
		}
	})
}
