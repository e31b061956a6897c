package adapters_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/adapters"
)

// summary gives an event's moment, its action, its input or prompt, and its folder unless that is
// /repo.
func summary(ev adapters.Event, err error) string {
	switch {
	case err != nil:
		return "error"
	case ev.Flaw != nil:
		return "flaw"
	}
	return strings.Join(strings.Fields(fmt.Sprint(ev.Moment, " ", ev.Call.Action, " ", ev.Call.Input+ev.Text, " ", strings.TrimPrefix(ev.Call.Dir, "/repo"))), " ")
}

// eachPayload checks that the captured payloads in a folder are those of the table, and decode as
// it says.
func eachPayload(t *testing.T, folder string, want map[string]string,
	decode func(name, data string) (adapters.Event, error)) {
	t.Helper()
	paths, _ := filepath.Glob("../testdata/payloads/" + folder + "/*.json")
	if len(paths) != len(want) {
		t.Errorf("%s: %d payloads and %d expectations", folder, len(paths), len(want))
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		data, _ := os.ReadFile(path)
		ev, err := decode(name, string(data))
		if got := summary(ev, err); got != want[name] || err == nil &&
			(ev.Session == "" || (ev.Call.Tool == "") != (ev.CallID == "") && ev.Sent == "") {
			t.Errorf("%s/%s: got %q, want %q\n%+v, %v", folder, name, got, want[name], ev, err)
		}
	}
}

func openCode(hook, dir, root, event string) (adapters.Event, error) {
	return adapters.Decode(adapters.OpenCode, fmt.Appendf(nil,
		`{"hook":%q,"directory":%q,"root":%q,"event":%s}`, hook, dir, root, event), env)
}

func TestCapturedOpenCode(t *testing.T) {
	const (
		patch = "PreToolUse patch *** Begin Patch *** Add File: src/new.txt +hello *** Update File: src/old.txt *** Move to: lib/moved.txt " +
			"@@ -one +1 *** Delete File: src/gone.txt *** End Patch"
		line   = "PreToolUse bash echo hi > out.txt; env | grep -E '^(OPENCODE|AGENT)' | grep -v DISABLE"
		prompt = `UserPromptSubmit "[[main]] go"`
		unsent = "error" // the plugin does not pass these on
	)
	by := func(hooks map[string]string) func(name, data string) (adapters.Event, error) {
		return func(name, data string) (adapters.Event, error) {
			kind, _, _ := strings.Cut(name, "-")
			return openCode(hooks[kind]+hooks[name], "/repo", "", data)
		}
	}
	eachPayload(t, "opencode", map[string]string{
		"after-bash":                 "PostToolUse bash pwd /src",
		"after-write":                "PostToolUse write /repo/src/w.txt",
		"before-apply-patch":         patch,
		"before-apply-patch-nospace": "PreToolUse patch *** Begin Patch *** Add File: nospace.txt +x *** End Patch",
		"before-bash":                line,
		"before-bash-subagent":       "PreToolUse bash touch sub.txt",
		"before-bash-workdir":        "PreToolUse bash pwd /src",
		"before-edit":                "PreToolUse write /repo/src/a.txt",
		"before-write":               "PreToolUse write /repo/src/w.txt",
		"before-write-relative":      "PreToolUse write rel.txt",
		"before-glob":                "PreToolUse read src",
		"before-grep":                "PreToolUse search src",
		"before-read":                "PreToolUse read /repo/src/a.txt",
		"before-mcp":                 "PreToolUse unknown",
		"before-skill":               "PreToolUse inert",
		"before-task":                "PreToolUse inert",
		"chat-message":               prompt,
		"init":                       unsent,
		"session-created":            unsent,
		"session-created-subagent":   unsent,
		"session-idle":               unsent,
	}, by(map[string]string{
		"before": "tool.execute.before",
		"after":  "tool.execute.after",
		"chat":   "chat.message",
	}))
	eachPayload(t, "opencode2", map[string]string{
		"after-shell":           "PostToolUse bash pwd /src",
		"after-write":           "PostToolUse write /repo/src/w.txt",
		"before-patch":          patch,
		"before-shell":          line,
		"before-shell-subagent": "PreToolUse bash touch sub.txt # X_WHO",
		"before-shell-workdir":  "PreToolUse bash pwd /src",
		"before-edit":           "PreToolUse write /repo/src/a.txt",
		"before-write":          "PreToolUse write /repo/src/w.txt",
		"before-write-relative": "PreToolUse write rel.txt",
		"before-glob":           "PreToolUse read src",
		"before-grep":           "PreToolUse search src",
		"before-read":           "PreToolUse read /repo/src/a.txt",
		"before-execute":        "PreToolUse indirect",
		"before-mcp":            "PreToolUse unknown",
		"before-subagent":       "PreToolUse inert",
		"before-session-move":   "flaw",
		"session-prompt":        prompt, "session-idle": "Stop",
		"init":                 unsent,
		"permission-patch":     unsent,
		"permission-shell":     unsent,
		"session-get-subagent": unsent,
	}, by(map[string]string{
		"before":         "execute.before",
		"after":          "execute.after",
		"session-prompt": "prompt",
		"session-idle":   "experimental.idle",
	}))
}

