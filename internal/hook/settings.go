package hook

import (
	"cmp"
	"os"
	"path/filepath"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/internal/task"
)

// settingsEdit answers Claude Code, which reloads its settings as they change.
// A denial keeps the session on the old ones. Any edit that leaves the guard in
// place goes through.
func (f *firing) settingsEdit() guard.Decision {
	project := f.project()
	if project == nil || filepath.Ext(f.File) != ".json" || f.stillHooked(project) {
		return unguarded
	}
	d := guard.Deny(guard.Protected, "this change of settings would switch ratchet's hook off, so the session keeps its old ones. "+
		"If you meant it, start a new session; if not, run `ratchet install`.", f.File)
	if _, err := project.Config(); err == nil {
		f.Call.Tool = string(adapters.SettingsEdit)
		_ = project.Lookup(f.caller()).Log(f.event(task.KindCall, d)) // it is denied either way
	}
	return d
}

func (f *firing) stillHooked(project *task.Project) bool {
	claude := adapters.Setups()[0]
	hooked := map[adapters.Moment]bool{}
	for _, path := range []string{
		f.File,
		filepath.Join(claude.Home(os.Getenv), claude.User),
		filepath.Join(cmp.Or(f.Home, project.Root), claude.Shared),
		filepath.Join(project.Root, claude.Local),
	} {
		data, _ := os.ReadFile(path)
		hooks, _ := adapters.ReadHooks(data) // a missing or broken file has none
		if hooks.Disabled {
			return false
		}
		for when, program := range hooks.Programs {
			hooked[when] = hooked[when] || isSelf(program)
		}
	}
	for _, when := range claude.Moments { // not the loop's, which an older installation lacks
		if !hooked[when] {
			return false
		}
	}
	return true
}

// isSelf reports whether a settings file's program is the one beside this one.
func isSelf(program string) bool {
	self, err := os.Executable()
	if err != nil || program == adapters.HookProgram {
		return err == nil
	}
	ours, err := os.Stat(filepath.Join(filepath.Dir(self), filepath.Base(program)))
	theirs, alsoErr := os.Stat(program)
	return err == nil && alsoErr == nil && os.SameFile(ours, theirs)
}
