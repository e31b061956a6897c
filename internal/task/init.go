package task

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// Setup is what [Init] found or made.
type Setup struct {
	Root    string           `json:"root"`
	Created bool             `json:"created"`
	Config  *contract.Config `json:"config"`
}

// Init makes the repository that dir is in a project. One that already is
// keeps its config.
func Init(dir string) (Setup, error) {
	repo, err := git.Require(dir, ", and the sweep needs one; run `git init` first")
	if err != nil {
		return Setup{}, err
	}
	p := &Project{Root: cmp.Or(repo.Main(), repo.Tree), Repo: repo}
	setup := Setup{Root: p.Root}
	if files.Exists(p.path(layout.Config)) {
		if setup.Config, err = p.Config(); err != nil {
			return setup, err
		}
		return setup, errors.Join(p.prepare(), p.starterRules())
	}
	if entries, _ := os.ReadDir(p.path(layout.State)); len(entries) > 0 && !layout.InUse(p.Root) && !onlyOurs(entries) {
		return setup, fmt.Errorf("%s holds another tool's files; move them away and run `ratchet init` again", layout.State)
	}
	checks, builds := detect(os.DirFS(repo.Tree))
	var scratch contract.Globs
	for _, glob := range builds {
		// A folder that holds tracked files is source, whatever its name.
		tracked, err := repo.With("GIT_LITERAL_PATHSPECS=0").Names("ls-files", "-z", "--", ":(glob)"+glob)
		if err != nil {
			return setup, err
		}
		if len(tracked) == 0 && !slices.Contains(scratch, glob) {
			scratch = append(scratch, glob)
		}
	}
	setup.Config, setup.Created = contract.NewConfig(checks, scratch), true
	if err := errors.Join(p.prepare(), p.starterRules()); err != nil {
		return setup, err
	}
	return setup, files.Write(p.path(layout.Config), jsonx.Encode(setup.Config), 0o644)
}

const starterRules = "# version 1\n" +
	"# `ratchet audit` checks that each rule whose layer is not prose has an enforcer and a proof that exist.\n" +
	"rule\tlayer\tenforcer\tproof\n" +
	"An agent writes only inside its task's scope\thook\tratchet guard\tratchet doctor\n" +
	"An agent cannot change the policy or the hooks\thook\tratchet guard\tratchet explain 'rm .ratchet/config.json'\n" +
	"A task ends only when its checks pass on the files as they are\tcommand\tratchet done\tratchet status\n" +
	"Make the smallest change that meets the goal\tprose\t\t\n"

// starterRules writes a table of rules, unless the project has one, or has a task
// open that the new file would count against.
func (p *Project) starterRules() error {
	if files.Exists(p.path(layout.Rules)) || files.Exists(filepath.Join(p.Root, "rules.tsv")) || p.Lookup(Caller{}).ID != "" || len(p.Bound()) > 0 {
		return nil
	}
	return files.Write(p.path(layout.Rules), []byte(starterRules), 0o644)
}

func onlyOurs(entries []fs.DirEntry) bool {
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), files.TempPrefix) && !slices.Contains([]string{".gitignore", "rules.tsv", "tickets", "brief", "past"}, e.Name())
	})
}

// detect returns the checks and the build output of the kinds of project that
// the tree's top folder shows.
func detect(tree fs.FS) (checks []string, builds contract.Globs) {
	read := func(names ...string) (text string, found bool) {
		for _, name := range names {
			if data, err := fs.ReadFile(tree, name); err == nil {
				text, found = text+"\n"+string(plain.TrimBOM(data)), true
			}
		}
		return text, found
	}
	has := func(names ...string) bool { _, found := read(names...); return found }

	if manifest, ok := read("package.json"); ok {
		runner := "npm"
		for lock, name := range map[string]string{"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"} {
			if has(lock) && (runner == "npm" || name < runner) {
				runner = name
			}
		}
		checks = append(checks, npmChecks(runner, manifest)...)
		builds = append(builds, "**/node_modules/**", "dist/**", "build/**", "coverage/**", ".next/**")
	}
	if has("go.mod") {
		checks = append(checks, "go vet ./...", "go test ./...")
		builds = append(builds, "bin/**", "coverage.out")
	}
	if has("Cargo.toml") {
		checks = append(checks, "cargo test")
		builds = append(builds, "target/**")
	}
	if settings, ok := read("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"); ok {
		more, _ := read("requirements-dev.txt")
		checks = append(checks, pythonCheck(strings.Contains(settings+more, "pytest") || has("pytest.ini", "conftest.py", "tests/conftest.py"), has("uv.lock")))
		builds = append(builds, "**/__pycache__/**", ".pytest_cache/**", ".mypy_cache/**", ".ruff_cache/**", ".venv/**",
			"**/*.egg-info/**", ".coverage", "build/**", "dist/**")
	}
	if makefile, ok := read("GNUmakefile", "Makefile", "makefile"); ok {
		tests := func(check string) bool { return strings.Contains(check, "test") }
		if !slices.ContainsFunc(checks, tests) { // else its targets most likely run those again
			checks = append(checks, makeChecks(makefile)...)
		}
		builds = append(builds, "build/**")
	}
	return checks, builds
}

func npmChecks(runner, manifest string) (checks []string) {
	var pkg struct{ Scripts map[string]string }
	_ = jsonx.Skim([]byte(strings.TrimPrefix(manifest, "\n")), &pkg) // a broken manifest has no scripts to run
	for _, name := range []string{"lint", "typecheck", "test"} {
		switch script := pkg.Scripts[name]; {
		case script == "" || strings.Contains(script, "no test specified"):
		case name == "test" && runner != "bun":
			checks = append(checks, runner+" test")
		default:
			checks = append(checks, runner+" run "+name)
		}
	}
	return checks
}

func pythonCheck(pytest, uv bool) string {
	python := "python3"
	if uv {
		python = "uv run python"
	}
	if pytest {
		return python + " -m pytest"
	}
	return python + " -m unittest discover"
}

func makeChecks(makefile string) (checks []string) {
	var targets []string
	for line := range strings.Lines(makefile) {
		if names, rest, isRule := strings.Cut(line, ":"); isRule && line[0] != '\t' && line[0] != '#' && !strings.HasPrefix(rest, "=") {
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
