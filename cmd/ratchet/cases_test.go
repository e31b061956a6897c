package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/testing/fixture"
)

// A sandbox is the fixture's repository, with a home and a temp folder beside it.
type sandbox struct {
	testing.TB
	dir string
}

func newSandbox(t testing.TB, setup string) sandbox {
	s := sandbox{t, t.TempDir()}
	if err := fixture.Write(filepath.Join(s.dir, "repo")); err != nil {
		t.Fatal(err)
	}
	s.must("mkdir ../tmp ../home && " + fixture.Commit + " && ratchet init && " + setup)
	return s
}

func (s sandbox) copy(t testing.TB) sandbox {
	c := sandbox{t, t.TempDir()}
	c.check(run(exec.Command("cp", "-a", s.dir+"/.", c.dir)))
	return c
}

func (s sandbox) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s sandbox) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = filepath.Join(s.dir, "repo")
	cmd.Env = append([]string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "PWD=" + cmd.Dir,
		"HOME=" + filepath.Join(s.dir, "home"), "TMPDIR=" + filepath.Join(s.dir, "tmp"),
		"npm_config_cache=" + filepath.Join(s.dir, "tmp"),
		"npm_config_update_notifier=false", "RATCHET_SYSTEM_ROOT=" + s.dir,
	}, fixture.GitEnv...)
	return cmd
}

func (s sandbox) bash(line string) (string, int) {
	out, err := s.command("bash", "-c", line).CombinedOutput()
	return string(out), exitCode(err)
}

func (s sandbox) must(line string) string {
	s.Helper()
	out, code := s.bash(line)
	if code != 0 {
		s.Fatalf("%s: exit code %d\n%s", line, code, out)
	}
	return out
}

func (s sandbox) hook(payload []byte) (string, int) {
	cmd := s.command(filepath.Join(bin, "ratchet-hook"))
	cmd.Stdin = bytes.NewReader(payload)
	out, err := cmd.CombinedOutput()
	return string(out), exitCode(err)
}

func (s sandbox) outOfScope() fixture.State {
	return fixture.Look(s.dir, "tmp", "repo/src", "repo/.git", "repo/.ratchet")
}

type shellCase struct{ ID, Command, Expect string }

// TestShellCases holds the guard, the sweep and done to testdata/shell.
func TestShellCases(t *testing.T) { eachShellCase(t, shellCase.run) }

func eachShellCase(t *testing.T, run func(shellCase, *testing.T, sandbox)) {
	fixture.Slow(t)
	t.Parallel()
	template := newSandbox(t, `ratchet task start --goal test --scope 'src/**'`)
	for _, name := range []string{"shell", "more"} {
		data, err := os.ReadFile("../../testdata/shell/" + name + ".jsonl")
		if err != nil || len(data) == 0 {
			t.Fatalf("no cases in %s.jsonl: %v", name, err)
		}
		for line := range bytes.Lines(data) {
			var c shellCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			t.Run(name+"/"+c.ID, func(t *testing.T) {
				t.Parallel()
				run(c, t, template.copy(t))
			})
		}
	}
}

func (c shellCase) run(t *testing.T, s sandbox) {
	answer, code := s.hook(scriptCall("bash", c.Command))
	denied := code != 0
	if code != 0 && code != 2 || denied && c.Expect == "allow" ||
		!denied && (c.Expect == "deny" || c.Expect == "refuse") {
		t.Fatalf("%s\nwant %s, got %s", c.Command, c.Expect, answer)
	}
	if c.Expect == "refuse" {
		return
	}
	before := s.outOfScope()
	out, _ := s.bash(c.Command)
	if strings.Contains(out, "command not found") && os.Getenv("CI") == "" {
		t.Skip(out)
	}
	changed := before.Changed(s.outOfScope())
	if (changed == "") != (c.Expect == "allow") {
		t.Fatalf("%s\nis labelled %s, but out of scope it changed [%s]\n%s", c.Command, c.Expect,
			changed, out)
	}
	if denied || changed == "repo/coverage" {
		return // git cannot record an empty folder
	}
	swept, found := s.hook(scriptCall("bash", c.Command, "event=after"))
	if hidden := strings.HasPrefix(c.ID, "done-only"); (found != 0) != (changed != "") && !hidden {
		t.Errorf("%s\nchanged [%s], and the sweep said %s", c.Command, changed, swept)
	}
	if out, refused := s.bash("ratchet done"); (refused != 0) != (changed != "") {
		t.Errorf("%s\nchanged [%s], and done said %s", c.Command, changed, out)
	}
}
