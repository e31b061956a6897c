package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
)

func TestRulesAllowNothingForPeople(t *testing.T) {
	for _, command := range []string{"install", "uninstall", "task amend", "task abandon", "task start", "loop extend", "loop assemble", "loop pause"} {
		for _, allowed := range unasked {
			if strings.HasPrefix(command, allowed) {
				t.Errorf("the rule for %q allows %q", allowed, command)
			}
		}
	}
}

func TestKitOfAnotherVersionIsReplaced(t *testing.T) {
	p := newProject(t, theirs)
	p.apply(p.Install(claude, adapters.HookProgram, true))
	const judge = ".claude/agents/ratchet-judge.md"
	want, err := os.ReadFile(p.abs(judge))
	p.check(err)
	var m manifest
	p.check(jsonx.Load(p.manifest, &m))
	for i, e := range m.Entries {
		if e.File == judge {
			m.Entries[i].After = []byte("older\n")
		}
	}
	p.check(jsonx.Save(p.manifest, m))
	p.check(os.WriteFile(p.abs(judge), []byte("older\r\n"), 0o600)) // as git may check it out

	p.apply(p.Install(claude, adapters.HookProgram, true))
	if got, _ := os.ReadFile(p.abs(judge)); string(got) != string(want) {
		t.Errorf("the role is still %q", got)
	}
	if p.apply(p.Uninstall(claude)); files.Exists(p.abs(judge)) {
		t.Error("uninstalling left the role")
	}
}

func TestUserStatusLine(t *testing.T) {
	const own = `printf '%s\n' "it's $HOME" | cut -c 1-9 # ~`
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	place, err := ForUser()
	p := project{t, place, filepath.Join(os.Getenv("CLAUDE_CONFIG_DIR"), "settings.json")}
	p.check(err)
	expect := func(when, want string) {
		t.Helper()
		if got := UserStatusLine(); got != want {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	p.apply(p.Install(claude, "/bin dir/ratchet-hook", false))
	expect("with ours alone", "")
	p.check(os.WriteFile(p.file, []byte("\uFEFF"+`{"statusLine":{"type":"command","command":`+string(jsonx.EncodeLine(own))+"}}"), 0o600))
	expect("with theirs alone", own)
	if installed := p.apply(p.Install(claude, "/bin dir/ratchet-hook", false)); !strings.Contains(installed, statusThen) {
		t.Errorf("theirs is not chained in:\n%s", installed)
	}
	expect("with both", own)
}
