package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
	"github.com/urfave/cli/v2"

	"ratchet/internal/demo"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
)

const checkout = "../.."

// A manualPage is what the tests need of one Markdown file.
type manualPage struct {
	blocks                []codeBlock
	spans, links, anchors []string
}

type codeBlock struct{ language, text string }

var (
	imageSource = regexp.MustCompile(`src="([^"]+)"`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// readManual returns the README and the pages of docs/, by their paths in the checkout.
func readManual(t *testing.T) map[string]manualPage {
	paths, _ := filepath.Glob(checkout + "/docs/*.md")
	if len(paths) == 0 {
		t.Fatal("docs/ has no pages")
	}
	pages := map[string]manualPage{}
	for _, path := range append(paths, checkout+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimPrefix(filepath.ToSlash(path), checkout+"/")] = parsePage(text)
	}
	return pages
}

func parsePage(text []byte) (p manualPage) {
	tree := blackfriday.New(blackfriday.WithExtensions(blackfriday.CommonExtensions)).Parse(text)
	tree.Walk(func(n *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		switch kind := n.Type; {
		case !entering:
		case kind == blackfriday.CodeBlock:
			p.blocks = append(p.blocks, codeBlock{string(n.Info), string(n.Literal)})
		case kind == blackfriday.Code:
			p.spans = append(p.spans, string(n.Literal))
		case kind == blackfriday.Link, kind == blackfriday.Image:
			p.links = append(p.links, string(n.Destination))
		case kind == blackfriday.HTMLSpan, kind == blackfriday.HTMLBlock:
			for _, m := range imageSource.FindAllSubmatch(n.Literal, -1) {
				p.links = append(p.links, string(m[1]))
			}
		case kind == blackfriday.Heading:
			var title []byte
			for part := n.FirstChild; part != nil; part = part.Next {
				title = append(title, part.Literal...)
			}
			p.anchors = append(p.anchors,
				strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(title)), ""),
					" ", "-"))
		}
		return blackfriday.GoToNext
	})
	return p
}

