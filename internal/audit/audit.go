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
	Mentions func(word string) bool // some file other than a table has it
	Commands []string               // ratchet's own, and each with a subcommand or flag: "gate", "gate --base"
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
			r.Problems = append(r.Problems, `the layer is blank; name one, or write "prose" if no program enforces it`)
		default:
			r.Problems = slices.Concat(r.Problems, p.cell("enforcer", r.Enforcer), p.cell("proof", r.Proof))
		}
		if len(r.Problems) > 0 {
			failed++
		}
	}
	return failed
}

// cell checks each of a cell's references, which have semicolons between them.
func (p Project) cell(column, text string) (problems []string) {
	if strings.Trim(text, "; `-") == "" {
		return []string{"the " + column + ` is blank; name one, or make the layer "prose"`}
	}
	for ref := range strings.SplitSeq(text, ";") {
		if ref = strings.Trim(ref, " `"); ref == "" {
			continue
		}
		if lack := p.lack(ref, column == "enforcer"); lack != "" {
			problems = append(problems, fmt.Sprintf("the %s %q does not exist: %s", column, plain.Clip(ref, 100), plain.Clip(lack, 200)))
		}
	}
	return problems
}

var (
	withName = regexp.MustCompile(`^(.+?)(?:::|:|#)(.+)$`)
	testName = regexp.MustCompile(`^(Test|test_)\w+$`)
)

// lack returns what is missing of a reference, or "". A program's name alone can
// be an enforcer, but proves nothing.
func (p Project) lack(ref string, bareProgram bool) string {
	words := strings.Fields(ref)
	parts := withName.FindStringSubmatch(ref)
	switch {
	case p.exists(ref):
		return ""
	case parts != nil && p.exists(parts[1]):
		return p.lacksName(parts[1], parts[2])
	case words[0] == "ratchet":
		return p.lacksCommand(words[1:])
	case testName.MatchString(ref):
		return unless(p.Mentions(ref), "no file has a test of that name")
	case len(words) == 1 && (!bareProgram || slices.Contains([]string{"true", "false", "yes", "test"}, ref)):
		return "there is no such file in the project"
	case slices.ContainsFunc(words[1:], func(word string) bool { return slices.Contains(sentenceWords, word) }):
		return "it reads as a sentence; name a file, a test or a command"
	case !p.exists(words[0]) && !p.OnPath(words[0]):
		return "it is no file in the project, and no program on PATH"
	}
	return p.lacksArguments(words)
}

// sentenceWords tell "test it by hand" from a command.
var sentenceWords = strings.Fields("a an the it is are by that sure we manually")

func (p Project) lacksCommand(words []string) string {
	if len(words) == 0 || !slices.Contains(p.Commands, words[0]) {
		return "ratchet has no such command"
	}
	command := words[0]
	for _, word := range words[1:] {
		word, _, _ = strings.Cut(word, "=")
		isFlag, known := strings.HasPrefix(word, "--"), slices.Contains(p.Commands, command+" "+word)
		switch {
		case known && !isFlag:
			command += " " + word
		case !known && (isFlag || command == "task" || command == "loop"):
			return "`ratchet " + command + "` has no " + word
		}
	}
	return ""
}

func unless(ok bool, lack string) string {
	if ok {
		return ""
	}
	return lack
}

func clean(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func (p Project) exists(name string) bool {
	_, err := fs.Stat(p.Files, clean(name))
	return err == nil && clean(name) != "."
}

// lacksName looks in a file for a line's number, or for words as they stand.
func (p Project) lacksName(file, name string) string {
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

// lacksArguments looks for the files, tests, targets and scripts that a command names.
func (p Project) lacksArguments(words []string) string {
	for i, word := range words[1:] {
		word = strings.Trim(word, `"'^$`)
		file, _, _ := strings.Cut(strings.TrimSuffix(word, "/..."), "::")
		lack := ""
		switch {
		case strings.HasPrefix(word, "-") || strings.ContainsAny(word, "=*?|") || file == ".":
		case words[0] == "make" && i == 0:
			lack = unless(p.lacksName("Makefile", word) == "", "the Makefile has no target "+word)
		case words[i] == "run" && slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, words[0]) && !p.exists(word):
			lack = unless(p.lacksName("package.json", strconv.Quote(word)) == "", "package.json has no script "+word)
		case strings.Contains(file, "/") || slices.Contains([]string{".sh", ".py", ".js", ".ts", ".go"}, path.Ext(file)):
			lack = unless(p.exists(file), "there is no "+file)
		case testName.MatchString(word):
			lack = unless(p.Mentions(word), "no file has "+word)
		}
		if lack != "" {
			return lack
		}
	}
	return ""
}
