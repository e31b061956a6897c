package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// shell reads sh -c, and a shell that is given its script on standard input. A
// script in a file is opaque, like any other program.
func (c *call) shell() {
	s := c.s
	inner := state{dir: s.dir, name: c.name, funcs: s.funcs, in: s.in, offset: s.offset, out: s.out}
	if inner.zsh.on = c.name == "zsh"; inner.zsh.on || s.zsh.on {
		inner.funcs = nil // only bash passes them on, and only to bash
	}
	if inner.zsh.on {
		for _, name := range c.all("-o") {
			(&call{reader: c.reader, s: &inner}).setOption(name, true)
		}
	}
	for _, v := range s.vars {
		if v.Exported || !v.Set {
			inner.vars = append(inner.vars, v)
		}
	}
	var source string
	switch {
	case c.has("-n"):
		c.search(c.operands, false)
		return
	case c.has("-c"):
		source, inner.name, inner.args = c.operand(0), cmp.Or(c.operand(1), c.name), c.from(2)
	case len(c.operands) == 0 || c.has("-s"):
		source, inner.args, inner.in = c.relyOn(c.stdin()).s, c.operands, nil
	default:
		source = anything
	}
	if hasAnything(source) {
		c.opaque()
	}
	mayNeedBash := !listed("bash zsh", c.name) && strings.ContainsAny(source, "{[")
	setsOptions := inner.zsh.on && !c.only("-c -f -e -u -x -o -s")
	if mayNeedBash || setsOptions || len(inner.funcs) > 0 || c.has("-O -l -i") {
		c.guess() // the text may mean something else to this shell
	}
	c.printed, c.s.status = true, c.finish(c.script(inner, source))
}

// env reads env and sudo, whose command may follow assignments.
func (c *call) env() {
	argv := append(strings.Fields(c.value("-S --split-string")), c.operands...)
	if c.has("-i -u --unset -S --split-string") || c.operand(0) == "-" {
		c.guess()
	}
	for ; len(argv) > 0 && (argv[0] == "-" || strings.Contains(argv[0], "=")); argv = argv[1:] {
		name, value, _ := strings.Cut(argv[0], "=")
		c.setVariable(c.s, name, exported(value))
	}
	if len(argv) > 0 {
		c.wrap(argv...)
	}
}

func (c *call) flock() {
	if len(c.operands) < 2 { // a file descriptor
		return
	}
	if c.node(c.operands[0], true).kind == absent {
		c.write(c.operands[0], nil)
	}
	if listed("-c --command", c.operands[1]) {
		c.wrap("sh", "-c", c.operand(2))
	} else {
		c.wrap(c.from(1)...)
	}
}

func (c *call) watch() { c.wrap("sh", "-c", strings.Join(c.operands, " ")) }

func (c *call) xargs() {
	argv := orDefault(c.operands, "echo")
	in := c.stdin()
	if c.has("-a --arg-file") {
		in = c.input(c.value("-a --arg-file"))
	}
	placeholder := ""
	if c.has("-I -i --replace") {
		placeholder = cmp.Or(c.value("-I -i --replace"), "{}")
	}
	t := c.relyOn(in)
	items := c.splitInput(t.s, placeholder != "")
	size, err := strconv.Atoi(c.value("-n --max-args -L"))
	if c.has("-L -l -E -e -R") || size > 1 && t.unordered {
		c.guess()
	}
	switch {
	case placeholder != "":
		size = 1
	case err != nil || size < 1:
		size = len(items) + 1
	}
	s := *c.s
	s.in, s.offset, c.printed = literal(""), 0, true
	for batch := range slices.Chunk(items, size) {
		if placeholder != "" {
			c.spawn(s, replaceAll(argv, placeholder, batch[0]))
		} else if at := slices.Index(argv, c.value("-J")); at >= 0 && c.has("-J") {
			c.spawn(s, slices.Concat(argv[:at], batch, argv[at+1:]))
		} else {
			c.spawn(s, slices.Concat(argv, batch))
		}
	}
	if len(items) == 0 && placeholder == "" && !c.has("-r --no-run-if-empty") && !c.isBSD() {
		c.spawn(s, argv)
	}
}

func replaceAll(args []string, placeholder, value string) []string {
	out := make([]string, len(args))
	for i, arg := range args {
		out[i] = strings.ReplaceAll(arg, placeholder, value)
	}
	return out
}

// splitInput cuts xargs's input into arguments.
func (c *call) splitInput(input string, wholeLines bool) (items []string) {
	switch {
	case c.has("-0 --null"):
		return split(input, "\x00")
	case c.has("-d --delimiter"):
		unescape := strings.NewReplacer(`\n`, "\n", `\0`, "\x00", `\t`, "\t")
		return split(input, unescape.Replace(c.value("-d --delimiter")))
	}
	var item []byte
	end := func() {
		if len(item) > 0 {
			items, item = append(items, string(item)), nil
		}
	}
	for s := (scanner{input}); s.rest != ""; {
		switch ch := s.next(); {
		case ch == '\n', (ch == ' ' || ch == '\t') && (!wholeLines || len(item) == 0):
			end()
		case ch == '"' || ch == '\'':
			item = append(item, s.upTo(string(ch))...)
			s.next()
		case ch == '\\':
			item = append(item, s.next())
		default:
			item = append(item, ch)
		}
	}
	end()
	return items
}
