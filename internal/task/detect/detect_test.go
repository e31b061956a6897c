package detect

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"ratchet/contract"
	"ratchet/internal/jsonx"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(40)
	os.Exit(m.Run())
}

// treeOf makes a tree from items of the form NAME or NAME=TEXT.
func treeOf(files ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

const (
	tested   = `package.json={"scripts": {"test": "x"}}`
	makefile = "Makefile=test:\n\ttrue\n"
)

func TestChecks(t *testing.T) {
	for want, files := range map[string][]string{
		"cd web && npm test; cd libs/x && go vet ./...; cd libs/x && go test ./...": {
			"web/" + tested, "libs/x/go.mod"},
		"go vet ./...; go test ./...; cd a && go vet ./...; cd a && go test ./...; " +
			"cd b && GOWORK=off go vet ./...; cd b && GOWORK=off go test ./...": {
			"go.mod", "go.work=use (\r\n\t.\r\n\t./a\r\n)", "a/go.mod", "b/go.mod"},
		"cd a && yarn test; cd b && npm test; cd c && bun run test": {
			"yarn.lock", "a/" + tested, "b/" + tested, "b/package-lock.json",
			`c/package.json=` + "\ufeff" + `{"packageManager": "bun@1", "scripts": {"test": "x"}}`},
		"npm test; cd site && npm test; cd p/b && npm run lint": {
			`package.json={"workspaces": ["./p/*"], "scripts": {"test": "x"}}`, "site/" + tested,
			"p/a/" + tested, "p/a/" + makefile, `p/b/package.json={"scripts": {"lint": "x"}}`},
		"yarn test": {`package.json={"workspaces": {"packages": ["a"]}, "scripts": {"test": "x"}}`,
			"yarn.lock", "a/" + tested},
		"cd p/a && npm test": {`package.json={"workspaces": ["p/*"]}`, "p/a/" + tested},
		"pnpm test; cd other && pnpm test; cd p/old && pnpm test": {tested, "other/" + tested,
			"p/old/" + tested, "p/a/b/" + tested, "pnpm-workspace.yaml=packages:\r\n" +
				"  # all\r\n  - 'p/**'\r\n  - \"!p/old\"\r\n" +
				"onlyBuiltDependencies:\r\n  - other\r\n"},
		"cd rs && cargo test; cd rs/fuzz && cargo test; cd rs/old/a && cargo test": {
			"rs/Cargo.toml=[workspace]\nmembers = ['c/*']\nexclude = ['old']", "rs/c/a/Cargo.toml",
			"rs/old/a/Cargo.toml", "rs/fuzz/Cargo.toml=[workspace]\n"},
		"cargo test --workspace": {"Cargo.toml=[package]\nname = 'a'\n[workspace]\nmembers = ['b']",
			"b/Cargo.toml"},
		"cd api && python3 -m pytest; cd tool && python3 -m unittest discover": {
			"api/requirements.txt=pytest", "api/app.py", "api/tests/requirements.txt",
			"api/tests/test_a.py", "docs/requirements.txt", "docs/conf.py", "tool/setup.py",
			"tool/pkg/setup.py", "tool/pkg/__init__.py"},
		"uv run python -m pytest; cd b && uv run python -m unittest discover": {"uv.lock",
			"pyproject.toml=[tool.uv.workspace]\nmembers = ['a']\n[tool.pytest.ini_options]",
			"a/pyproject.toml", "b/pyproject.toml"},
		"make test; cd other && make test": {"Makefile=test:\n\t$(MAKE) -C lib test\n",
			"lib/" + makefile, "other/" + makefile, "docs/Makefile=html:\n"},
		"cd a/b/c/d && make test": {"a/b/c/d/" + makefile, "e/b/c/d/e/" + makefile},
		"cd gen/keep && make test; cd src/out && make test": {
			".gitignore=\ufeff/out/\r\ngen/**\r\n!gen/keep\r\n# src\r\n*.tmp \r\n",
			"out/" + makefile, "src/out/" + makefile, "gen/a/" + makefile, "gen/keep/" + makefile,
			"src/x.tmp/" + makefile, "src/.gitignore=local", "src/local/" + makefile,
			".git/info/exclude=mine", "mine/" + makefile},
		"": {"node_modules/a/go.mod", "a/vendor/b/go.mod", "testdata/go.mod",
			"t/__fixtures__/go.mod",
			"Examples/a/go.mod", ".tools/go.mod", "sub/.git", "sub/go.mod", "sub/a/go.mod",
			"env/pyvenv.cfg", "env/a/setup.py", "a\nb/go.mod", "\xff/go.mod"},
	} {
		if checks, _ := Project(treeOf(files...)); strings.Join(checks, "; ") != want {
			t.Errorf("%q\n got %s\nwant %s", files, strings.Join(checks, "; "), want)
		}
	}
}

func TestBuildFolders(t *testing.T) {
	_, builds := Project(treeOf("web/"+tested, "libs/x/go.mod", "rs/Cargo.toml=[workspace]",
		"rs/a/Cargo.toml", "py/setup.py", `js/package.json={"workspaces": ["p/*"]}`,
		"js/p/a/"+tested))
	for path, want := range map[string]bool{
		"web/dist/a": true, "web/node_modules/a": true, "libs/x/bin/a": true, "rs/target/a": true,
		"py/.venv/a": true, "js/p/new/dist/a": true,
		"dist/a": false, "bin/a": false, "rs/a/target/a": false, "web/src/dist/a": false,
	} {
		if builds.Match(path) != want {
			t.Errorf("%s is build output: %v, by %v", path, !want, builds)
		}
	}
}

// Whatever a folder is called, its check runs there, and its globs are valid and match no other.
func TestFolderNamesStayText(t *testing.T) {
	names := rapid.StringOfN(rapid.SampledFrom([]rune("ab -+~!*?[]{},\\'\"$`;&#(é日")), 1, 4, -1)
	rapid.Check(t, func(r *rapid.T) {
		name, root := names.Draw(r, "name"), t.TempDir()
		dir := filepath.Join(root, name)
		if err := os.CopyFS(dir, treeOf("Makefile=test:\n\t@touch ran\n")); err != nil {
			r.Fatal(err)
		}
		checks, builds := Project(os.DirFS(root))
		cfg, err := contract.ParseConfig(jsonx.Encode(contract.NewConfig(checks, builds)))
		if err != nil || len(checks) != 1 {
			r.Fatalf("%q: %v", checks, err)
		}
		if !cfg.Scratch.Match(name+"/build/a") || cfg.Scratch.Match("z/build/a") {
			r.Errorf("the scratch globs are %v", cfg.Scratch)
		}
		cmd := exec.Command("sh", "-c", checks[0])
		cmd.Dir = root
		out, _ := cmd.CombinedOutput()
		if _, err := os.Stat(filepath.Join(dir, "ran")); err != nil {
			r.Errorf("%s: %s", checks[0], out)
		}
	})
}

// An endlessTree has the same subfolders in every folder.
type endlessTree struct {
	fstest.MapFS
	listed *int
}

func (e endlessTree) ReadDir(string) ([]fs.DirEntry, error) {
	*e.listed++
	return e.MapFS.ReadDir(".")
}

func TestLimits(t *testing.T) {
	var modules, data []string
	for i := range maxSubfolders + 1 {
		modules = append(modules, fmt.Sprintf("m%d/Cargo.toml", i))
		data = append(data, fmt.Sprintf("data/%d/Cargo.toml", i))
	}
	if checks, _ := Project(treeOf(modules...)); len(checks) != maxProjects {
		t.Errorf("%d checks", len(checks))
	}
	checks, _ := Project(treeOf(append(data, "libs/x/Cargo.toml")...))
	if !slices.Equal(checks, []string{"cd libs/x && cargo test"}) {
		t.Errorf("beside a folder of data: %q", checks)
	}
	tree := endlessTree{treeOf(modules[:10]...), new(int)}
	if Project(tree); *tree.listed != maxFolders {
		t.Errorf("%d folders were listed", *tree.listed)
	}
}
