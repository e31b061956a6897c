package contract

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ratchet/internal/plain"
)

// Globs is a set of doublestar patterns over paths that are relative to the
// project's root and use forward slashes. The root itself is ".".
//
// A pattern is also read literally, as the name of a file or of a folder and all below it. So "src"
// is "src/**" and "app/[id]/**" needs no escapes, but "src/*" does not match "src/a/b".
type Globs []string

// Match reports whether a pattern names the path.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(p string) bool {
		return literalMatch(p, name) || doublestar.MatchUnvalidated(p, name)
	})
}

// Covers reports whether every possible path below dir matches.
func (g Globs) Covers(dir string) bool {
	return slices.ContainsFunc(g, func(p string) bool {
		if strings.HasSuffix(p, "**/*") {
			p = strings.TrimSuffix(p, "/*")
		}
		return p == "**" || literalMatch(p, dir) ||
			dir != "." && strings.HasSuffix(p, "/**") && doublestar.MatchUnvalidated(p, dir)
	})
}

// Reaches reports whether dir, or some possible path below it, matches.
func (g Globs) Reaches(dir string) bool {
	return slices.ContainsFunc(g, func(p string) bool {
		return dir == "." || literalMatch(p, dir) || strings.HasPrefix(p, dir+"/") ||
			reaches(p, dir)
	})
}

// Recursive returns patterns that match what g does, and all that is below it.
func (g Globs) Recursive() Globs {
	all := slices.Clip(g)
	for _, p := range g {
		if p != "**" && !strings.HasSuffix(p, "/**") {
			all = append(all, p+"/**")
		}
	}
	return all
}

// Within reports whether outer matches all that g does. Where that is hard to tell, the answer
// is no. A plain name may be a folder's, so outer must match all below it too. In braces, as
// "{a.txt}", it stands for that one path.
func (g Globs) Within(outer Globs) bool {
	const special = `*?[{\`
	for _, p := range g {
		base := p
		if strings.ContainsAny(p, special) {
			base, _ = doublestar.SplitPattern(p)
		}
		name := strings.TrimSuffix(strings.TrimPrefix(p, "{"), "}")
		braced := p == "{"+name+"}" && !strings.ContainsAny(name, special+",}")
		onePath := braced && outer.Match(name)
		if !onePath && !slices.Contains(outer, p) && !outer.Covers(base) {
			return false
		}
	}
	return true
}

// From returns the patterns as they are meant when they are typed in dir, a folder of the project.
// Those that begin with "." or ".." as a whole name start there, and the others at the root.
func (g Globs) From(dir string) Globs {
	g = slices.Clone(g)
	for i, typed := range g {
		p := strings.TrimSpace(typed)
		if first, _, _ := strings.Cut(p, "/"); first != "." && first != ".." {
			continue
		}
		start := dir
		if strings.ContainsAny(p, `*?[{`) || strings.ContainsAny(dir, `*?{}\`) {
			start = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`,
				"{", `\{`, "}", `\}`).Replace(dir)
		}
		g[i] = path.Join(start, p)
		if last := path.Base(p); last == "." || last == ".." || strings.HasSuffix(p, "/") {
			g[i] += "/"
		}
	}
	return g
}

// String lists the patterns in brackets.
func (g Globs) String() string { return "[" + plain.Line(strings.Join(g, ", ")) + "]" }

// literalMatch reports whether the pattern, taken literally, is the path or a folder above it.
func literalMatch(pattern, name string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(pattern, "/**"))
	return ok && (rest == "" || rest[0] == '/')
}

// reaches tries every leading part of the pattern against dir. A cut inside
// braces closes them, and leaves out what follows in the other alternatives.
func reaches(pattern, dir string) bool {
	depth := 0
	for i, c := range pattern {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		case '/':
			if doublestar.MatchUnvalidated(pattern[:i]+strings.Repeat("}", max(depth, 0)), dir) {
				return true
			}
		}
	}
	return doublestar.MatchUnvalidated(pattern, dir)
}

// maxGlob bounds a pattern's length, and with maxBraces the cost of matching it.
const maxGlob, maxBraces = 1024, 8

// Clean returns the patterns in canonical form, or says which is wrong, in a message that begins
// with field.
func (g Globs) Clean(field string) (Globs, error) {
	var out Globs
	for _, typed := range g {
		p := strings.TrimSpace(typed)
		if fault := globFault(p); fault != "" {
			return nil, fmt.Errorf("%s glob %q %s", field, plain.Clip(typed, 80), fault)
		}
		if strings.HasSuffix(p, "/") {
			p += "**"
		}
		if p = path.Clean(p); p == "." {
			p = "**"
		}
		if !slices.Contains(out, p) {
			out = append(out, p)
		}
	}
	return out, nil
}

func globFault(p string) string {
	switch {
	case p == "":
		return `is empty; give one such as "src/**"`
	case len(p) > maxGlob || strings.Count(p, "{") > maxBraces:
		return fmt.Sprintf("is over %d bytes or %d pairs of braces; split it", maxGlob, maxBraces)
	case p[0] == '/' || strings.HasPrefix(p, "~/") || strings.Contains("/"+p+"/", "/../"):
		return `must be relative to the project's root and stay inside it, like "src/**"`
	case p[0] == '!':
		return `cannot be negated; put the exception under deny`
	case strings.Contains(p, `\**`) || strings.HasSuffix(p, `\`):
		return `has a backslash between folders; use "/" on every system`
	case !doublestar.ValidatePattern(p):
		return `is malformed; close each "[" and "{"`
	}
	return ""
}
