package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/testing/fixture"
)

// daySetup commits a project, gives it a remote on which somebody else has
// changed the README, and installs the git gate.
const daySetup = `mkdir ../tmp ../home && git init -q -b main && ratchet init && git add -A && git add -f docs && git commit -qm start &&
git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main &&
git clone -q -b main ../origin ../other && (cd ../other && echo news > NEWS && git add NEWS && git commit -qm news && git push -q origin main:upstream) &&
ratchet install --harness git`

// Each project takes the topic at its own index, and under the narrow scope the next one.
var (
	dayProjects = [...]string{"go", "npm", "python", "rust"}
	dayTopics   = [len(dayProjects)]string{"explore", "edit", "history", "scratch"}
)

// TestDay replays the ordinary actions of testdata/day between the two hooks.
func TestDay(t *testing.T) { playDays(t, false) }

// TestDayUnderTheFence does so in a narrow scope, with each shell command run through Claude Code's wrapper.
func TestDayUnderTheFence(t *testing.T) {
	needFence(t)
	playDays(t, true)
}

func playDays(t *testing.T, fenced bool) {
	fixture.Slow(t)
	t.Parallel()
	env := toolchainEnv(t)
	terms, shift := "--profile default", 0
	if fenced { // each project then gets another topic
		terms, shift = "--scope src --scope tests", 1
	}
	for i, project := range dayProjects {
		t.Run(project, func(t *testing.T) {
			t.Parallel()
			if project == "rust" {
				needCargo(t)
			}
			d := &day{sandbox: sandbox{t, t.TempDir()}, env: env, narrow: fenced, fenced: fenced}
			d.unpack("any")
			d.unpack(project)
			d.must(daySetup + " && ratchet task start --goal work " + terms)
			for _, action := range d.actions(project, dayTopics[(i+shift)%len(dayTopics)]) {
				d.step(action)
			}
			d.step("ratchet check && ratchet done")
		})
	}
}

func TestDayHas500Actions(t *testing.T) {
	d, distinct := &day{sandbox: sandbox{TB: t}}, map[string]bool{}
	for i, project := range dayProjects {
		for _, action := range d.actions(project, dayTopics[i]) {
			distinct[strings.TrimPrefix(action, "wide: ")] = true
		}
	}
	if t.Logf("%d different actions", len(distinct)); len(distinct) < 500 {
		t.Fail()
	}
}

// toolchainEnv returns the variables with which Go, npm and Cargo work offline in a sandbox.
func toolchainEnv(t *testing.T) []string {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	return []string{
		"GOCACHE=" + strings.TrimSpace(string(cache)), "GOPROXY=off", "GOTOOLCHAIN=local",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_fund=false",
		"RUSTUP_HOME=" + rustup, "RUSTUP_AUTO_INSTALL=0", "CARGO_NET_OFFLINE=true",
	}
}

func needCargo(t *testing.T) {
	if _, err := exec.LookPath("cargo"); err != nil && os.Getenv("CI") == "" {
		t.Skip("it needs cargo")
	}
}

// A day is one agent's work on one project.
type day struct {
	sandbox
	env    []string
	narrow bool
	fenced bool
	calls  int
}

func (d *day) read(name string) []byte {
	data, err := os.ReadFile("../../testdata/" + name)
	if err != nil {
		d.Fatal(err)
	}
	return data
}

// unpack writes an archive's files into the project.
func (d *day) unpack(name string) {
	for _, f := range txtar.Parse(d.read("day/" + name + ".txtar")).Files {
		d.check(writeWithFolders(filepath.Join(d.dir, "repo", f.Name), f.Data))
	}
}

func writeWithFolders(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o644))
}

// actions returns a project's day, in order.
func (d *day) actions(project, topic string) (all []string) {
	script := slices.Concat(txtar.Parse(d.read("day/"+project+".txtar")).Comment,
		d.read("day/any.txt"), d.read("day/topics/"+topic+".txt"))
	for line := range strings.SplitSeq(strings.ReplaceAll(string(script), "\\\n", "\x00"), "\n") {
		if line != "" && line[0] != '#' {
			all = append(all, strings.ReplaceAll(line, "\x00", "\n"))
		}
	}
	return all
}

