package caveat

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// This file reads makefiles and justfiles, as far as it takes to find the commands of a target.

// A recipeBook is one such file, with those that it includes.
type recipeBook struct {
	*trace
	dir     string
	first   string // the default target
	vars    map[string]string
	needs   map[string][]string
	recipes map[string][]string
	done    map[string]bool // the targets traced, and the files read
}

func (t *trace) newBook(dir string) *recipeBook {
	return &recipeBook{
		trace: t, dir: dir, needs: map[string][]string{}, recipes: map[string][]string{},
		done: map[string]bool{}, vars: map[string]string{
			"MAKE": "make", "CURDIR": path.Join(root, dir), "PWD": path.Join(root, dir),
			"justfile_directory()": path.Join(root, dir),
		},
	}
}

func (t *trace) make(dir string, args []string) {
	const folders, files = "-C --directory", "-f --file --makefile"
	b := t.newBook(chdir(dir, args, folders))
	named := values(args, files)
	for _, name := range named {
		b.readFile(name, false)
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if len(named) > 0 || b.readFile(name, false) {
			break
		}
	}
	b.run(args, folders+" "+files+" -I -o -W", false)
}

func (t *trace) just(dir string, args []string) {
	const files = "-f --justfile"
	names := append(values(args, files), "justfile", "Justfile", ".justfile")
	for ; ; dir = path.Dir(dir) {
		for _, name := range names {
			file, _ := resolve(dir, name)
			if b := t.newBook(path.Dir(file)); b.readFile(path.Base(file), true) {
				b.run(args, files+" -d --working-directory", true)
				return
			}
		}
		if dir == "." {
			return
		}
	}
}

// readFile takes in a file's variables and rules, and reports whether it exists.
func (b *recipeBook) readFile(name string, isJust bool) bool {
	file, text, exists := b.note(&b.scripts, b.dir, name)
	if !exists || b.done["/"+file] {
		return exists
	}
	b.done["/"+file] = true
	var targets []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		code, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		first, rest, _ := strings.Cut(code, " ")
		assigned := b.re(`^(?:export +|override +)?([\w.-]+)\s*([:?+!]*)=\s*(.*)`).
			FindStringSubmatch(code)
		switch {
		case line[0] == '\t' || isJust && line[0] == ' ':
			for _, target := range targets {
				b.recipes[target] = append(b.recipes[target], strings.TrimLeft(line, " \t@+-"))
			}
		case assigned != nil && isJust:
			b.vars[assigned[1]] = strings.Trim(assigned[3], `"' `)
		case assigned != nil && assigned[2] == "+":
			b.vars[assigned[1]] += " " + assigned[3]
		case assigned != nil:
			b.vars[assigned[1]] = strings.TrimSpace(assigned[3])
		case listed("include -include sinclude", first):
			for _, included := range strings.Fields(b.expand(rest, false, 0)) {
				b.include(included)
			}
		case listed("import import?", first):
			b.readFile(path.Join(path.Dir(name), strings.Trim(rest, `"' `)), true)
		case strings.Contains(code, ":"):
			targets = b.rule(b.expand(code, isJust, 0), isJust)
		}
	}
	return true
}

// include reads a makefile or, for a glob, those of the changed files that match.
func (b *recipeBook) include(name string) {
	b.readFile(name, false)
	pattern, _ := resolve(b.dir, name)
	for _, file := range b.changed {
		if ok, _ := path.Match(pattern, file); ok {
			b.readFile(path.Join(root, file), false)
		}
	}
}

// rule takes in the first line of a rule, and returns its targets.
func (b *recipeBook) rule(line string, isJust bool) []string {
	names, rest, _ := strings.Cut(line, ":")
	needs, recipe, _ := strings.Cut(strings.TrimPrefix(rest, ":"), ";")
	targets := strings.Fields(strings.TrimPrefix(names, "@"))
	if isJust { // the other words are parameters
		targets = targets[:min(len(targets), 1)]
	}
	for _, target := range targets {
		if target[0] != '.' {
			b.first = cmp.Or(b.first, target)
		}
		for need := range strings.FieldsSeq(needs) {
			b.needs[target] = append(b.needs[target], strings.Trim(need, "()"))
		}
		b.recipes[target] = append(b.recipes[target], strings.TrimLeft(recipe, " @+-"))
	}
	return targets
}

// expand replaces the variables in a text. What is not known becomes nothing.
func (b *recipeBook) expand(text string, isJust bool, depth int) string {
	reference := `\$\$|\$[({]([^()}]*(?:\([^()]*\)[^()}]*)*)[)}]`
	if isJust {
		reference = `\{\{(.*?)\}\}`
	}
	return b.re(reference).ReplaceAllStringFunc(text, func(found string) string {
		name := strings.TrimSpace(b.re(reference).FindStringSubmatch(found)[1])
		if b.expanded += len(b.vars[name]) + 1; depth == maxDepth || b.expanded > maxExpanded {
			return ""
		}
		switch function, operand, _ := strings.Cut(name, " "); {
		case found == "$$":
			return "$"
		case function == "wildcard":
			return b.expand(operand, isJust, depth+1)
		case function == "shell":
			return "$(" + b.expand(operand, isJust, depth+1) + ")"
		}
		return b.expand(b.vars[name], isJust, depth+1)
	})
}

// run traces the targets among a command's arguments, or else the default one.
func (b *recipeBook) run(args []string, withValues string, isJust bool) {
	var targets []string
	for args = operands(args, withValues); len(args) > 0; args = operands(args[1:], withValues) {
		if name, value, assigns := strings.Cut(args[0], "="); assigns {
			b.vars[name] = value
		} else {
			targets = append(targets, args[0])
		}
	}
	if len(targets) == 0 {
		targets = []string{cmp.Or(b.vars[".DEFAULT_GOAL"], b.first)}
	}
	for ; len(targets) > 0; targets = targets[1:] {
		target := targets[0]
		if b.done[target] {
			continue
		}
		b.done[target], targets = true, append(targets, b.needs[target]...)
		lines := slices.DeleteFunc(b.recipes[target], func(line string) bool { return line == "" })
		if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") { // one script, and not one a line
			lines = []string{strings.Join(lines, "")}
		}
		for _, line := range lines {
			if needs := b.needs[target]; len(needs) > 0 && !isJust {
				line = strings.ReplaceAll(line, "$<", needs[0])
			}
			b.shell(b.dir, b.expand(line, isJust, 0))
		}
	}
}
