// Package detect finds a project's checks and build folders, from the files in its top folder.
package detect

import (
	"io/fs"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// Project returns the commands that check an npm, Go, Cargo, Python or make project, and globs of
// its build output.
func Project(tree fs.FS) (checks []string, builds contract.Globs) {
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
		for _, lock := range []string{"yarn.lock", "pnpm-lock.yaml", "bun.lock"} { // the last wins
			if has(lock) {
				runner = lock[:strings.IndexAny(lock, ".-")]
			}
		}
		checks = append(checks, npmChecks(runner, manifest)...)
		builds = append(builds, "**/node_modules/**", "dist/**", "build/**", "coverage/**",
			".next/**")
	}
	if has("go.mod") {
		checks = append(checks, "go vet ./...", "go test ./...")
		builds = append(builds, "bin/**", "coverage.out")
	}
	if has("Cargo.toml") {
		checks = append(checks, "cargo test")
		builds = append(builds, "target/**")
	}
	const python = "pyproject.toml setup.py setup.cfg requirements.txt pytest.ini tox.ini"
	if settings, ok := read(strings.Fields(python)...); ok {
		more, _ := read("requirements-dev.txt")
		pytest := strings.Contains(settings+more, "pytest") ||
			has("pytest.ini", "conftest.py", "tests/conftest.py")
		checks = append(checks, pythonCheck(pytest, has("uv.lock")))
		builds = append(builds, "**/__pycache__/**", ".pytest_cache/**", ".mypy_cache/**",
			".ruff_cache/**", ".venv/**", "**/*.egg-info/**", ".coverage", "build/**", "dist/**")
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
	_ = jsonx.Skim([]byte(manifest), &pkg) // a broken manifest has no scripts to run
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
