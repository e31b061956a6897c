package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// compile translates one of zsh's patterns, and puts it between two anchors. It returns nil for
// one that is unknown, or that Go's engine cannot express.
func (z zshExpander) compile(glob, start, end string) *regexp.Regexp {
	var b strings.Builder
	depth, extended := 0, z.s.zsh.extendedGlob
	for s := (scanner{glob}); s.rest != ""; {
		rest := s.rest
		switch ch := s.next(); {
		case ch == '\\':
			b.WriteString(regexp.QuoteMeta(string([]byte{s.next()})))
		case ch == '*':
			b.WriteString(".*")
		case ch == '?':
			b.WriteByte('.')
		case ch == '[' && bracketLength(rest) > 0:
			class, err := pattern.Regexp(rest[:bracketLength(rest)], 0)
			if err != nil {
				return nil
			}
			b.WriteString("(?:" + class + ")")
			s.rest = rest[bracketLength(rest):]
		case ch == '<' && strings.HasPrefix(s.rest, "->"):
			b.WriteString("[0-9]+")
			s.rest = s.rest[2:]
		case ch == '<':
			b.WriteString(z.numberRange(s.upTo(">")))
			s.next()
		case extended && strings.HasPrefix(rest, "(#i)"):
			b.WriteString("(?i)")
			s.rest = rest[len("(#i)"):]
		case ch == '(':
			depth++
			b.WriteString("(?:")
		case ch == ')' && depth > 0:
			depth--
			b.WriteByte(')')
		case ch == '|':
			b.WriteByte('|')
		case extended && strings.HasPrefix(rest, "##"):
			b.WriteByte('+')
			s.next()
		case extended && ch == '#':
			b.WriteByte('*')
		case extended && (ch == '^' || ch == '~'):
			return nil
		default:
			b.WriteString(regexp.QuoteMeta(rest[:1]))
		}
	}
	z.spend(16 * b.Len())
	rx, err := regexp.Compile("(?s)" + start + "(?:" + b.String() + ")" + end)
	if err != nil || unknown(glob) {
		return nil
	}
	rx.Longest()
	return rx
}

// bracketLength returns the length of the [...] that s begins with, or 0 if it is not closed.
func bracketLength(s string) int {
	body := len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[1:], "!"), "^"))
	for i := body; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case strings.HasPrefix(s[i:], "[:") && strings.Contains(s[i:], ":]"):
			i += strings.Index(s[i:], ":]") + 1
		case s[i] == ']' && i > body:
			return i + 1
		}
	}
	return 0
}

// numberRange translates the inside of <1-20>. A long or open range matches any number.
func (z zshExpander) numberRange(bounds string) string {
	low, high, _ := strings.Cut(bounds, "-")
	from, _ := strconv.Atoi(low)
	to, err := strconv.Atoi(high)
	if err != nil || to < from || to-from > 1000 {
		z.guess()
		return "[0-9]+"
	}
	var numbers []string
	for n := range to - from + 1 {
		numbers = append(numbers, strconv.Itoa(from+n))
	}
	return "0*(?:" + strings.Join(numbers, "|") + ")"
}

// matcher returns a test of a whole name against a pattern.
func (z zshExpander) matcher(glob string) func(string) status {
	if z.s.zsh.extendedGlob {
		if i := indexUnescaped(glob, "~"); i > 0 && indexUnescaped(glob[:i], "([") < 0 {
			wanted, excluded := z.matcher(glob[:i]), z.matcher(glob[i+1:])
			return func(name string) status { return and(wanted(name), excluded(name).not()) }
		}
		if rest, ok := strings.CutPrefix(glob, "^"); ok && !strings.HasPrefix(rest, "^") {
			excluded := z.matcher(rest)
			return func(name string) status { return excluded(name).not() }
		}
	}
	// Compiling a regular expression takes a twentieth of the hook's time.
	simple := !strings.ContainsAny(glob, `\[(|<^#~/`) && !unknown(glob)
	var rx *regexp.Regexp
	if !simple {
		rx = z.compile(glob, "^", "$")
	}
	return func(name string) status {
		switch {
		case unknown(name) || !simple && rx == nil:
			return either
		case simple:
			ok, _ := path.Match(glob, strings.ReplaceAll(name, "/", "|")) // "*" matches a slash too
			return truth(ok)
		}
		return truth(rx.MatchString(name))
	}
}

