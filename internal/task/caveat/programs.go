package caveat

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ratchet/internal/jsonx"
)

// This file knows which programs run a file or another command.

const (
	shells       = "sh bash dash zsh ksh ash source ."
	interpreters = "python pypy node tsx ts-node ruby perl php lua pwsh Rscript"
	// launchers run a command, after their subcommand "run" or "exec".
	launchers = "uv poetry pipenv pdm hatch rye pipx bundle mise coverage"
	// prefixes run the command that follows their options.
	prefixes = "uvx cross-env c8 nyc dotenv xvfb-run"
)

// program traces one call.
func (t *trace) program(dir, name string, args []string) {
	if strings.Contains(name, "/") {
		t.script(dir, name, args, false)
	}
	name = path.Base(name)
	if strings.HasPrefix(name, "python") {
		name = "python" // of any version
	}
	t.useSettings(dir, name)
	for _, file := range values(args, "-c --config --config-file --rcfile -p --project") {
		if hasSettings(name) && path.Ext(file) != "" && !listed(pythonFiles, path.Base(file)) {
			t.note(&t.configs, dir, file)
		}
	}
	switch rest := operands(args, ""); {
	case listed(shells, name):
		if rest = operands(args, "-o -O -eo -euo -euxo"); len(rest) > 0 {
			t.script(dir, rest[0], rest[1:], true)
		}
	case listed(interpreters, name):
		t.interpreter(dir, name, args)
	case listed("npm pnpm yarn bun", name):
		t.packageManager(dir, name, args)
	case listed("run-s run-p npm-run-all", name):
		for _, script := range rest {
			t.packageScript(dir, script, nil)
		}
	case listed("turbo nx lerna", name):
		t.workspace(dir, args)
	case name == "concurrently":
		for _, line := range rest {
			t.shell(dir, strings.Replace(line, "npm:", "npm run ", 1))
		}
	case listed("make gmake", name):
		t.make(dir, args)
	case name == "just":
		t.just(dir, args)
	case listed("tox nox", name): // which most often run it
		t.useSettings(dir, "pytest")
	case listed("go deno", name) && len(rest) > 1 && listed("run tool", rest[0]):
		if target := operands(rest[1:], "-tags"); len(target) > 0 {
			tool, _, _ := strings.Cut(path.Base(target[0]), "@")
			if t.useSettings(dir, tool); path.Ext(tool) != "" {
				t.script(dir, target[0], nil, false)
			}
		}
	case listed(launchers, name):
		t.launcher(dir, name, args)
	case listed(prefixes, name):
		t.shell(dir, "env "+quote(operands(args, "-e -r --reporter --from --with")))
	}
}

func hasSettings(program string) bool {
	isFor := func(s setting) bool { return listed(s.programs, program) }
	return slices.ContainsFunc(settings, isFor)
}

func (t *trace) useSettings(dir, program string) {
	for i := range settings {
		u := use{&settings[i], dir}
		if listed(u.programs, program) && !slices.Contains(t.uses, u) {
			t.uses = append(t.uses, u)
		}
	}
}

