package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file has zsh's options, and the commands that it runs differently from bash. Its syntax is
// in zshsyntax.go, and its expansions start in zshwords.go.

// zshOptions says whether the shell is zsh, and which of its defaults are changed.
type zshOptions struct {
	on                                      bool
	extendedGlob, wordSplit                 bool
	noGlob, noMatch, noQualifiers, noEquals bool
}

// zshSpecials are the variables that change what later commands mean, or that cannot be set.
const zshSpecials = "path cdpath argv options aliases functions commands status " +
	"NULLCMD READNULLCMD ZDOTDIR"

// setOption reads one name of setopt, in which case and underscores do not count.
func (c *call) setOption(name string, on bool) {
	name = strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
	if rest, negated := strings.CutPrefix(name, "no"); negated {
		name, on = rest, !on
	}
	z, globs := &c.s.zsh, &c.s.globs
	switch name {
	case "nullglob":
		globs.null = on
	case "globdots", "dotglob":
		globs.dot = on
	case "caseglob":
		globs.noCase = !on
	case "extendedglob":
		z.extendedGlob = on
	case "shwordsplit":
		z.wordSplit = on
	case "glob":
		z.noGlob = !on
	case "match": // NOMATCH: the name of the default begins with "no"
		z.noMatch = on
	case "nomatch":
		z.noMatch = !on
	case "bareglobqual":
		z.noQualifiers = !on
	case "equals":
		z.noEquals = !on
	case "errexit", "unset", "pipefail", "xtrace", "verbose", "interactivecomments", "banghist":
	default:
		c.markUnsure()
	}
}

// zshBuiltin reads a builtin that bash lacks or runs differently, and reports whether the call
// was one. It may also prepare the call for the code that both shells share.
func (c *call) zshBuiltin() bool {
	switch c.name {
	case "setopt", "unsetopt":
		for _, name := range c.args {
			c.setOption(name, c.name == "setopt")
		}
	case "set":
		c.zshSet()
	case "echo":
		args := slices.Clone(c.args)
		if i := slices.IndexFunc(args, func(a string) bool { return !isEchoFlag(a) }); i >= 0 &&
			args[i] == "-" {
			args = slices.Delete(args, i, i+1)
		}
		c.s.status = c.spawn(*c.s, slices.Concat([]string{"echo", "-e"}, args))
	case "print":
		c.zshPrint()
	case "chdir":
		c.name = "cd"
		c.changeDir()
	case "command": // it runs no builtin
		if c.parseAs(&program{style: first}); c.has("-v -V") {
			return false
		}
		c.s.status = c.spawn(*c.s, c.operands)
	case "whence", "where", "rehash", "shopt": // zsh has no shopt, so nothing changes
		c.print(anything)
		c.s.status = either
	case "mapfile", "readarray": // zsh has neither, so the array stays as it was
		c.markUnsure()
		return false
	case "shift", "trap", "return", "break", "continue":
		c.guessUnlessAsInBash()
		return false
	default:
		return false
	}
	return true
}

// guessUnlessAsInBash notes the uses of a builtin that zsh gives another meaning.
func (c *call) guessUnlessAsInBash() {
	differs := c.s.loops == 0 // break and continue then end the shell
	switch c.name {
	case "shift": // it can shift an array
		differs = slices.ContainsFunc(c.args, syntax.ValidName)
	case "trap": // a function's trap runs when the function returns
		differs = c.s.inFunction
	case "return":
		differs = !c.s.inFunction
	}
	if differs {
		c.guess()
	}
}

func (c *call) zshSet() {
	args := c.args
	isOption := func(arg string) bool { return len(arg) > 1 && strings.ContainsAny(arg[:1], "-+") }
	for len(args) > 0 && isOption(args[0]) && args[0] != "--" {
		on, letters := args[0][0] == '-', args[0][1:]
		switch args = args[1:]; {
		case letters == "A" && on && len(args) > 0:
			c.setVariable(c.s, args[0], array(args[1:]))
			return
		case strings.Trim(letters, "euxvfo") != "": // -f is not noglob here
			c.markUnsure()
		case strings.Contains(letters, "o") && len(args) > 0:
			c.setOption(args[0], on)
			args = args[1:]
		}
	}
	if len(args) > 0 && args[0] == "--" {
		c.s.args = args[1:]
	} else if len(args) > 0 {
		c.s.args = args
	}
}