func (z zshExpander) isGlob(word string) bool {
	return indexUnescaped(word, "*?(<") >= 0 || word != "[" && indexUnescaped(word, "[") >= 0 ||
		z.s.zsh.extendedGlob && indexUnescaped(word, "^#~") >= 0
}

// A zshGlob is the search for the files that one word matches.
type zshGlob struct {
	zshExpander
	c *call
	globOptions
	found []string
}

// glob returns the files that a pattern matches. If there are none, it sets the state's unmatched.
func (z zshExpander) glob(word string) []string {
	if z.s.zsh.noGlob || !z.isGlob(word) {
		return []string{unescaped(word)}
	}
	g := zshGlob{zshExpander: z, c: &call{reader: z.reader, s: z.s}, globOptions: z.s.globs}
	glob, qualifiers := z.cutQualifiers(word)
	narrow := g.qualifiers(qualifiers)
	switch {
	case narrow == nil:
		return []string{anything}
	case unknown(glob) || unknown(z.s.dir) && !strings.HasPrefix(glob, "/"):
		return []string{unescaped(glob)}
	}
	excluded := func(string) status { return failed }
	if i := indexUnescaped(glob, "~"); z.s.zsh.extendedGlob && i > 0 &&
		strings.Count(glob[:i], "(") == strings.Count(glob[:i], ")") {
		glob, excluded = glob[:i], z.matcher(strings.ReplaceAll(glob[i+1:], "~", "|"))
	}
	g.search([]string{""}, strings.Split(glob, "/"))
	slices.Sort(g.found)
	found := narrow(slices.DeleteFunc(slices.Compact(g.found), func(name string) bool {
		return !g.holds(excluded(name).not())
	}))
	if len(found) > 0 || g.null {
		return found
	}
	// After a guess, there may be a match by the time that the command runs.
	z.s.unmatched = z.s.unmatched || !z.guessed && !z.s.zsh.noMatch
	if z.s.zsh.noMatch {
		glob = word
	}
	return []string{unescaped(glob)}
}

// holds reports whether a test may pass, and notes a guess if that is not certain.
func (g *zshGlob) holds(result status) bool {
	if result == either {
		g.guess()
	}
	return result != failed
}

// search follows the parts of a pattern down from the folders, each of which is "" or ends in "/".
func (g *zshGlob) search(dirs, parts []string) {
	for ; len(parts) > 1; parts = parts[1:] {
		if parts[0] == "**" || parts[0] == "***" {
			dirs = g.below(dirs, parts[0] == "***")
		} else {
			dirs = mapped(g.step(dirs, parts[0]), func(name string) string { return name + "/" })
		}
	}
	for _, name := range g.step(dirs, parts[0]) {
		if unknown(name) || g.c.exists(name) && (parts[0] != "" || g.c.isFolder(name)) {
			g.spend(len(name) + 64)
			g.found = append(g.found, name)
		}
	}
}

// step returns the names in the folders that one part of a pattern may stand for.
func (g *zshGlob) step(dirs []string, part string) (names []string) {
	if !g.isGlob(part) {
		return mapped(dirs, func(dir string) string { return dir + unescaped(part) })
	}
	fold := func(s string) string { return s }
	if g.noCase {
		fold = strings.ToLower
	}
	matches := g.matcher(fold(part))
	dotted := g.dot || part[0] == '.' ||
		part[0] == '(' && (strings.HasPrefix(part, "(.") || strings.Contains(part, "|."))
	for _, dir := range dirs {
		for _, e := range g.list(dir) {
			if (dotted || e.name[0] != '.') && g.holds(matches(fold(e.name))) {
				names = append(names, dir+e.name)
			}
		}
	}
	return names
}

