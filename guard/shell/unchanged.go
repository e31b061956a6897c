package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"ratchet/internal/files"
)

// This file proves that an edit in place leaves a file as it is, for [Effect.Unchanged].

// mayBeProtected reports whether a path could be a setting of the guard, git or a harness.
func (c *call) mayBeProtected(path string) bool {
	if rel, inside := files.Under(c.toplevel(), path); inside {
		path = rel
	}
	path = "/" + filepath.ToSlash(path)
	return strings.Contains(path, "/.") && path != "/." || strings.Contains(path, "/opencode.json")
}

// editUnless reads an edit in place. If there is no backup, and keeps says that the script leaves
// the file's content, the effect is marked so. Only files that may be protected are read for that.
func (c *call) editUnless(name, suffix string, keeps func(content string) bool) {
	path := c.path(name, false)
	othersRan := slices.ContainsFunc(c.Opaque, func(p string) bool { return p != c.name })
	provable := suffix == "" && !unknown(path) && !othersRan && c.work < maxWork/2
	if provable && c.mayBeProtected(path) {
		if n := c.disk.at(path); n.kind == file && n.info != nil {
			content := c.disk.content(path).read().s
			c.work += len(content)
			if !unknown(content) && !strings.ContainsAny(content, "\x00\v") && keeps(content) {
				c.look(name, Itself)
				c.record(Effect{Op: Write, Path: path, Unchanged: true})
				return
			}
		}
	}
	c.editInPlace(name, suffix)
}

// A regexpSyntax is one way to read a regular expression.
type regexpSyntax struct {
	extended bool
	strict   bool // as POSIX has it: \t, \s, \+ and the like are plain characters
}

// sedKeeps reports whether a script certainly leaves the content. No command may change any line,
// so each of them sees the lines as they are now.
func (c *call) sedKeeps(script, content string) bool {
	if !c.only("-i --in[-place] -e --expression -E -r --regexp-extended -s --follow-symlinks") {
		return false
	}
	how := regexpSyntax{extended: c.has("-E -r --regexp-extended")}
	if c.isBSD() { // which escapes it knows depends on the release, so both ways must agree
		strict := regexpSyntax{how.extended, true}
		if !strings.HasSuffix(content, "\n") || !strict.keeps(script, content) {
			return false
		}
	}
	return how.keeps(script, content)
}

func (how regexpSyntax) keeps(script, content string) bool {
	lines := split(content, "\n")
	for s := (scanner{script}); ; {
		if s.rest = strings.TrimLeft(s.rest, "; \t\n"); s.rest == "" {
			return !unknown(script) && !strings.HasPrefix(script, "#n")
		}
		reached := how.address(&s, content, lines)
		switch command := s.next(); {
		case command == 's':
			delimiter := s.next()
			from, to := s.delimited(delimiter, true), s.delimited(delimiter, false)
			flags := s.upTo(";\n")
			if strings.Trim(flags, "gIi0123456789 ") != "" {
				return false
			}
			rx, exact := how.compile(from, delimiter, strings.ContainsAny(flags, "Ii"), content)
			exact = exact && !strings.ContainsAny(flags, "0123456789")
			changes := func(line string) bool {
				same := exact && substitution{to: to, global: true}.apply(rx, line) == line &&
					substitution{to: to}.apply(rx, line) == line
				return rx.MatchString(line) && !same
			}
			if reached && (rx == nil || slices.ContainsFunc(lines, changes)) {
				return false
			}
		case command == 'd' && !reached:
		default:
			return false
		}
	}
}

// address consumes a command's addresses, and reports whether they may select a line.
func (how regexpSyntax) address(s *scanner, content string, lines []string) (reached bool) {
	reached = true
	for first := true; ; first = false {
		s.rest = strings.TrimLeft(s.rest, "0123456789$~+ ")
		if strings.HasPrefix(s.rest, "/") {
			s.next()
			rx, _ := how.compile(s.delimited('/', true), '/', false, content)
			if first && rx != nil {
				reached = slices.ContainsFunc(lines, rx.MatchString)
			}
		}
		if s.rest = strings.TrimLeft(s.rest, " "); !first || !strings.HasPrefix(s.rest, ",") {
			break
		}
		s.next()
	}
	if rest, negated := strings.CutPrefix(s.rest, "!"); negated {
		s.rest, reached = strings.TrimLeft(rest, " "), true
	}
	return reached
}

