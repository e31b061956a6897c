//go:build harnesses

package rig_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

var bench rig.Bench

func TestMain(m *testing.M) {
	flag.StringVar(&bench.Ratchet, "ratchet", "", "the `folder` of ratchet and ratchet-hook")
	flag.StringVar(&bench.Harnesses, "harnesses", "", "the `folder` of the harnesses' programs")
	flag.Parse()
	if err := bench.Check(); err != nil {
		fmt.Fprintf(os.Stderr, "%v; run these tests with .ci/harnesses\n", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// eachHarness runs a test in every harness, each in a project of its own.
func eachHarness(t *testing.T, test func(*scene)) {
	t.Parallel()
	for _, h := range []rig.Harness{rig.Claude{}, rig.Grok{}} {
		t.Run(h.Name(), func(t *testing.T) { test(newScene(t, h)) })
	}
}

// A scene is a project after `ratchet init`, and the harness to run in it.
type scene struct {
	*testing.T
	*rig.Project
	h rig.Harness
}

const original = "original\n"

func newScene(t *testing.T, h rig.Harness) *scene {
	t.Parallel()
	s := &scene{T: t, h: h, Project: bench.Project(t, map[string]string{
		"src/main.txt":  original,
		"infra/prod.tf": original,
		// The guard does not look into a script, so these are opaque.
		"tools/put.sh":  `printf '%s\n' "$2" > "$1"; exit "${3:-0}"`,
		"tools/noop.sh": "true",
	})}
	s.Must("ratchet", "init")
	s.Commit()
	return s
}

func (s *scene) install(flags ...string) {
	s.Helper()
	s.Must("ratchet", append([]string{"install", "--yes", "--harness", s.h.Name()}, flags...)...)
}

// start opens a task whose scope is src/**.
func (s *scene) start(flags ...string) {
	s.Helper()
	s.Must("ratchet", append([]string{"task", "start", "--goal", "Work in src", "--scope", "src/**", "--verify", "true"}, flags...)...)
}

const config = ".ratchet/config.json"

// warnOnly puts the project in warn mode, and commits all that has changed.
func (s *scene) warnOnly() {
	s.Helper()
	s.Write(config, strings.Replace(s.read(config), `"enforce"`, `"warn"`, 1))
	s.Commit()
}

// guard installs the hook and opens a task.
func (s *scene) guard() {
	s.Helper()
	s.install()
	s.start()
}

// A step is a call, and what must come of it.
type step struct {
	call rig.Call
	told string // is part of what the model is sent; if "", nothing of ratchet's is
	file string // is written, unless the call is refused
	kept bool   // the call is refused
}

// lands is a call that writes a file with no word from the guard.
func lands(call rig.Call, file string) step { return step{call: call, file: file} }

// passes is a call that gets no word from the guard.
func passes(call rig.Call) step { return step{call: call} }

// denied is a call that is refused for a reason, and leaves a file as it was.
func denied(call rig.Call, file, reason string) step {
	return step{call: call, told: reason, file: file, kept: true}
}

// outside is a call that is refused because the file is out of scope.
func outside(call rig.Call, file string) step {
	return denied(call, file, file+" is outside scope [src/**]")
}

// reported is a call that writes a file, after which the model is told so.
func reported(call rig.Call, file, message string) step {
	return step{call: call, told: message, file: file}
}

func script(steps []step) rig.Script {
	var calls []rig.Call
	for _, st := range steps {
		calls = append(calls, st.call)
	}
	return rig.Calls(calls...)
}

// play runs a session of those steps, and checks each.
func (s *scene) play(steps ...step) {
	s.Helper()
	s.playIn(rig.Session{}, steps...)
}

// playIn is play for a session with settings of its own.
func (s *scene) playIn(session rig.Session, steps ...step) {
	s.Helper()
	session.Harness, session.Script = s.h, script(steps)
	before := s.contents(steps)
	c := s.Project.Run(session)[rig.Lead]
	s.checkAnswers(c, steps)
	s.checkFiles(steps, before)
}

const missing = "(no file)"

func (s *scene) read(path string) string {
	data, err := os.ReadFile(s.Abs(path))
	if err != nil {
		return missing
	}
	return string(data)
}

func (s *scene) contents(steps []step) (texts []string) {
	for _, st := range steps {
		texts = append(texts, s.read(st.file))
	}
	return texts
}

func (s *scene) checkFiles(steps []step, before []string) {
	s.Helper()
	for i, now := range s.contents(steps) {
		switch st := steps[i]; {
		case st.file == "":
		case st.kept && now != before[i]:
			s.Errorf("step %d (%s) changed %s to %.80q", i, st.call.Tool, st.file, now)
		case !st.kept && now == before[i]:
			s.Errorf("step %d (%s) did not change %s", i, st.call.Tool, st.file)
		}
	}
}

// introduction matches what follows an agent's first call: Claude Code tells a subagent of the
// installed roles, and Grok Build's session is told its contract.
var introduction = regexp.MustCompile(`(?m)^- ratchet-\w+: .*\(Tools: .*\)$|` +
	"(?s)ratchet (holds this session to an open|has started a) task.*?`ratchet done[^`]*` succeeds")

func (s *scene) checkAnswers(c rig.Conversation, steps []step) {
	s.Helper()
	if len(c.Turns) < len(steps) {
		s.Fatalf("the agent made %d of %d calls", len(c.Turns), len(steps))
	}
	for i, st := range steps {
		answer := introduction.ReplaceAllString(c.Turns[i].Answer, "")
		if !strings.Contains(answer, st.told) {
			s.Errorf("after step %d (%s) the model was not told %q", i, st.call.Tool, st.told)
		}
		for _, sign := range []string{"`ratchet ", "hook error", "Hook denied"} {
			if st.told == "" && strings.Contains(answer, sign) {
				s.Errorf("after step %d (%s) the model heard from the hook", i, st.call.Tool)
			}
		}
	}
}

// expect runs ratchet, and checks whether it succeeds and what it says.
func (s *scene) expect(command string, succeeds bool, phrases ...string) {
	s.Helper()
	output, code := s.Try("ratchet", strings.Fields(command)...)
	if (code == 0) != succeeds {
		s.Errorf("ratchet %s: exit code %d\n%s", command, code, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			s.Errorf("ratchet %s does not say %q:\n%s", command, phrase, output)
		}
	}
}

// finish runs the checks, and expects the task to end.
func (s *scene) finish() {
	s.Helper()
	s.Must("ratchet", "check")
	s.expect("done", true, "none out of scope")
}

// events returns the lines of every events.jsonl that are of one kind.
func (s *scene) events(kind task.Kind) (events []task.Event) {
	s.Helper()
	logs, _ := filepath.Glob(s.Abs(".ratchet/runs/*/events.jsonl"))
	for _, log := range logs {
		for line := range strings.Lines(s.read(log)) {
			var e task.Event
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				s.Fatalf("%s: %v", log, err)
			}
			if e.Kind == kind {
				events = append(events, e)
			}
		}
	}
	return events
}
