package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
)

// A write is a command to be cut short, in a project that is ready for it.
type write struct {
	command string
	// after is a line that must succeed once the command has been run again.
	after string
}

const (
	startTask   = "task start --goal g --scope 'src/**' --max-writes 9 --verify 'test -f src/a.txt'"
	guardWorks  = "ratchet explain 'touch src/x' && ! ratchet explain 'touch lib/x'"
	loopWorks   = "ratchet verify && ratchet next"
	nothingLeft = `! ls -d .gauntlet-* 2> /dev/null`
)

// eachWrite calls try for each command that writes, but for those of
// TestKilledAtEveryWrite, with a sandbox in which it is the next thing to do.
func eachWrite(t *testing.T, try func(s sandbox, w write)) {
	var s sandbox
	visit := func(command, after string) {
		before := s.copy(t)
		name, _, _ := strings.Cut(command, " -")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(sandbox{t, before.dir}, write{command, after + " && " + nothingLeft})
		})
		s.must("ratchet " + command)
	}
	s = newSandbox(t, `rm -r .ratchet && mkdir .claude && echo '{"model": "mine"}' > .claude/settings.local.json`)
	visit("init", "ratchet status && test -s .ratchet/rules.tsv")
	visit("install --harness claude",
		`ratchet uninstall --harness claude && test "$(cat .claude/settings.local.json)" = '{"model": "mine"}'`)
	visit("uninstall --harness claude",
		`test "$(cat .claude/settings.local.json)" = '{"model": "mine"}'`)
	visit(startTask, guardWorks+" && ratchet check && ratchet done")
	visit("task amend --scope 'docs/**'", guardWorks+" && ratchet explain 'touch docs/x'")
	s.write("../before", scriptCall("bash", "make"))
	s.write("../after", scriptCall("bash", "make", "event=after"))
	s.must("ratchet-hook < ../before && mv lib/y.txt new.txt && echo x > lib/x.txt && ! ratchet-hook < ../after")
	visit("undo", "grep -q uncommitted lib/y.txt && grep -q xray lib/x.txt && ! test -e new.txt")
	visit("check", "ratchet done")
	s.must("ratchet task start --goal inner --scope 'lib/**' --verify true && ratchet check")
	visit("task abandon --reason r", guardWorks)
	s.must("ratchet task start --goal inner --scope 'lib/**' --verify true && ratchet check")
	visit("done", guardWorks) // the task that waited is open again

	s = newLoop(t)
	s.must("rm -r gauntlet ../home/.local")
	visit("loop init brief/BRIEF.toml", loopWorks)
	visit("next-round", loopWorks)
	builder := lastWord(s.until("builder"))
	visit("packet "+builder, loopWorks+" && git -C .ratchet/tickets/"+builder+
		"/tree status && test -s .ratchet/tickets/"+builder+"/bar/scale.sh")
	visit("loop resume", loopWorks)
	s.until("seal-run")
	visit("seal-run", loopWorks+` && test -z "$(ls ../tmp)"`)
	s.until("adjudicate")
	visit("adjudicate --round", loopWorks)
	s.must(s.until("promote"))
	visit("land", loopWorks+" && test -s scale.sh && git diff --quiet HEAD")
}

// again runs a command that was cut short, unless it had taken effect and would now do something
// else.
func (w write) again() string {
	line := "ratchet " + w.command
	switch {
	case w.command == "done" || strings.HasPrefix(w.command, "task abandon"):
		line = "if ratchet status | grep -q inner; then " + line + "; fi"
	case strings.HasPrefix(w.command, "loop init"):
		line = "if ! test -e gauntlet; then " + line + "; fi"
	}
	return line + " && " + w.after
}

func TestKilledCommandsCanBeRunAgain(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	self, _ := os.Executable()
	eachWrite(t, func(before sandbox, w write) {
		for n := 1; ; n++ {
			s := before.copy(before.TB)
			s.bash(fmt.Sprintf("KILL_AT=%s:%d %s %s", strings.Fields(w.command)[0], n, self,
				w.command))
			if !files.Exists(filepath.Join(s.dir, "home", "killed")) {
				if s.Logf("killed at %d writes", n-1); n == 1 {
					s.Error("no write was tried")
				}
				return
			}
			if out, code := s.bash(w.again()); code != 0 {
				s.Errorf("after a kill at write %d:\n%s", n, out)
			}
		}
	})
}

// onSmallDisk runs a line on a copy of the sandbox, on a disk of its own that
// only the line can see. The line has the commands full, frozen and repair.
func (s sandbox) onSmallDisk(line string) (string, int) {
	if exec.Command("unshare", "-rm", "true").Run() != nil && os.Getenv("CI") == "" {
		s.Skip("there are no user namespaces here")
	}
	const prelude = `mount -t tmpfs -o size=8m none "$2" && cp -a "$1/." "$2" && mount --bind "$2" "$1" && cd "$1/repo" || exit 99
		top=$1
		full() { head -c 9M /dev/zero > "$top/filler" 2> /dev/null; true; }
		frozen() { mount -o remount,bind,ro "$top"; }
		repair() { mount -o remount,bind,rw "$top" && rm -f "$top/filler"; }
	`
	out, err := s.command("unshare", "-rm", "bash", "-c", prelude+line, "-", s.dir,
		s.TempDir()).CombinedOutput()
	return string(out), exitCode(err)
}

