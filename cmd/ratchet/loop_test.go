package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ratchet/adjudicate"
	"ratchet/internal/demo"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
)

const commitAll = "git init -q -b main --template= && git add -A && git commit -qm start"

func writeLoopRepo(dir string, tier state.Name) error {
	tree := files.Tree{}
	for name, text := range demo.LoopFiles(tier) {
		tree[name] = files.File{Data: []byte(text)}
	}
	return tree.Write(dir)
}

func cmdLoopRepo(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "repo")
	ts.Check(writeLoopRepo(dir, state.Name(append(args, "duel")[0])))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-c", commitAll))
}

// driveUntil does what `ratchet next` says until a command matches, and returns that.
func driveUntil(pattern, dir string, run func(line string)) string {
	wanted := regexp.MustCompile(pattern)
	for range 500 {
		r, err := loop.Open(dir)
		if err == nil {
			err = r.Fault
		}
		if err != nil {
			panic(err)
		}
		steps := r.Next().Steps
		for _, step := range steps {
			if wanted.MatchString(step.Command) {
				return step.Command
			}
		}
		run(steps[0].Command + " || test $? = 1")
	}
	panic("no step matched " + pattern)
}

func lastWord(command string) string { return command[strings.LastIndexByte(command, ' ')+1:] }

func cmdUntil(ts *testscript.TestScript, _ bool, args []string) {
	run := func(line string) { ts.Check(ts.Exec("sh", "-c", line)) }
	ts.Setenv("T", lastWord(driveUntil(args[0], ts.MkAbs("."), run)))
}

func newLoop(t testing.TB) sandbox {
	s := sandbox{t, t.TempDir()}
	if err := writeLoopRepo(filepath.Join(s.dir, "repo"), state.Duel); err != nil {
		t.Fatal(err)
	}
	s.must("mkdir ../tmp ../home && " + commitAll + " && ratchet loop init brief/BRIEF.toml")
	return s
}

func (s sandbox) until(pattern string) string {
	return driveUntil(pattern, s.path(""), func(line string) { s.must(line) })
}

func (s sandbox) path(name string) string { return filepath.Join(s.dir, "repo", name) }

func (s sandbox) read(name string) []byte {
	data, err := os.ReadFile(s.path(name))
	if err != nil {
		s.Fatal(err)
	}
	return data
}

func (s sandbox) write(name string, data []byte) {
	if err := os.WriteFile(s.path(name), data, 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s sandbox) report() (r report.Report) {
	if err := json.Unmarshal([]byte(s.must("ratchet report --json")), &r); err != nil {
		s.Fatal(err)
	}
	return r
}

// runUntilKilled is this test binary acting as ratchet. It kills itself at the
// nth write of one command, where at is like "record:3".
func runUntilKilled(at string) {
	command, number, _ := strings.Cut(at, ":")
	n, _ := strconv.Atoi(number)
	files.BeforeWrite = func() {
		if n--; n == 0 && os.Args[1] == command {
			_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), "killed"), nil, 0o600)
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	}
	main()
	os.Exit(0)
}

// TestKilledAtEveryWrite goes through a promotion. Each kill is in a copy of the
// run at another path, so it also shows that a copied run resumes.
func TestKilledAtEveryWrite(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	self, _ := os.Executable()
	s := newLoop(t)
	for i, pattern := range []string{
		"builder", "preparer", "preparer", "preparer", "critic", "slate", "judge", "promote",
	} {
		command := s.until(pattern)
		before, line, victim := s.copy(t), self+" "+lastWord(command), lastWord(command)
		if strings.HasPrefix(command, "ratchet spawn") {
			victim, line = "record", fmt.Sprintf("RATCHET_PROMPT='%s' %s demo agent",
				state.SpawnText(lastWord(command)), self)
		}
		t.Run(fmt.Sprint(i, pattern), func(t *testing.T) {
			t.Parallel()
			n := 1
			for killAndResume(before.copy(t), fmt.Sprintf("KILL_AT=%s:%d %s", victim, n, line),
				pattern) {
				n++
			}
			if t.Logf("killed at %d writes", n-1); n < 3 {
				t.Error("too few writes were tried")
			}
		})
		s.must(command)
	}
}

func killAndResume(s sandbox, line, pattern string) (killed bool) {
	s.bash(line)
	if !files.Exists(filepath.Join(s.dir, "home", "killed")) {
		return false
	}
	finished := s.read("gauntlet/log.jsonl")
	s.must("ratchet verify && ratchet loop resume")
	if next := s.must("ratchet next"); strings.Contains(next, pattern) {
		s.must(s.until(pattern))
	}
	s.must("ratchet verify")
	left, _ := os.ReadDir(filepath.Join(s.dir, "tmp"))
	r := s.report()
	if !bytes.HasPrefix(s.read("gauntlet/log.jsonl"), finished) || len(left) > 0 ||
		files.Exists(s.path("gauntlet/PENDING")) || len(r.Dead) > 0 {
		s.Fatalf("%s: a line is lost, or something is left: %v, %v", line, left, r.Dead)
	}
	if pattern == "promote" {
		want := r.Rounds[1].Candidates[0].Commit
		refs := s.must("git for-each-ref refs/ratchet/*/champions/1; git worktree list | wc -l")
		if r.Champion.Commit != want || !strings.HasPrefix(refs, want) ||
			!strings.HasSuffix(refs, "1\n") ||
			!bytes.Contains(s.read("gauntlet/HANDOVER.md"), []byte(want)) {
			s.Fatalf("%s: the champion is %+v, and git has %s", line, r.Champion, refs)
		}
	}
	return true
}

