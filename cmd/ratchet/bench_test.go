//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
	"ratchet/internal/testing/sim"
)

const (
	benchWrite = `"tool_name":"Write","tool_input":{"file_path":"%s/src/a.txt","content":"x"}`
	benchShell = `"tool_name":"Bash","tool_input":{"command":"cd %s/src && sed -i 's/foo/bar/' a.txt && grep -n bar *.txt | head -5 > sub/hits.txt"}`
)

func claudeCall(s sandbox, call string) []byte {
	repo := filepath.Join(s.dir, "repo")
	return fmt.Appendf(nil,
		`{"session_id":"s","cwd":%q,"hook_event_name":"PreToolUse","tool_use_id":"1",`+call+`}`,
		repo, repo)
}

// TestHookStartsNoChild gives the hook a PATH on which git leaves a trace.
func TestHookStartsNoChild(t *testing.T) {
	s := newSandbox(t, "ratchet task start --goal g --scope src")
	trace := filepath.Join(s.dir, "trace")
	if err := files.Write(filepath.Join(s.dir, "bin", "git"), []byte("#!/bin/sh\n: > '"+trace+"'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for i, call := range []string{
		benchWrite, benchShell, `"tool_name":"Bash","tool_input":{"command":"make -C %s"}`,
	} {
		cmd := s.command(filepath.Join(bin, "ratchet-hook"))
		cmd.Env, cmd.Stdin = append(cmd.Env, "PATH="+filepath.Join(s.dir, "bin")),
			bytes.NewReader(claudeCall(s, call))
		if out, err := cmd.CombinedOutput(); err != nil || files.Exists(trace) != (i == 2) {
			t.Errorf("%s: %v, git started: %v\n%s", call, err, files.Exists(trace), out)
		}
	}
}

// BenchmarkHook times whole processes, in turn, and reports the medians. It
// includes cc-safety-net if that is on PATH. Run it with .ci/bench.
func BenchmarkHook(b *testing.B) {
	s := newSandbox(b, "ratchet task start --goal g --scope 'src/**'")
	benchHook(b, s, map[string][]byte{
		"write": claudeCall(s, benchWrite),
		"shell": claudeCall(s, benchShell),
		"copy":  claudeCall(s, strings.Replace(benchWrite, "a.txt", "sub/c.txt", 1)),
	})
}

// BenchmarkHookWithBudget is that for a task that counts its writes, which takes a lock and a
// second log.
func BenchmarkHookWithBudget(b *testing.B) {
	s := newSandbox(b, "ratchet task start --goal g --scope 'src/**' --max-writes 1000000")
	benchHook(b, s, map[string][]byte{"write": claudeCall(s, benchWrite)})
}

// BenchmarkHookInRun is that for a builder and an orchestrator, in a run whose
// ledger has over 10,000 lines.
func BenchmarkHookInRun(b *testing.B) {
	s := newLoop(b)
	s.must("ratchet init")
	run, err := loop.Open(s.path(""))
	if err != nil {
		b.Fatal(err)
	}
	run.State.Cap.Rounds = 0
	w := sim.New(run.State.Plan)
	w.Until(func() bool {
		return w.Progress > 10_000 && len(w.Open()) == 1 && len(w.Open()[0].Tickets) == 0
	})
	s.write("gauntlet/log.jsonl", w.Text)
	// The simulated run has no champion on disk, so no command can take a step in it.
	ticket, hook := w.Next(time.Time{}).Steps[0].Ticket, hookstate.Dir(s.path(""))
	err = errors.Join(
		hook.Publish(roles.Roster{Running: true, Sealed: []string{"brief/halves.sh"},
			Tickets: []roles.Ticket{{ID: ticket, Role: roles.Builder}}}),
		hook.SetOwner(hookstate.Note{Session: "s"}),
		hook.Bind(hookstate.Note{Session: "s", Agent: "b"}, roles.Ticket{ID: ticket}),
		fixture.Write(filepath.Join(s.path(layout.Tickets), ticket, "tree")))
	if err != nil {
		b.Fatal(err)
	}
	builder := func(call string) []byte {
		return claudeCall(s,
			`"agent_id":"b",`+strings.Replace(call, "%s", "%s/.ratchet/tickets/"+ticket+"/tree", 1))
	}
	benchHook(b, s, map[string][]byte{
		"write": builder(benchWrite), "shell": builder(benchShell),
		"orchestrator": claudeCall(s,
			`"tool_name":"Bash","tool_input":{"command":"cd %s && ratchet next"}`),
	})
}

// installCopies returns the paths of an empty Go program and of the hook.
func installCopies(s sandbox) (empty, hook string) {
	empty = filepath.Join(s.dir, "empty")
	build := exec.Command("go", "build", "-o", empty, empty+".go")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err := os.WriteFile(empty+".go", []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		s.Fatal(err)
	}
	if out, err := build.CombinedOutput(); err != nil {
		s.Fatal(err, string(out))
	}
	// Both are copied, as by an installer. Straight from the linker, a program is
	// in the page cache in small pieces, and pays for that at every start.
	s.must(fmt.Sprintf("mkdir ../bin && cp ../empty %q ../bin", filepath.Join(bin, "ratchet-hook")))
	return filepath.Join(s.dir, "bin", "empty"), filepath.Join(s.dir, "bin", "ratchet-hook")
}

func benchHook(b *testing.B, s sandbox, payloads map[string][]byte) {
	empty, hook := installCopies(s)
	peer, _ := exec.LookPath("cc-safety-net")
	for name, payload := range payloads {
		b.Run(name, func(b *testing.B) {
			logged := eventCount(s)
			var empties, hooks, peers []time.Duration
			for i := 0; b.Loop(); i++ {
				if name == "copy" { // content that no checkpoint has yet
					s.write("src/sub/c.txt", bytes.Repeat(fmt.Appendln(nil, time.Now()), 200))
				}
				// a repeated id would cost no budget
				id := fmt.Appendf(nil, `"tool_use_id":"%s-%d"`, name, i)
				payload := bytes.Replace(payload, []byte(`"tool_use_id":"1"`), id, 1)
				empties, hooks = append(empties, timed(s, payload, empty)),
					append(hooks, timed(s, payload, hook))
				if peer != "" && i%20 == 0 {
					peers = append(peers, timed(s, payload, peer, "hook", "--coding-cli"))
				}
			}
			if logged = eventCount(s) - logged; logged != len(hooks) {
				b.Fatalf("%d calls left %d events", len(hooks), logged)
			}
			b.ReportMetric(median(hooks), "ns/op")
			b.ReportMetric(median(empties), "empty-ns")
			b.ReportMetric(median(hooks)/median(empties), "x-empty")
			if peer != "" {
				b.ReportMetric(median(peers)/median(hooks), "x-faster-than-peer")
			}
			if mb, ok := peakMemory(s, payload, hook); ok {
				b.ReportMetric(mb, "MB-resident")
			}
		})
	}
}

func eventCount(s sandbox) int {
	return strings.Count(s.must("find .ratchet -name events.jsonl -exec cat {} +"), "\n")
}

func timed(s sandbox, payload []byte, argv ...string) time.Duration {
	// A pipe that is already full, so that no goroutine of ours is timed with it.
	r, w, err := os.Pipe()
	if err != nil {
		s.Fatal(err)
	}
	defer r.Close()
	if _, err := w.Write(payload); err != nil || w.Close() != nil {
		s.Fatal(err)
	}
	cmd := s.command(argv...)
	cmd.Stdin, cmd.Env = r, append(cmd.Env, "CLAUDE_PROJECT_DIR="+cmd.Dir)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		s.Fatal(argv, err)
	}
	return time.Since(start)
}

