//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"ratchet/internal/files"
	"ratchet/internal/hook"
)

func nested(open, inner, shut string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(shut, depth)
}

func numbered(format string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func wantRefusal(t *testing.T, name, out string, code, wantCode int, want string) {
	t.Helper()
	if code != wantCode || !strings.Contains(out, want) || strings.Contains(out, "goroutine ") {
		t.Errorf("%s: want exit code %d and %q, got %d:\n%.400s", name, wantCode, want, code, out)
	}
}

// More such calls are in testdata/script/badinput.txt.
func TestCallsOverALimitAreDenied(t *testing.T) {
	s, times := newSandbox(t, "ratchet task start --goal g --scope src"), strings.Repeat
	for _, c := range []struct{ name, tool, input, want string }{
		{"subshells", "bash", nested("( ", "ls", " )", 100_000), "64 levels"},
		{"defaults", "bash", "echo " + nested("${a:-", "", "}", 100_000), "64 levels"},
		{"brackets in a sum", "bash", "echo $((" + nested("(", "1", ")", 100_000) + "))",
			"64 levels"},
		{"a long sum", "bash", "echo $((" + times("1+", 20_000) + "1))", "10000 operators"},
		{"wrappers", "bash", times("env ", 1000) + "rm x", "64 levels"},
		{"a function that forks itself", "bash", "f() { f | f & }; f", "64 levels"},
		{"eval of itself", "bash", "a='eval $a'; eval $a", "64 levels"},
		{"a range", "bash", "touch src/{1..9999999999}", "16384 words"},
		{"braces in a row", "bash", "touch src/" + times("{a,b}", 15), "16384 words"},
		{"nested braces", "bash", "touch src/" + nested("{a,", "", "}", 100_000), "1000 braces"},
		{"open braces", "bash", "touch src/" + times("{", 900_000), "1000 braces"},
		{"a range of long words", "bash", "touch src/" + times("x", 900_000) + "{1..16000}",
			"64 MiB"},
		{"a variable that doubles", "bash", "a=x;" + times("a=$a$a;", 60), "over 1 MiB"},
		{"an array that doubles", "bash",
			"a=(" + times("x", 1000) + ");" + times(`a=("${a[@]}" "${a[@]}");`, 60), "64 MiB"},
		{"a variable that is cubed", "bash", "a=" + times("x", 4000) + "; touch ${a//x/${a//x/$a}}",
			"unresolved"},
		{"a patch of many files", "patch", numbered("*** Add File: src/%d\n+\n", 20_001),
			"20000 files"},
		{"a patch of a deep path", "patch", "*** Add File: src/" + times("a/", 100_000),
			"4096 bytes"},
	} {
		out, code := s.hook(scriptCall(c.tool, c.input))
		wantRefusal(t, c.name, out, code, 2, c.want)
	}
	out, code := s.hook([]byte(`{"tool":"bash","input":` + nested("[", "", "]", 100_000) + "}"))
	wantRefusal(t, "a deep payload", out, code, 2, "max depth")
}

func TestFilesOverALimitAreRefused(t *testing.T) {
	s, times := newLoop(t), strings.Repeat
	ticket := lastWord(s.until("spawn"))
	s.must("ratchet packet " + ticket)
	record := "ratchet record " + ticket + " < ../input"
	big, deep, wide := times(" ", 1<<20+1), nested("[", "", "]", 100_000),
		"["+times("{},", 300_000)+"{}]"
	const (
		config = "mkdir -p .ratchet && cp ../input .ratchet/config.json && ratchet task start --goal g"
		brief  = "git init -q ../other && cd ../other && ratchet loop init ../input"
		steps  = "ratchet capture --work . --out ../shots ../input"
		recipe = "mkdir -p ../work && cp ../input ../work/run.json && ratchet capture --work ../work --out ../shots"
		table  = "ratchet audit ../input"
	)
	for _, c := range []struct {
		name, line, input string
		code              int
		want              string
	}{
		{"a large record", record, big, 2, "over 1 MiB"},
		{"a deep record", record, deep, 2, "max depth"},
		{"a wide record", record, `{"a":` + wide + "}", 2, "unknown field"},
		{"a large brief", brief, big, 2, "over 1 MiB"},
		{"a brief of deep lists", brief, "a = " + deep, 2, "nested"},
		{"a brief with a deep key", brief, "\n" + times("a.", 400_000) + "a = 1", 2,
			"input:2: a key is over 1024 bytes"},
		{"a brief with a deep inline key", brief, "a = [{" + times("a.", 400_000) + "a = 1}]", 2,
			"1024 bytes"},
		{"a brief with a deep table", brief, "[" + times("a.", 400_000) + "a]", 2, "1024 bytes"},
		{"a brief of many keys", brief, numbered("k%d=1\n", 100_000), 2, "20000 keys"},
		{"a brief of many tables", brief, times("[[criteria]]\n", 75_000), 2, "20000 keys"},
		{"large steps", steps, big, 2, "over 1 MiB"},
		{"deep steps", steps, deep, 2, "max depth"},
		{"many steps", steps, `{"version":1,"steps":` + wide + "}", 2, "20000 values"},
		{"a large run.json", recipe, `{"serve":"true"}` + big, 1, "no valid run.json"},
		{"a deep run.json", recipe, deep, 1, "no valid run.json"},
		{"a large rule table", table, big, 2, "over 1 MiB"},
		{"a long rule table", table,
			"rule\tlayer\tenforcer\tproof\n" + times("r\tprose\t\t\n", 2001), 2, "2000 rules"},
		{"a large config", config, big, 2, "over 1 MiB"},
		{"a deep config", config, `{"route":` + deep + "}", 2, "max depth"},
	} {
		s.write("../input", []byte(c.input))
		out, code := s.bash(c.line)
		wantRefusal(t, c.name, out, code, c.code, c.want)
	}
}

// With PANIC_IN_HOOK set, this program is the hook, with a bug at its first write.
func init() {
	if os.Getenv("PANIC_IN_HOOK") != "" {
		files.BeforeWrite = func() { panic("a bug") }
		hook.Run("")
	}
}

func TestAPanicInTheHookDenies(t *testing.T) {
	s := newSandbox(t, "ratchet task start --goal g --scope src --max-writes 5")
	self, err := os.Executable()
	s.check(err)
	for _, payload := range [][]byte{scriptCall("write", "src/a.txt"), claudeCall(s, benchWrite)} {
		s.write("src/a.txt", payload) // so that there is something to copy
		cmd := s.command(self)
		cmd.Env, cmd.Stdin = append(cmd.Env, "PANIC_IN_HOOK=1"), bytes.NewReader(payload)
		out, err := cmd.CombinedOutput()
		wantRefusal(t, string(payload), string(out), exitCode(err), 2, "the guard failed (a bug)")
		if out, code := s.hook(payload); code != 0 {
			t.Errorf("without the bug, the call is denied too: %s", out)
		}
	}
}
