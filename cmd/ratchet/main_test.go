package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ratchet/internal/browser"
	"ratchet/internal/fence"
	"ratchet/internal/jsonx"
	"ratchet/internal/testing/fixture"
	"ratchet/schemas"
)

// bin holds both programs, built as they are released.
var bin string

func TestMain(m *testing.M) {
	if at, armed := os.LookupEnv("KILL_AT"); armed {
		runUntilKilled(at)
	}
	flag.Parse()
	if *release != "" {
		bin = *release
		os.Exit(m.Run())
	}
	var err error
	if bin, err = os.MkdirTemp("", "ratchet-bin-"); err == nil {
		build := exec.Command("go", "build", "-o", bin, "ratchet/cmd/...")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

// TestScripts runs testdata/script. Each script starts in $WORK with a home and
// a temp folder of its own. It has the conditions [browser] and [fence], and these commands
// besides the usual ones:
//
//	fixture            make the repository of internal/testing/fixture at $WORK/repo, go there, and run ratchet init
//	exits N CMD...     exec, and require that exit code
//	allow TOOL INPUT   send a call to the guard and require that answer; more arguments are KEY=VALUE of the payload
//	deny TOOL INPUT
//	agent COMMAND      run a shell line between the two hooks; stdout is the sweep's answer, and $WORK/said its own
//	fenced COMMAND     the same, with the line run as a harness's wrapper runs it
//	under COMMAND      run a shell line with `ratchet exec`, and no hook
//	begin COMMAND      send only the hook before a shell line, which must be allowed
//	end COMMAND        send only the hook after it
//	payload FILE       write a captured payload, moved to this repository, to $WORK/payload.json
//	valid SCHEMA GLOB  require that the files, or each line of a .jsonl, fit a schema
//	same DIR           the first time, remember the folder; after that, require that it is unchanged
//	looprepo [TIER]    make the loop demo's repository at $WORK/repo, and go there
//	steered            the same with testdata/steered, whose agent.sh says how to steer it
//	played TIER        copy the tier's finished demo to $WORK, and go to its repository; stdout is the demo's
//	until REGEXP       do what `ratchet next` says until a command matches; $T is then its last word
//	as WHO ...         act in a harness, through the hook; see cmdAs
func TestScripts(t *testing.T) { runScripts(t, "script", "") }

// TestHooked runs testdata/hooked, with the payloads of each harness in turn.
func TestHooked(t *testing.T) {
	t.Parallel()
	t.Run("claude", func(t *testing.T) { runScripts(t, "hooked", "claude") })
	t.Run("grok", func(t *testing.T) {
		fixture.Slow(t)
		runScripts(t, "hooked", "grok")
	})
}

func runScripts(t *testing.T, dir, harness string) {
	t.Parallel()
	payloads, err := filepath.Abs("../../testdata/payloads")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "../../testdata/" + dir,
		RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			switch name {
			case "browser":
				return fixture.HasBrowser(), nil
			case "fence":
				return hasFence(), nil
			}
			return false, fmt.Errorf("there is no condition %q", name)
		},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, fixture.GitEnv...)
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("BIN", bin)
			env.Setenv(browser.Setting, os.Getenv(browser.Setting))
			env.Setenv("HARNESS", harness)
			env.Setenv("PAYLOADS", payloads)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("RATCHET_SYSTEM_ROOT", filepath.Join(env.WorkDir, "system"))
			env.Values[fixtureKey{}] = map[string]fixture.State{}
			return os.Mkdir(env.Getenv("HOME"), 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fixture":  cmdFixture,
			"exits":    cmdExits,
			"agent":    cmdAgent,
			"fenced":   cmdFenced,
			"under":    cmdUnder,
			"begin":    cmdBegin,
			"end":      cmdEnd,
			"payload":  cmdPayload,
			"valid":    cmdValid,
			"same":     cmdSame,
			"steered":  cmdSteered,
			"looprepo": cmdLoopRepo, "played": cmdPlayed, "until": cmdUntil, "as": cmdAs,
			"allow": func(ts *testscript.TestScript, _ bool, args []string) { ask(ts, 0, args...) },
			"deny":  func(ts *testscript.TestScript, _ bool, args []string) { ask(ts, 2, args...) },
		},
	})
}

type fixtureKey struct{}

