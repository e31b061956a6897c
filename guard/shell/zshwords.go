package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A zshExpander expands words in zsh's order: substitutions, braces, "~" and "=", then globs.
// The library does only bash's. Between the steps a word is kept as a pattern, with a backslash
// before each character that was quoted or substituted, and so has no special meaning.
type zshExpander struct {
	*reader
	s *state
}

const zshSpecial = `\*?[]()|<>^#~{},=`

func escape(s string) string {
	if !strings.ContainsAny(s, zshSpecial) {
		return s
	}
	var b strings.Builder
	for i := range len(s) {
		if strings.IndexByte(zshSpecial, s[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

func unescaped(pattern string) string {
	if !strings.Contains(pattern, `\`) {
		return pattern
	}
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		b.WriteByte(pattern[i])
	}
	return b.String()
}

// indexUnescaped returns the offset of the first of the characters that has no backslash, or -1.
func indexUnescaped(pattern, chars string) int {
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, pattern[i]) >= 0 {
			return i
		}
	}
	return -1
}

// A placement is where a word stands, which decides whether it can become several.
type placement uint8

const (
	asArguments placement = iota
	asValue               // as in an assignment
	inQuotes
	inDocument
)

// A wordBuilder collects the patterns that one word expands to.
type wordBuilder struct {
	words  []string
	last   []byte
	quoted bool // the last word has quotes, so it counts even if it is empty
}

func (b *wordBuilder) add(quoted bool, patterns ...string) {
	for i, pattern := range patterns {
		if i > 0 {
			b.end()
		}
		b.last, b.quoted = append(b.last, pattern...), b.quoted || quoted
	}
}

func (b *wordBuilder) end() {
	if len(b.last) > 0 || b.quoted {
		b.words = append(b.words, string(b.last))
	}
	b.last, b.quoted = nil, false
}

// patterns makes a word's substitutions.
func (z zshExpander) patterns(w *syntax.Word, where placement) []string {
	var b wordBuilder
	if w != nil {
		z.addParts(&b, w.Parts, where)
	}
	b.end()
	return b.words
}

// pattern makes the substitutions of a word that stays one.
func (z zshExpander) pattern(w *syntax.Word, where placement) string {
	return strings.Join(z.patterns(w, where), " ")
}

// literal expands a word that is neither split nor globbed.
func (z zshExpander) literal(w *syntax.Word) string {
	return unescaped(z.fileName(z.pattern(w, asValue)))
}

func (z zshExpander) fields(w *syntax.Word) (found []string) {
	for _, pattern := range z.patterns(w, asArguments) {
		for _, pattern := range z.braces(pattern) {
			found = append(found, z.glob(z.fileName(pattern))...)
		}
	}
	return found
}

func (z zshExpander) addParts(b *wordBuilder, parts []syntax.WordPart, where placement) {
	quoted, used := where >= inQuotes, 0 // used: bytes of a Lit that were the last part's modifiers
	for i, part := range parts {
		var v zshValue
		switch part := part.(type) {
		case *syntax.Lit:
			v, used = z.text(part.Value[used:], where), 0
		case *syntax.SglQuoted:
			b.add(true, escape(libraryLiteral(part)))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				b.add(true, "")
			}
			z.addParts(b, part.Parts, inQuotes)
		case *syntax.ParamExp:
			v = z.param(part, where)
			if next, ok := parts[min(i+1, len(parts)-1)].(*syntax.Lit); ok && part.Short {
				v, used = z.modify(v, next.Value, false)
			}
		case *syntax.CmdSubst:
			v = z.output(part, where)
		case *syntax.ArithmExp:
			v = single(someName)
			if n, ok := z.number(z.s, part.X); ok {
				v = single(strconv.Itoa(n))
			}
		case *syntax.ProcSubst:
			name, _ := (&expansion{reader: z.reader, s: z.s}).procSubst(part)
			v = single(name)
		default:
			v = z.unsupported(part)
		}
		patterns := v.patterns()
		for _, pattern := range patterns {
			z.spend(len(pattern) + 16)
		}
		b.add(quoted || v.keepsEmpty, patterns...)
	}
}

func libraryLiteral(part syntax.WordPart) string {
	word := &syntax.Word{Parts: []syntax.WordPart{part}}
	text, _ := expand.Literal(new(expand.Config), word) // it has nothing to substitute
	return text
}

// text reads the part of a word that the parser takes for plain text.
func (z zshExpander) text(text string, where placement) zshValue {
	lit := []syntax.WordPart{&syntax.Lit{Value: text}}
	switch {
	case where == inQuotes:
		return single(libraryLiteral(&syntax.DblQuoted{Parts: lit}))
	case where == inDocument:
		text, _ = expand.Document(new(expand.Config), &syntax.Word{Parts: lit})
		return single(text)
	case strings.HasPrefix(text, "(") && strings.ContainsAny(text, "$`'\""):
		z.markUnsure() // the parser does not look inside a glob's parentheses
		return single(anything)
	}
	return zshValue{items: []string{text}, isPattern: true}
}

// output reads a command substitution, which is split but not globbed.
func (z zshExpander) output(subst *syntax.CmdSubst, where placement) zshValue {
	var b strings.Builder
	_ = (&expansion{reader: z.reader, s: z.s}).cmdSubst(&b, subst) // a Builder cannot fail
	v := single(strings.TrimRight(b.String(), "\n"))
	if where == asArguments {
		return z.splitWords(v)
	}
	return v
}

// splitWords splits at the characters of $IFS. Space at either end leaves an empty word, which
// parts the value from the text beside it.
func (z zshExpander) splitWords(v zshValue) zshValue {
	separators := " \t\n\x00"
	if ifs := findVar(z.s.vars, "IFS"); ifs != nil && ifs.Set {
		separators = ifs.Str
	}
	text := z.joined(v)
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	if strings.Trim(separators, " \t\n\x00") != "" || strings.Contains(text, "\x00") {
		z.guess() // a separator that is not a space can leave an empty word
	}
	words := strings.FieldsFunc(text, isSeparator)
	if strings.TrimLeft(text, separators) != text {
		words = slices.Insert(words, 0, "")
	}
	if strings.TrimRight(text, separators) != text {
		words = append(words, "")
	}
	return zshValue{items: words, isArray: true}
}

// skip reads the commands in a part of a word whose value is not worked out.
func (z zshExpander) skip(node syntax.Node) {
	x, _ := z.expansion(z.s, node)
	x.done(nil)
}

func (z zshExpander) unsupported(node syntax.Node) zshValue {
	z.skip(node)
	return single(anything)
}

func (z zshExpander) braces(pattern string) (all []string) {
	if indexUnescaped(pattern, "{") < 0 {
		return []string{pattern}
	}
	if strings.Count(pattern, "{")-strings.Count(pattern, `\{`) > maxBraces {
		refuse("a word of the command opens over 1000 braces; quote it, or put it in a script")
	}
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}}
	syntax.SplitBraces(word)
	for w, err := range expand.BracesSeq(new(expand.Config), word) {
		if err != nil {
			new(expansion).done(err)
			return []string{anything}
		}
		all = append(all, w.Lit())
		z.spend(len(pattern) + 64)
	}
	return all
}

// fileName expands a leading "~" or "=".
func (z zshExpander) fileName(pattern string) string {
	c := call{reader: z.reader, s: z.s}
	head, _, _ := strings.Cut(pattern, "/")
	var dir string
	switch {
	case len(pattern) > 1 && pattern[0] == '=' && !z.s.zsh.noEquals:
		z.guess() // the program may be elsewhere, and if there is none the shell ends
		if head != pattern {
			return pattern[1:]
		} else if pattern[1] == '=' {
			return pattern
		}
		return "/usr/bin/" + pattern[1:]
	case !strings.HasPrefix(head, "~"):
		return pattern
	case head == "~":
		dir = c.folderVar("HOME")
	case head == "~+":
		dir = z.s.dir
	case head == "~-":
		dir = c.folderVar("OLDPWD")
	default: // a variable that holds a folder, or else a user
		if dir = c.getenv(head[1:]); !strings.HasPrefix(dir, "/") {
			dir = libraryLiteral(&syntax.Lit{Value: head})
		}
		if dir == head {
			dir = anything
		}
	}
	return escape(dir) + pattern[len(head):]
}

// substituted returns an arithmetic expression with its substitutions made.
func (z zshExpander) substituted(expr syntax.ArithmExpr) syntax.ArithmExpr {
	text := anything
	switch x := expr.(type) {
	case *syntax.ParenArithm:
		return &syntax.ParenArithm{X: z.substituted(x.X)}
	case *syntax.UnaryArithm:
		z.noteTarget(x.X)
		return &syntax.UnaryArithm{Op: x.Op, Post: x.Post, X: z.substituted(x.X)}
	case *syntax.BinaryArithm:
		if strings.HasSuffix(x.Op.String(), "=") && !listed("== != <= >=", x.Op.String()) {
			z.noteTarget(x.X)
		}
		return &syntax.BinaryArithm{Op: x.Op, X: z.substituted(x.X), Y: z.substituted(x.Y)}
	case *syntax.Word:
		text = cmp.Or(strings.TrimSpace(unescaped(z.pattern(x, asValue))), "0")
	}
	if _, err := strconv.Atoi(text); err != nil && !syntax.ValidName(text) {
		text = "RANDOM" // any number; zsh also has fractions
	}
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
}

// noteTarget notes arithmetic that may assign to an array's element, which is not followed.
func (z zshExpander) noteTarget(expr syntax.ArithmExpr) {
	if w, ok := expr.(*syntax.Word); ok && w.Lit() == "" {
		z.guess()
	}
}