func TestOpenCodeLinesDiffer(t *testing.T) {
	for _, c := range []struct{ tool1, tool2, args, want1, want2 string }{
		{"write", "write", `{"filePath":"one","path":"two"}`, "write one", "write two"},
		{"edit", "edit", `{"filePath":"~/a","path":"~/a"}`, "write ~/a", "write /home/user/a"},
		{"bash", "shell", `{"command":"ls","workdir":"~"}`, "bash ls /~", "bash ls /home/user"},
		{"apply_patch", "patch", `{"patchText":"*** Add File: ~/a"}`, "patch *** Add File: ~/a",
			"patch *** Add File: /home/user/a"},
	} {
		one := summary(openCode("tool.execute.before", "/repo", "",
			fmt.Sprintf(`{"input":{"tool":%q},"output":{"args":%s}}`, c.tool1, c.args)))
		two := summary(openCode("execute.before", "/repo", "",
			fmt.Sprintf(`{"tool":%q,"input":%s}`, c.tool2, c.args)))
		if one != "PreToolUse "+c.want1 || two != "PreToolUse "+c.want2 {
			t.Errorf("%s: got %q and %q", c.args, one, two)
		}
	}
}

func TestOpenCodeRefusesDotsAfterALink(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for call, flawed := range map[string]bool{
		`"write","input":{"path":"link/../a"}`:                   true,
		`"write","input":{"path":"plain/../link/a"}`:             false,
		`"shell","input":{"command":"ls","workdir":"link/.."}`:   true,
		`"patch","input":{"patchText":"*** Move to: link/../a"}`: true,
	} {
		if ev, err := openCode("execute.before", dir, "", `{"tool":`+call+`}`); err != nil ||
			(ev.Flaw != nil) != flawed {
			t.Errorf("%s: got %+v, %v", call, ev, err)
		}
	}
}

func TestOpenCodeSubagents(t *testing.T) {
	for hook, want := range map[string]adapters.Moment{
		"execute.before":    adapters.Before,
		"prompt":            adapters.ChildStart,
		"experimental.idle": adapters.ChildStop,
	} {
		ev, err := openCode(hook, "/repo", "top", `{"sessionID":"child","tool":"skill"}`)
		if err != nil || ev.Moment != want || ev.Session != "top" || ev.Agent != "child" {
			t.Errorf("%s: got %+v, %v", hook, ev, err)
		}
	}
}

func TestOpenCodeInnerCallsHaveAnotherID(t *testing.T) {
	outer, _ := openCode("execute.before", "/repo", "", `{"tool":"execute","id":"1"}`)
	inner, _ := openCode("execute.after", "/repo", "", `{"tool":"stub_save","id":"1"}`)
	if outer.CallID == inner.CallID {
		t.Errorf("both are %q", outer.CallID)
	}
}
