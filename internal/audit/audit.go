package audit

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/plain"
)

// A Project is where enforcers and proofs are looked for. Nothing in it is run.
type Project struct {
	Files    fs.FS
	OnPath   func(program string) bool
	Mentions func(word string) bool // whether a file other than a table contains it
	Commands []string               // ratchet's own, such as "gate" and "gate --base"
}

// Audit fills in each rule's problems, and returns how many rules have any.
func (p Project) Audit(rules []Rule) (failed int) {
	for i := range rules {
		r := &rules[i]
		if r.Rule == "" {
			r.Problems = append(r.Problems, "the rule is blank")
		}
		switch r.Layer {
		case Prose:
		case "":
			r.Problems = append(r.Problems,
				`the layer is blank; name one, or write "prose" if no program enforces it`)
		default:
			r.Problems = append(r.Problems, p.cell("enforcer", r.Enforcer)...)
			r.Problems = append(r.Problems, p.cell("proof", r.Proof)...)
		}
		if len(r.Problems) > 0 {
			failed++
		}
	}
	return failed
}

// cell checks each of a cell's references, which are separated by semicolons.
func (p Project) cell(column, text string) (problems []string) {
	if strings.Trim(text, "; `-") == "" {
		return []string{"the " + column + ` is blank; name one, or make the layer "prose"`}
	}
	for ref := range strings.SplitSeq(text, ";") {
		if ref = strings.Trim(ref, " `"); ref == "" {
			continue
		}
		if why := p.missing(ref, column == "enforcer"); why != "" {
			problems = append(problems, fmt.Sprintf("the %s %q does not exist: %s",
				column, plain.Clip(ref, 100), plain.Clip(why, 200)))
		}
	}
	return problems
}

var (
	withName = regexp.MustCompile(`^(.+?)(?:::|:|#)(.+)$`)
	testName = regexp.MustCompile(`^(Test|test_)\w+$`)
)

// missing returns why a reference does not exist, or "". A program's name alone can be an
// enforcer, but not a proof.
func (p Project) missing(ref string, bareProgram bool) string {
	words := strings.Fields(ref)
	parts := withName.FindStringSubmatch(ref)
	switch {
	case p.exists(ref):
		return ""
	case parts != nil && p.exists(parts[1]):
		return p.missingName(parts[1], parts[2])
	case words[0] == "ratchet":
		return p.missingCommand(words[1:])
	case testName.MatchString(ref):
		return unless(p.Mentions(ref), "no file has a test of that name")
	case len(words) == 1 && (!bareProgram || oneOf(ref, "true false yes test")):
		return "there is no such file in the project"
	case slices.ContainsFunc(words[1:], isSentenceWord):
		return "it reads as a sentence; name a file, a test or a command"
	case !p.exists(words[0]) && !p.OnPath(words[0]):
		return "it is neither a file in the project nor a program on PATH"
	}
	return p.missingArgument(words)
}

// isSentenceWord tells "test it by hand" from a command.
func isSentenceWord(word string) bool {
	return oneOf(word, "a an the it is are by that sure we manually")
}

func oneOf(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

func (p Project) missingCommand(words []string) string {
	if len(words) == 0 || !slices.Contains(p.Commands, words[0]) {
		return "ratchet has no such command"
	}
	command := words[0]
	for _, word := range words[1:] {
		word, _, _ = strings.Cut(word, "=")
		isFlag := strings.HasPrefix(word, "--")
		known := slices.Contains(p.Commands, command+" "+word)
		switch {
		case known && !isFlag:
			command += " " + word
		case !known && (isFlag || command == "task" || command == "loop"):
			return "`ratchet " + command + "` has no " + word
		}
	}
	return ""
}

func unless(ok bool, why string) string {
	if ok {
		return ""
	}
	return why
}

func clean(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func (p Project) exists(name string) bool {
	_, err := fs.Stat(p.Files, clean(name))
	return err == nil && clean(name) != "."
}

// missingName looks in a file for a line number, or for a name as a whole word.
func (p Project) missingName(file, name string) string {
	data, _ := fs.ReadFile(p.Files, clean(file)) // a folder has no names in it
	text := strings.TrimSuffix(string(data), "\n")
	if line, err := strconv.Atoi(name); err == nil {
		return unless(line > 0 && line <= strings.Count(text, "\n")+1, "the file has no line "+name)
	}
	for part := range strings.SplitSeq(name, "::") { // as pytest names a test in a class
		whole := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.TrimSpace(part)) + `(\W|$)`)
		if !whole.MatchString(text) {
			return "the file does not have " + strconv.Quote(part)
		}
	}
	return ""
}

// missingArgument looks for the files, tests, targets and scripts that a command names.
func (p Project) missingArgument(words []string) string {
	for i, word := range words[1:] {
		word = strings.Trim(word, `"'^$`)
		file, _, _ := strings.Cut(strings.TrimSuffix(word, "/..."), "::")
		why := ""
		switch {
		case strings.HasPrefix(word, "-") || strings.ContainsAny(word, "=*?|") || file == ".":
		case words[0] == "make" && i == 0:
			why = unless(p.missingName("Makefile", word) == "", "the Makefile has no target "+word)
		case words[i] == "run" && oneOf(words[0], "npm pnpm yarn bun") && !p.exists(word):
			found := p.missingName("package.json", strconv.Quote(word)) == ""
			why = unless(found, "package.json has no script "+word)
		case strings.Contains(file, "/") || oneOf(path.Ext(file), ".sh .py .js .ts .go"):
			why = unless(p.exists(file), "there is no "+file)
		case testName.MatchString(word):
			why = unless(p.Mentions(word), "no file has "+word)
		}
		if why != "" {
			return why
		}
	}
	return ""
}
