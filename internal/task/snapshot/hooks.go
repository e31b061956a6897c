package snapshot

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
)

// This file takes the fingerprint of git's hooks, and allows for what hook managers do to them.

// A hookSet has the mode and the content of each hook in a folder, by name.
type hookSet map[string]string

func readHooks(dir string) hookSet {
	entries, _ := os.ReadDir(dir) // a missing folder has no files
	hooks := hookSet{}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !strings.HasSuffix(path, ".sample") {
			data, _ := os.ReadFile(path)
			hooks[e.Name()] = info.Mode().String() + "\x00" + string(data)
		}
	}
	// `lefthook install` renames the commit gate, and a hook of ours will put it back.
	const hook, old = "pre-commit", "pre-commit.old"
	if hooks[old] != "" && hooks[git.RestoreHook] != "" &&
		hooks[hook] == hooks[hook+".before-ratchet"] && hooks.manager(hook) == "lefthook" {
		hooks[hook] = hooks[old]
		delete(hooks, old)
	}
	return hooks
}

func (h hookSet) manager(name string) string { return git.HookManager([]byte(h[name])) }

func (h hookSet) print() Print {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(h)) {
		mode, data, _ := strings.Cut(h[name], "\x00")
		parts = append(parts, name, mode, data)
	}
	return Print{ID: files.Key(parts...)}
}

// onlyGainedManager reports whether all that has happened to a guarded file is a hook manager's
// first install, as by `npm install` in a new clone, and that has turned off no hook.
func (s *Survey) onlyGainedManager(path string, was Print) bool {
	switch hooks := readHooks(filepath.Join(s.Common, "hooks")); path {
	case ".git/hooks":
		for _, name := range slices.Collect(maps.Keys(hooks)) {
			switch legacy := name + ".legacy"; {
			case hooks.manager(name) == "pre-commit" && hooks[legacy] != "": // it runs that first
				hooks[name] = hooks[legacy]
				delete(hooks, legacy)
			case hooks.manager(name) != "":
				delete(hooks, name)
			}
		}
		return hooks.print() == was
	case ".git/config":
		notHusky := func(line string) bool {
			return gitSetting(line) && line != "hooksPath = .husky/_"
		}
		return len(hooks) == 0 && linesPrint(filepath.Join(s.Common, "config"), notHusky) == was
	}
	return false
}
