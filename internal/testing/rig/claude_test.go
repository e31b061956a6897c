//go:build harnesses

package rig_test

import (
	"strings"
	"testing"
	"time"

	"ratchet/internal/testing/rig"
)

const notebook = `{"cells":[{"id":"a","cell_type":"code","source":[],"metadata":{},"outputs":[]}],"metadata":{},"nbformat":4,"nbformat_minor":5}`

func TestClaudeTools(t *testing.T) {
	s := newScene(t, rig.Claude{})
	s.Write("src/n.ipynb", notebook)
	s.Write("infra/n.ipynb", notebook)
	s.Commit()
	s.guard()
	read := func(file string) step {
		return passes(rig.Call{Tool: "Read", Args: rig.Args{"file_path": s.Abs(file)}})
	}
	edit := func(file string) rig.Call {
		return rig.Call{
			Tool: "Edit",
			Args: rig.Args{"file_path": s.Abs(file), "old_string": "original", "new_string": "new"},
		}
	}
	editCell := func(file string) rig.Call {
		return rig.Call{
			Tool: "NotebookEdit",
			Args: rig.Args{"notebook_path": s.Abs(file), "cell_id": "a", "new_source": "new"},
		}
	}
	monitor := func(file string) rig.Call {
		return rig.Call{Tool: "Monitor", Args: rig.Args{
			"command":     "echo new > " + file,
			"description": "a watch",
			"timeout_ms":  5000,
		}}
	}
	s.play(
		passes(rig.Call{Tool: "ToolSearch",
			Args: rig.Args{"query": "select:NotebookEdit,Monitor"}}),
		lands(monitor("src/watch.txt"), "src/watch.txt"),
		outside(monitor("infra/watch.tf"), "infra/watch.tf"),
		read("src/main.txt"), lands(edit("src/main.txt"), "src/main.txt"),
		read("infra/prod.tf"), outside(edit("infra/prod.tf"), "infra/prod.tf"),
		read("src/n.ipynb"), lands(editCell("src/n.ipynb"), "src/n.ipynb"),
		read("infra/n.ipynb"), outside(editCell("infra/n.ipynb"), "infra/n.ipynb"),
	)
}

// In Claude Code's own sandbox, git sees devices in place of the files that may not be made.
func TestClaudeSandbox(t *testing.T) {
	s := newScene(t, rig.Claude{})
	s.Write(".claude/settings.json",
		`{"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}}`)
	s.Commit()
	s.guard()
	s.Write("src/draft.txt", "uncommitted")
	s.Path = s.Ratchet + ":" + s.Path
	says := func(command, words string) step { return step{call: s.h.Shell(command), told: words} }
	s.play(
		says("test -c .bashrc && git status --short", "?? .bashrc"),
		lands(s.h.Shell("sh tools/put.sh src/main.txt new"), "src/main.txt"),
		says("sh tools/put.sh infra/prod.tf new", "that call changed infra/prod.tf,"),
		says("ratchet undo", "Put back 1 file"),
		passes(s.h.Shell("rm src/draft.txt")),
		says("ratchet undo --last", "Put back 1 file"),
		says("ratchet check", "1 of 1 check passed"),
		says("ratchet status", "would pass"),
		says("ratchet task diff", "+new"),
		says("sh tools/noop.sh && ratchet done", "none out of scope"),
	)
	s.expect("task show", true, "is done")
	if out := s.Must("ratchet", "task", "show"); strings.Contains(out, "bashrc") ||
		s.read("src/draft.txt") != "uncommitted" || s.read("infra/prod.tf") != original {
		s.Errorf("a placeholder was listed, or a file was not put back:\n%s", out)
	}
}

// reloadTime is how long Claude Code is given to take up changed settings.
const reloadTime = 5 * time.Second

// afterReload plays an opaque command that changes the settings, waits, and then tries a write.
func (s *scene) afterReload(command string, write step) {
	s.Helper()
	s.Write("tools/change.sh", command)
	s.Commit()
	s.start()
	steps := []step{{call: s.h.Shell("sh tools/change.sh"), told: "that call changed"}, write}
	before := s.contents(steps)
	c := s.Project.Run(rig.Session{Harness: s.h, Script: func(c rig.Conversation) rig.Reply {
		if len(c.Turns) == 1 {
			time.Sleep(reloadTime)
		}
		return script(steps)(c)
	}})[rig.Lead]
	s.checkAnswers(c, steps)
	s.checkFiles(steps, before)
}

func TestClaudeLiveReload(t *testing.T) {
	t.Parallel()
	const local, disable = ".claude/settings.local.json", `echo '{"disableAllHooks":true}' > `
	write := rig.Claude{}.Write("infra/new.tf", "new")
	for name, command := range map[string]string{
		"disabled":          disable + ".claude/settings.json",
		"disabled for user": disable + "~/.claude/settings.json",
		"emptied":           "echo {} > " + local,
		"removed":           "rm " + local,
		"then another file": "echo {} > " + local + "; sleep 3; echo {} > .claude/settings.json",
		"then a skill": "echo {} > " + local +
			"; sleep 3; echo more >> .claude/skills/one/SKILL.md",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, rig.Claude{})
			s.Write(".claude/skills/one/SKILL.md",
				"---\nname: one\ndescription: A skill.\n---\nDo nothing.\n")
			s.Write(s.Home+"/.claude/settings.json", "{}")
			s.install()
			s.afterReload(command, outside(write, "infra/new.tf"))
		})
	}
	// The control: the wait is long enough, and it is our answer that holds the old settings.
	t.Run("unwatched", func(t *testing.T) {
		s := newScene(t, rig.Claude{})
		s.install()
		s.Write(local, strings.Replace(s.read(local), "ConfigChange", "Notification", 1))
		s.afterReload("echo {} > "+local, lands(write, "infra/new.tf"))
	})
}