// compile translates one of sed's regular expressions. The result matches at least what sed's
// does in the content, and exactly that if exact is set. It is nil if that is not certain.
func (how regexpSyntax) compile(
	expr string, delimiter byte, foldCase bool, content string,
) (_ *regexp.Regexp, exact bool) {
	if expr == "" || dependsOnLocale(expr, foldCase, content) {
		return nil, false
	}
	var b strings.Builder
	if foldCase {
		b.WriteString("(?i)")
	}
	exact = true
	for s := (scanner{expr}); s.rest != ""; {
		rest := s.rest
		ch := s.next()
		escaped := ch == '\\'
		if escaped {
			ch = s.next()
		}
		operator := strings.IndexByte("+?|(){}", ch) >= 0
		switch text := string([]byte{ch}); {
		case escaped && ch == delimiter && ch != '/':
			return nil, false
		case escaped && how.strict && strings.IndexByte("(){}123456789", ch) < 0:
			b.WriteString(regexp.QuoteMeta(text))
		case escaped && (ch == '<' || ch == '>'):
			b.WriteString(`\b`)
			exact = false
		case escaped && strings.IndexByte("sSwWbBtnr", ch) >= 0:
			b.WriteString(`\` + text)
		case escaped && !operator && strings.IndexByte(`/\.*[]^$-"&#:@=, `, ch) < 0:
			return nil, false
		case operator && escaped == how.extended, escaped && !operator:
			b.WriteString(regexp.QuoteMeta(text))
		case ch == '[':
			class, length := how.class(rest)
			if length == 0 {
				return nil, false
			}
			b.WriteString(class)
			s.rest = rest[length:]
		case ch == '^' && rest != expr && !how.extended, ch == '$' && s.rest != "" && !how.extended,
			strings.ContainsAny(text, "*+?{") && strings.HasSuffix(b.String(), "^"),
			ch == '{' && strings.HasPrefix(s.rest, ","),
			ch == '?' && strings.ContainsAny(b.String()[max(b.Len()-1, 0):], "(*+?}"):
			return nil, false // Go would read these differently
		default:
			b.WriteString(text)
		}
	}
	rx, err := regexp.Compile(b.String())
	if err != nil {
		return nil, false
	}
	rx.Longest()
	return rx, exact
}

// class translates the [...] that expr begins with, in which a backslash is itself, and returns
// its length.
func (how regexpSyntax) class(expr string) (string, int) {
	length := bracketLength(strings.NewReplacer(`\`, "_", "!", "_").Replace(expr))
	class := strings.ReplaceAll(expr[:length], `\`, `\\`)
	if !how.strict {
		escapes := strings.NewReplacer(`\\\\`, `\\`, `\\t`, `\t`, `\\n`, `\n`, `\\r`, `\r`)
		class = escapes.Replace(class)
	}
	plain := strings.NewReplacer(`\\`, "", `\t`, "", `\n`, "", `\r`, "", `\.`, "", `\/`, "")
	if rest := plain.Replace(expr[:length]); strings.Contains(rest, `\`) ||
		strings.Contains(rest[min(1, len(rest)):], "[.") || strings.Contains(rest, "[=") {
		return "", 0
	}
	return class, length
}

// dependsOnLocale reports whether it matters how the content's bytes are taken as characters.
func dependsOnLocale(expr string, foldCase bool, content string) bool {
	wide := func(r rune) bool { return r > unicode.MaxASCII }
	if !strings.ContainsFunc(content, wide) {
		return false
	}
	plain := strings.NewReplacer(`\\`, "", `\.`, "", `\t`, "", `\r`, "", `\n`, "", `\/`, "",
		`\(`, "", `\)`, "", `\+`, "").Replace(expr)
	return foldCase || strings.ContainsAny(plain, `.\`) || strings.Contains(plain, "[:") ||
		strings.Contains(plain, "[^") || strings.ContainsFunc(plain, wide)
}

// perlKeeps reports whether `perl -pi` with nothing but substitutions certainly leaves the content.
func (c *call) perlKeeps(content string) bool {
	script := strings.Join(c.all("-e -E"), "\n")
	if c.name != "perl" || !c.has("-p") || !c.only("-p -i -e -E -w") || script == "" {
		return false
	}
	for s := (scanner{script}); ; {
		if s.rest = strings.TrimLeft(s.rest, "; \t\n"); s.rest == "" {
			return !unknown(script)
		}
		command, delimiter := s.next(), s.next()
		from, _ := s.delimited(delimiter, false), s.delimited(delimiter, false)
		flags := strings.TrimSpace(s.upTo(";"))
		if command != 's' || strings.IndexByte("/|#!,", delimiter) < 0 || from == "" ||
			strings.Trim(flags, "gi") != "" || strings.Contains(from, `\|`) && delimiter == '|' ||
			strings.ContainsAny(strings.TrimSuffix(from, "$"), "$@") || // it may hold a variable
			strings.Contains(from, "{,") || strings.Contains(from, `\v`) ||
			dependsOnLocale(from, strings.Contains(flags, "i"), content) {
			return false
		}
		rx, err := regexp.Compile("(?m" + strings.ReplaceAll(flags, "g", "") + ")" + from)
		if err != nil {
			return false
		}
		for line := range strings.Lines(content) {
			if rx.MatchString(line) {
				return false
			}
		}
	}
}
