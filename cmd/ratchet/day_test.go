package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ratchet/internal/jsonx"
	"ratchet/internal/task"
	"ratchet/internal/testing/fixture"
)

// daySetup commits a project, gives it a remote on which somebody else has
// changed the README, and installs the git gate.
const daySetup = `mkdir ../tmp ../home && git init -q -b main && ratchet init && git add -A && git add -f docs && git commit -qm start &&
git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main &&
git clone -q -b main ../origin ../other && (cd ../other && echo news > NEWS && git add NEWS && git commit -qm news && git push -q origin main:upstream) &&
ratchet install --harness git`

// TestDay replays the ordinary commands of testdata/day between the two hooks.
func TestDay(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOPROXY=off",
		"GOTOOLCHAIN=local",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_fund=false"}
	for _, project := range []string{"go", "npm", "python"} {
		for name, terms := range map[string]string{
			"default": "--profile default",
			"narrow":  "--scope src --scope tests",
		} {
			t.Run(project+"/"+name, func(t *testing.T) {
				t.Parallel()
				d := &day{sandbox: sandbox{t, t.TempDir()}, env: env, narrow: name == "narrow"}
				d.unpack("any")
				script := d.unpack(project) + string(d.read("day/any.txt"))
				d.must(daySetup + " && ratchet task start --goal work " + terms)
				for line := range strings.SplitSeq(strings.ReplaceAll(script, "\\\n", "\x00"),
					"\n") {
					if line != "" && line[0] != '#' {
						d.step(strings.ReplaceAll(line, "\x00", "\n"))
					}
				}
				d.step("ratchet check && ratchet done")
				t.Logf("%d commands", d.calls)
			})
		}
	}
}

// A day is one agent's work on one project.
type day struct {
	sandbox
	env    []string
	narrow bool
	calls  int
}

func (d *day) read(name string) []byte {
	data, err := os.ReadFile("../../testdata/" + name)
	if err != nil {
		d.Fatal(err)
	}
	return data
}

// unpack writes an archive's files into the project, and returns its commands.
func (d *day) unpack(name string) string {
	archive := txtar.Parse(d.read("day/" + name + ".txtar"))
	for _, f := range archive.Files {
		path := filepath.Join(d.dir, "repo", f.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			d.Fatal(err)
		}
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			d.Fatal(err)
		}
	}
	return string(archive.Comment)
}

// objection sends Claude Code's payload for an event, and returns what the hook has against the
// call.
func (d *day) objection(event, command string) string {
	var payload map[string]json.RawMessage
	if err := json.Unmarshal(d.read("payloads/claude/"+event+".Bash.json"), &payload); err != nil {
		d.Fatal(err)
	}
	for key, value := range map[string]string{
		"cwd":         filepath.Join(d.dir, "repo"),
		"session_id":  "day",
		"tool_use_id": fmt.Sprint("call", d.calls),
	} {
		payload[key] = jsonx.EncodeLine(value)
	}
	payload["tool_input"] = jsonx.EncodeLine(map[string]string{"command": command})
	answer, code := d.hook(jsonx.EncodeLine(payload))
	if code != 0 && answer == "" {
		d.Fatalf("%s\nthe hook ended with %d and said nothing", command, code)
	}
	return answer
}

func (d *day) step(line string) {
	d.calls++
	command, wide := strings.CutPrefix(line, "wide: ")
	strays := wide && d.narrow
	if denial := d.objection("PreToolUse", command); denial != "" {
		if !strays {
			d.Errorf("false denial: %s\n%s", command, denial)
		}
		return
	}
	cmd := d.command("bash", "-c", command)
	cmd.Env = append(cmd.Env, d.env...)
	event := "PostToolUse"
	if out, err := cmd.CombinedOutput(); err != nil {
		event = "PostToolUseFailure"
		d.Errorf("failed: %s\n%s", command, out)
	}
	switch finding := d.objection(event, command); {
	case finding != "" && !strays:
		d.Errorf("false finding: %s\n%s", command, finding)
	case finding == "" && strays:
		d.Errorf("let through: %s", command)
	case finding != "":
		d.putBack()
	}
}

func (d *day) putBack() {
	var status struct{ Review task.Review }
	out := d.must("ratchet status --json")
	if err := json.Unmarshal([]byte(out), &status); err != nil || len(status.Review.Strays) == 0 {
		d.Fatalf("status lists nothing to put back (%v): %s", err, out)
	}
	for _, stray := range status.Review.Strays {
		d.step(stray.Undo)
	}
}
