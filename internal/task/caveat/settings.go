package caveat

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"ratchet/internal/plain"
)

// A setting is a kind of file that says what some programs check. If the file has other uses, one
// of the last three fields selects the part that counts.
type setting struct {
	programs string // a list, as files is
	files    string // patterns for the last parts of the path
	keys     string // of a JSON object
	sections string // of a TOML or INI file, each with those below it
	text     string // a regular expression
}

// pythonFiles hold the settings of many tools.
const pythonFiles = "pyproject.toml setup.cfg tox.ini"

var settings = []setting{
	{programs: "pytest py.test", files: "pytest.ini .pytest.ini pytest.toml .pytest.toml " +
		"conftest.py .coveragerc"},
	{programs: "pytest py.test", files: pythonFiles,
		sections: "tool.pytest tool:pytest pytest tool.coverage coverage"},
	{programs: "coverage", files: ".coveragerc"},
	{programs: "coverage", files: pythonFiles, sections: "tool.coverage coverage"},
	{programs: "tox", files: "tox.ini tox.toml"},
	{programs: "tox", files: pythonFiles, sections: "tool.tox tox testenv"},
	{programs: "nox", files: "noxfile.py"},
	{programs: "ruff", files: "ruff.toml .ruff.toml"},
	{programs: "ruff", files: pythonFiles, sections: "tool.ruff"},
	{programs: "mypy", files: "mypy.ini .mypy.ini"},
	{programs: "mypy", files: pythonFiles, sections: "tool.mypy mypy"},
	{programs: "pyright", files: "pyrightconfig.json"},
	{programs: "pyright", files: pythonFiles, sections: "tool.pyright"},
	{programs: "flake8", files: ".flake8"},
	{programs: "flake8", files: pythonFiles, sections: "flake8"},
	{programs: "pylint", files: ".pylintrc pylintrc"},
	{programs: "pylint", files: pythonFiles, sections: "tool.pylint pylint"},
	{programs: "hatch pdm poe", files: pythonFiles,
		sections: "tool.hatch.envs tool.pdm.scripts tool.poe"},
	{programs: "pre-commit", files: ".pre-commit-config.yaml"},

	{programs: "npm pnpm yarn bun", files: ".npmrc",
		text: `(?m)^\s*(ignore-scripts|script-shell).*`},
	{programs: "jest react-scripts", files: "jest.config.* jest.setup.* setupTests.*"},
	{programs: "jest react-scripts", files: "package.json", keys: "jest"},
	{programs: "vitest", files: "vitest.config.* vitest.workspace.* vitest.setup.*"},
	{programs: "vitest", files: "vite.config.*", text: `\btest\s*:\s*\{(?:[^{}]|\{(?:[^{}]|` +
		`\{[^{}]*\})*\})*\}`},
	{programs: "mocha", files: ".mocharc* mocha.opts"},
	{programs: "ava", files: "ava.config.*"},
	{programs: "nyc c8", files: ".nycrc* .c8rc* nyc.config.*"},
	{programs: "mocha ava nyc c8", files: "package.json", keys: "mocha ava nyc c8"},
	{programs: "playwright", files: "playwright.config.*"},
	{programs: "cypress", files: "cypress.config.*"},
	{programs: "karma ng", files: "karma.conf.*"},
	{programs: "jasmine", files: "jasmine.json"},
	{programs: "eslint next", files: "eslint.config.* .eslintrc* .eslintignore"},
	{programs: "eslint next", files: "package.json", keys: "eslintConfig eslintIgnore"},
	{programs: "prettier", files: ".prettierrc* prettier.config.* .prettierignore"},
	{programs: "biome", files: "biome.json biome.jsonc"},
	{programs: "tsc vue-tsc", files: "tsconfig.json tsconfig.*.json"},
	{programs: "turbo nx lerna", files: "turbo.json nx.json lerna.json"},
	{programs: "bun", files: "bunfig.toml", sections: "test"},
	{programs: "deno", files: "deno.json deno.jsonc", keys: "tasks test lint exclude"},

	{programs: "golangci-lint", files: ".golangci.*"},
	{programs: "staticcheck", files: "staticcheck.conf"},
	{programs: "cargo", files: ".cargo/config.toml .cargo/config .config/nextest.toml " +
		"clippy.toml .clippy.toml"},
	{programs: "cargo", files: "Cargo.toml", sections: "lints workspace.lints",
		text: `(?m)^\s*((test|doctest|harness|autotests)\s*=\s*false|default-members\s*=[^\]]*)`},
	{programs: "rspec rake", files: ".rspec spec_helper.rb rails_helper.rb test_helper.rb"},
	{programs: "rake", files: "Rakefile *.rake"},
	{programs: "rubocop", files: ".rubocop*.yml"},
	{programs: "mvn mvnw", files: "pom.xml",
		text: `(?s)maven-(surefire|failsafe)-plugin.*?</plugin>|` +
			`<(skipTests|skipITs|maven\.test\.[\w.]+)>[^<]*`},
	{programs: "gradle gradlew", files: "build.gradle build.gradle.kts",
		text: `(?m)^\s*(test\b|tasks\b.*[tT]est)[^{\n]*(\{(?:[^{}]|\{[^{}]*\})*\})?`},
	{programs: "phpunit pest", files: "phpunit.xml phpunit.xml.dist phpunit.dist.xml"},
	{programs: "composer", files: "composer.json", keys: "scripts"},
	{programs: "dotnet", files: "*.runsettings"},
	{programs: "mix", files: "test_helper.exs"},
	{programs: "task", files: "[Tt]askfile.y*ml"},
	{programs: "shellcheck", files: ".shellcheckrc"},
}

