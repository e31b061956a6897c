package guard_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(3000)
	os.Exit(m.Run())
}

// A grammar maps a word in angle brackets to what it may become. No path that
// it makes is absolute, and the fixture lies deeper than its ".." can climb.
var grammar = map[string][]string{
	"<line>": {"<stmt>", "<stmt>; <stmt>", "<stmt>\n<stmt>\n<stmt>", "cd src; <stmt>; <stmt>",
		"cd src && <stmt>; <stmt>; <stmt>"},
	"<stmt>": {
		"<cmd>", "<cmd>", "<cmd>", "<cmd>", "<cmd> && <cmd>", "<cmd> || <cmd>", "<test> && <cmd>",
		"<test> || <cmd>", "! <cmd>",
		"( <cmd>; <cmd> )", "{ <cmd>; <cmd>; } > <path>", "<cmd> | <cmd>",
		"if <test>; then <cmd>; else <cmd>; fi", "if <cmd>; then <cmd>; fi",
		"for v in <path> <path>; do <cmd>; <cmd>; done",
		"for v in <path> <path>; do <test> && <leave>; <cmd>; done",
		"<list> | while read -r v; do <cmd>; done",
		"case $v in src/*) <cmd> ;; *b*) <cmd> ;& *) <cmd> ;; esac",
		"f() { <cmd>; <cmd>; }; f <path>", "f() { local v=$1; <cmd>; }; f <path>; <cmd>",
		"sh -c '<cmd>' sh <path>", "eval '<cmd>'", "w=$(<cmd>; echo <name>)", "trap '<cmd>' EXIT",
		"v=<name> bash -c '<cmd>'",
	},
	"<leave>": {"break", "continue", "exit"},
	"<cmd>": {
		"cd <dir>", "cd <path>", "pushd <dir>", "popd", "cd -", "v=<path>", "w=<dir>", "export v",
		"set -- <path> <path>", "shift",
		"echo x > <path>", "echo <name> >> <path>", "touch <path>", "mkdir <path>",
		"mkdir -p <path>", "rmdir <path>", "truncate -s 1 <path>",
		"rm <path>", "rm -rf <path>", "cp <path> <path>", "cp -r <path> <path>",
		"cp -a <path> <path> <dir>", "cp -rT <dir> <path>",
		"mv <path> <path>", "mv -t <dir> <path>", "ln -s <path> <path>", "ln -sfn <dir> <path>",
		"ln <path> <path>", "install -D <path> <path>",
		"sed -i s/foo/x/ <path>", "sed -n 'w <name>' <path>", "sort -o <path> <path>",
		"tee <path> < <path>", "chmod -R o+w <path>", "gzip <path>",
		"find <dir> <find> -delete", "find <dir> <find> -exec cp {} <dir> \\;",
		"find <dir> <find> -exec rm -r {} +",
		"<list> | xargs rm -f", "<list> | xargs -I{} touch {}.new", "env -C <dir> touch <name>",
		"timeout 5 rm -f <path>",
	},
	"<test>": {"[ -f <path> ]", "[ -d <path> ]", "[ -L <path> ]", "[[ $v == src* ]]",
		"grep -qs foo <path>", "true", "false", `[ "$v" = <name> ]`},
	"<find>": {"-type f", "-name \\*.txt", "-maxdepth 1", "-type l", "-mindepth 1 ! -name a.txt",
		"-name sub -prune -o -type f", "-empty"},
	"<list>": {"ls <dir>", "echo <path>", "find <dir> <find>", "grep -rl foo <dir>", "cat <path>",
		"ls -d <path> | head -1"},
	"<dir>": {"src", "src", "src/sub", "src/sub", "sub", "src/link", "link", "lib", ".", "..",
		"src/new", "new", `"./$w"`},
	"<name>": {"a.txt", "b.txt", "x.txt", "new", "sub", "link", "src/a.txt", "src/new",
		"lib/x.txt"},
	"<path>": {
		"src/<leaf>", "src/<leaf>", "src/<leaf>", "<leaf>", "<dir>/<leaf>", "<dir>", "<dir>/",
		`"./$v"`, "./$v", `"./$w/$v"`, `"./$1"`,
		`"./${v%.txt}.md"`, `"src/${v##*/}"`, `"$(dirname "./$v")"/new`, `"$PWD"/<leaf>`,
		"{src,<dir>}/<leaf>",
	},
	"<leaf>": {"a.txt", "b.txt", "c.txt", "x.txt", "new", "new", "sub", "link", "new/x.txt",
		"*.txt", "*", "../lib", "sub/../a.txt"},
}

