package hook_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/files"
	"ratchet/internal/hook"
	"ratchet/internal/layout"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/task"
	"ratchet/internal/task/detect"
	"ratchet/internal/testing/fixture"
)

// callers has one for each column of decisions.
var callers = []task.Caller{
	{Session: "other"},                    // has no part in the run, and no task
	{Session: "lead"},                     // the orchestrator
	{Session: "lead", Agent: "new"},       // its child, before it claims a ticket
	{Session: "lead", Agent: "builder-1"}, // each of the last three is named for its ticket
	{Session: "lead", Agent: "judge-1"},
	{Session: "lead", Agent: "closed-1"},
}

// decisions has "y" for each caller that may run a line, and "-" for each that may not.
const decisions = `
yy-y--  cat README.md
------  cat gauntlet/log.jsonl
------  cat gauntlet/sealed/*/body
y-----  grep -r secret .
------  python3 -c 'open("gauntlet/keys/round-1.json")'
y-----  cat gauntlet/rounds/0/capture.sh
y-----  cat gauntlet/hook/roster.json
------  touch src/new
------  touch gauntlet/criteria.md
---y--  touch .ratchet/tickets/builder-1/tree/new
----y-  echo x > .ratchet/tickets/judge-1/notes
y---y-  cat .ratchet/tickets/judge-1/slate/A/out.txt
y-----  make
y--y--  cd .ratchet/tickets/builder-1/tree && make
y-----  git commit -am mine
yy----  ratchet next
yy----  ratchet report
-y----  ratchet promote
------  ratchet task amend --scope src
y-----  ratchet loop resume
---y--  ratchet packet builder-1
---y--  ratchet record builder-1
----y-  ratchet record judge-1
-----y  ratchet record closed-1
`

func newRun(t *testing.T) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	tree := files.Tree{}
	for _, name := range []string{
		layout.Ledger, "gauntlet/sealed/sums/body", "gauntlet/rounds/0/capture.sh",
		".ratchet/tickets/builder-1/tree/a", ".ratchet/tickets/judge-1/slate/A/out.txt",
	} {
		tree[name] = files.File{}
	}
	run := hookstate.Dir(root)
	err = errors.Join(err, tree.Write(root), fixture.Write(root),
		exec.Command("git", "init", "-q", root).Run())
	_, initErr := task.Init(root, detect.Project)
	err = errors.Join(err, initErr, run.SetOwner(hookstate.Note{Session: "lead"}),
		run.Publish(roles.Roster{Running: true, Owned: true, Hooked: true, Tickets: []roles.Ticket{
			{ID: "builder-1", Role: roles.Builder}, {ID: "judge-1", Role: roles.Judge},
		}}))
	for _, c := range callers[3:] {
		note := hookstate.Note{Session: c.Session, Agent: c.Agent, Ticket: c.Agent}
		err = errors.Join(err, run.Rebind(note, true))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestDecisionsInARun(t *testing.T) {
	root := newRun(t)
	before := fixture.Look(root)
	for row := range strings.Lines(strings.TrimSpace(decisions)) {
		want, line, _ := strings.Cut(strings.TrimSpace(row), "  ")
		for i, who := range callers {
			x, err := hook.Explain(who, root, line)
			if err != nil || x.Decision.Allow != (want[i] == 'y') {
				t.Errorf("%+v runs %s: %+v, %v", who, line, x.Decision, err)
			}
		}
	}
	if changed := before.Changed(fixture.Look(root)); changed != "" {
		t.Errorf("deciding changed %s", changed)
	}
}