func TestManualLinks(t *testing.T) {
	pages := readManual(t)
	linked := map[string]bool{"README.md": true}
	for name, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(name), file))
				linked[target] = true
			}
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s links to %s, which has no such heading", name, link)
			}
		}
	}
	for name := range pages {
		if !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

var (
	// An invocation is ratchet where a shell would take it for a program, and its words.
	invocation = regexp.MustCompile(`(?m)(?:^|\$ |\$\(|[|&;] |\./cmd/)ratchet ([^\n#;&)>]*)`)
	quoted     = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	flagName   = regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`)
	plainWord  = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

// findCommand follows words down from root, and returns the command that they
// name, its full name, and the words that are left.
func findCommand(root *cli.Command, words []string) (cmd *cli.Command, name string, rest []string) {
	for cmd, rest = root, words; len(rest) > 0 && cmd.Command(rest[0]) != nil; {
		cmd, rest = cmd.Command(rest[0]), rest[1:]
	}
	return cmd, strings.Join(words[:len(words)-len(rest)], " "), rest
}

// TestManualCommands holds the pages to the program's commands and flags. Code in
// a line of text may leave out "ratchet", as in `task amend --accept`.
func TestManualCommands(t *testing.T) {
	root := &cli.Command{Subcommands: newApp().Commands, Flags: []cli.Flag{cli.VersionFlag}}
	documented := map[string]bool{}
	for page, p := range readManual(t) {
		texts := slices.Clone(p.spans)
		for i, span := range texts {
			if first, _, _ := strings.Cut(span, " "); root.Command(first) != nil {
				texts[i] = "ratchet " + span
			}
		}
		for _, block := range p.blocks {
			texts = append(texts, block.text)
		}
		for _, m := range invocation.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
			line, _, _ := strings.Cut(quoted.ReplaceAllString(m[1], "TEXT"), " | ratchet")
			cmd, name, rest := findCommand(root, strings.Fields(line))
			documented[name] = documented[name] || page == "docs/commands.md"
			if len(rest) > 0 && cmd.ArgsUsage == "" && plainWord.MatchString(rest[0]) {
				t.Errorf("%s shows `ratchet %s`, and there is no such command", page, m[1])
			}
			for _, flag := range flagName.FindAllStringSubmatch(line, -1) {
				if flag[1] != "help" &&
					!slices.ContainsFunc(cmd.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), flag[1]) }) {
					t.Errorf("%s shows `ratchet %s`, and there is no flag --%s", page, m[1],
						flag[1])
				}
			}
		}
	}
	var visit func(prefix string, parent *cli.Command)
	visit = func(prefix string, parent *cli.Command) {
		for _, cmd := range parent.VisibleCommands() {
			if len(cmd.Subcommands) == 0 && !documented[prefix+cmd.Name] {
				t.Errorf("docs/commands.md lacks `%s%s`", prefix, cmd.Name)
			}
			visit(prefix+cmd.Name+" ", cmd)
		}
	}
	visit("", root)
}

// notRun has the lines of the walk-throughs that are left out, and why.
var notRun = map[string]string{
	`ratchet loop init --goal "Parse faster" --time "python3 bench.py" --check pytest --rounds 30 --harness claude`: "it needs a benchmark and its tests",
	`go test -timeout 20m ./...`: "it runs this test",
}

// A walkThrough is a page whose commands are run, in order, in one repository.
type walkThrough struct {
	page  string
	files map[string]string // what the reader's project has
	// after has what the reader does unshown, or must then find, after a line.
	// The key "" is for before the first.
	after map[string]string
}

func walkThroughs() []walkThrough {
	project := map[string]string{
		"src/auth/login.go": "package auth\n",
		"src/db/pool.go":    "package db\n",
		"test.sh":           "test -f src/auth/login.go\n",
	}
	// The demo's brief has scripted agents, and one round of it makes a champion.
	const fillIn = `cp -R brief/bar brief/halves.* . && sed 's/^rounds = .*/rounds = 1/' brief/BRIEF.toml > BRIEF.toml`
	const landed = `test -f run.json`
	run := demo.LoopFiles(state.Duel)
	generating := maps.Clone(project)
	generating["generate.sh"] = "echo generated > src/db/pool.go\n"
	return []walkThrough{
		{"README.md", generating, map[string]string{
			"ratchet exec -- sh generate.sh": `echo // mine >> src/auth/login.go &&
				echo '{"tool": "bash", "input": {"command": "git reset --hard"}}' | ratchet-hook && git reset --hard`,
			"ratchet undo --last": "grep mine src/auth/login.go",
		}},
		{"docs/guard.md", project, map[string]string{
			"ratchet prompt": "echo // fixed >> src/auth/login.go",
			"ratchet done":   "test -f .ratchet/runs/*/result.json",
		}},
		{"docs/loop.md", run, map[string]string{"": fillIn, "sh gauntlet/drive.sh": landed}},
		{"docs/brief.md", project, map[string]string{
			"":             "echo 'rent 3.50' > report.txt",
			"ratchet next": "grep -rq SEAL_RUN gauntlet/sealed",
		}},
		{"docs/gates.md", project, map[string]string{
			"":                          "ratchet init && git add -A && git commit -qm policy && git update-ref refs/remotes/origin/main HEAD",
			`git commit -m "Add notes"`: "git rm -qf notes.txt && echo // fixed >> src/auth/login.go && git commit -qam fix",
		}},
	}
}

var (
	fileHeading = regexp.MustCompile(`^# (\S+\.\w+)\n`)
	lineComment = regexp.MustCompile(` +# .*`)
)

// TestManualWalkThroughs runs what the pages show. Each line of an sh block must
// succeed. A console block is one command, and all that it prints, where … is any
// text in a line. A block that begins with a file's name in a comment is that file.
func TestManualWalkThroughs(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	pages := readManual(t)
	for _, w := range walkThroughs() {
		t.Run(filepath.Base(w.page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, w.files)
			blocks := slices.DeleteFunc(slices.Clone(pages[w.page].blocks), func(b codeBlock) bool {
				m := fileHeading.FindStringSubmatch(b.text)
				if m != nil {
					r.write(m[1], b.text)
				}
				return m != nil
			})
			done := func(line string) {
				if script, ok := w.after[line]; ok {
					r.must(script)
					delete(w.after, line)
				}
			}
			done("")
			for _, block := range blocks {
				switch block.language {
				case "sh":
					for line := range strings.Lines(lineComment.ReplaceAllString(block.text, "")) {
						line = strings.TrimSpace(line)
						if reason, ok := notRun[line]; ok {
							t.Logf("not run, since %s: %s", reason, line)
							continue
						}
						r.must(line)
						done(line)
					}
				case "console":
					line, want, _ := strings.Cut(strings.TrimPrefix(block.text, "$ "), "\n")
					pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$"
					if got, _ := r.run(line); !regexp.MustCompile(pattern).MatchString(got) {
						t.Errorf("%s prints\n%sbut the page shows\n%s", line, got, want)
					}
					done(line)
				}
			}
			for line := range w.after {
				t.Errorf("the page no longer shows %q", line)
			}
		})
	}
}

// A manualReader has a home and a repository of their own, and types commands there.
type manualReader struct {
	t             *testing.T
	dir, programs string // the repository, and where go install puts its programs
	env           []string
}

func newReader(t *testing.T, content map[string]string) manualReader {
	programs := t.TempDir()
	path := strings.Join([]string{programs, bin, os.Getenv("PATH")}, string(os.PathListSeparator))
	r := manualReader{t, t.TempDir(), programs, append([]string{"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "PATH=" + path}, fixture.GitEnv...)}
	for name, text := range content {
		r.write(name, text)
	}
	r.must("git init -q -b main && git add -A && git commit -qm start")
	return r
}

func (r manualReader) write(name, text string) {
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r manualReader) run(line string) (string, error) {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = r.dir, r.env
	if strings.Contains(line, "go install ") { // in the checkout, and with Go's caches
		cmd.Dir, cmd.Env = checkout, append(os.Environ(), "GOBIN="+r.programs)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r manualReader) must(line string) {
	r.t.Helper()
	if out, err := r.run(line); err != nil {
		r.t.Fatalf("%s: %v\n%s", line, err, out)
	}
}
