package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ratchet/internal/files"
	"ratchet/internal/testing/fixture"
)

// TestFormats opens what earlier builds stored. See testdata/formats/README.md.
func TestFormats(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	samples, _ := filepath.Glob("../../testdata/formats/*/*.tar.xz")
	if len(samples) < 16 {
		t.Fatalf("a sample is gone; there are only %v", samples)
	}
	for _, path := range samples {
		name := strings.TrimSuffix(filepath.Base(path), ".tar.xz")
		t.Run(filepath.Base(filepath.Dir(path))+"/"+name, func(t *testing.T) {
			t.Parallel()
			s := unpackSample(t, path)
			if name == "task" {
				carryOnOldTask(s)
				return
			}
			openOldRun(s)
			if strings.Contains(name, "hooked") {
				obeyOldRoster(s)
			}
			if strings.HasSuffix(name, "-half") {
				carryOnOldRun(s)
			} else if next := s.must("ratchet next"); !strings.HasSuffix(next, "ratchet report\n") {
				t.Errorf("a finished run has more to do:\n%s", next)
			}
		})
	}
}

func unpackSample(t *testing.T, path string) sandbox {
	s := sandbox{t, t.TempDir()}
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.Mkdir(s.path(""), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.write("../sample.tar.xz", data)
	s.must("mkdir ../tmp && tar -xf ../sample.tar.xz --no-same-owner -C ..")
	s.must("cd .. && git clone -q --mirror objects.bundle mirror && mv mirror/objects/pack repo/.git/objects")
	return s
}

// saysTheSame holds a command's JSON to the sample's, at each path.
func saysTheSame(s sandbox, command string, paths ...string) {
	s.Helper()
	then, now := s.read("../said.json"), s.must(command)
	for _, path := range paths {
		want, got := gjson.GetBytes(then, path+"|@ugly").Raw, gjson.Get(now, path+"|@ugly").Raw
		if want == "" || got != want {
			s.Errorf("%s: %s is %s, and was %s", command, path, got, want)
		}
	}
}

func openOldRun(s sandbox) {
	s.check(moveAnchor(s.dir))
	if out := s.must("ratchet verify"); strings.Contains(out, "no anchor") {
		s.Errorf("the anchor was not read:\n%s", out)
	}
	saysTheSame(s, "ratchet report --json", "run", "tier", "status", "rounds.#.verdict",
		"rounds.#.agent_calls", "rounds.#.candidates.#.commit", "[champion.commit]")
	said := gjson.ParseBytes(s.read("../said.json"))
	if out := s.must("ratchet report"); !strings.Contains(out, said.Get("run").Str) {
		s.Errorf("the report does not name the run:\n%s", out)
	}
	if out := s.must("ratchet measure . --json"); gjson.Get(out, "runs.0.rounds").Int() != said.Get("rounds.#").Int() {
		s.Errorf("measure miscounts the rounds:\n%s", out)
	}
	s.must("ratchet next")
}

// obeyOldRoster has the hook go by its stored files, before any command has made them again.
func obeyOldRoster(s sandbox) {
	const write = `printf '{"session_id":"s1","agent_id":"builder","cwd":"%s","hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"%s"}}' "$PWD" "$PWD"/`
	s.must(write + `"$(ls -dt .ratchet/tickets/builder-*/tree | head -1)"/new.txt | ratchet-hook auto`)
	if out, code := s.bash(write + "README.md | ratchet-hook auto"); code != exitRefused ||
		strings.Contains(out, "repair") {
		s.Errorf("a builder's write outside its folder exits %d: %s", code, out)
	}
}

// carryOnOldRun takes a run to the start of another round, or to its end.
func carryOnOldRun(s sandbox) {
	const log, record = "gauntlet/log.jsonl", `"kind":"record"`
	before := s.read(log)
	s.must("ratchet loop resume")
	if strings.Contains(s.Name(), "7180290") {
		s.must("grep -q 'loop sole' gauntlet/drive.sh")
	}
	s.until("next-round|merge|land")
	s.must("ratchet verify")
	if strings.Contains(s.Name(), "7180290") && bytes.Contains(s.read(log), []byte(`"read":{`)) {
		s.Errorf("a released run has taken up the rules of a new one")
	}
	added, kept := bytes.CutPrefix(s.read(log), before)
	if !kept || !bytes.Contains(added, []byte(record)) {
		s.Errorf("the ledger was rewritten, or no child recorded:\n%s", added)
	}
}

func carryOnOldTask(s sandbox) {
	saysTheSame(s, "ratchet status --json", "task", "review.checks", "review.changed",
		"review.out_of_scope.#.path", "calls", "spent")
	if log := s.must("ratchet log"); !strings.Contains(log, "rm infra/prod.tf") {
		s.Errorf("the log lacks the denial:\n%s", log)
	}
	ended := strings.TrimSpace(s.must("basename $(dirname .ratchet/runs/*/result.json)"))
	if log := s.must("ratchet log --task " + ended); !strings.Contains(log, "src/greet.sh") {
		s.Errorf("the ended task's log lacks its write:\n%s", log)
	}
	if out, code := s.bash("ratchet done"); code != exitRefused ||
		!strings.Contains(out, "infra/prod.tf") {
		s.Errorf("with the sweep's finding still there, done exits %d: %s", code, out)
	}
	s.must("ratchet undo && git diff --quiet infra && ratchet check && ratchet done")

	s.must("ratchet uninstall")
	if settings := s.read(".claude/settings.local.json"); string(settings) != "{\"model\": \"mine\"}\n" || files.Exists(s.path(".grok")) {
		s.Errorf("uninstall left .grok, or these settings:\n%s", settings)
	}
}
