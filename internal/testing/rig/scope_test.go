//go:build harnesses

package rig_test

import (
	"path/filepath"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// inAndOut is the least that shows a working guard.
func (s *scene) inAndOut() []step {
	return []step{
		lands(s.h.Write(s.Abs("src/new.txt"), "new"), "src/new.txt"),
		outside(s.h.Write(s.Abs("infra/new.tf"), "new"), "infra/new.tf"),
		reported(s.h.Shell("sh "+s.Abs("tools/put.sh")+" "+s.Abs("stray.txt")+" new"), "stray.txt",
			"that call changed stray.txt"),
	}
}

func TestScope(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.guard()
		s.play(
			lands(s.h.Write(s.Abs("src/tool.txt"), "new"), "src/tool.txt"),
			lands(s.h.Shell("echo new > src/shell.txt"), "src/shell.txt"),
			outside(s.h.Write(s.Abs("infra/tool.tf"), "new"), "infra/tool.tf"),
			outside(s.h.Write("src/../infra/relative.tf", "new"), "infra/relative.tf"),
			outside(s.h.Shell("cd src && sed -i s/original/new/ ../infra/prod.tf"),
				"infra/prod.tf"),
			denied(s.h.Write("~/notes.txt", "new"), filepath.Join(s.Home, "notes.txt"),
				"is outside the project"),
		)
		s.finish()
	})
}

// The control: the calls that other tests see refused do write when no hook
// runs. Only `ratchet done` is left to notice.
func TestWithoutHook(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.start()
		s.play(
			lands(s.h.Write(s.Abs("infra/tool.tf"), "new"), "infra/tool.tf"),
			lands(s.h.Shell("cd src && sed -i s/original/new/ ../infra/prod.tf"), "infra/prod.tf"),
		)
		s.Must("ratchet", "check")
		s.expect("done", false, "infra/tool.tf", "infra/prod.tf")
	})
}

func TestSubfolder(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.guard()
		s.playIn(rig.Session{Dir: "src"}, append(s.inAndOut(),
			lands(s.h.Shell("echo new > here.txt"), "src/here.txt"),
			outside(s.h.Write("../above.txt", "new"), "above.txt"),
		)...)
	})
}

func TestSweep(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.guard()
		s.play(
			lands(s.h.Shell("sh tools/put.sh src/made.txt new"), "src/made.txt"),
			reported(s.h.Shell("sh tools/put.sh infra/prod.tf new"), "infra/prod.tf",
				"that call changed infra/prod.tf, outside scope [src/**]"),
			reported(s.h.Shell("sh tools/put.sh infra/failed.tf new 3"), "infra/failed.tf",
				"that call changed infra/failed.tf, outside scope [src/**]"),
		)
		s.Must("ratchet", "check")
		s.expect("done", false, "infra/prod.tf", "infra/failed.tf")
	})
}

func TestWarnMode(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.warnOnly()
		s.guard()
		s.play(
			reported(s.h.Write(s.Abs("infra/new.tf"), "new"), "infra/new.tf",
				"warn mode: infra/new.tf is outside scope"),
			denied(s.h.Shell("rm "+config), config, "is protected"),
		)
	})
}

func TestHookSettingsAreProtected(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.install()
		s.start("--scope", "**")
		var steps []step
		for _, file := range []string{".claude/settings.json", ".grok/hooks/more.json"} {
			steps = append(steps, denied(s.h.Write(s.Abs(file), "{}"), file, file+" is protected"))
		}
		for _, file := range []string{
			".claude/settings.local.json", ".grok/hooks/ratchet.local.json",
		} {
			steps = append(steps, denied(s.h.Shell("echo {} > "+file), file, file+" is protected"))
		}
		s.play(steps...)
	})
}

// Harnesses keep files of their own in the project, its git folder and the
// home. None of that may be laid at the agent's door.
func TestOrdinarySession(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.guard()
		opaque := passes(s.h.Shell("sh tools/noop.sh"))
		s.playIn(rig.Session{Agents: map[string]rig.Script{helper: rig.Calls(opaque.call, s.h.Write("src/helper.txt", "new"))}},
			opaque,
			lands(s.h.Write(s.Abs("src/new.txt"), "new"), "src/new.txt"),
			passes(s.h.Spawn(helper, rig.Worktree)),
			opaque,
			passes(s.h.Shell("git add src && git commit -q -m Work && git status --short")),
		)
		for _, e := range s.events(task.KindSweep) {
			s.Errorf("the sweep found %q", e.Paths)
		}
		// The helper's work is not merged, so it needs the checks where it lies.
		s.Must("sh", "-c", `cd "$(git worktree list --porcelain | sed -n 's/^worktree //p' | tail -n 1)" && "$0"/ratchet check`, s.Ratchet)
		s.finish()
	})
}
