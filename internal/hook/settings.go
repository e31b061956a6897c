package hook

import (
	"cmp"
	"os"
	"path/filepath"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/task"
)

// settingsEdit answers a harness that reloads its settings as they change.
// A denial keeps the session on the old ones. Any edit that leaves the guard in
// place goes through.
func (e *event) settingsEdit() guard.Decision {
	project := e.project()
	if project == nil || filepath.Ext(e.File) != ".json" || e.stillHooked(project) {
		return unguarded
	}
	d := guard.Deny(guard.Protected, "this change of settings would switch ratchet's hook off, "+
		"so the session keeps its old ones. If you meant it, start a new session; "+
		"if not, run `ratchet install`.", e.File)
	t := project.Lookup(e.holder())
	if _, err := t.Config(); err == nil {
		e.Call.Tool = string(adapters.SettingsEdit)
		_ = t.Log(e.logLine(task.KindCall, d)) // it is denied either way
	}
	return d
}

func (e *event) stillHooked(project *task.Project) bool {
	h := harness.Get(e.Harness)
	hooked := map[adapters.Moment]bool{}
	for _, path := range []string{
		e.File,
		filepath.Join(h.Home(os.Getenv), h.User),
		filepath.Join(cmp.Or(e.Home, project.Root), h.Shared),
		filepath.Join(project.Root, h.Local),
	} {
		data, _ := os.ReadFile(path)
		hooks, _ := e.Harness.ReadHooks(data) // a missing or broken file has none
		if hooks.Disabled {
			return false
		}
		for when, program := range hooks.Programs {
			hooked[when] = hooked[when] || isSelf(program)
		}
	}
	for _, when := range h.Events { // not the loop's, which an older installation lacks
		if !hooked[adapters.Moment(when)] {
			return false
		}
	}
	return true
}

// isSelf reports whether a settings file's program is the one beside this one.
func isSelf(program string) bool {
	self, err := os.Executable()
	if err != nil || program == command.HookProgram {
		return err == nil
	}
	ours, err := os.Stat(filepath.Join(filepath.Dir(self), filepath.Base(program)))
	theirs, alsoErr := os.Stat(program)
	return err == nil && alsoErr == nil && os.SameFile(ours, theirs)
}