// TestJudges has a preparer that leaks all it can, and four judges that record at once.
func TestJudges(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	s := newLoop(t)
	s.until("promote")
	builder := lastWord(s.until("builder"))
	preparer := lastWord(s.until("preparer"))
	r := s.report()
	challenger := r.Rounds[1].Candidates[0]
	s.must("ratchet packet " + preparer)
	s.write(".ratchet/tickets/"+preparer+"/leak.sh", fmt.Appendf(nil,
		`exec > "$CAPTURE_DIR/of-%.7s"; pwd; date; date +%%s; date -u +%%FT%%TZ; ls -l scale.sh; echo $CAPTURE_DIR %s %s %s '%s' %s`,
		challenger.Commit, challenger.Commit, r.Champion.Commit[:9], builder, challenger.Direction,
		s.path("x")))
	s.must(`echo '{"script": "leak.sh"}' | ratchet record ` + preparer)
	s.until("judge")

	var key slate.PackKey
	if err := jsonx.Decode(s.read("gauntlet/keys/pack-0.0-pack.json"), &key); err != nil {
		t.Fatal(err)
	}
	hash := func(folder string, n int) string {
		tree, err := files.ReadTree(s.path(fmt.Sprint(folder, "/", n+1)))
		s.check(err)
		return tree.Hash()
	}
	defects := map[string]bool{}
	for i, item := range key.Items {
		defects[hash(layout.Packs+"/0.0-pack", i)] = item.Kind == adjudicate.Defect || defects[hash(layout.Packs+"/0.0-pack", i)]
	}
	for ticket := range strings.FieldsSeq(s.must("ratchet next | sed -n 's/^ratchet spawn //p'")) {
		s.must("ratchet packet " + ticket)
		var ratings []adjudicate.Rating
		for i := range key.Items {
			isDefect := defects[hash(layout.Tickets+"/"+ticket+"/calibration", i)]
			ratings = append(ratings, map[bool]adjudicate.Rating{true: "Worse", false: "EQUAL"}[isDefect])
		}
		s.write("../ratings-"+ticket, jsonx.Encode(state.CalibrationBody{Ratings: ratings}))
	}
	// Each later record is the example that ends the packet before, filled in.
	shown := s.must(`example() { sed -n '/^ratchet record/,/^EOF/p' "$1" | sed '1d;$d;s/[<>]//g'; }
		visit() { sed 's|"states": \[|&{"state": "'$1'", "entered": true, "evidence": "e"}|'; }
		for t in $(ratchet next | sed -n 's/^ratchet wait //p'); do (
			ratchet packet $t > ../$t.1 && ratchet record $t < ../ratings-$t > ../$t.2 && test ! -e .ratchet/tickets/$t/slate &&
			! sed -n '/^{"expect/,/^]}/p' ../$t.2 | ratchet record $t 2> ../$t.refused && grep -q "must_show: is still the example" ../$t.refused &&
			example ../$t.2 | ratchet record $t > ../$t.3 &&
			! example ../$t.3 | visit lost/pointer/invalid/after-reset | ratchet record $t 2> ../$t.refused &&
			example ../$t.3 | visit main/pointer/invalid/after-reset | ratchet record $t > ../$t.4
		) & done; wait; cat ../judge-*`)
	if next := s.must("ratchet next"); strings.Count(shown, "takes no more") != 4 ||
		!strings.HasSuffix(next, "adjudicate --round\n") {
		t.Fatalf("a record was lost:\n%s\n%s", next, shown)
	}
	if early := s.must("ratchet report --json; cat gauntlet/HANDOVER.md"); strings.Contains(early, "prefers\": \"neither") || strings.Contains(early, "A/FILE") {
		t.Errorf("a ballot is shown before the verdict:\n%s", early)
	}
	if entered := s.report().Coverage.Entered; !slices.Contains(entered, "main/pointer/invalid/after-reset") {
		t.Errorf("the judges' state is not among %v", entered)
	}
	slates, _ := filepath.Glob(s.path(".ratchet/tickets/judge-*"))
	evidence := ""
	for _, dir := range slates {
		evidence += fmt.Sprint(fixture.Look(dir))
	}
	times := s.must("find .ratchet/tickets/judge-*/slate -newermt 2000-01-02")
	leaks := regexp.MustCompile(strings.Join([]string{
		challenger.Commit[:7], r.Champion.Commit[:7], builder, challenger.Direction,
		"ratchet-export", `\d\d:\d\d`, `\b\d{10}\b`, "gauntlet", r.Rounds[1].Gap,
	}, "|"))
	shown = regexp.MustCompile(regexp.QuoteMeta(s.dir)+`|judge-\w+`).ReplaceAllString(shown, "")
	if leak := leaks.FindString(shown + evidence); leak != "" || times != "" ||
		strings.Contains(evidence, s.dir) || !strings.Contains(evidence, "[commit]") {
		t.Errorf("a judge can see %q %s in:\n%s", leak, times, evidence)
	}
	if out := s.must("ratchet adjudicate --round && ratchet verify"); !strings.Contains(out, "of 4 seated judges") {
		t.Error(out)
	}
}

