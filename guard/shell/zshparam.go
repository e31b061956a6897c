package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// paramFlags are the flags of ${(flags)name}.
type paramFlags struct {
	letters     string
	split, glue string // the arguments of s and j
}

func (f paramFlags) has(letters string) bool { return strings.ContainsAny(f.letters, letters) }

// parseFlags reports false if there is a flag that the reader does not follow.
func parseFlags(lit *syntax.Lit) (f paramFlags, ok bool) {
	if lit == nil {
		return f, true
	}
	for s := (scanner{lit.Value}); s.rest != ""; {
		letter := s.next()
		switch letter {
		case 'f':
			letter, f.split = 's', "\n"
		case '0':
			letter, f.split = 's', "\x00"
		case 'F':
			letter, f.glue = 'j', "\n"
		case 's', 'j':
			closing := strings.NewReplacer("[", "]", "{", "}", "<", ">").Replace(string(s.next()))
			argument := s.upTo(closing)
			if s.next(); letter == 's' {
				f.split = argument
			} else {
				f.glue = argument
			}
		}
		f.letters += string(letter)
	}
	return f, strings.Trim(f.letters, "@sjULuoOkvM") == ""
}

// param expands a parameter, in the order that zsh's manual gives under "Rules".
func (z zshExpander) param(p *syntax.ParamExp, where placement) zshValue {
	z.enter()
	defer z.leave()
	flags, ok := parseFlags(p.Flags)
	switch {
	case !ok:
		z.markUnsure() // (e) runs the commands in the value
		return z.unsupported(p)
	case p.Excl || p.Exp != nil && p.Exp.Op >= syntax.UpperFirst: // bash's own, which zsh rejects
		z.guess()
		return single(z.expandWith(expand.Literal, z.s, &syntax.Word{Parts: []syntax.WordPart{p}}))
	}
	v, isSet := z.lookUp(p, flags, where)
	index, _ := p.Index.(*syntax.Word)
	apart := flags.has("@") || index != nil && index.Lit() == "@" ||
		p.Param != nil && p.Param.Value == "@"
	if v.isArray && where >= inQuotes && !apart && !p.Length && !flags.has("j") {
		v = single(z.joined(v))
	}
	v = z.operate(p, v, isSet, flags, where)
	if flags.has("j") {
		v = single(z.glue(v.plain(), flags.glue))
	}
	splits := p.Split == syntax.OptOn || z.s.zsh.wordSplit && p.Split == syntax.OptUnset &&
		where == asArguments
	switch {
	case flags.has("s"):
		v = zshValue{items: strings.Split(z.joined(v), flags.split), isArray: true}
		z.spend(16 * len(v.items))
	case splits:
		v = z.splitWords(v)
	}
	if (flags.has("s") || splits && where >= inQuotes) && !apart {
		v.items = slices.DeleteFunc(v.items, func(item string) bool { return item == "" })
	}
	v = flags.arrange(v)
	if p.GlobSubst == syntax.OptOn && where < inQuotes {
		braces := strings.NewReplacer("{", `\{`, "}", `\}`)
		v.items, v.isPattern = mapped(v.plain(), braces.Replace), true
	}
	if p.RcExpand == syntax.OptOn && v.isArray && where != asValue {
		if len(v.items) > 1 { // ${^a} means what braces do
			return zshValue{items: []string{"{" + z.glue(v.patterns(), ",") + "}"}, isPattern: true}
		} else if len(v.items) == 0 {
			z.guess() // the whole word is dropped
		}
	}
	return v
}

// arrange applies the flags for letter case and order.
func (f paramFlags) arrange(v zshValue) zshValue {
	if f.has("U") {
		v = v.each(strings.ToUpper)
	} else if f.has("L") {
		v = v.each(strings.ToLower)
	}
	if f.has("u") {
		seen := map[string]bool{}
		v.items = slices.DeleteFunc(slices.Clone(v.items), func(item string) bool {
			defer func() { seen[item] = true }()
			return seen[item]
		})
	}
	if f.has("oO") {
		v.items = slices.Sorted(slices.Values(v.items))
	}
	if f.has("O") {
		slices.Reverse(v.items)
	}
	return v
}

