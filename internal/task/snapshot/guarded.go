package snapshot

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// Guarded takes fingerprints of the protected files that `git status` may not list. Those in the
// project have relative paths, and those in the user's home absolute ones.
//
// Ordinary work rewrites parts of these files, as `git push -u` does. So each fingerprint covers
// only what could switch the guard off.
func (s *Survey) Guarded() Prints {
	all := Prints{
		".git/hooks":           readHooks(filepath.Join(s.Common, "hooks")).print(),
		".git/config":          linesPrint(filepath.Join(s.Common, "config"), gitSetting),
		".git/config.worktree": linesPrint(filepath.Join(s.Dir, "config.worktree"), gitSetting),
		".git/info/exclude":    linesPrint(filepath.Join(s.Common, "info", "exclude"), excludeLine),
	}
	for _, h := range harness.All {
		if h.Installer == harness.None {
			continue
		}
		add := func(root, name string) {
			all[name] = settingsPrint(&h, filepath.Join(root, name))
			if h.SwitchFile != "" {
				name = filepath.ToSlash(filepath.Join(filepath.Dir(name), h.SwitchFile))
				all[name] = switchesPrint(&h, filepath.Join(root, name))
			}
		}
		for _, name := range append([]string{cmp.Or(h.Local, h.Shared)}, h.Others...) {
			add(s.root, name)
		}
		if home := h.Home(os.Getenv); filepath.IsAbs(home) {
			for _, name := range append([]string{h.User}, h.UserOthers...) {
				add("", filepath.Join(home, name))
			}
		}
	}
	return all
}

// GitMayList reports whether a guarded file is one that a team may commit. A change to such a
// file shows in its guarded fingerprint and in `git status` too.
func GitMayList(path string) bool {
	return !filepath.IsAbs(path) && !strings.HasPrefix(path, ".git/") && !harness.IsLocal(path)
}

func gitSetting(line string) bool {
	key, _, _ := strings.Cut(strings.ToLower(line), "=")
	keys := strings.Fields("hookspath excludesfile fsmonitor worktree path clean filemode")
	return slices.Contains(keys, strings.TrimSpace(key))
}

// excludeLine leaves out the lines that ratchet and the harnesses add for their own folders.
func excludeLine(line string) bool {
	addedBy := func(h harness.Facts) bool {
		return h.EditsExclude && strings.Contains(line, h.HomeDir+"/")
	}
	return line != "" && line[0] != '#' && !slices.ContainsFunc(harness.All, addedBy) &&
		!slices.Contains(layout.Excludes, line)
}

func switchesPrint(h *harness.Facts, path string) Print {
	return linesPrint(path, func(line string) bool {
		has := func(word string) bool { return strings.Contains(line, word) }
		return !strings.HasPrefix(line, "#") && has("false") && slices.ContainsFunc(h.Switches, has)
	})
}

func linesPrint(path string, matters func(line string) bool) Print {
	data, _ := os.ReadFile(path) // a missing file has no lines
	var lines []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); matters(line) {
			lines = append(lines, line)
		}
	}
	return Print{ID: files.Key(lines...)}
}

func settingsPrint(h *harness.Facts, path string) Print {
	// All of a plugin matters, and so does all of a file that one unknown key disables.
	if h.Installer == harness.Plugin || h.Strict {
		return linesPrint(path, func(line string) bool { return line != "" })
	}
	var settings struct {
		// Decoded in full, because a harness that saves the file may reorder its keys.
		Hooks    map[string]any
		Disabled bool `json:"disableAllHooks"`
	}
	data, err := os.ReadFile(path)
	// An empty file is a sandbox's placeholder, and sets as little as a missing one.
	if data = h.Uncomment(data); err == nil && len(data) > 0 && jsonx.Skim(data, &settings) != nil {
		return Print{ID: "broken"}
	}
	settings.Disabled = settings.Disabled || h.TurnedOff(data) != ""
	return Print{ID: files.Key(string(jsonx.EncodeLine(settings)))}
}
