package shell

import (
	"cmp"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A call is one simple command, in one state.
type call struct {
	*reader
	s    *state
	name string
	args []string
	commandLine
	printed bool    // its output has been recorded
	after   []state // if set, the states that follow it, in place of s
}

func (r *reader) simple(s state, cmd *syntax.CallExpr, redirs []*syntax.Redirect) []state {
	outer := s
	var argv []string
	if s.zsh.on {
		argv = r.zshArguments(&s, cmd.Args)
	} else {
		argv = r.fields(&s, cmd.Args...)
	}
	if s.unmatched {
		s.unmatched = false
		return r.skipped(s, func(s state) {
			r.redirect(&s, redirs)
			r.run(s, argv)
		})
	}
	var saved []*variable
	for _, as := range cmd.Assigns {
		if len(argv) > 0 {
			saved = s.save(saved, as.Name.Value)
			r.setVariable(&s, as.Name.Value, exported(r.literal(&s, as.Value)))
		} else {
			r.assign(&s, as)
		}
	}
	r.redirect(&s, redirs)
	s.status = likely
	after := r.run(s, argv)
	if len(argv) != 1 || argv[0] != "exec" {
		restoreStreams(after, &s, &outer)
	}
	for i := range after {
		after[i].restore(saved)
		after[i].lastArg = ""
		if len(argv) > 0 {
			after[i].lastArg = argv[len(argv)-1]
		}
	}
	return after
}

// run reads a call of a function, a builtin or a program.
func (r *reader) run(s state, argv []string) []state {
	if len(argv) == 0 {
		return []state{s}
	}
	for _, f := range slices.Backward(s.funcs) {
		if f.Name != nil && f.Name.Value == argv[0] {
			return r.function(s, f, argv[1:])
		}
	}
	return r.command(s, argv)
}

func (r *reader) function(s state, f *syntax.FuncDecl, args []string) []state {
	inner := s
	inner.args, inner.shadowed, inner.loops, inner.inFunction = args, nil, 0, true
	if s.zsh.on && f.Name != nil {
		inner.name = f.Name.Value
	}
	after := r.stmt(inner, f.Body)
	for i := range after {
		a := &after[i]
		a.restore(a.shadowed)
		a.name = s.name
		a.args, a.shadowed, a.loops, a.inFunction = s.args, s.shadowed, s.loops, s.inFunction
		if a.jump.kind != exiting {
			a.jump = jump{}
		}
	}
	return r.join(after)
}

// command reads a call of a builtin or a program.
func (r *reader) command(s state, argv []string) []state {
	c := &call{reader: r, s: &s, name: argv[0], args: argv[1:]}
	s.status = passed
	c.tryAlias(c.name, c.args)
	if done := s.zsh.on && c.zshBuiltin() || c.builtin(); !done {
		s.status = c.spawn(s, argv)
	}
	if c.after != nil {
		return c.after
	}
	return []state{s}
}

// getenv returns a variable's value, or "".
func (c *call) getenv(name string) string {
	v, _ := c.s.get(c.disk, name)
	return v.Str
}

// folderVar returns the folder that a variable names, which is unknown if it is empty.
func (c *call) folderVar(name string) string { return cmp.Or(c.getenv(name), anything) }

// print adds known text to the call's output.
func (c *call) print(s string) { c.printLazy(func() text { return text{s: s} }) }

// printLazy adds output that is worked out only if something depends on it.
func (c *call) printLazy(part func() text) {
	c.printed = true
	c.s.out.add(part)
}

// stdin returns what is left of the call's standard input.
func (c *call) stdin() *stream {
	in, offset := c.s.in, c.s.offset
	if offset == 0 {
		return in
	}
	return lazy(func() text {
		t := in.read()
		t.s = t.s[min(offset, len(t.s)):]
		return t
	})
}

// inputs returns the named files one after another, or else standard input.
func (c *call) inputs(names []string) *stream {
	if len(names) == 0 {
		return c.stdin()
	}
	all := new(stream)
	for _, name := range names {
		if name == "-" {
			all.add(c.stdin().read)
		} else {
			all.add(c.input(name).read)
		}
	}
	return all
}
