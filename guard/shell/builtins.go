package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// builtin reads a command that changes the shell itself, and reports whether
// the call was one. Builtins that only print are in the table of programs.
func (c *call) builtin() bool {
	switch c.name {
	case "cd", "pushd", "popd":
		c.changeDir()
	case "eval":
		c.eval()
	case "source", ".":
		c.opaque()
		c.s.status = either
	case "command", "builtin", "exec":
		c.delegate()
	case "exit", "return", "break", "continue":
		c.startJump()
	case "set", "shopt", "shift":
		c.configure()
	case "unset":
		c.unset()
	case "trap":
		c.parseAs(&program{style: first})
		if len(c.operands) > 1 && c.operands[0] != "-" {
			c.s.traps = append(slices.Clip(c.s.traps), c.operands[0])
		}
	case "read":
		c.readLine()
	case "mapfile", "readarray":
		c.readLines()
	case "printf":
		c.printf()
	case "alias":
		c.defineAliases()
		fallthrough
	case "getopts", "enable", "hash":
		c.markUnsure()
		c.s.status = either
	default:
		return false
	}
	return true
}

func (c *call) parseAs(p *program) { c.commandLine = p.parse(c.args) }

func (c *call) changeDir() {
	c.parseAs(&program{style: first})
	s, before := c.s, *c.s
	to := c.operand(0)
	switch {
	case c.name == "popd" && len(c.args) == 0 && len(s.pushed) > 0:
		to, s.pushed = s.pushed[len(s.pushed)-1], s.pushed[:len(s.pushed)-1]
	case c.name == "popd" && len(c.args) == 0 && !unknown(s.dir):
		s.status = failed
		return
	case s.zsh.on && len(c.operands) == 2 && strings.Contains(s.dir, to): // cd OLD NEW
		to, c.operands = strings.Replace(s.dir, to, c.operands[1], 1), c.operands[:1]
	case s.zsh.on && (strings.HasPrefix(to, "+") || !c.only("-P -L -q -s")): // from the stack
		to = anything
	case c.name != "cd" && (to == "" || to[0] == '+' || len(c.args) > 1):
		to = anything
	case to == "-":
		to = c.folderVar("OLDPWD")
	case len(c.operands) == 0:
		to = c.folderVar("HOME")
	case len(c.operands) > 1:
		c.guess()
	}
	if c.name == "pushd" {
		s.pushed = append(slices.Clip(s.pushed), s.dir)
	}
	s.set("OLDPWD", scalar(s.dir))
	s.dir = c.logical(to)
	switch {
	case c.isFolder(s.dir) && !c.guessed && len(c.operands) < 2:
	case c.guessed && !unknown(s.dir): // an earlier program may have made it
		s.status = likely
	default:
		before.status = failed
		c.after = []state{*s, before}
	}
}

// logical returns where cd goes: the lexically cleaned path if that is a folder,
// and else the path with its symlinks resolved.
func (c *call) logical(to string) string {
	lexical := filepath.Clean(to)
	if !filepath.IsAbs(to) {
		lexical = filepath.Join(c.s.dir, to)
	}
	switch {
	case hasAnything(c.path(to, true)):
		return anything
	case c.has("-P") || !c.isFolder(lexical) && c.isFolder(to):
		return c.path(to, true)
	case strings.Contains(to, "/..") && !c.isFolder(to):
		c.guess()
	}
	return lexical
}

func (c *call) eval() {
	source := strings.Join(c.args, " ")
	if hasAnything(source) {
		c.opaque()
	}
	c.after = c.script(*c.s, source)
}

// delegate reads command, builtin and exec, which run what follows them.
func (c *call) delegate() {
	c.parseAs(&program{values: "-a", style: first})
	switch {
	case c.has("-v -V"):
		c.print(anything)
		c.s.status = either
	case len(c.operands) > 0:
		c.enter()
		c.after = c.command(*c.s, c.operands)
		c.leave()
	}
}

func (c *call) startJump() {
	n, err := strconv.Atoi(strings.Join(c.args, " "))
	switch c.name {
	case "break":
		c.s.jump = jump{breaking, max(n, 1)}
	case "continue":
		c.s.jump = jump{continuing, max(n, 1)}
	case "return":
		c.s.jump.kind = returning
	default:
		c.s.jump.kind = exiting
	}
	c.s.status = truth(n == 0)
	if err != nil || c.s.jump.loops > 0 {
		c.s.status = either
	}
	c.s.jump.loops = min(c.s.jump.loops, c.s.loops)
	// Outside a loop or a function, bash prints an error and continues.
	kind := c.s.jump.kind
	if kind < returning && c.s.loops == 0 || kind == returning && !c.s.inFunction {
		c.s.jump = jump{}
	}
}

