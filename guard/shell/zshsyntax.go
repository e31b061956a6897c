package shell

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseZsh parses source for zsh. The library lacks parts of its syntax, so short forms such as
// `for f (a b) rm $f` are rewritten to long ones, and what still fails is parsed as bash.
func (r *reader) parseZsh(source string) []*syntax.Stmt {
	stmts, err := parse(syntax.LangZsh, source)
	if err == nil && !misparsed(stmts) {
		return stmts
	}
	w := rewriter{reader: r, tries: min(maxRewrites, 2*maxText/len(source))}
	w.keywords = regexp.MustCompile(
		`\b(?:for|foreach|repeat|if|while|until)\b|\}\s*always\b|(?:\(\)|\bfunction)\s*\{`)
	if long, _ := w.lengthen(source, false); long != source {
		if rewritten, err := parse(syntax.LangZsh, long); err == nil {
			r.Unsure = true
			return rewritten
		}
	}
	if err == nil {
		return stmts
	}
	if stmts, err := parse(syntax.LangBash, source); err == nil {
		r.markUnsure()
		return stmts
	}
	panic(refusal{syntaxError("the command cannot be read as zsh (" + show(err.Error()) +
		"); fix it, or write it as you would for bash")})
}

// misparsed reports whether the parser took a keyword that it does not know for a program.
func misparsed(stmts []*syntax.Stmt) (found bool) {
	syntax.Walk(&syntax.File{Stmts: stmts}, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 {
			found = found || listed("repeat foreach", call.Args[0].Lit())
		}
		return !found
	})
	return found
}

// maxRewrites is how many possible short forms are tried in one script.
const maxRewrites = 64

// A rewriter turns zsh's short forms into long ones. It asks the parser where each command begins
// and ends, so quoted text is never changed.
type rewriter struct {
	*reader
	tries    int
	keywords *regexp.Regexp
}

// firstStmt parses one statement, and ignores what follows it.
func firstStmt(source string) (stmt *syntax.Stmt, err error) {
	parser := syntax.NewParser(syntax.Variant(syntax.LangZsh))
	parser.StmtsSeq(limited(source))(func(s *syntax.Stmt, e error) bool {
		if stmt == nil && err == nil {
			stmt, err = s, e
		}
		return false
	})
	var e syntax.ParseError
	if errors.As(err, &e) {
		if at := int(e.Pos.Offset()); at < len(source) && source[at] == ')' {
			return firstStmt(source[:at]) // it is the last in a subshell
		}
	}
	if stmt == nil {
		err = cmp.Or(err, errors.New("no command"))
	}
	return stmt, err
}

// lengthen rewrites the short forms in source. If one is set, it stops after the first statement,
// and also returns where that ends, or 0 if it cannot be parsed.
func (w *rewriter) lengthen(source string, one bool) (_ string, end int) {
	for at := 0; w.tries > 0; {
		found := w.keywords.FindStringIndex(source[at:])
		if one {
			stmt, err := firstStmt(source)
			if err == nil {
				end = commandEnd(stmt)
			}
			if err == nil && (found == nil || at+found[0] >= end) {
				return source, end
			}
		}
		if found == nil {
			break
		}
		start, after := at+found[0], at+found[1]
		at = after
		w.tries--
		if source[start] == '}' {
			if w.failsAt(source, after-len("always")) {
				source, at = source[:start]+"};"+source[after:], start
			}
		} else if w.failsAt(source[:start]+"]] ", start) {
			if long := w.rewrite(source[start:after], source[after:]); long != "" {
				source, at = source[:start]+long, start+1
			}
		}
	}
	return source, 0
}

// commandEnd returns where a statement ends, before any ";" or "&".
func commandEnd(stmt *syntax.Stmt) int {
	bare := *stmt
	bare.Semicolon = syntax.Pos{}
	return int(bare.End().Offset())
}

// failsAt reports whether the first syntax error is at the offset. A "]]" is one only where a
// command should begin.
func (w *rewriter) failsAt(source string, offset int) bool {
	w.spend(len(source))
	_, err := parse(syntax.LangZsh, source)
	var e syntax.ParseError
	return errors.As(err, &e) && int(e.Pos.Offset()) == offset
}

