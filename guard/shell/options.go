package shell

import (
	"slices"
	"strconv"
	"strings"
)

// listed reports whether a list of words, separated by spaces, has the name.
// A word such as "--in[-place]" stands for every abbreviation from "--in" to "--in-place".
func listed(list, name string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if word == name {
			return name != ""
		}
		if len(word) > 2 && word[len(word)-1] == ']' {
			stem, rest, _ := strings.Cut(word[:len(word)-1], "[")
			if strings.HasPrefix(name, stem) && strings.HasPrefix(rest, name[len(stem):]) {
				return true
			}
		}
	}
	return false
}

// orDefault returns the list or, if it is empty, a list of the one fallback.
func orDefault(list []string, fallback string) []string {
	if len(list) == 0 {
		return []string{fallback}
	}
	return list
}

// A style is a way of writing options.
type style uint8

const (
	anywhere  style = iota // as GNU does: -abc is three options, and they may follow operands
	first                  // options end at the first operand
	wholeWord              // as Go does: -abc is one option
)

type option struct{ name, value string }

// A commandLine is a program's arguments, sorted into options and operands.
type commandLine struct {
	options  []option
	operands []string
	dashes   int // how many operands came before "--", or -1
}

func (p *program) parse(args []string) commandLine {
	l := commandLine{dashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			if i++; i < len(args) {
				return args[i]
			}
			return ""
		}
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			l.dashes = len(l.operands)
			l.operands = append(l.operands, args[i+1:]...)
			return l
		case len(arg) < 2 || arg[0] != '-':
			if p.style == first {
				l.operands = args[i:]
				return l
			}
			l.operands = append(l.operands, arg)
		case arg[1] == '-' || p.style == wholeWord || len(name) > 2 && p.takesValue(name):
			if !attached && p.takesValue(name) {
				value = next()
			}
			l.options = append(l.options, option{name, value})
		default:
			l.options = append(l.options, p.cluster(arg, next)...)
		}
	}
	return l
}

// cluster splits -abc into its options. An option with a value takes the rest as that value.
func (p *program) cluster(arg string, next func() string) (options []option) {
	for i := 1; i < len(arg); i++ {
		name, rest := "-"+arg[i:i+1], arg[i+1:]
		switch {
		case p.takesValue(name) && rest == "":
			return append(options, option{name, next()})
		case p.takesValue(name) || listed(p.attached, name):
			return append(options, option{name, rest})
		}
		options = append(options, option{name: name})
	}
	return options
}

func (p *program) takesValue(name string) bool {
	return listed(p.values, name) || listed(p.inputs, name) || listed(p.outputs, name) ||
		listed(p.folders, name) || listed(p.chdir, name)
}

// has reports whether any of the listed options was given.
func (l *commandLine) has(names string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return listed(names, o.name) })
}

// only reports whether no option but the listed ones was given.
func (l *commandLine) only(names string) bool {
	return !slices.ContainsFunc(l.options, func(o option) bool { return !listed(names, o.name) })
}

// all returns the values of the listed options.
func (l *commandLine) all(names string) (values []string) {
	for _, o := range l.options {
		if listed(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// value returns the last value of the listed options, or "".
func (l *commandLine) value(names string) string {
	for _, o := range slices.Backward(l.options) {
		if listed(names, o.name) {
			return o.value
		}
	}
	return ""
}

// intValue returns the last value of the listed options if it is a number, and else fallback.
func (l *commandLine) intValue(names string, fallback int) int {
	if n, err := strconv.Atoi(l.value(names)); err == nil {
		return n
	}
	return fallback
}

// operand returns the operand at i, or "".
func (l *commandLine) operand(i int) string {
	if i < len(l.operands) {
		return l.operands[i]
	}
	return ""
}

// from returns the operands from i on.
func (l *commandLine) from(i int) []string { return l.operands[min(i, len(l.operands)):] }