// configure reads set, shopt and shift, as far as they affect word expansion.
func (c *call) configure() {
	c.parseAs(&program{values: "-o", style: first})
	s := c.s
	switch c.name {
	case "shift":
		n, err := strconv.Atoi(cmp.Or(c.operand(0), "1"))
		switch {
		case err != nil || slices.Contains(s.args, anything):
			s.args, s.status = []string{anything}, either
		case n >= 0 && n <= len(s.args):
			s.args = s.args[n:]
		default:
			s.status = failed
		}
	case "set":
		if c.has("-f -a -P") || listed("noglob allexport physical", c.value("-o")) {
			c.guess()
		}
		if c.dashes >= 0 || len(c.operands) > 0 && !strings.HasPrefix(c.operands[0], "+") {
			s.args = c.operands
		}
	default:
		for _, name := range c.operands {
			option := map[string]*bool{
				"globstar": &s.globs.star, "dotglob": &s.globs.dot,
				"nullglob": &s.globs.null, "nocaseglob": &s.globs.noCase,
			}[name]
			if option != nil && c.has("-s -u") {
				*option = c.has("-s")
			} else if listed("lastpipe nocasematch cdable_vars", name) {
				c.markUnsure()
			}
		}
		s.status = either
	}
}

func (c *call) unset() {
	c.parseAs(&program{})
	for _, name := range c.operands {
		if base, _, indexed := strings.Cut(name, "["); indexed {
			c.s.set(base, array([]string{anything}))
		} else if !c.has("-f") {
			c.s.set(name, expand.Variable{})
		}
		if !c.has("-v") {
			hasName := func(f *syntax.FuncDecl) bool { return f.Name.Value == name }
			c.s.funcs = slices.DeleteFunc(slices.Clone(c.s.funcs), hasName)
		}
	}
}

// readLine reads the read builtin.
func (c *call) readLine() {
	c.parseAs(&program{values: "-a -d -i -n -N -p -t -u"})
	s := c.s
	if s.zsh.on {
		c.zshRead()
	}
	names := orDefault(c.operands, "REPLY")
	in := c.relyOn(c.stdin())
	line, _, ended := strings.Cut(in.s, c.delimiter())
	if !in.known() || !c.only("-a -d -r -p -s") {
		for _, name := range names {
			s.set(name, scalar(anything))
		}
		if c.has("-a") {
			s.set(c.value("-a"), array([]string{anything}))
		}
		s.status = either
		return
	}
	s.offset, s.status = s.offset+min(len(line)+1, len(in.s)), truth(ended)
	cfg := &expand.Config{Env: &expansion{reader: c.reader, s: s}}
	if c.has("-a") {
		s.set(c.value("-a"), array(expand.ReadFields(cfg, line, -1, c.has("-r"))))
		return
	}
	values := make([]string, len(names))
	copy(values, expand.ReadFields(cfg, line, len(names), c.has("-r")))
	for i, name := range names {
		s.set(name, scalar(values[i]))
	}
}

func (c *call) delimiter() string {
	if !c.has("-d") {
		return "\n"
	}
	return (c.value("-d") + "\x00")[:1]
}

// readLines reads the mapfile builtin.
func (c *call) readLines() {
	c.parseAs(&program{values: "-d -n -O -s -u -C -c"})
	in := c.relyOn(c.stdin())
	if !c.only("-t -d") {
		in = unknownText
	}
	c.s.set(cmp.Or(c.operand(0), "MAPFILE"), array(split(in.s, c.delimiter())))
}

func (c *call) printf() {
	c.parseAs(&program{values: "-v", style: first})
	format, args := c.operand(0), append([]string{}, c.from(1)...)
	numeric := anyUnknown(args) && strings.Count(format, "%") > strings.Count(format, "%s")
	var out string
	for more := true; more; {
		part, used, err := expand.Format(new(expand.Config), format, args)
		out += part
		if err != nil || len(out) > maxText {
			out = anything
			break
		}
		args = args[used:]
		more = used > 0 && len(args) > 0
	}
	if numeric && !unknown(out) {
		out += someName
	}
	if c.has("-v") {
		c.setVariable(c.s, c.value("-v"), scalar(out))
	} else {
		c.print(out)
	}
}
