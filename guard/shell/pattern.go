package shell

import (
	"path"
	"slices"
	"strings"
)

// This file matches a program's arguments to a pattern. The tables of irreversible commands and
// the config's lists use the same patterns, which are terms separated by spaces:
//
//	rm|prune   one of these words; a "*" stands for any text
//	-v|--all   one of these options, anywhere
//	-X=DELETE  the option with this value, in any letter case
//	!-n        none of these options
//	...        any number of words before the next one
//	$          no more words
//
// The words must be the first arguments, in order. Options may come between them, and so may a
// word that could be an option's value, so no row has to list the options that take one.

// maxWords is how many arguments are searched for a pattern's words.
const maxWords = 100

// A match is a pattern's fit to a list of arguments.
type match struct {
	name []string // the subcommand and the deciding options, without values
	end  int      // the index after the last word that matched
}

func matchPattern(pattern string, args []string) (match, bool) {
	var terms [8]string
	return matchTerms(slices.AppendSeq(terms[:0], strings.FieldsSeq(pattern)), args)
}

func matchesOne(patterns, args []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		_, ok := matchPattern(pattern, args)
		return ok
	})
}

func matchTerms(terms, args []string) (m match, ok bool) {
	var options []string
	words := make([]string, 0, 8)
	for i := 0; i < len(terms); i++ {
		term, absent := strings.CutPrefix(terms[i], "!-")
		switch {
		case absent && findOption("-"+term, args) != "":
			return m, false
		case absent:
		case !isOption(term):
			words = append(words, term)
		default:
			found := findOption(term, args)
			if found == "" {
				return m, false
			}
			options = append(options, found)
			if i+1 < len(terms) && findOption(found+"="+terms[i+1], args) != "" {
				i++ // the next term is its value
			}
		}
	}
	m, ok = matchWords(words, args[:min(len(args), maxWords)], 0)
	if ok {
		m.name = append(m.name, options...)
	}
	return m, ok
}

func matchWords(terms, args []string, from int) (match, bool) {
	gap := len(terms) > 0 && terms[0] == "..."
	if gap {
		terms = terms[1:]
	}
	if len(terms) == 0 {
		return match{end: from}, true
	}
	var passed []string
	for i := from; i < len(args); i++ {
		arg := args[i]
		if isOption(arg) {
			continue
		}
		if fits(terms[0], arg) {
			if m, ok := matchWords(terms[1:], args, i+1); ok {
				m.name = append(appendName(passed, arg), m.name...)
				return m, true
			}
		}
		isValue := i > 0 && isOption(args[i-1]) && !strings.Contains(args[i-1], "=")
		// Also a variable for make, a toolchain for cargo, or what may expand to options.
		isSetting := strings.Contains(arg, "=") || strings.HasPrefix(arg, "+") || arg == anything
		switch {
		case isValue, isSetting && terms[0] != "$":
		case gap && strings.ContainsAny(arg, ":."): // it may be an address
		case gap:
			passed = appendName(passed, arg)
		default:
			return match{}, false
		}
	}
	return match{end: from}, terms[0] == "$"
}

// appendName adds a word if it looks like a subcommand, and so is no address, token or query.
func appendName(name []string, word string) []string {
	digits := 0
	for _, ch := range []byte(word) {
		if ch >= '0' && ch <= '9' {
			digits++
		} else if !isLetter(ch) && !strings.ContainsRune("-_:.", rune(ch)) {
			return name
		}
	}
	if word == "" || digits > 2 || len(word) > 40 {
		return name
	}
	return append(name, word)
}

func isLetter(ch byte) bool { return ch|' ' >= 'a' && ch|' ' <= 'z' }

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// fits reports whether a word matches one of the globs, which are separated by "|".
func fits(globs, word string) bool {
	for glob := range strings.SplitSeq(globs, "|") {
		if fitsGlob(glob, word) {
			return true
		}
	}
	return false
}

func fitsGlob(glob, word string) bool {
	start, glob, more := strings.Cut(glob, "*")
	if !more {
		return word == start
	}
	word, ok := strings.CutPrefix(word, start)
	for ok {
		var part string
		if part, glob, more = strings.Cut(glob, "*"); !more {
			return strings.HasSuffix(word, part)
		}
		_, word, ok = strings.Cut(word, part)
	}
	return false
}

// findOption returns the name of the first of a term's options that was given, or "".
func findOption(term string, args []string) string {
	for option := range strings.SplitSeq(term, "|") {
		name, want, hasValue := strings.Cut(option, "=")
		for i, arg := range args {
			if !isOption(arg) {
				continue
			}
			given, value, attached := strings.Cut(arg, "=")
			short := len(name) == 2 && arg[1] != '-'
			switch {
			case !hasValue:
				turnedOff := attached && listed("false none", value)
				if given == name && !turnedOff || short && inCluster(name[1], arg[1:]) {
					return name
				}
				continue
			case given == name && !attached && i+1 < len(args):
				value = args[i+1]
			case given == name:
			case short && strings.HasPrefix(arg, name):
				value = arg[2:]
			default:
				continue
			}
			if fitsGlob(strings.ToLower(want), strings.ToLower(value)) {
				return name
			}
		}
	}
	return ""
}

// inCluster reports whether a few short options, as in -fv, include the letter.
func inCluster(letter byte, cluster string) bool {
	return len(cluster) <= 3 && strings.IndexByte(cluster, letter) >= 0 &&
		!strings.ContainsFunc(cluster, func(r rune) bool { return r > 'z' || !isLetter(byte(r)) })
}

// Matches reports whether a call's words fit a command from the config: a program, and then a
// pattern. The program is matched by as much of its path as both give.
func Matches(command string, argv []string) bool {
	terms := new(call).splitInput(strings.TrimSpace(command), false)
	if len(terms) == 0 || len(argv) == 0 || !sameProgram(terms[0], argv[0]) {
		return false
	}
	pattern := terms[1:]
	if listed("make gmake just task rake mvn mvnw gradle gradlew", programName(argv[0])) {
		pattern = nil // they run each target that is named
		for i, term := range terms[1:] {
			if !isOption(strings.TrimPrefix(term, "!")) && !isOption(terms[i]) && term != "$" {
				pattern = append(pattern, "...")
			}
			pattern = append(pattern, term)
		}
	}
	_, ok := matchTerms(pattern, argv[1:])
	return ok
}

func sameProgram(want, got string) bool {
	if !strings.Contains(want, "/") && fits(want, programName(got)) {
		return true
	}
	a, b := strings.Split(path.Clean(want), "/"), strings.Split(path.Clean(got), "/")
	for i := 1; i <= min(len(a), len(b)); i++ {
		if name := b[len(b)-i]; name != ".." && !fits(a[len(a)-i], name) {
			return false
		}
	}
	return true
}
