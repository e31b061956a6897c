package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

func TestRulesAllowNothingForPeople(t *testing.T) {
	rules := rules(claude)
	if !slices.Contains(rules, "Bash(ratchet next:*)") {
		t.Errorf("the rules are %q", rules)
	}
	for _, spec := range command.All {
		for _, rule := range rules {
			prefix := strings.TrimSuffix(rule, ":*)")
			kept := spec.Who == command.PeopleOnly || spec.Who == command.Agent
			if kept && strings.HasPrefix("Bash(ratchet "+spec.Name, prefix) {
				t.Errorf("the rule %s allows %q", rule, spec.Name)
			}
		}
	}
}

func TestKitOfAnotherVersionIsReplaced(t *testing.T) {
	p := newProject(t, theirs)
	p.apply(p.Install())
	at, err := inProject(p.Dir)
	p.check(err)
	const judge = ".claude/agents/ratchet-judge.md"
	want, err := os.ReadFile(at.abs(judge))
	p.check(err)
	var m manifest
	p.check(jsonx.Load(at.manifest, &m))
	for i, e := range m.Entries {
		if e.File == judge {
			m.Entries[i].After = []byte("older\n")
		}
	}
	p.check(jsonx.Save(at.manifest, m))
	p.check(os.WriteFile(at.abs(judge), []byte("older\r\n"), 0o600)) // as git may check it out

	p.apply(p.Install())
	if got, _ := os.ReadFile(at.abs(judge)); string(got) != string(want) {
		t.Errorf("the role is still %q", got)
	}
	if p.apply(p.Uninstall()); files.Exists(at.abs(judge)) {
		t.Error("uninstalling left the role")
	}
}

func TestUserStatusLine(t *testing.T) {
	const own = `printf '%s\n' "it's $HOME" | cut -c 1-9 # ~`
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	bin := filepath.Join(t.TempDir(), "bin dir")
	t.Setenv("PATH", bin)
	request := Request{Targets: []*harness.Facts{claude}, User: true}
	p := project{t, request, filepath.Join(os.Getenv("CLAUDE_CONFIG_DIR"), "settings.json")}
	p.check(files.Write(filepath.Join(bin, command.HookProgram), nil, 0o755))
	expect := func(when, want string) {
		t.Helper()
		if got := UserStatusLine(); got != want {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	p.apply(p.Install())
	expect("with ours alone", "")
	p.check(os.WriteFile(p.file, []byte("\uFEFF"+`{"statusLine":{"type":"command","command":`+string(jsonx.EncodeLine(own))+"}}"), 0o600))
	expect("with theirs alone", own)
	if installed := p.apply(p.Install()); !strings.Contains(installed, statusThen) {
		t.Errorf("theirs is not chained in:\n%s", installed)
	}
	expect("with both", own)
}
