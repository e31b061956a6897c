package shell

import (
	"regexp"
	"strings"
)

func (c *call) sed() {
	const inPlace = "-i --in[-place]"
	scripts, names := c.all("-e --expression"), c.operands
	if c.has(inPlace) && len(names) > 0 && names[0] == "" { // BSD's -i ''
		names = names[1:]
	}
	if !c.has("-e --expression -f --file") && len(names) > 0 {
		scripts, names = names[:1], names[1:]
	}
	source := strings.Join(scripts, "\n")
	script := parseSed(source)
	for _, name := range script.writes {
		c.write(name, nil)
	}
	c.search(script.reads, false)
	if script.runs {
		c.opaque()
	}
	if !c.has(inPlace) {
		c.search(names, false)
		c.printSubstituted(script, names)
		return
	}
	for _, name := range names {
		if c.has("--follow-symlinks") {
			name = c.path(name, true)
		}
		c.editUnless(name, c.value(inPlace), func(content string) bool {
			return c.sedKeeps(source, content)
		})
	}
	c.printed, c.s.status = true, likely
}

// printSubstituted prints the result of a script that is nothing but s commands,
// which is how loops work out a file's new name.
func (c *call) printSubstituted(script sedScript, names []string) {
	if script.other || !c.only("-e --expression -E -r") {
		return
	}
	c.filter(names, func(t *text, lines []string) []string {
		t.members = nil
		for _, s := range script.substitutions {
			rx := compileRegexp(s.from, c.has("-E -r"), false)
			if rx == nil || s.from == "" || unknown(t.s) || len(s.to)*len(t.s) > maxText*16 {
				return []string{anything}
			}
			for i, line := range lines {
				lines[i] = s.apply(rx, line)
			}
		}
		return lines
	})
}

// A sedScript is what matters here about a program for sed.
type sedScript struct {
	writes, reads []string
	runs          bool // it runs commands, or could not be understood
	substitutions []substitution
	other         bool // it does more than its substitutions
}

type substitution struct {
	from, to string
	global   bool
}

func (s substitution) apply(rx *regexp.Regexp, line string) string {
	var b strings.Builder
	done := 0
	for _, at := range rx.FindAllStringSubmatchIndex(line, -1) {
		b.WriteString(line[done:at[0]])
		for i := 0; i < len(s.to) && b.Len() <= maxText; i++ {
			ch, group := s.to[i], -1
			if ch == '&' {
				group = 0
			} else if ch == '\\' && i+1 < len(s.to) {
				i++
				ch = s.to[i]
				if ch >= '1' && ch <= '9' {
					group = int(ch - '0')
				} else if strings.IndexByte(`/\&.|#`, ch) < 0 {
					return anything
				}
			}
			if group < 0 {
				b.WriteByte(ch)
			} else if 2*group < len(at) && at[2*group] >= 0 {
				b.WriteString(line[at[2*group]:at[2*group+1]])
			}
		}
		done = at[1]
		if !s.global {
			break
		}
	}
	return b.String() + line[done:]
}

// A scanner steps through the text of a sed or awk program.
type scanner struct{ rest string }

func (s *scanner) next() byte {
	if s.rest == "" {
		return 0
	}
	ch := s.rest[0]
	s.rest = s.rest[1:]
	return ch
}

// upTo consumes and returns the text before the first of the characters.
func (s *scanner) upTo(chars string) (taken string) {
	end := strings.IndexAny(s.rest, chars)
	if end < 0 {
		end = len(s.rest)
	}
	taken, s.rest = s.rest[:end], s.rest[end:]
	return taken
}

// delimited returns the text before an unescaped delimiter, and consumes both. In a
// regular expression, a delimiter inside brackets does not count.
func (s *scanner) delimited(delimiter byte, isRegexp bool) (taken string) {
	for i := 0; i < len(s.rest); i++ {
		switch ch := s.rest[i]; {
		case ch == delimiter:
			taken, s.rest = s.rest[:i], s.rest[i+1:]
			return taken
		case ch == '\\':
			i++
		case ch == '[' && isRegexp && i+2 < len(s.rest):
			if end := strings.IndexByte(s.rest[i+2:], ']'); end >= 0 {
				i += end + 2
			}
		}
	}
	taken, s.rest = s.rest, ""
	return taken
}

func parseSed(source string) (script sedScript) {
	script.runs = hasAnything(source)
	s := scanner{source}
	fileName := func() string { return strings.TrimLeft(s.upTo("\n"), " \t") }
	for s.rest != "" {
		ch := s.next()
		script.other = script.other || strings.IndexByte("s; \n", ch) < 0
		switch ch {
		case '/':
			s.delimited('/', true)
		case '\\':
			s.delimited(s.next(), true)
		case 's', 'y':
			delimiter := s.next()
			from, to := s.delimited(delimiter, ch == 's'), s.delimited(delimiter, false)
			flags := strings.TrimSpace(s.upTo(";}\nw"))
			sub := substitution{from: from, to: to, global: flags == "g"}
			script.other = script.other || flags != "" && !sub.global
			script.runs = script.runs || strings.Contains(flags, "e")
			script.substitutions = append(script.substitutions, sub)
		case 'w', 'W':
			script.writes = append(script.writes, fileName())
		case 'r', 'R':
			script.reads = append(script.reads, fileName())
		case 'a', 'i', 'c':
			s.delimited('\n', false)
		case '#':
			s.upTo("\n")
		case ':', 'b', 't', 'T':
			s.upTo(";\n")
		case 'e':
			script.runs = true
			s.upTo("\n")
		}
	}
	return script
}
