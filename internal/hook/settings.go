package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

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

// settings returns the content of the harness's settings files, each of which overrides the one before.
func (e *event) settings(root string, more ...string) (all [][]byte) {
	h := harness.Get(e.Harness)
	for _, path := range append(more,
		filepath.Join(h.Home(os.Getenv), h.User),
		filepath.Join(cmp.Or(e.Home, root), h.Shared),
		filepath.Join(root, h.Local),
	) {
		data, _ := os.ReadFile(path) // a missing file sets nothing
		all = append(all, data)
	}
	return all
}

func (e *event) stillHooked(project *task.Project) bool {
	all, hooked := e.settings(project.Root, e.File), map[adapters.Moment]bool{}
	for _, data := range all {
		hooks, _ := e.Harness.ReadHooks(data) // a broken file has none
		if hooks.Disabled {
			return false
		}
		for when, program := range hooks.Programs {
			hooked[when] = hooked[when] || isSelf(program)
		}
	}
	// Not the loop's events, which an older installation lacks.
	lacks := func(when string) bool { return !hooked[adapters.Moment(when)] }
	return e.viaPlugin && harness.HasPlugin(all...) ||
		!slices.ContainsFunc(harness.Get(e.Harness).Events, lacks)
}

// answeredTwice reports whether this is the plugin's hook, for an event that the settings hook too.
// Only that one may act: a grant, for one, is good for a single call.
func (e *event) answeredTwice() bool {
	return e.viaPlugin && e.Home != "" && slices.ContainsFunc(e.settings(e.Home), func(data []byte) bool {
		hooks, _ := e.Harness.ReadHooks(data)
		return hooks.Programs[e.Moment] != ""
	})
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