func cmdFixture(ts *testscript.TestScript, _ bool, _ []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "repo")
	ts.Check(fixture.Write(dir))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-c", fixture.Commit+" && ratchet init"))
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // exec returns it unwrapped
		return exit.ExitCode()
	}
	return -1
}

func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitCode(ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
	if strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("a stack trace was printed")
	}
}

func scriptCall(tool, input string, more ...string) []byte {
	key := map[string]string{"bash": "command", "patch": "patch"}[tool]
	if key == "" {
		key = "path"
	}
	call := map[string]any{"tool": tool, "input": map[string]string{key: input}}
	for _, pair := range more {
		name, value, _ := strings.Cut(pair, "=")
		call[name] = value
	}
	return jsonx.EncodeLine(call)
}

func send(ts *testscript.TestScript, call []byte) int {
	path := filepath.Join(ts.Getenv("TMPDIR"), "call.json")
	ts.Check(os.WriteFile(path, call, 0o600))
	code := exitCode(ts.Exec("sh", "-c", `ratchet-hook < "$0"`, path))
	ts.Check(schemas.Validate("decision", []byte(ts.ReadFile("stdout"))))
	return code
}

func ask(ts *testscript.TestScript, want int, args ...string) {
	if got := send(ts, scriptCall(args[0], args[1], args[2:]...)); got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

func cmdAgent(ts *testscript.TestScript, neg bool, args []string) {
	cmdBegin(ts, false, args)
	_ = ts.Exec("bash", "-c", "{ "+args[0]+"\n} > $WORK/said 2>&1") // it is swept however it ends
	cmdEnd(ts, neg, args)
}

func cmdFenced(ts *testscript.TestScript, neg bool, args []string) {
	cmdBegin(ts, false, args)
	session := ""
	if len(args) > 1 {
		session = strings.TrimPrefix(args[1], "session_id=")
	}
	_ = ts.Exec("sh", "-c", `PI_SESSION_ID=$1 ratchet-hook shell pi "" bash -c "$0" > $WORK/said 2>&1`,
		args[0], session)
	cmdEnd(ts, neg, args)
}

func cmdUnder(ts *testscript.TestScript, neg bool, args []string) {
	if err := ts.Exec("ratchet", "exec", "--", "bash", "-c", args[0]); (err != nil) != neg {
		ts.Fatalf("it ended with the error %v", err)
	}
}

// hasFence reports whether to run the tests that need the fence. In CI they run, and fail, without it.
func hasFence() bool { return os.Getenv("CI") != "" || fence.Available() == nil }

func needFence(t testing.TB) {
	if !hasFence() {
		t.Skip("this machine can have no fence")
	}
}

func cmdBegin(ts *testscript.TestScript, _ bool, args []string) {
	ask(ts, 0, append([]string{"bash"}, args...)...)
}

func cmdEnd(ts *testscript.TestScript, neg bool, args []string) {
	if code := send(ts, scriptCall("bash", args[0], append(args[1:], "event=after")...)); (code != 0) != neg {
		ts.Fatalf("the sweep's exit code is %d", code)
	}
}

func cmdPayload(ts *testscript.TestScript, _ bool, args []string) {
	data, err := os.ReadFile(filepath.Join(ts.Getenv("PAYLOADS"), args[0]))
	ts.Check(err)
	data = bytes.ReplaceAll(data, []byte(`"/repo`),
		[]byte(`"`+filepath.Join(ts.Getenv("WORK"), "repo")))
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "payload.json"), data, 0o600))
}

func cmdValid(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[1]))
	if ts.Check(err); len(paths) == 0 {
		ts.Fatalf("no file matches %s", args[1])
	}
	for _, path := range paths {
		records := []string{ts.ReadFile(path)}
		if strings.HasSuffix(path, ".jsonl") {
			records = strings.Split(strings.TrimSuffix(records[0], "\n"), "\n")
		}
		for _, record := range records {
			ts.Check(schemas.Validate(args[0], []byte(record)))
		}
	}
}

func cmdSame(ts *testscript.TestScript, _ bool, args []string) {
	states, _ := ts.Value(fixtureKey{}).(map[string]fixture.State)
	dir := ts.MkAbs(args[0])
	now := fixture.Look(dir)
	if before, ok := states[dir]; !ok {
		states[dir] = now
	} else if changed := before.Changed(now); changed != "" {
		ts.Fatalf("changed: %s", changed)
	}
}
