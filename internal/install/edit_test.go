package install

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ratchet/adapters"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/plain"
)

const theirs = `{
  "model": "opus — 日本語",
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "their-hook <&>"}]}
    ],
    "PostToolUse": [],
    "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]
  },
  "big": 12345678901234567890
}
`

var settingsFiles = map[string]string{
	"plain":        theirs,
	"tabs":         strings.ReplaceAll(theirs, "  ", "\t"),
	"crlf":         strings.ReplaceAll(theirs, "\n", "\r\n"),
	"bom":          "\uFEFF" + theirs,
	"blank lines":  "\n\n" + theirs + "\n\n",
	"permissions":  `{"permissions": {"allow": ["Read", "Bash(ratchet next:*)"], "deny": []}}`,
	"status line":  `{"statusLine": {"type": "command", "command": "echo \u0041", "padding": 2}}`,
	"one line":     `{"a":1}`,
	"empty object": "{ }",
	"empty hooks":  `{"hooks": {}}`,
	"empty":        "",
}

type project struct {
	*testing.T
	Request
	file string
}

func newProject(t *testing.T, content string) project {
	dir := t.TempDir()
	p := project{T: t, file: filepath.Join(dir, ".claude", "settings.json")}
	p.check(os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	p.check(files.Write(p.file, []byte(content), 0o600))
	p.Request = Request{Dir: dir, Targets: []*harness.Facts{claude}, Shared: true}
	return p
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) apply(plan *Plan, err error) string {
	p.Helper()
	p.check(err)
	p.check(plan.Apply())
	data, err := os.ReadFile(p.file)
	p.check(err)
	return string(data)
}

var claude = harness.Get(adapters.Claude)

func subsequence(small, big string) bool {
	for i := range len(big) {
		if small != "" && small[0] == big[i] {
			small = small[1:]
		}
	}
	return small == ""
}

func TestInstallKeepsEveryByte(t *testing.T) {
	for name, original := range settingsFiles {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, original)
			installed := p.apply(p.Install())
			hooks, err := adapters.ReadHooks([]byte(installed))
			if err != nil || len(hooks.Programs) != len(claude.Hooked()) ||
				name != "status line" && !subsequence(original, installed) {
				t.Fatalf("%v in:\n%s", err, installed)
			}
			if name == "crlf" &&
				strings.Count(installed, "\n") != strings.Count(installed, "\r\n") ||
				name == "tabs" && strings.Contains(installed, "  ") {
				t.Errorf("the file's style was not followed:\n%s", installed)
			}
			if again := p.apply(p.Install()); again != installed {
				t.Errorf("installing twice gave:\n%s", again)
			}
			if after := p.apply(p.Uninstall()); after != original {
				t.Errorf("uninstalling gave:\n%s", after)
			}
			if info, _ := os.Stat(p.file); info.Mode().Perm() != 0o600 {
				t.Errorf("the mode became %v", info.Mode())
			}
		})
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	edit := func(s string) []byte { return []byte(strings.Replace(s, "{", `{"added": true,`, 1)) }
	for _, name := range []string{
		"plain", "crlf", "bom", "one line", "empty hooks", "permissions", "status line",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settingsFiles[name])
			p.check(os.WriteFile(p.file, edit(p.apply(p.Install())), 0o600))
			after, want := []byte(p.apply(p.Uninstall())), edit(settingsFiles[name])
			var a, b map[string]any
			p.check(json.Unmarshal(plain.TrimBOM(after), &a))
			p.check(json.Unmarshal(plain.TrimBOM(want), &b))
			if !reflect.DeepEqual(a, b) ||
				bytes.HasPrefix(after, []byte("\uFEFF")) != (name == "bom") {
				t.Errorf("got:\n%s\nwant:\n%s", after, want)
			}
		})
	}
}

func TestInstallThroughLink(t *testing.T) {
	p := newProject(t, theirs)
	dotfile := filepath.Join(t.TempDir(), "settings.json")
	p.check(os.Rename(p.file, dotfile))
	p.check(os.Symlink(dotfile, p.file))
	p.apply(p.Install())
	if data, _ := os.ReadFile(dotfile); !bytes.Contains(data, []byte(command.HookProgram)) {
		t.Error("the link was replaced, not written through")
	}
}

func TestInstallRefusesOddSettings(t *testing.T) {
	for content, want := range map[string]string{
		`[]`:                                 "array",
		`null`:                               "must be JSON objects",
		`{"permissions": []}`:                "must be a JSON object",
		`{"permissions": {"allow": "Read"}}`: "must be a list",
		`{"hooks": []}`:                      "must be JSON objects",
		`{"hooks": {"PreToolUse": {}}}`:      "must be a list",
		"{\n// note\n}":                      "line 2, column 1",
	} {
		p := newProject(t, content)
		if _, err := p.Install(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
