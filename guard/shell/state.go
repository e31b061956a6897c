package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A status is what is known of an exit status.
type status uint8

const (
	passed status = iota
	failed
	either
	likely   // passes unless something goes wrong, as cp does
	unlikely // the failure of a command that was likely to pass
)

func truth(b bool) status {
	if b {
		return passed
	}
	return failed
}

func (s status) not() status {
	if s == passed || s == failed {
		return truth(s == failed)
	}
	return either
}

// A jump is a break, continue, return or exit that is under way.
type jump struct {
	kind  jumpKind
	loops int // left to leave, for break and continue
}

type jumpKind uint8

const (
	noJump jumpKind = iota
	breaking
	continuing
	returning
	exiting
)

// A state is one possible state of the shell between two commands. It is
// copied freely, so its slices are replaced and never changed.
type state struct {
	dir      string // $PWD, with symlinks unresolved
	pushed   []string
	vars     []*variable
	shadowed []*variable // what the running function's locals replaced
	funcs    []*syntax.FuncDecl
	traps    []string
	name     string // $0
	args     []string
	lastArg  string // $_
	globs    globOptions
	zsh      zshOptions
	in       *stream
	offset   int // how many bytes of in have been read
	out      *stream
	status   status
	jump     jump

	loops      int // how many loops enclose the command
	inFunction bool

	// Only zsh sets these, and only until the statement's words and redirections are read.
	unmatched         bool // a glob has matched nothing
	pipedIn, pipedOut bool // in and out are pipes of this very statement
}

type globOptions struct{ star, dot, null, noCase bool }

// A variable is one that the command line has set or unset.
type variable struct {
	name string
	expand.Variable
}

func scalar(s string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: s}
}

func exported(s string) expand.Variable {
	return expand.Variable{Set: true, Exported: true, Kind: expand.String, Str: s}
}

func array(items []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: items}
}

func findVar(vars []*variable, name string) *variable {
	for _, v := range vars {
		if v.name == name {
			return v
		}
	}
	return nil
}

func (s *state) forget(name string) {
	hasName := func(v *variable) bool { return v.name == name }
	s.vars = slices.DeleteFunc(slices.Clone(s.vars), hasName)
}

func (s *state) set(name string, value expand.Variable) {
	if len(value.Str) > maxText || len(value.List) > maxText {
		refuse("the command builds a value of over 1 MiB; put it in a script")
	}
	if old := findVar(s.vars, name); old != nil && old.Exported {
		value.Exported = true
	}
	s.forget(name)
	s.vars = append(s.vars, &variable{name, value})
}

// save remembers a variable in saved, once, so that restore can bring it back.
func (s *state) save(saved []*variable, name string) []*variable {
	if findVar(saved, name) != nil {
		return saved
	}
	old := findVar(s.vars, name)
	if old == nil {
		old = &variable{name: name, Variable: expand.Variable{Kind: expand.KeepValue}}
	}
	return append(slices.Clip(saved), old)
}

func (s *state) restore(saved []*variable) {
	for _, v := range saved {
		s.forget(v.name)
		if v.Kind != expand.KeepValue {
			s.vars = append(s.vars, v)
		}
	}
}

// get returns a variable, and false if neither the command line nor the
// guard's own environment has it. The agent's shell may still have it.
func (s *state) get(h Host, name string) (expand.Variable, bool) {
	if v := findVar(s.vars, name); v != nil {
		return v.Variable, true
	}
	switch name {
	case "PWD":
		return scalar(s.dir), true
	case "IFS":
		return scalar(" \t\n"), true
	case "@", "*":
		return array(append([]string{}, s.args...)), true
	case "#":
		if slices.Contains(s.args, anything) {
			return scalar(someName), true
		}
		return scalar(strconv.Itoa(len(s.args))), true
	case "0":
		return scalar(s.name), true
	case "?", "$", "!", "RANDOM", "SRANDOM", "BASHPID", "PPID", "UID", "EUID",
		"SECONDS", "EPOCHSECONDS", "HOSTNAME":
		return scalar(someName), true
	case "_":
		return scalar(s.lastArg), s.lastArg != ""
	case "OLDPWD":
		return expand.Variable{}, false
	}
	if name != "" && name[0] >= '1' && name[0] <= '9' {
		if n, _ := strconv.Atoi(name); n >= 1 && n <= len(s.args) {
			return scalar(s.args[n-1]), true
		}
		return expand.Variable{}, !slices.Contains(s.args, anything)
	}
	value, ok := h.LookupEnv(name)
	if !ok {
		return expand.Variable{}, false
	}
	return scalar(value), true
}

func sameValue(a, b *variable) bool {
	return a == b || a != nil && b != nil && a.Set == b.Set && a.Str == b.Str &&
		slices.Equal(a.List, b.List) && len(a.Map) == 0 && len(b.Map) == 0
}

// same reports whether two states differ in their exit status at most.
func (s *state) same(t *state) bool {
	differs := func(v *variable) bool { return !sameValue(v, findVar(t.vars, v.name)) }
	return s.dir == t.dir && s.jump == t.jump && s.offset == t.offset && s.globs == t.globs &&
		s.zsh == t.zsh && slices.Equal(s.pushed, t.pushed) && slices.Equal(s.args, t.args) &&
		slices.Equal(s.funcs, t.funcs) && slices.Equal(s.traps, t.traps) &&
		len(s.vars) == len(t.vars) && !slices.ContainsFunc(s.vars, differs)
}

// indexIn returns the index of the first of the states that is the same as s, or -1.
func (s *state) indexIn(states []state) int {
	return slices.IndexFunc(states, func(t state) bool { return t.same(s) })
}

// merge makes s stand for t as well: whatever differs becomes unknown.
func (s *state) merge(t *state) {
	for _, v := range slices.Concat(s.vars, t.vars) {
		a, b := findVar(s.vars, v.name), findVar(t.vars, v.name)
		switch {
		case sameValue(a, b):
		case isNumber(a) && isNumber(b):
			s.set(v.name, scalar(someName))
		case v.Kind == expand.Indexed:
			s.set(v.name, array([]string{anything}))
		default:
			s.set(v.name, scalar(anything))
		}
	}
	if s.dir != t.dir || !slices.Equal(s.pushed, t.pushed) {
		s.dir, s.pushed = anything, nil
	}
	if !slices.Equal(s.args, t.args) {
		s.args = []string{anything}
	}
	if s.offset != t.offset {
		s.in, s.offset = nil, 0
	}
	if s.lastArg != t.lastArg {
		s.lastArg = ""
	}
	if s.status != t.status {
		s.status = either
	}
}

func isNumber(v *variable) bool {
	return v != nil && v.Kind == expand.String && strings.Trim(v.Str, "-0123456789"+someName) == ""
}

// join merges states that are the same and, past maxStates, ones that are not.
func (r *reader) join(states []state) []state {
	var kept []state
	for _, s := range states {
		i := s.indexIn(kept)
		if i < 0 && len(kept) >= maxStates {
			if i = slices.IndexFunc(kept, func(k state) bool { return k.jump == s.jump }); i >= 0 {
				r.guess()
			}
		}
		if i < 0 {
			kept = append(kept, s)
		} else {
			kept[i].merge(&s)
		}
	}
	return kept
}
