package shell

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

func or(a, b status) status {
	switch {
	case a == passed || b == passed:
		return passed
	case a == failed && b == failed:
		return failed
	}
	return either
}

func and(a, b status) status { return or(a.not(), b.not()).not() }

// condition reads the inside of [[ ]].
func (r *reader) condition(s *state, expr syntax.TestExpr) status {
	operand := func(x syntax.TestExpr) string {
		if w, ok := x.(*syntax.Word); ok {
			return r.literal(s, w)
		}
		r.condition(s, x)
		return anything
	}
	c := &call{reader: r, s: s}
	switch x := expr.(type) {
	case *syntax.ParenTest:
		return r.condition(s, x.X)
	case *syntax.UnaryTest:
		if x.Op == syntax.TsNot {
			return r.condition(s, x.X).not()
		}
		return c.test(x.Op.String(), operand(x.X))
	case *syntax.BinaryTest:
		right, isWord := x.Y.(*syntax.Word)
		switch {
		case x.Op == syntax.AndTest:
			return and(r.condition(s, x.X), r.condition(s, x.Y))
		case x.Op == syntax.OrTest:
			return or(r.condition(s, x.X), r.condition(s, x.Y))
		case isWord && (x.Op == syntax.TsMatch || x.Op == syntax.TsMatchShort):
			return r.matches(s, operand(x.X), right)
		case isWord && x.Op == syntax.TsNoMatch:
			return r.matches(s, operand(x.X), right).not()
		}
		return c.test(operand(x.X), x.Op.String(), operand(x.Y))
	}
	return c.test(operand(expr))
}

// matches tests text against a pattern of case or [[ == ]].
func (r *reader) matches(s *state, text string, w *syntax.Word) status {
	var p string
	if s.zsh.on {
		p = zshExpander{r, s}.pattern(w, asValue)
	} else {
		p = r.expandWith(expand.Pattern, s, w)
	}
	switch {
	case p == "*":
		return passed
	case r.guessed:
		return either
	case s.zsh.on:
		return zshExpander{r, s}.matcher(p)(text)
	}
	return matcher(p, 0)(text)
}

// matcher compiles a shell pattern.
func matcher(p string, mode pattern.Mode) func(string) status {
	expr, err := pattern.Regexp(p, mode|pattern.EntireString|pattern.ExtendedOperators)
	var rx *regexp.Regexp
	if err == nil {
		rx, err = regexp.Compile(expr)
	}
	return func(text string) status {
		if err != nil || unknown(p) || unknown(text) {
			return either
		}
		return truth(rx.MatchString(text))
	}
}

// test decides the arguments of test(1), where that is certain.
func (c *call) test(args ...string) status {
	result := either
	switch {
	case anyUnknown(args):
	case len(args) == 1:
		result = truth(args[0] != "")
	case len(args) == 3 && args[0] != "!":
		result = compare(args[0], args[1], args[2])
	case len(args) > 1 && len(args) < 5 && args[0] == "!":
		result = c.test(args[1:]...).not()
	case len(args) == 2 && (args[0] == "-n" || args[0] == "-z"):
		result = truth((args[1] == "") == (args[0] == "-z"))
	case len(args) == 2:
		result = c.fileTest(args[0], args[1])
	}
	if c.guessed {
		return either
	}
	return result
}

// fileTest decides a test only if the file exists. Another tool call may create
// a missing one after the guard has looked.
func (c *call) fileTest(op, name string) status {
	isLink := op == "-L" || op == "-h"
	k := c.node(name, !isLink).kind
	switch {
	case k == absent || c.guessed:
		return either
	case op == "-e":
		return passed
	case op == "-f":
		return truth(k == file)
	case op == "-d":
		return truth(k == folder)
	case isLink:
		return truth(k == link)
	}
	return either
}

func compare(a, op, b string) status {
	if op == "=" || op == "==" || op == "!=" {
		return truth((a == b) == (op != "!="))
	}
	x, errX := strconv.Atoi(strings.TrimSpace(a))
	y, errY := strconv.Atoi(strings.TrimSpace(b))
	if errX != nil || errY != nil || !listed("-lt -le -eq -ne -ge -gt", op) {
		return either
	}
	holds := [...]string{"-lt -le -ne", "-eq -le -ge", "-gt -ge -ne"} // for x < y, x == y, x > y
	return truth(listed(holds[cmp.Compare(x, y)+1], op))
}