// lookUp returns the value that a parameter's name and subscript select, and whether it is set.
func (z zshExpander) lookUp(
	p *syntax.ParamExp, flags paramFlags, where placement,
) (v zshValue, isSet bool) {
	switch inner := p.NestedParam.(type) {
	case *syntax.ParamExp:
		if flags.has("@") {
			where = min(where, asValue)
		}
		return z.subscript(z.param(inner, where), p.Index)
	case *syntax.CmdSubst:
		return z.subscript(z.output(inner, where), p.Index)
	case *syntax.DblQuoted:
		items := z.patterns(&syntax.Word{Parts: inner.Parts}, inQuotes)
		v = zshValue{items: mapped(items, unescaped), isArray: len(items) != 1}
		return z.subscript(v, p.Index)
	}
	if p.Param == nil {
		return single(""), false
	}
	name := p.Param.Value
	variable, known := z.s.get(z.disk, name)
	if name == "argv" {
		variable, known = array(z.s.args), true
	}
	switch {
	case !known && (p.IsSet || p.Exp != nil && p.Exp.Op <= syntax.AssignUnsetOrNull):
		z.guess()
		return single(""), false
	case !known:
		variable = scalar(anything)
	}
	z.spend(len(variable.Str) + 16*len(variable.List))
	v = zshValue{items: variable.List, isArray: true}
	switch key, _ := p.Index.(*syntax.Word); {
	case variable.Kind == expand.Associative && key != nil && !listed("@ *", key.Lit()):
		text := unescaped(z.pattern(key, asValue))
		item, found := variable.Map[text]
		if unknown(text) || anyUnknown(slices.Collect(maps.Keys(variable.Map))) {
			item = anything
		}
		return single(item), found
	case variable.Kind == expand.Associative && p.Index != nil && key == nil:
		return z.unsupported(p.Index), true // a key such as a-b, which is parsed as arithmetic
	case variable.Kind == expand.Associative:
		z.guess() // the order is zsh's own
		for _, key := range slices.Sorted(maps.Keys(variable.Map)) {
			if flags.has("k") {
				v.items = append(v.items, key)
			}
			if flags.has("v") || !flags.has("k") {
				v.items = append(v.items, variable.Map[key])
			}
		}
	case variable.Kind != expand.Indexed:
		v = single(variable.Str)
	}
	v, isSet = z.subscript(v, p.Index)
	return v, isSet && variable.Set
}

// subscript selects items of an array, or characters of a string. Both count from 1.
func (z zshExpander) subscript(v zshValue, index syntax.ArithmExpr) (_ zshValue, isSet bool) {
	if w, ok := index.(*syntax.Word); index == nil || ok && listed("@ *", w.Lit()) {
		return v, true
	}
	var to int
	pair, isRange := index.(*syntax.BinaryArithm)
	if isRange = isRange && pair.Op == syntax.Comma; isRange {
		index = pair.X
	}
	from, known := z.number(z.s, index)
	if to = from; isRange && known {
		to, known = z.number(z.s, pair.Y)
	}
	if !known {
		return single(anything), true
	}
	v = z.part(v, func(n int) (int, int) {
		if from < 0 {
			from += n + 1
		}
		if to < 0 {
			to += n + 1
		}
		return from - 1, to
	})
	if isRange {
		return v, true
	}
	return single(strings.Join(v.items, "")), len(v.items) > 0
}

// part returns the items or characters between two offsets, which depend on how many there are.
func (z zshExpander) part(v zshValue, bounds func(n int) (from, to int)) zshValue {
	items, text := v.plain(), z.joined(v)
	switch {
	case hasAnything(text), !v.isArray && unknown(text) && strings.Contains(text, "/"):
		return single(anything)
	case !v.isArray && unknown(text):
		return single(someName)
	case !v.isArray:
		items = strings.Split(text, "")
	}
	from, to := bounds(len(items))
	from = min(max(from, 0), len(items))
	items = items[from:min(max(to, from), len(items))]
	if !v.isArray {
		return single(strings.Join(items, ""))
	}
	return zshValue{items: items, isArray: true}
}

// operate applies what follows the name and the subscript.
func (z zshExpander) operate(
	p *syntax.ParamExp, v zshValue, isSet bool, flags paramFlags, where placement,
) zshValue {
	switch {
	case p.IsSet && isSet:
		return single("1")
	case p.IsSet:
		return single("0")
	case p.Length && anyUnknown(v.items):
		return single(someName)
	case p.Length && v.isArray:
		return single(strconv.Itoa(len(v.items)))
	case p.Length:
		return single(strconv.Itoa(utf8.RuneCountInString(z.joined(v))))
	case len(p.Modifiers) > 0:
		text := ""
		for _, m := range p.Modifiers {
			text += ":" + m.Value
		}
		if v, used := z.modify(v, text, true); used == len(text) {
			return v
		}
		z.markUnsure() // the parser does not look for commands there
		return single(anything)
	case p.Slice != nil:
		return z.slice(p, v)
	case p.Repl != nil:
		return z.replace(v, p.Repl, where)
	case p.Exp == nil:
		return v
	case p.Exp.Op <= syntax.AssignUnsetOrNull:
		return z.orElse(p, v, isSet, where)
	}
	return z.trim(v, p.Exp, flags.has("M"))
}

