package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
)

// modify applies the modifiers, such as :h, that text begins with, and returns how much of it
// they take. Outside braces they need no end, so "$image:latest" is lower case and then "atest".
func (z zshExpander) modify(v zshValue, text string, braced bool) (_ zshValue, used int) {
	for strings.HasPrefix(text[used:], ":") {
		s := scanner{strings.TrimLeft(text[used+1:], "gwf")}
		prefix := text[used+1 : len(text)-len(s.rest)]
		change := z.modifier(&s, prefix == "g", braced)
		if change == nil {
			break
		}
		if strings.ContainsAny(prefix, "wf") {
			change = func(string) string { return anything }
		}
		v, used = v.each(change), len(text)-len(s.rest)
	}
	return v, used
}

// modifier consumes one modifier, or returns nil if there is none.
func (z zshExpander) modifier(s *scanner, global, braced bool) func(string) string {
	c := call{reader: z.reader, s: z.s}
	switch letter := s.next(); letter {
	case 'h', 't':
		if braced && s.rest != "" && s.rest[0] != ':' {
			return nil // a count
		} else if letter == 'h' {
			return dirName
		}
		return func(name string) string { return strings.Trim(baseName(cmp.Or(name, "/")), "/") }
	case 'r':
		return func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	case 'e':
		return func(name string) string { return strings.TrimPrefix(path.Ext(name), ".") }
	case 'l':
		return strings.ToLower
	case 'u':
		return strings.ToUpper
	case 'a', 'A', 'P':
		return func(name string) string {
			if letter != 'P' && !hasAnything(name) {
				if name = filepath.Clean(name); !filepath.IsAbs(name) {
					name = filepath.Join(z.s.dir, name)
				}
			}
			if letter == 'a' {
				return name
			}
			return c.path(name, true)
		}
	case 's':
		delimiter := s.next()
		open := !braced && strings.Count(s.rest, string(delimiter)) < 2 // it takes what follows
		from, to := s.delimited(delimiter, false), s.delimited(delimiter, false)
		if strings.Contains(from+to, "$(") || strings.Contains(from+to, "`") {
			z.markUnsure()
		}
		return func(text string) string {
			switch {
			case open, from == "", len(text)*len(to) > maxText,
				strings.ContainsAny(from+to, "\\&$`'\""):
				return anything
			case global:
				return strings.ReplaceAll(text, from, to)
			}
			return strings.Replace(text, from, to, 1)
		}
	case 'c', 'q', 'Q', '&', 'F', 'W':
		return func(text string) string {
			needsQuotes := strings.ContainsAny(text, zshSpecial+" \t\n'\"$&;`")
			if letter != 'q' && letter != 'Q' || needsQuotes {
				return anything
			}
			return text
		}
	}
	return nil
}