// zshRead turns the arguments of read into bash's.
func (c *call) zshRead() {
	if !c.only("-A -d -r -s") {
		c.guess() // the other letters mean something else, or nothing
	}
	if len(c.operands) > 0 {
		c.operands[0], _, _ = strings.Cut(c.operands[0], "?") // a prompt follows
	}
	if i := slices.Index(c.options, option{name: "-A"}); i >= 0 {
		c.options[i], c.operands = option{"-a", cmp.Or(c.operand(0), "reply")}, nil
	}
}

func (c *call) zshPrint() {
	c.parseAs(&program{values: "-f -u -v -C -x -X", style: first})
	if c.operand(0) == "-" {
		c.operands = c.from(1)
	}
	separator, end := " ", "\n"
	if c.has("-l") {
		separator = "\n"
	} else if c.has("-N") {
		separator, end = "\x00", "\x00"
	}
	out := strings.Join(c.operands, separator)
	if !c.has("-r") {
		out = c.unescape(out)
	}
	if !c.only("-r -n -l -N -v") {
		out = anything
	}
	switch {
	case c.has("-v"):
		c.setVariable(c.s, c.value("-v"), scalar(out))
	case c.has("-n"):
		c.print(out)
	default:
		c.print(out + end)
	}
}

// zshArguments expands a command's words, less the modifiers that may precede it.
func (r *reader) zshArguments(s *state, words []*syntax.Word) []string {
	defer func(was bool) { s.zsh.noGlob = was }(s.zsh.noGlob)
	for ; len(words) > 1 && listed("noglob nocorrect coproc -", words[0].Lit()); words = words[1:] {
		s.zsh.noGlob = s.zsh.noGlob || words[0].Lit() == "noglob"
		if words[0].Lit() == "coproc" {
			r.guess() // it runs in the background
		}
	}
	return r.fields(s, words...)
}

// skipped reads a command that zsh does not run, because one of its globs matches nothing. The
// user's settings may have it run after all. So it is swept if it would write, and all that a
// sweep cannot make good still counts: its reads, and its changes to the guard's own settings.
func (r *reader) skipped(s state, read func(state)) []state {
	effects, unresolved, seen, disk := r.Effects, r.Unresolved, r.seen, r.disk
	r.Effects, r.Unresolved, r.seen = nil, nil, map[Effect]bool{}
	r.disk = newDisk(disk.Host, r.guess)
	r.disk.entries = disk.entries
	trial := s
	trial.out = nil
	read(trial)
	c := call{reader: r, s: &s}
	for _, e := range r.Effects {
		r.Unsure = r.Unsure || e.Op != Look
		if !seen[e] && (e.Op == Look || c.mayBeProtected(e.Path)) {
			effects, seen[e] = append(effects, e), true
		}
	}
	r.Unsure = r.Unsure || len(r.Unresolved) > 0
	disk.entries = r.disk.entries
	r.Effects, r.Unresolved, r.seen, r.disk = effects, unresolved, seen, disk
	r.guess() // if it is a builtin, the shell ends here
	s.status = either
	return []state{s}
}

// zshFunction reads a definition, which may have several names, or none and run at once.
func (r *reader) zshFunction(s state, f *syntax.FuncDecl) []state {
	names := f.Names
	if f.Name != nil {
		names = []*syntax.Lit{f.Name}
	}
	if len(names) == 0 {
		return r.function(s, f, nil)
	}
	for _, name := range names {
		if listed("chpwd zshexit command_not_found_handler", name.Value) ||
			strings.HasPrefix(name.Value, "TRAP") {
			r.markUnsure() // the shell calls these by itself
		}
		named := f
		if f.Name == nil {
			named = &syntax.FuncDecl{Name: name, Body: f.Body}
		}
		s.funcs = append(slices.Clip(s.funcs), named)
	}
	s.status = passed
	return []state{s}
}