// operands returns the arguments from the first that is not an option. The listed options take a
// value.
func operands(args []string, withValues string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if listed(withValues, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// values returns the values of the listed options, wherever they are.
func values(args []string, options string) (found []string) {
	for i, arg := range args {
		switch name, value, attached := strings.Cut(arg, "="); {
		case attached && listed(options, name):
			found = append(found, value)
		case listed(options, arg) && i+1 < len(args):
			found = append(found, args[i+1])
		case len(arg) > 2 && arg[1] != '-' && listed(options, arg[:2]):
			found = append(found, arg[2:])
		}
	}
	return found
}

// chdir returns the folder that the listed options lead to.
func chdir(dir string, args []string, options string) string {
	for _, name := range values(args, options) {
		if next, inside := resolve(dir, name); inside {
			dir = next
		}
	}
	return dir
}

func (t *trace) interpreter(dir, name string, args []string) {
	const preloads = "-r --require --import --loader"
	rest := operands(args, "-W -X -I "+preloads)
	options := args[:len(args)-len(rest)]
	for _, file := range values(options, preloads) {
		t.script(dir, file, nil, false)
	}
	has := func(list string) bool {
		return slices.ContainsFunc(options, func(o string) bool { return listed(list, o) })
	}
	switch {
	case len(rest) == 0 || has("-c -e -p --eval --check --test -l"): // no operand is a script
	case name == "python" && has("-m"):
		module := strings.ReplaceAll(rest[0], ".", "/")
		t.script(dir, module+".py", nil, false)
		t.script(dir, module+"/__main__.py", nil, false)
		t.shell(dir, quote(rest))
	case name == "node" && has("--run"):
		t.packageScript(dir, rest[0], nil)
	default:
		t.useSettings(dir, stem(rest[0])) // as in node node_modules/jest/bin/jest.js
		if t.script(dir, rest[0], rest[1:], false); name == "node" && path.Ext(rest[0]) == "" {
			t.script(dir, rest[0]+".js", rest[1:], false)
		}
	}
}

func (t *trace) launcher(dir, name string, args []string) {
	const withValues = "--directory -C --project --with --extra --group --python -p --package " +
		"--env-file --source --rcfile"
	rest := operands(args, withValues)
	if len(rest) == 0 || !listed("run exec", rest[0]) {
		return
	}
	command := operands(rest[1:], withValues)
	options := args[:len(args)-len(command)]
	if slices.Contains(options, "-m") {
		command = append([]string{"python", "-m"}, command...)
	} else if len(command) > 0 && (name == "coverage" || path.Ext(command[0]) == ".py") {
		command = append([]string{"python"}, command...)
	}
	t.shell(chdir(dir, options, "--directory -C"), quote(command))
}

func (t *trace) packageManager(dir, name string, args []string) {
	const folders, members = "--prefix -C --dir --cwd", "-w --workspace -F --filter"
	withValues := folders + " " + members
	if name == "pnpm" { // whose -w has no value
		withValues = strings.Replace(withValues, " -w ", " ", 1)
	}
	own, extra := args, []string(nil)
	if i := slices.Index(args, "--"); i >= 0 {
		own, extra = args[:i], args[i+1:]
	}
	dir = chdir(dir, own, folders)
	rest := operands(args, withValues)
	several := slices.ContainsFunc(own, func(arg string) bool {
		arg, _, _ = strings.Cut(arg, "=")
		return listed(members+" -r --recursive -ws --workspaces workspace workspaces", arg)
	})
	if len(rest) > 0 && listed("run run-script", rest[0]) {
		rest = operands(rest[1:], withValues)
	}
	switch {
	case len(rest) == 0:
	case several:
		t.workspace(dir, own)
	case listed("exec x dlx", rest[0]):
		t.shell(dir, quote(operands(rest[1:], "-p --package")))
	case name == "npm" && listed("t tst", rest[0]):
		t.packageScript(dir, "test", extra)
	case listed("ci install i add audit", rest[0]):
	case !t.packageScript(dir, rest[0], extra) && name != "npm": // the others then run a program
		t.shell(dir, quote(rest))
	}
}

// packageScript traces the scripts of the nearest package.json that match a pattern, and reports
// whether there are any.
func (t *trace) packageScript(dir, pattern string, args []string) (found bool) {
	_, text, exists := t.note(&t.manifests, dir, "package.json")
	if !exists {
		return dir != "." && t.packageScript(path.Dir(dir), pattern, args)
	}
	var manifest struct{ Scripts map[string]string }
	_ = jsonx.Skim([]byte(text), &manifest) // a broken manifest has no scripts to run
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		if ok, _ := path.Match(pattern, name); ok {
			found = true
			t.shell(dir, manifest.Scripts["pre"+name])
			t.shell(dir, manifest.Scripts[name]+" "+quote(args))
			t.shell(dir, manifest.Scripts["post"+name])
		}
	}
	return found
}

// workspace traces a command that runs scripts in a workspace's members. Any word may name the
// script, and any package below dir that holds a changed file may be a member.
func (t *trace) workspace(dir string, words []string) {
	for _, member := range t.members() {
		for _, word := range words {
			if member != dir && within(dir, member) && !strings.ContainsAny(word, "*") {
				t.packageScript(member, word, nil)
			}
		}
	}
}