// A toolUse is an action as Claude Code sends it.
type toolUse struct {
	tool  string
	input []byte
}

func (d *day) parse(action string) toolUse {
	tool, input, _ := strings.Cut(action, " ")
	if !slices.Contains([]string{"Write", "Edit", "Read", "Grep", "Glob"}, tool) {
		return toolUse{"Bash", jsonx.EncodeLine(map[string]string{"command": action})}
	}
	folders := strings.NewReplacer("$PWD", d.dir+"/repo", "$HOME", d.dir+"/home",
		"$TMPDIR", d.dir+"/tmp")
	return toolUse{tool, []byte(folders.Replace(input))}
}

var (
	fenceSpoke = regexp.MustCompile(`ratchet: (refused|warning|that call|this command|the fence|no copy)`)
	errFenced  = errors.New("the fence spoke")
)

// perform does what the tool would. A search changes nothing, and is left out.
func (d *day) perform(use toolUse) error {
	var in struct {
		Command, Content string
		Path             string `json:"file_path"`
		Old              string `json:"old_string"`
		New              string `json:"new_string"`
		All              bool   `json:"replace_all"`
	}
	d.check(json.Unmarshal(use.input, &in))
	switch use.tool {
	case "Bash":
		cmd := d.command("bash", "-c", in.Command)
		if d.fenced {
			cmd = d.command(bin+"/ratchet-hook", "shell", "claude", "", d.dir+"/repo/.git/wrapper",
				"true && eval "+plain.Word(in.Command)+" < /dev/null && pwd -P >| /dev/null")
			cmd.Env = append(cmd.Env, "CLAUDE_CODE_SESSION_ID=day")
		}
		cmd.Env = append(cmd.Env, d.env...)
		out, err := cmd.CombinedOutput()
		if fenceSpoke.Match(out) {
			return fmt.Errorf("%w\n%s", errFenced, out)
		} else if err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	case "Write":
		return writeWithFolders(in.Path, []byte(in.Content))
	case "Read":
		_, err := os.ReadFile(in.Path)
		return err
	case "Edit":
		data, err := os.ReadFile(in.Path)
		if n := strings.Count(string(data), in.Old); err != nil || n == 0 || n > 1 && !in.All {
			return errors.Join(err, fmt.Errorf("old_string occurs %d times", n))
		}
		return os.WriteFile(in.Path, []byte(strings.ReplaceAll(string(data), in.Old, in.New)), 0)
	}
	return nil
}

// objection sends Claude Code's payload for an event, and returns what the hook has against the
// call.
func (d *day) objection(event string, use toolUse) string {
	var payload map[string]json.RawMessage
	if err := json.Unmarshal(d.read("payloads/claude/"+event+".Bash.json"), &payload); err != nil {
		d.Fatal(err)
	}
	for key, value := range map[string]string{
		"cwd":         filepath.Join(d.dir, "repo"),
		"session_id":  "day",
		"tool_name":   use.tool,
		"tool_use_id": fmt.Sprint("call", d.calls),
	} {
		payload[key] = jsonx.EncodeLine(value)
	}
	payload["tool_input"] = use.input
	answer, code := d.hook(jsonx.EncodeLine(payload))
	if code != 0 && answer == "" {
		d.Fatalf("%s\nthe hook ended with %d and said nothing", use.input, code)
	}
	return answer
}

func (d *day) step(line string) {
	d.calls++
	command, wide := strings.CutPrefix(line, "wide: ")
	use, strays := d.parse(command), wide && d.narrow
	if denial := d.objection("PreToolUse", use); denial != "" {
		if !strays {
			d.Errorf("false denial: %s\n%s", command, denial)
		}
		return
	}
	event := "PostToolUse"
	if err := d.perform(use); errors.Is(err, errFenced) && strays {
		strays = false                                              // nothing is left for the sweep to find
		if strings.Contains(err.Error(), "this command has left") { // a lock file
			d.putBack()
		}
	} else if err != nil {
		event = "PostToolUseFailure"
		d.Errorf("failed: %s\n%v", command, err)
	}
	switch finding := d.objection(event, use); {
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