func TestSlateKeepsATimeThatTheWorkStates(t *testing.T) {
	t.Parallel()
	s := newLoop(t)
	builder := lastWord(s.until("builder"))
	hours := "Open until " + time.Now().Format(time.DateOnly) + " 17:00\n"
	s.must("ratchet packet " + builder)
	s.write(".ratchet/tickets/"+builder+"/tree/hours.txt", []byte(hours))
	s.must(`cd .ratchet/tickets/` + builder + ` && cp bar/* tree && git -C tree add -A && git -C tree commit -qm hours && echo seen > seen &&
		echo '{"commit": "HEAD", "direction": "hours", "capture": "seen"}' | ratchet record ` + builder)
	preparer := lastWord(s.until("preparer"))
	s.must("ratchet packet " + preparer)
	s.write(".ratchet/tickets/"+preparer+"/show.sh", []byte("cat hours.txt"))
	s.must(`echo '{"script": "show.sh"}' | ratchet record ` + preparer)
	s.must(s.until("slate"))
	if evidence := s.must("cat gauntlet/rounds/0/evidence/*/output.txt"); !strings.Contains(evidence, hours) {
		t.Errorf("the evidence is:\n%s", evidence)
	}
}

func TestVerifyFindsEveryAlteration(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	s := newLoop(t)
	s.must(s.until("promote"))
	s.must(s.until("promote"))
	const log = "gauntlet/log.jsonl"
	whole := s.read(log)
	lines := slices.Collect(bytes.Lines(whole))
	try := func(name string, data []byte, want string) {
		t.Helper()
		was := s.read(name)
		s.write(name, data)
		if out, code := s.bash("ratchet verify"); code != 3 || !strings.Contains(out, want) {
			t.Errorf("%s: exit code %d, want 3 and %q in:\n%s", name, code, want, out)
		}
		s.write(name, was)
	}
	for i, line := range lines {
		where := fmt.Sprintf("line %d", i+1)
		with := func(end int, others ...[]byte) []byte {
			return bytes.Join(slices.Concat(lines[:i], others, lines[end:]), nil)
		}
		try(log, with(i+1, bytes.Replace(line, []byte(`"data":{`), []byte(`"data":{ `), 1)), where)
		try(log, with(i+1), where)
		if i+1 < len(lines) {
			try(log, with(i+2, lines[i+1], line), where)
		}
	}
	try(log, bytes.Join(lines[:9], nil), "tail was cut off")
	for _, pattern := range []string{
		"criteria.md", "sealed/halves/body", "sealed/halves/criterion.toml", "bar/scale.sh",
		"champions/*/*", "keys/*",
		"packs/*/1/table.txt", "rounds/*/capture.sh", "rounds/*/evidence/*/table.txt",
	} {
		paths, _ := filepath.Glob(s.path("gauntlet/" + pattern))
		if len(paths) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			name, _ := files.Under(s.path(""), path)
			try(name, append(s.read(name), '\n'), "gauntlet/"+strings.Split(pattern, "/")[0])
		}
	}
	s.write(log, append(whole, lines[3][:40]...))
	before := fixture.Look(s.dir)
	if out := s.must("ratchet verify"); !strings.Contains(out, "cut short by a crash") ||
		before.Changed(fixture.Look(s.dir)) != "" {
		t.Errorf("with a torn line: %s", out)
	}
	s.write(log, bytes.Join(slices.Delete(lines, 2, 3), nil))
	if out, code := s.bash("ratchet land"); code != 3 ||
		!strings.Contains(out, "no line before the fault names a champion") {
		t.Errorf("with an early fault, land exits %d: %s", code, out)
	}
}

// cmdSteered makes a project that works, whose agents are a script that a test can steer.
func cmdSteered(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "repo")
	source := filepath.Join(ts.Getenv("PAYLOADS"), "..", strings.Join(append([]string{"steered"}, args...), "-"))
	ts.Check(os.CopyFS(dir, os.DirFS(source)))
	ts.Check(ts.Chdir(dir))
	ts.Setenv("FLAGS", ts.Getenv("TMPDIR")) // a build has a TMPDIR of its own
	ts.Check(ts.Exec("sh", "-c", "mv agent.sh .. && echo /brief/ > .gitignore && "+commitAll))
}
