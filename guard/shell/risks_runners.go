package shell

import (
	"cmp"
	"slices"
	"strings"

	"ratchet/internal/jsonx"
)

// runnerRisks has the programs that run other commands, and have no risk of their own.
var runnerRisks = []risk{
	{names: "python py pypy3",
		runs: []runner{{values: "-W -X -c", command: (*call).scriptOperand}}},
	{names: "node tsx ts-node ts-node-esm php",
		runs: []runner{{values: "-r --require --import --loader --env-file -d -e -p --project -P",
			command: (*call).scriptOperand}}},
	{names: "bundle bundler", runs: []runner{{after: "exec|e", values: "--gemfile"}}},
	{names: "spring", runs: []runner{{}}},
	{names: "uvx", runs: []runner{{values: uvValues}}},
	{names: "pipx", runs: []runner{{after: "run", values: "--spec --python --index-url"}}},
	{names: "pipenv pixi devbox", runs: []runner{{after: "run", values: "-e --environment"}}},
	{names: "conda mamba micromamba",
		runs: []runner{{after: "run", values: "-n --name -p --prefix --cwd"}}},
	{names: "pnpx", runs: []runner{{values: "--package"}}},
	{names: "corepack cross-env env-cmd", runs: []runner{{values: "-f --file -e --environments"}}},
	{names: "dotenv dotenv-cli dotenvx", runs: []runner{
		{after: "run", values: dotenvValues, dashes: true}, {values: dotenvValues, dashes: true}}},
	{names: "doppler op infisical chamber teller foreman honcho", runs: []runner{{after: "run|exec",
		values: "-p --project --config -e --env --env-file", option: "--command", dashes: true}}},
	{names: "aws-vault direnv", runs: []runner{{after: "exec", skip: 1, dashes: true}}},
	{names: "sops", runs: []runner{{after: "exec-env", skip: 1, shell: true}}},
	{names: "mise rtx", runs: []runner{{after: "exec|x", option: "-c --command", dashes: true}}},
	{names: "asdf rbenv pyenv nodenv fnm",
		runs: []runner{{after: "exec", values: "--using", dashes: true}}},
	{names: "volta", runs: []runner{{after: "run", values: "--node --npm --yarn --pnpm"}}},
	{names: "nix-shell", runs: []runner{{command: (*call).nixCommand}}},
	{names: "nix", runs: []runner{{after: "develop|shell", command: (*call).nixCommand}}},
	{names: "su runuser", runs: []runner{{command: (*call).suCommand}}},
	{names: "gosu su-exec", runs: []runner{{skip: 1}}},
	{names: "parallel", runs: []runner{{values: "-j --jobs -n -I", command: (*call).parallelJob}}},
	{names: "sshpass", runs: []runner{{values: "-p -f -d -P"}}},
	{names: "ssh", runs: []runner{{skip: 1, shell: true, login: true, remote: true,
		values: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"}}},
	{names: "vagrant", stops: []string{"destroy"},
		runs: []runner{{after: "ssh", skip: 1, option: "-c --command", remote: true}}},
	{names: "sail", runs: []runner{{after: "artisan", command: (*call).allArguments, remote: true}},
		stops: []string{"down -v|--volumes"}},
	{names: "ddev lando", runs: []runner{{after: "exec", values: "-s -d", remote: true},
		{after: "artisan|mysql|psql|drush|wp", command: (*call).allArguments, remote: true}},
		stops: []string{"delete|destroy"}},
}

// These are columns of rows in programs.go.
var (
	interpreterRisk = risk{runs: []runner{{values: "-I -r -e -E", command: (*call).scriptOperand}}}
	shellRisk       = risk{runs: []runner{{values: "-o -O", command: (*call).scriptOperand}}}
	npxRisk         = risk{runs: []runner{{after: "-c|--call", values: "-p --package",
		option: "-c --call"}}}
)

const (
	uvValues = "--with -w --with-requirements --with-editable --from --python -p --project " +
		"--directory --package --extra --group --only-group --no-group --env-file --index " +
		"--index-url --default-index --config-file"
	dotenvValues = "-e -f --file --env-file -v"
	nodeValues   = "--package -p --workspace --filter -F --prefix -C --dir --cwd"
)

// scriptOperand returns the script or module that an interpreter runs, as a command.
func (c *call) scriptOperand() []string {
	if c.has("-c -n -s --check") || c.value("-e -E") != "" {
		return nil
	}
	_, inModules, _ := strings.Cut(c.operand(0), "node_modules/")
	if name, _, ok := strings.Cut(inModules, "/"); ok && name != ".bin" { // as in typeorm/cli.js
		return append([]string{name}, c.from(1)...)
	}
	return c.operands
}

func (c *call) allArguments() []string { return c.args }

func (c *call) nixCommand() []string {
	i := slices.IndexFunc(c.args, func(a string) bool { return listed("-c --command --run", a) })
	switch {
	case i < 0:
		return nil
	case c.name == "nix-shell":
		return append([]string{"sh", "-c"}, c.args[i+1:]...)
	}
	return c.args[i+1:]
}

func (c *call) suCommand() []string {
	c.parseAs(&program{values: "-c --command -s --shell -u --user -g"})
	switch {
	case c.has("-c --command"):
		return []string{"sh", "-c", c.value("-c --command")}
	case c.dashes >= 0:
		return c.from(c.dashes)
	}
	return []string{"sh"}
}

func (c *call) parallelJob() []string {
	words := c.operands
	if i := slices.Index(words, ":::"); i >= 0 {
		words = words[:i]
	}
	job := strings.ReplaceAll(strings.Join(words, " "), "{}", anything)
	if !hasAnything(job) {
		job += " " + anything
	}
	return []string{"sh", "-c", job}
}

// packageScript returns the command of the script that `npm run` names. Scripts that test or
// build are not read: they run often, and what they reset is their own.
func (c *call) packageScript() []string {
	name := c.operand(0)
	running := c.getenv("npm_lifecycle_event")
	const unread = "|*test*|*e2e*|build*|lint*|dev|start|install|i|add|ci"
	if fits(unread, name) || listed(running, name) {
		return nil
	}
	all := (&program{values: nodeValues}).parse(c.args)
	if all.has("-w --workspace --filter -F") || slices.Contains(c.args, "workspace") {
		return nil // another package's script
	}
	dir := cmp.Or(all.value("--prefix -C --dir --cwd"), ".")
	source := c.content(dir + "/package.json").read().s
	c.spend(len(source))
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	if !strings.Contains(source, `"`+name+`"`) || jsonx.Skim([]byte(source), &manifest) != nil ||
		manifest.Scripts[name] == "" {
		return nil
	}
	args := slices.DeleteFunc(slices.Clone(c.from(1)), func(a string) bool { return a == "--" })
	return append([]string{"env", "-C", dir, "npm_lifecycle_event=" + running + " " + name,
		"sh", "-c", manifest.Scripts["pre"+name] + "\n" + manifest.Scripts[name] + ` "$@"` + "\n" +
			manifest.Scripts["post"+name], "sh"}, args...)
}

// scriptOrProgram is for yarn, pnpm and bun, which run an installed program if no script has its
// name.
func (c *call) scriptOrProgram() []string {
	if argv := c.packageScript(); argv != nil {
		return argv
	}
	return c.operands
}