// peakMemory asks GNU time, since a child of this process inherits our own peak.
func peakMemory(s sandbox, payload []byte, argv ...string) (mb float64, ok bool) {
	cmd := s.command(append([]string{"time", "-f", "%M"}, argv...)...)
	cmd.Stdin = bytes.NewReader(payload)
	var out strings.Builder
	cmd.Stderr = &out
	_ = cmd.Run() // without GNU time, there is no figure
	_, err := fmt.Sscan(out.String(), &mb)
	return mb / 1024, err == nil
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkNext times the whole `ratchet next` process on long ledgers. Each
// round has twelve criteria, and citations of thirty words.
func BenchmarkNext(b *testing.B) {
	for _, rounds := range []int{100, 1000} {
		b.Run(fmt.Sprint(rounds), func(b *testing.B) {
			s := newLoop(b)
			s.must(`rm -r gauntlet; for i in 1 2 3 4 5 6 7 8; do
				printf '[[criteria]]\nid = "c%s"\ntext = "t"\nmeasure = "m"\n' $i >> brief/BRIEF.toml; done; ratchet loop init brief/BRIEF.toml`)
			run, err := loop.Open(s.path(""))
			if err != nil {
				b.Fatal(err)
			}
			run.State.Cap.Rounds = rounds + 1
			w := sim.New(run.State.Plan)
			w.Behave = func(_ *state.Ticket, c *sim.Conduct) { c.WordsPerCite, c.Dollars = 30, 1 }
			w.Until(func() bool { return len(w.Rounds) > rounds })
			s.write("gauntlet/log.jsonl", w.Text)
			s.must("rm -r ../home/.local")
			if err := files.Write(s.path("gauntlet/champions/champion.bundle"), nil, 0o600); err != nil {
				b.Fatal(err)
			}
			ratchet := filepath.Join(bin, "ratchet")
			var times []time.Duration
			for b.Loop() {
				times = append(times, timed(s, nil, ratchet, "next"))
			}
			b.ReportMetric(median(times), "ns/op")
			b.ReportMetric(float64(len(w.Text))/(1<<20), "MB-ledger")
			if mb, ok := peakMemory(s, nil, ratchet, "next"); ok {
				b.ReportMetric(mb, "MB-resident")
			}
		})
	}
}