// rewrite returns the long form of a keyword and the source after it, or "" if it has none.
func (w *rewriter) rewrite(keyword, rest string) string {
	switch keyword {
	case "for", "foreach":
		return w.forLoop(keyword, rest)
	case "repeat":
		word := regexp.MustCompile(`^[ \t]+(\$\(\(.*?\)\)|"[^"]*"|[^\s;]+)`)
		count := word.FindStringSubmatch(rest)
		if count == nil {
			return ""
		}
		return w.loop("for _repeat in $(seq $(("+count[1]+")))", rest[len(count[0]):])
	case "if", "while", "until":
		test, rest := w.command(rest)
		if next := strings.TrimLeft(rest, " \t"); test == "" || next == "" ||
			strings.ContainsAny(next[:1], ";\n#&") || startsWith(next, "then") {
			return ""
		}
		if keyword != "if" {
			return w.loop(keyword+test, rest)
		}
		return w.ifClause(test, rest)
	}
	// A function with no name, followed by its arguments.
	body, rest := w.command("{" + rest)
	if body == "" {
		return ""
	}
	return "function anonymous " + body + "; anonymous " + rest
}

// command splits source after its first statement, in its long form, or returns "" for that.
func (w *rewriter) command(source string) (first, rest string) {
	source, end := w.lengthen(source, true)
	return source[:end], source[end:]
}

// body is like command, except that a block ends at its closing brace.
func (w *rewriter) body(source string) (first, rest string) {
	first, rest = w.command(source)
	stmt, err := firstStmt(first)
	for err == nil {
		switch cmd := stmt.Cmd.(type) {
		case *syntax.BinaryCmd:
			stmt = cmd.X
			continue
		case *syntax.Block:
			end := cmd.End().Offset()
			return first[:end], first[end:] + rest
		}
		break
	}
	return first, rest
}

func startsWith(source, word string) bool {
	rest, ok := strings.CutPrefix(source, word)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], " \t\n;{"))
}

func (w *rewriter) loop(head, rest string) string {
	if rest = strings.TrimLeft(rest, " \t\n;"); startsWith(rest, "do") {
		return head + "; " + rest
	}
	body, rest := w.body(rest)
	if body == "" {
		return ""
	}
	return head + "; do " + body + "; done" + rest
}

// forLoop rewrites a for loop. Several names become one, with commas between them.
func (w *rewriter) forLoop(keyword, rest string) string {
	if strings.HasPrefix(strings.TrimSpace(rest), "((") {
		head, body, _ := strings.Cut(rest, "))")
		return w.loop("for"+head+"))", body)
	}
	namesAndOpening := regexp.MustCompile(`^((?:[ \t]+\w+)+?)(?:[ \t]+in\b|[ \t]*(\())`)
	head := namesAndOpening.FindStringSubmatch(rest)
	if head == nil {
		return ""
	}
	names, list := strings.Join(strings.Fields(head[1]), ","), rest[len(head[0]):]
	var words, body string
	if end := closingParen(list); head[2] != "" && end >= 0 {
		words, body = strings.NewReplacer("\\\n", "", "\n", " ").Replace(list[:end]), list[end+1:]
	} else if stmt, err := firstStmt(":" + list); head[2] == "" && err == nil {
		end = commandEnd(stmt) - 1
		words, body = list[:end], list[end:]
	} else {
		return ""
	}
	if keyword == "foreach" {
		last := regexp.MustCompile(`(?m)(?:^|;)\s*end\b`).FindStringIndex(body)
		if last == nil {
			return ""
		}
		body = "do " + strings.TrimLeft(body[:last[0]], "; \t") + "\ndone" + body[last[1]:]
	}
	return w.loop("for "+names+" in "+words, body)
}

// closingParen returns the offset of the ")" that ends a list of words, or -1.
func closingParen(list string) int {
	for end, tries := 0, 0; tries < maxRewrites; end, tries = end+1, tries+1 {
		next := strings.IndexByte(list[end:], ')')
		if next < 0 {
			break
		}
		end += next
		if _, err := firstStmt("a=(" + list[:end+1]); err == nil {
			return end
		}
	}
	return -1
}

func (w *rewriter) ifClause(test, rest string) string {
	body, rest := w.body(rest)
	if body == "" {
		return ""
	}
	long := "if" + test + "; then " + body
	var other string
	switch next := strings.TrimLeft(rest, " \t"); {
	case startsWith(next, "else"):
		other, rest = w.body(next[len("else"):])
	case startsWith(next, "elif"):
		other, rest = w.command(next[len("el"):])
	default:
		return long + "; fi" + rest
	}
	return long + "; else " + other + "; fi" + rest
}