// diskFaults gives the words that a message about each fault must have.
var diskFaults = map[string]string{"full": "disk is full", "frozen": "make that folder writable"}

func TestCommandsOnABadDisk(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	eachWrite(t, func(s sandbox, w write) {
		for fault, words := range diskFaults {
			out, code := s.onSmallDisk(fmt.Sprintf("%s; ratchet %s; echo exit $?; repair && %s",
				fault, w.command, w.again()))
			said, _, refused := strings.Cut(out, "exit 2\n")
			makesRoom := fault == "full" && strings.HasPrefix(w.command, "uninstall")
			if code != 0 || !makesRoom && (!refused || !strings.Contains(said, words)) {
				s.Errorf("%s: exit code %d:\n%s", fault, code, out)
			}
		}
	})
}

func TestGuardOnABadDisk(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	s := newSandbox(t, "ratchet "+startTask)
	s.write("../write", scriptCall("write", "src/x"))
	s.write("../opaque", scriptCall("bash", "make"))
	s.write("../read", scriptCall("read", "src/a.txt"))
	for fault, words := range diskFaults {
		out, code := s.onSmallDisk(fault + `; ! ratchet-hook < ../write && ! ratchet-hook < ../opaque && ratchet-hook < ../read &&
			ratchet log && repair && ratchet-hook < ../write && ratchet check && ratchet done`)
		if code != 0 || strings.Count(out, words) < 2 {
			t.Errorf("%s: exit code %d:\n%s", fault, code, out)
		}
	}
}

func TestRunGoesOnWithAReadOnlyHome(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	out, code := newLoop(t).onSmallDisk(`mount --bind -o ro ../home ../home && ratchet next-round && ratchet verify`)
	if code != 0 || !strings.Contains(out, "anchor could not be written") ||
		!strings.Contains(out, "anchor is at line 1 of 2") {
		t.Errorf("exit code %d:\n%s", code, out)
	}
}

// TestCopyLeavesTheOriginalAlone copies a run while a builder has a worktree and
// a step has an export, and goes on in the copy.
func TestCopyLeavesTheOriginalAlone(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	self, _ := os.Executable()
	s := newLoop(t)
	builder := lastWord(s.until("builder"))
	s.must("ratchet packet " + builder)
	goOn := func(line string) {
		t.Helper()
		before, c := fixture.Look(s.dir), s.copy(t)
		c.must(line)
		c.must("ratchet seal-run && ratchet verify")
		if changed := before.Changed(fixture.Look(s.dir)); changed != "" {
			t.Errorf("the copy changed the original's %s", changed)
		}
	}
	build := `ratchet packet ` + builder + ` && cd .ratchet/tickets/` + builder + ` && cp bar/* tree && git -C tree add -A && git -C tree commit -qm work &&
		echo seen > seen && echo '{"commit": "HEAD", "direction": "d", "capture": "seen"}' | ratchet record ` + builder
	goOn(build)
	s.must(build)
	for n := 1; !files.Exists(s.path("gauntlet/cleanup.json")); n++ {
		if _, code := s.bash(fmt.Sprintf("KILL_AT=seal-run:%d %s seal-run", n, self)); code == 0 {
			t.Fatal("no kill left a note of an export")
		}
	}
	s.must(`mkdir "$(sed -n 's/.*"folder": "\(.*\)".*/\1/p' gauntlet/cleanup.json)"`)
	goOn("ratchet loop resume")
}

// TestClockGoesBack dates a task and a ledger line tomorrow, which is how they
// look once the clock has gone back by a day.
func TestClockGoesBack(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	s := newSandbox(t, "ratchet "+startTask)
	name := ".ratchet/runs/" + strings.TrimSpace(string(s.read(".ratchet/current"))) +
		"/contract.json"
	k, err := contract.Parse(s.read(name))
	if err != nil {
		t.Fatal(err)
	}
	k.Created, k.Expires = k.Created.Add(day), k.Expires.Add(day)
	s.write(name, k.Encode())
	if out, code := s.hook(scriptCall("write", "src/x")); code != 2 ||
		!strings.Contains(out, "the clock has gone back") {
		t.Errorf("exit code %d: %s", code, out)
	}
	s.must("ratchet task amend --ttl 1h && " + guardWorks + " && ratchet check && ratchet done")

	s = newLoop(t)
	text := s.read("gauntlet/log.jsonl")
	log, _ := ledger.Parse(text)
	kind, data, _ := state.Encode(&state.Note{Text: "n"})
	s.write("gauntlet/log.jsonl", append(text, log.Add(time.Now().Add(day), kind, data, nil)...))
	if out := s.must("ratchet next-round"); !strings.Contains(out, "behind the ledger's last line") {
		t.Errorf("there is no warning in: %s", out)
	}
	s.until("seal-run")
	if dead := s.report().Dead; len(dead) > 0 {
		t.Errorf("these were taken to be late: %v", dead)
	}
}
