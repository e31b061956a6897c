package shell

import (
	"slices"
	"strconv"
	"strings"
)

func (c *call) awk() {
	sources, names := c.all("-e --source"), c.operands
	if !c.has("-e --source -f --file") && len(names) > 0 {
		sources, names = names[:1], names[1:]
	}
	vars := map[string]string{}
	names = slices.DeleteFunc(slices.Clone(names), func(arg string) bool {
		name, value, assigns := strings.Cut(arg, "=")
		assigns = assigns && !strings.Contains(name, "/")
		if assigns {
			vars[name] = value
		}
		return assigns
	})
	for _, arg := range c.all("-v --assign") {
		name, value, _ := strings.Cut(arg, "=")
		vars[name] = value
	}
	if len(names) == 1 {
		vars["FILENAME"] = names[0]
	}
	source := strings.Join(sources, "\n")
	tokens := awkTokens(source)
	targets, runs := awkTargets(tokens, vars)
	for i := 1; i+1 < len(tokens); i++ { // find commands that are a single string literal
		isLiteral := tokens[i][0] == '"' && !strings.Contains(tokens[i], `\`)
		isCommand := tokens[i-1] == "|" || i > 1 && tokens[i-2] == "system"
		if isLiteral && isCommand && listed(") } ;", tokens[i+1]) {
			c.spawn(*c.s, []string{"sh", "-c", tokens[i][1:]})
		}
	}
	c.printField(tokens, names)
	for _, name := range targets {
		c.write(name, nil)
	}
	if runs || unknown(source) {
		c.opaque()
	}
	c.search(names, false)
	if listed("inplace inplace.awk", c.value("-i --include")) {
		for _, name := range names {
			c.editInPlace(name, vars["inplace::suffix"])
		}
	}
}

// printField prints the result of `CONDITION { print $N }`, which is how
// scripts take file names from a table. It assumes that the condition holds.
func (c *call) printField(tokens, names []string) {
	open := slices.Index(tokens, "{")
	if open < 0 || len(tokens) != open+4 || tokens[open+1] != "print" || tokens[open+2][0] != '$' {
		return
	}
	n, err := strconv.Atoi(tokens[open+2][1:])
	sep := c.value("-F")
	doesMore := slices.Contains(tokens, "=") || slices.Contains(tokens, "END")
	if err != nil || n < 1 || len(sep) > 1 || doesMore || c.has("-i --include") {
		return
	}
	c.filter(names, func(t *text, lines []string) []string {
		t.superset = t.superset || open > 0
		for i, line := range lines {
			fields := strings.Fields(line)
			if sep != "" {
				fields = strings.Split(line, sep)
			}
			lines[i] = ""
			if n <= len(fields) {
				lines[i] = fields[n-1]
			}
		}
		return lines
	})
}

// awkTokens cuts a program into names, punctuation, and strings, which keep
// their opening quote. Regular expressions and comments are left out.
func awkTokens(source string) (tokens []string) {
	inName := func(r rune) bool {
		isLetter := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
		return isLetter || r >= '0' && r <= '9' || r == '_' || r == '$' || r == '.'
	}
	afterValue := false // a slash here is a division, not a regular expression
	for s := (scanner{source}); s.rest != ""; {
		start := s.rest
		token := ""
		switch ch := s.next(); {
		case ch == ' ' || ch == '\t':
			continue
		case ch == '\\':
			s.next()
			continue
		case ch == '#':
			s.upTo("\n")
			continue
		case ch == '"':
			token = `"` + s.delimited('"', false)
		case ch == '/' && !afterValue:
			s.delimited('/', true)
			token = "0"
		case inName(rune(ch)):
			s.rest = strings.TrimLeftFunc(s.rest, inName)
		case (ch == '>' || ch == '|') && s.rest != "" && (s.rest[0] == ch || s.rest[0] == '='):
			s.next()
		}
		if token == "" {
			token = start[:len(start)-len(s.rest)]
		}
		tokens = append(tokens, token)
		afterValue = token == ")" || token == "]" || token[0] == '"' ||
			inName(rune(token[0])) && !strings.HasPrefix(token, "print")
	}
	return tokens
}

// awkTargets finds the files that print statements are redirected to, and
// whether the program runs commands. Outside print, and inside its brackets,
// ">" is a comparison.
func awkTargets(tokens []string, vars map[string]string) (targets []string, runs bool) {
	depth, printing := 0, false
	for i, token := range tokens {
		switch token {
		case "print", "printf":
			depth, printing = 0, true
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		case ";", "}", "\n":
			printing = printing && token == "\n" && tokens[i-1] == ","
		case "system", "|", "@":
			runs = true
		case "=":
			if i > 0 {
				vars[tokens[i-1]] = awkValue(tokens[i+1:], vars)
			}
		case ">", ">>":
			if printing && depth == 0 {
				targets = append(targets, awkValue(tokens[i+1:], vars))
			}
		}
	}
	return targets, runs
}

// awkValue joins the parts of the expression that the tokens begin with.
func awkValue(tokens []string, vars map[string]string) (value string) {
	const maxTokens = 32
	for i, token := range tokens[:min(len(tokens), maxTokens)] {
		known, isVar := vars[token]
		switch {
		case token == ";" || token == "}" || token == "\n" || len(value) > 4096:
			return value
		case token == "(" || token == ")":
		case token == "sprintf" && i+2 < len(tokens) && tokens[i+2][0] == '"':
			before, _, _ := strings.Cut(tokens[i+2][1:], "%")
			return value + before + someName
		case token[0] == '"':
			value += token[1:]
		case isVar && !strings.ContainsAny(known, "\\") && known != "":
			value += known
		case !strings.HasSuffix(value, someName):
			value += someName
		}
	}
	return value
}