func (g *zshGlob) list(dir string) []entry {
	if unknown(dir) {
		return []entry{{someName, file}}
	} else if !g.c.isFolder(dir + ".") {
		return nil
	}
	return g.disk.list(g.c.path(dir+".", true))
}

// below returns the folders and all those below them.
func (g *zshGlob) below(dirs []string, followLinks bool) []string {
	for i := 0; i < len(dirs); i++ {
		g.spend(len(dirs[i]))
		for _, e := range g.list(dirs[i]) {
			name := dirs[i] + e.name
			enters := e.kind == folder || e.kind == link && followLinks && g.c.isFolder(name)
			if enters && (g.dot || e.name[0] != '.') && strings.Count(name, "/") < maxDepth {
				dirs = append(dirs, name+"/")
			}
		}
	}
	return dirs
}

// cutQualifiers splits a word such as *(.) into its pattern and what is in the parentheses.
func (z zshExpander) cutQualifiers(word string) (glob, qualifiers string) {
	open := -1
	for at := 0; ; at = open + 1 {
		next := indexUnescaped(word[at:], "(")
		if next < 0 {
			break
		}
		open = at + next
	}
	if open < 1 || open+indexUnescaped(word[open:], ")") != len(word)-1 {
		return word, ""
	}
	inside := word[open+1 : len(word)-1]
	if rest, ok := strings.CutPrefix(inside, "#q"); ok && z.s.zsh.extendedGlob {
		return word[:open], rest
	}
	if z.s.zsh.noQualifiers || strings.Contains(inside, "|") ||
		z.s.zsh.extendedGlob && strings.ContainsAny(inside, "~#") {
		return word, ""
	}
	return word[:open], inside
}

// qualifiers sets the options that glob qualifiers name, and returns a function that applies the
// rest to the matches. It returns nil if one of them is not understood.
func (g *zshGlob) qualifiers(text string) func([]string) []string {
	text, modifiers, modified := strings.Cut(text, ":")
	var tests []func(string) bool
	var negated, follow, vague bool
	var from, to int
	for s := (scanner{text}); s.rest != ""; {
		switch ch := s.next(); {
		case ch == 'N':
			g.null = !negated
		case ch == 'D':
			g.dot = !negated
		case ch == '^':
			negated = !negated
		case ch == '-':
			follow = !follow
		case ch == '.' || ch == '/' || ch == '@':
			wanted, negated, follow := [...]kind{file, folder, link}[strings.IndexByte("./@", ch)],
				negated, follow
			tests = append(tests, func(name string) bool {
				k := g.c.node(name, follow).kind
				if k == absent {
					k = link // that leads nowhere
				}
				return unknown(name) || k == wanted != negated
			})
		case ch == '[':
			low, high, isRange := strings.Cut(s.upTo("]"), ",")
			from, _ = strconv.Atoi(low)
			if to = from; isRange {
				to, _ = strconv.Atoi(high)
			}
			vague = vague || from < 1 || to < from
			s.next()
		case strings.IndexByte("amcLlY", ch) >= 0: // an age, a size or a count
			s.rest, vague = strings.TrimLeft(s.rest[min(1, len(s.rest)):], "+-0123456789"), true
		case (ch == 'o' || ch == 'O') && strings.IndexByte("nLlamcdN", s.next()) >= 0,
			strings.IndexByte("*rwxAIERWXsStUGF=pn", ch) >= 0:
			vague = true
		default:
			g.markUnsure() // (e) and (+) run commands
			return nil
		}
	}
	return func(names []string) []string {
		for _, test := range tests {
			names = slices.DeleteFunc(names, func(name string) bool { return !test(name) })
		}
		if vague {
			g.guess() // any of these may be left out
		} else if from > 0 {
			names = names[min(from-1, len(names)):min(to, len(names))]
		}
		if !modified {
			return names
		}
		v, used := g.modify(zshValue{items: names, isArray: true}, ":"+modifiers, true)
		if used <= len(modifiers) {
			return []string{anything}
		}
		return v.items
	}
}