// names reports whether the setting is in that file, and returns the folder that it is for.
func (s *setting) names(file string) (dir string, ok bool) {
	for pattern := range strings.FieldsSeq(s.files) {
		dir, name := path.Dir(file), path.Base(file)
		if strings.Contains(pattern, "/") {
			dir, name = path.Dir(dir), path.Base(dir)+"/"+name
		}
		if ok, _ := path.Match(pattern, name); ok { // the patterns are valid
			return dir, true
		}
	}
	return "", false
}

func (s *setting) isWhole() bool { return s.keys+s.sections+s.text == "" }

// part returns what counts of a file, in a form that its layout does not change.
func (p patterns) part(s *setting, text string) string {
	var part strings.Builder
	if s.keys != "" {
		var object map[string]json.RawMessage
		if json.Unmarshal(jsonc.ToJSON([]byte(text)), &object) != nil {
			return text
		}
		for key := range strings.FieldsSeq(s.keys) {
			part.WriteString(canonical(object[key]))
		}
	}
	inside := false
	for line := range strings.Lines(text) {
		if s.sections == "" {
			break
		}
		line = strings.TrimSpace(line)
		if m := p.re(`^\[+ *([\w.:*,"-]+) *\]+ *(#.*)?$`).FindStringSubmatch(line); m != nil {
			inside = slices.ContainsFunc(strings.Fields(s.sections), func(section string) bool {
				rest, ok := strings.CutPrefix(m[1], section)
				return ok && (rest == "" || strings.ContainsAny(rest[:1], ".:-"))
			})
		}
		if inside && line != "" && line[0] != '#' && line[0] != ';' {
			part.WriteString(line)
		}
	}
	if s.text != "" {
		part.WriteString(strings.Join(p.re(s.text).FindAllString(text, -1), ""))
	}
	return plain.Squeeze(part.String())
}

// canonical returns JSON without white space, and with an object's keys in order.
func canonical(value json.RawMessage) string {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil {
		value, _ = json.Marshal(object) // it has just been decoded
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // a missing value leaves it empty
	return compact.String()
}