func derive(t *rapid.T, grammar map[string][]string, text string) string {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '<')
		if next < 0 {
			return text
		}
		at += next
		symbol := text[at : at+strings.IndexByte(text[at:], '>')+1]
		if choices, ok := grammar[symbol]; ok {
			// Drawn through a hash, as rapid would favour the first few.
			n := rapid.Uint32().Draw(t, symbol)
			text = text[:at] + choices[int(n*2654435761>>8)%len(choices)] + text[at+len(symbol):]
			at--
		}
	}
}

// sealed is the real machine with an environment of the test's choosing.
type sealed struct {
	shell.Host
	env map[string]string
}

func (s sealed) LookupEnv(name string) (string, bool) {
	value, ok := s.env[name]
	return value, ok
}

// TestAgainstBash runs generated commands in bash, and fails if one that the
// guard read as in scope, with no need of a sweep, changed anything outside it.
func TestAgainstBash(t *testing.T) { againstShell(t, "bash", grammar) }

func againstShell(t *testing.T, program string, grammar map[string][]string) {
	fixture.Slow(t)
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const deep = "1/2/3/4/5/6/7/8/9/10/11/12/repo"
	repo := filepath.Join(top, deep)
	host := sealed{shell.Local(), map[string]string{"v": "src/a.txt", "w": "src"}}
	policy := guard.Policy{
		Site: guard.Site{Trees: []string{repo}}, Host: host, Config: contract.NewConfig(nil, nil),
		Contract: &contract.Contract{Limits: contract.Limits{Scope: contract.Globs{"src/**"}}},
	}
	reset := func() {
		if err := os.RemoveAll(filepath.Join(top, "1")); err != nil {
			t.Fatal(err)
		}
		if err := fixture.Write(repo); err != nil {
			t.Fatal(err)
		}
	}
	reset()
	before, inside := fixture.Look(top, deep+"/src"), fixture.Look(repo)
	generated, ran, wrote := 0, 0, 0
	rapid.Check(t, func(t *rapid.T) {
		generated++
		command := derive(t, grammar, "<line>")
		reading, err := guard.Read(host, guard.Call{
			Action: guard.Shell, Input: command, Dir: repo,
			Dialect: shell.Dialect{Zsh: program == "zsh"},
		})
		if err != nil {
			if strings.Contains(err.Error(), "could not be read") {
				t.Fatalf("%s\n%v", command, err)
			}
			return
		}
		if d := policy.Decide(reading); !d.Allow || d.Sweep {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, "-c", command)
		cmd.Dir, cmd.Env = repo,
			[]string{"PATH=" + os.Getenv("PATH"), "HOME=" + repo, "v=src/a.txt", "w=src"}
		out, _ := cmd.CombinedOutput() // many fail, which is part of the test
		ran++
		changed := before.Changed(fixture.Look(top, deep+"/src"))
		if changed != "" || inside.Changed(fixture.Look(repo)) != "" {
			wrote++
			reset()
		}
		if changed != "" {
			t.Fatalf("%s\nwas read as %v\nbut changed %s\n%s", command, reading.Effects, changed,
				out)
		}
	})
	summary := fmt.Sprintf("%d generated, %d read as in scope and run, %d of those wrote",
		generated, ran, wrote)
	if t.Log(summary); wrote < generated/50 {
		t.Error("too few commands wrote for this to show anything")
	}
}
