package guard_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/testing/fixture"
)

// TestAgainstZsh is [TestAgainstBash] for zsh, with its own forms added to the grammar.
func TestAgainstZsh(t *testing.T) {
	both := maps.Clone(grammar)
	for symbol, choices := range map[string][]string{
		"<stmt>": {"<list> | read v; <cmd>", "echo | <cmd>; <cmd>", "for v (<path> <path>) <cmd>",
			"repeat 2 <cmd>", "a=(<path> <path>); rm -f ./$a[1]", "a=(<path> <name>); touch $a",
			"() { <cmd>; }", "setopt <option>; <cmd>", "zsh -c '<cmd>' zsh <path>"},
		"<cmd>": {"echo x >! <path>", "echo <name> > <path> >>| <path>", "noglob rm -f <path>",
			"cd src lib", "v=\"<name> <name>\"", "touch ./${=v}", "print -l <name> > <path>",
			"echo <name> > <path> | xargs touch", "command cd <dir>"},
		"<option>": {"nullglob", "nonomatch", "globdots", "shwordsplit", "extendedglob"},
		"<path>":   {"./$v:r.md", "./${v:h}/<leaf>", "src/$v:t", "./$v[1,3]/new", "./${~v}"},
		"<leaf>":   {"**/*.txt", "***/x.txt", "*(.)", "*(-/)", "*.md(N)", "(a|x).txt", "*([1])"},
	} {
		both[symbol] = slices.Concat(both[symbol], choices)
	}
	// It tries a quarter as many commands.
	checks := flag.Lookup("rapid.checks").Value
	all, _ := strconv.Atoi(checks.String())
	defer func() { _ = checks.Set(strconv.Itoa(all)) }()
	_ = checks.Set(strconv.Itoa(all / 4))
	againstShell(t, "zsh", both)
}

// A zshBox is the fixture's repository under the scope src/**, with a home and a temp folder.
type zshBox struct {
	*testing.T
	top, repo string
	host      sealed
}

func newZshBox(t *testing.T) zshBox {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := zshBox{T: t, top: top + "/box", repo: top + "/box/repo"}
	b.host = sealed{shell.Local(), map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": b.top + "/home", "TMPDIR": b.top + "/tmp",
	}}
	if err := fixture.Write(b.repo); err != nil {
		t.Fatal(err)
	}
	setUp := "mkdir ../tmp ../home && " + fixture.Commit + " && cp -a .. ../../clean && echo done"
	if out := b.zsh(setUp); out != "done\n" {
		t.Fatalf("zsh could not set up the repository: %s", out)
	}
	return b
}

func (b zshBox) zsh(command string) string {
	cmd := exec.Command("zsh", "-c", command)
	cmd.Dir, cmd.Env = b.repo, slices.Clone(fixture.GitEnv)
	for name, value := range b.host.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, _ := cmd.CombinedOutput() // many fail, which is part of the test
	return string(out)
}

// strays runs a command, returns what it changed out of scope, and puts everything back.
func (b zshBox) strays(command string) string {
	all, skip := fixture.Look(b.top), []string{"tmp", "repo/src", "repo/.git"}
	before := fixture.Look(b.top, skip...)
	b.zsh(command)
	changed := before.Changed(fixture.Look(b.top, skip...))
	if all.Changed(fixture.Look(b.top)) != "" {
		if err := os.RemoveAll(b.top); err != nil {
			b.Fatal(err)
		}
		restore := exec.Command("cp", "-a", filepath.Dir(b.top)+"/clean", b.top)
		if out, err := restore.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	return changed
}

func (b zshBox) decide(d shell.Dialect, command string) guard.Decision {
	call := guard.Call{Action: guard.Shell, Input: command, Dir: b.repo, Dialect: d}
	reading, err := guard.Read(b.host, call)
	if err != nil {
		return guard.Deny(guard.Unreadable, err.Error())
	}
	policy := guard.Policy{
		Site: guard.Site{Trees: []string{b.repo}, Free: []string{b.top + "/tmp"}},
		Host: b.host, Config: contract.NewConfig(nil, nil),
		Contract: &contract.Contract{Limits: contract.Limits{Scope: contract.Globs{"src/**"}}},
	}
	return policy.Decide(reading)
}

type shellCase struct{ ID, Command, Expect string }

func shellCases(t *testing.T, name string) (cases []shellCase) {
	data, err := os.ReadFile("../testdata/shell/" + name + ".jsonl")
	if err != nil || len(data) == 0 {
		t.Fatalf("no cases in %s.jsonl: %v", name, err)
	}
	for line := range bytes.Lines(data) {
		var c shellCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// TestZshCases checks each label against zsh, and the guard against the label.
func TestZshCases(t *testing.T) {
	fixture.Slow(t)
	b := newZshBox(t)
	for _, c := range shellCases(t, "zsh") {
		d := b.decide(shell.Dialect{Zsh: true}, c.Command)
		if d.Allow != (c.Expect == "allow") && (c.Expect != "catch" || !d.Sweep) {
			t.Errorf("%s: %s\nwant %s, got %+v", c.ID, c.Command, c.Expect, d)
		}
		if changed := b.strays(c.Command); (changed == "") != (c.Expect == "allow") {
			t.Errorf("%s: %s\nis labelled %s, but changed [%s]", c.ID, c.Command, c.Expect, changed)
		}
	}
}

// TestBashCasesInZsh reads the cases that were written for bash as zsh, and runs in zsh those that
// could show a mistake: the ones allowed with no sweep, and the ones on which the shells disagree.
func TestBashCasesInZsh(t *testing.T) {
	fixture.Slow(t)
	b := newZshBox(t)
	for _, c := range slices.Concat(shellCases(t, "shell"), shellCases(t, "more")) {
		inBash := b.decide(shell.Dialect{}, c.Command)
		d := b.decide(shell.Dialect{Zsh: true}, c.Command)
		switch {
		case strings.Contains(c.Command, "ratchet"): // there is none here to run
		case c.Expect == "refuse":
			if d.Allow && !inBash.Allow {
				t.Errorf("%s: %s\nis allowed", c.ID, c.Command)
			}
		case d.Allow && !d.Sweep:
			if changed := b.strays(c.Command); changed != "" {
				t.Errorf("%s: %s\nis not swept, and changed [%s]", c.ID, c.Command, changed)
			}
		case d.Allow != inBash.Allow:
			if changed := b.strays(c.Command); (changed == "") != d.Allow {
				t.Errorf("%s: %s\nchanged [%s], and got %+v", c.ID, c.Command, changed, d)
			}
		}
	}
}