// slice reads ${name:offset:length}, which counts from 0 as bash does.
func (z zshExpander) slice(p *syntax.ParamExp, v zshValue) zshValue {
	offset, length, known, alsoKnown := 0, maxText, true, true
	if p.Slice.Offset != nil {
		offset, known = z.number(z.s, p.Slice.Offset)
	}
	if p.Slice.Length != nil {
		length, alsoKnown = z.number(z.s, p.Slice.Length)
	}
	if !known || !alsoKnown {
		return single(anything)
	}
	if p.Param != nil && listed("@ *", p.Param.Value) && v.isArray {
		v.items = append([]string{z.s.name}, v.items...)
	}
	return z.part(v, func(n int) (int, int) {
		if offset < 0 {
			offset = max(offset+n, 0)
		}
		if length < 0 {
			return offset, n + length
		}
		return offset, offset + length
	})
}

// orElse reads ${name:-word}, and its like with "+", "=" and "?".
func (z zshExpander) orElse(p *syntax.ParamExp, v zshValue, isSet bool, where placement) zshValue {
	op, word := p.Exp.Op.String(), p.Exp.Word
	if op[0] == ':' && z.joined(v) == "" {
		isSet = false
	} else if op[0] == ':' && z.joined(v) == anything {
		z.guess() // it may be empty
	}
	alternate := strings.HasSuffix(op, "+")
	if isSet != alternate {
		if word != nil {
			z.skip(word)
		}
		if alternate {
			return single("")
		}
		return v
	}
	patterns := mapped(z.patterns(word, where), z.fileName)
	switch {
	case strings.HasSuffix(op, "?"):
		return single(anything)
	case strings.HasSuffix(op, "=") && p.Param != nil:
		text := unescaped(strings.Join(patterns, " "))
		z.setVariable(z.s, p.Param.Value, scalar(text))
		return single(text)
	case len(patterns) == 0:
		return single("")
	}
	return zshValue{items: patterns, isArray: len(patterns) > 1, isPattern: true, keepsEmpty: true}
}

// trim reads the operators that remove a prefix, a suffix or whole items.
func (z zshExpander) trim(v zshValue, e *syntax.Expansion, keepMatch bool) zshValue {
	op, pattern := e.Op.String(), z.pattern(e.Word, asValue)
	rx := z.compile(pattern, "^", "$")
	switch {
	case rx == nil || !listed("# ## % %% :#", op) || keepMatch && op != ":#":
		return single(anything)
	case op == ":#":
		v.items = slices.DeleteFunc(slices.Clone(v.plain()), func(item string) bool {
			return !unknown(item) && rx.MatchString(item) != keepMatch
		})
		if v.isPattern = false; !v.isArray {
			return single(z.joined(v))
		}
		return v
	}
	return v.each(func(item string) string {
		if len(item) > maxName {
			return anything
		}
		z.spend(len(item) * len(item) / 16)
		for i := range len(item) + 1 {
			if op == "##" || op == "%" {
				i = len(item) - i
			}
			if op[0] == '#' && rx.MatchString(item[:i]) {
				return item[i:]
			} else if op[0] == '%' && rx.MatchString(item[i:]) {
				return item[:i]
			}
		}
		return item
	})
}

// replace reads ${name/pattern/text}.
func (z zshExpander) replace(v zshValue, r *syntax.Replace, where placement) zshValue {
	pattern := z.pattern(r.Orig, asValue)
	with := unescaped(z.fileName(z.pattern(r.With, max(where, asValue))))
	var start, end string
	if rest, ok := strings.CutPrefix(pattern, "#"); ok {
		pattern, start = rest, "^"
	}
	if rest, ok := strings.CutPrefix(pattern, "%"); ok {
		pattern, end = rest, "$"
	}
	rx := z.compile(pattern, start, end)
	return v.each(func(item string) string {
		if rx == nil || (len(item)+1)*len(with) > maxText {
			return anything
		}
		z.spend(len(item) + len(with))
		if r.All {
			return rx.ReplaceAllLiteralString(item, with)
		} else if at := rx.FindStringIndex(item); at != nil {
			return item[:at[0]] + with + item[at[1]:]
		}
		return item
	})
}
