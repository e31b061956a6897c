package seal_test

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/testing/fixture"
	"ratchet/seal"
)

func start(t *testing.T, recipe string, wait time.Duration) *seal.Artifact {
	repo := t.TempDir()
	tree := files.Tree{
		"run.json":       {Data: []byte(recipe)},
		"page":           {Data: []byte("committed")},
		".gitattributes": {Data: []byte("page export-ignore\n")},
	}
	if err := tree.Write(repo); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c",
		"git init -q && git add -A && git commit -qm x && echo dirty > page && touch untracked")
	cmd.Dir, cmd.Env = repo, append(os.Environ(), fixture.GitEnv...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	if _, err := seal.Start(t.Context(), repo, "nonsense", seal.Options{}); err == nil {
		t.Error("a commit that is not there was started")
	}
	a, err := seal.Start(t.Context(), repo, "HEAD",
		seal.Options{BuildTime: time.Minute, StartTime: wait})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Close(); err != nil || files.Exists(a.Folder()) {
			t.Errorf("the export is left: %v", err)
		}
		for i := 0; a.URL != ""; i++ {
			conn, err := net.Dial("tcp", strings.TrimPrefix(a.URL, "http://"))
			if err != nil {
				break
			}
			if _ = conn.Close(); i == 100 {
				t.Fatal("the server is left")
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	return a
}

func expect(t *testing.T, a *seal.Artifact, script string, limit time.Duration, want string) {
	t.Helper()
	r, err := a.Run(t.Context(), []byte(script), limit)
	if got := string(r.Outcome) + ": " + r.Line; err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q\n%s", script, got, err, want, r.Stderr)
	}
}

func TestUnserved(t *testing.T) {
	t.Setenv("SEAL_URL", "http://127.0.0.1:1/elsewhere")
	t.Setenv("SEAL_ROOT", "/elsewhere")
	a := start(t, `{"build": "cp page built; mkdir -p ro/x; chmod 500 ro", "run": "cat built"}`, 0)
	for script, want := range map[string]string{
		`test "$(sh -c "$SEAL_RUN")" = committed && test ! -e untracked -a ! -e .git -a -z "$SEAL_URL" -a "$SEAL_ROOT" = "$PWD"`: "pass: exit code 0",
		"echo 'Traceback: secret'; echo 'Measure: 3 of 4'; echo more; exit 1":                                                    "fail: 3 of 4",
		"\uFEFF#!/usr/bin/env bash\r\n[[ a ]]\r\n":                                                                               "pass: exit code 0",
		"exit 77":         "unrunnable: exit code 77",
		"no-such-program": "unrunnable: exit code 127",
		"./page":          "unrunnable: exit code 126",
	} {
		expect(t, a, script, time.Minute, want)
	}
	expect(t, a, "(sleep 0.3; touch survivor) & sleep 60", 50*time.Millisecond,
		"fail: timed out after 50ms")
	expect(t, a, "sleep 0.6; test ! -e survivor", time.Minute, "pass: exit code 0")
}

func TestServed(t *testing.T) {
	a := start(t, `{"serve": "python3 -m http.server --bind $HOST $PORT & wait"}`, time.Minute)
	expect(t, a, `echo "measure: $(curl -s --noproxy '*' "$SEAL_URL/page")"`, time.Minute,
		"pass: committed")
}

func TestBroken(t *testing.T) {
	for recipe, want := range map[string]string{
		`{"serve": "sleep 60"}`:             "its server never answered",
		`{"build": "exit 3", "run": "x"}`:   "its build failed with exit code 3",
		`{"run": "x", "serve": "likewise"}`: "it has no valid run.json",
	} {
		expect(t, start(t, recipe, 100*time.Millisecond), "true", time.Minute, "unrunnable: "+want)
	}
}
