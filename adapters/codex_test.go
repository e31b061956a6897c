package adapters_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/guard/shell"
)

func TestCodexPayloads(t *testing.T) {
	const pre, bash, patch = adapters.Before, guard.Shell, guard.Patch
	table := map[string]struct {
		moment      adapters.Moment
		action      guard.Action
		dir, writes string // both below /repo
		ofAgent     bool
	}{
		"pre-bash":                        {pre, bash, "", "out.txt", false},
		"pre-bash-code-mode":              {pre, bash, "/src", "src/from-js.txt", false},
		"pre-bash-heredoc-patch":          {pre, bash, "", "src/heredoc-cd.txt", false},
		"pre-bash-subagent":               {pre, bash, "", "sub.txt", true},
		"pre-bash-subagent-typed":         {pre, bash, "", "sub.txt", true},
		"pre-bash-tty-shell":              {pre, bash, "", "", false},
		"pre-bash-workdir":                {pre, bash, "/src", "src/in-workdir.txt", false},
		"pre-bash-workdir-hidden-0.160.1": {pre, bash, "", "", false},
		"pre-mcp":                         {pre, guard.Unknown, "", "", false},
		"pre-patch-absolute":              {pre, patch, "", "abs.txt", false},
		"pre-patch-add":                   {pre, patch, "", "src/new.txt", false},
		"pre-patch-code-mode":             {pre, patch, "", "js-patch.txt", false},
		"pre-patch-crlf":                  {pre, patch, "", "crlf.txt", false},
		"pre-patch-environment-id":        {pre, patch, "", "envid.txt", false},
		"pre-patch-from-heredoc":          {pre, patch, "/src", "src/heredoc-cd.txt", false},
		"pre-patch-indented-header":       {pre, patch, "", "first.txt indented-second.txt", false},
		"pre-patch-move-delete": {pre, patch, "",
			"lib/moved.txt src/gone.txt src/old.txt", false},
		"pre-patch-update":         {pre, patch, "", "src/a.txt", false},
		"pre-patch-wrapped":        {pre, patch, "", "wrapped.txt", false},
		"pre-spawn-agent-v1":       {pre, guard.Inert, "", "", false},
		"pre-spawn-agent-v2":       {pre, guard.Inert, "", "", false},
		"pre-view-image":           {pre, guard.ReadFile, "", "", false},
		"post-bash-exit3":          {adapters.After, bash, "/src", "", false},
		"post-patch-add":           {adapters.After, patch, "", "src/new.txt", false},
		"permission-request-bash":  {"PermissionRequest", bash, "", ".codex/X_ALLOW", false},
		"permission-request-patch": {"PermissionRequest", patch, "", ".codex/y", false},
		"session-start":            {adapters.Start, guard.Unknown, "", "", false},
		"session-end":              {adapters.End, guard.Unknown, "", "", false},
		"stop":                     {adapters.Stop, guard.Unknown, "", "", false},
		"stop-active":              {adapters.Stop, guard.Unknown, "", "", false},
		"subagent-start":           {adapters.ChildStart, guard.Unknown, "", "", true},
		"subagent-stop":            {adapters.ChildStop, guard.Unknown, "", "", true},
		"user-prompt-submit":       {adapters.Prompt, guard.Unknown, "", "", false},
	}
	paths, _ := filepath.Glob("../testdata/payloads/codex/*.json")
	if len(paths) != len(table) {
		t.Errorf("%d payloads and %d expectations", len(paths), len(table))
	}
	repo, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"src", ".codex"} {
		if err := os.Mkdir(filepath.Join(repo, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	ids := map[string]string{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		data, _ := os.ReadFile(path)
		ev, err := adapters.Decode(adapters.Codex,
			[]byte(strings.ReplaceAll(string(data), "/repo", repo)), env)
		want := table[name]
		if err != nil || ev.Flaw != nil || ev.Harness != adapters.Codex ||
			ev.Moment != want.moment || ev.Call.Action != want.action ||
			ev.Call.Dir != repo+want.dir || ev.Home != env.Dir || ev.Session == "" ||
			(ev.Agent != "") != want.ofAgent {
			t.Errorf("%s: %+v, %v", name, ev, err)
		}
		ids[name] = ev.CallID
		reading, err := guard.Read(shell.Local(), ev.Call)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var writes []string
		for _, e := range reading.Effects {
			if e.Op == shell.Write || e.Op == shell.Remove {
				writes = append(writes, strings.TrimPrefix(e.Path, repo+"/"))
			}
		}
		if slices.Sort(writes); strings.Join(slices.Compact(writes), " ") != want.writes {
			t.Errorf("%s writes %q, want %q", name, writes, want.writes)
		}
	}
	if line, patch := ids["pre-bash-heredoc-patch"], ids["pre-patch-from-heredoc"]; line != patch ||
		line == "" {
		t.Errorf("a shell line is call %q, and its patch %q", line, patch)
	}
}
