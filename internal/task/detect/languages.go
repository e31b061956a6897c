package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ratchet/contract"
)

// golang takes every module, since "./..." stops at the next go.mod.
func (f *folder) golang() {
	if !f.has("go.mod") {
		return
	}
	env := ""
	if root := f.with("go.work"); root != nil && root != f {
		uses := func(w string) bool { return path.Clean(strings.Trim(w, `"`)) == f.below(root) }
		if !slices.ContainsFunc(strings.Fields(root.read("go.work")), uses) {
			env = "GOWORK=off " // go refuses a module that the workspace does not list
		}
	}
	f.checks = append(f.checks, env+"go vet ./...", env+"go test ./...")
	f.build("bin/**", "coverage.out")
}

type members struct {
	Members, Exclude []string
	Default          []string `toml:"default-members"`
}

// A tomlManifest has what matters here of a Cargo.toml or a pyproject.toml.
type tomlManifest struct {
	Package   *struct{}
	Workspace *members
	Tool      struct{ UV struct{ Workspace members } }
}

func (f *folder) tomlManifest(name string) (m tomlManifest) {
	_ = toml.Unmarshal([]byte(f.read(name)), &m) // a broken manifest has no workspace
	return m
}

func (f *folder) cargo() {
	if !f.has("Cargo.toml") {
		return
	}
	var m tomlManifest
	root := f.nearest(func(root *folder) bool {
		m = root.tomlManifest("Cargo.toml")
		return m.Workspace != nil
	})
	check := "cargo test"
	switch {
	case root == nil:
	case root != f:
		// Cargo builds no crate below a workspace unless it is a member, or is excluded.
		excluded := contract.Globs{}
		for _, name := range m.Workspace.Exclude {
			excluded = append(excluded, path.Clean(name))
		}
		if !excluded.Match(f.below(root)) {
			return
		}
	case m.Package != nil || m.Workspace.Default != nil: // it would leave members out
		check += " --workspace"
	}
	f.checks = append(f.checks, check)
	f.build("target/**")
}

func (f *folder) python() {
	settings := []string{
		"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini",
	}
	if !f.has(settings...) || f.parent != nil && !f.isPythonSubproject(settings) {
		return
	}
	f.build("**/__pycache__/**", ".pytest_cache/**", ".mypy_cache/**", ".ruff_cache/**", ".venv/**",
		"**/*.egg-info/**", ".coverage", "build/**", "dist/**")
	usesPytest := func(f *folder) bool {
		_, err := fs.Stat(f.tree, path.Join(f.path, "tests/conftest.py"))
		return strings.Contains(f.read(settings...)+f.read("requirements-dev.txt"), "pytest") ||
			f.has("pytest.ini", "conftest.py") || err == nil
	}
	covers := func(root *folder) bool { // pytest at a workspace's root collects its members' tests
		w := root.tomlManifest("pyproject.toml").Tool.UV.Workspace
		return f.listedBy(root, w.Members) != "" && f.listedBy(root, w.Exclude) == "" &&
			usesPytest(root)
	}
	check := "python3"
	if f.with("uv.lock") != nil {
		check = "uv run python"
	}
	switch {
	case f.parent.nearest(covers) != nil:
	case usesPytest(f):
		f.checks = append(f.checks, check+" -m pytest")
	default:
		f.checks = append(f.checks, check+" -m unittest discover")
	}
}

// isPythonSubproject tells a project from a package that has a module named setup.py, and from a
// folder such as docs, which only lists its requirements.
func (f *folder) isPythonSubproject(settings []string) bool {
	isCode := func(e fs.DirEntry) bool {
		return path.Ext(e.Name()) == ".py" && e.Name() != "conf.py" || e.Name() == "tests"
	}
	return f.has("pyproject.toml", "pytest.ini", "tox.ini") ||
		f.has("setup.py") && !f.has("__init__.py") ||
		f.parent.with(settings...) == nil && slices.ContainsFunc(f.entries, isCode)
}

// make comes last: where another check runs tests, the makefile most likely runs those again.
func (f *folder) make() {
	makefiles := []string{"GNUmakefile", "Makefile", "makefile"}
	if !f.has(makefiles...) {
		return
	}
	tests := func(check string) bool { return strings.Contains(check, "test") }
	makes := func(check string) bool { return strings.HasPrefix(check, "make ") && tests(check) }
	recurses := func(above *folder) bool {
		return slices.ContainsFunc(above.checks, makes) &&
			strings.Contains(above.read(makefiles...), f.below(above))
	}
	isMember := len(f.checks) == 0 && f.parent != nil && f.has("package.json", "Cargo.toml") &&
		f.parent.with("package.json", "Cargo.toml") != nil
	targets := makeChecks(f.read(makefiles...))
	if !slices.ContainsFunc(f.checks, tests) && !isMember && f.parent.nearest(recurses) == nil {
		f.checks = append(f.checks, targets...)
	}
	if f.parent == nil || len(targets) > 0 {
		f.build("build/**")
	}
}

func makeChecks(makefile string) (checks []string) {
	var targets []string
	for line := range strings.Lines(makefile) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && line[0] != '\t' && line[0] != '#' && !strings.HasPrefix(rest, "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	for _, name := range []string{"lint", "check", "test"} {
		if slices.Contains(targets, name) {
			checks = append(checks, "make "+name)
		}
	}
	return checks
}
