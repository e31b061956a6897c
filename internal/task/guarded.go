package task

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
)

// The guarded files are the protected ones that git does not list. Honest work
// rewrites parts of them (git push -u, a permission that the user grants), so
// each print covers only what could switch the guard off.

func isLocalSettings(path string) bool {
	return strings.Contains(path, ".local.") && slices.ContainsFunc(adapters.Setups(), func(s adapters.Setup) bool { return s.Local == path })
}

// guarded returns their prints: by relative path in the project, and by
// absolute path in the user's home.
func (s *survey) guarded() prints {
	all := prints{
		".git/hooks":        folderPrint(filepath.Join(s.Common, "hooks")),
		".git/config":       linesPrint(filepath.Join(s.Common, "config"), gitSetting),
		".git/info/exclude": linesPrint(filepath.Join(s.Common, "info", "exclude"), excludeLine),
	}
	for _, setup := range adapters.Setups() {
		printOf := settingsPrint
		if setup.Harness == adapters.Codex { // which drops the whole file for one stray key
			printOf = textPrint
		}
		untracked, home := cmp.Or(setup.Local, setup.Shared), setup.Home(os.Getenv)
		all[untracked] = printOf(filepath.Join(s.project.Root, untracked))
		if filepath.IsAbs(home) {
			all[filepath.Join(home, setup.User)] = printOf(filepath.Join(home, setup.User))
		}
		if setup.Harness != adapters.Codex {
			continue
		}
		all[codexConfig] = linesPrint(filepath.Join(s.project.Root, codexConfig), codexSwitch)
		if config := filepath.Join(home, "config.toml"); filepath.IsAbs(home) {
			all[config] = linesPrint(config, codexSwitch)
		}
	}
	return all
}

// gitMayList reports whether a guarded file is one that a team may commit, and so is watched both ways.
func gitMayList(path string) bool {
	return !filepath.IsAbs(path) && !strings.HasPrefix(path, ".git/") && !isLocalSettings(path)
}

const codexConfig = ".codex/config.toml"

// codexSwitch picks the lines that turn hooks off, or keep the agent from typing into a terminal.
func codexSwitch(line string) bool {
	return !strings.HasPrefix(line, "#") && strings.Contains(line, "false") && (strings.Contains(line, "hooks") || strings.Contains(line, "unified_exec_tty"))
}

func textPrint(path string) fingerprint {
	return linesPrint(path, func(line string) bool { return line != "" })
}

func gitSetting(line string) bool {
	key, _, _ := strings.Cut(strings.ToLower(line), "=")
	return slices.Contains([]string{"hookspath", "excludesfile", "fsmonitor", "worktree", "path", "clean", "filemode"}, strings.TrimSpace(key))
}

// excludeLine leaves out the lines that harnesses add for their own folders.
func excludeLine(line string) bool {
	return line != "" && line[0] != '#' && !strings.Contains(line, ".claude/") && !strings.Contains(line, ".grok/")
}

func linesPrint(path string, matters func(line string) bool) fingerprint {
	data, _ := os.ReadFile(path) // a missing file has no lines
	var lines []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); matters(line) {
			lines = append(lines, line)
		}
	}
	return fingerprint{ID: files.Key(lines...)}
}

func folderPrint(dir string) fingerprint {
	entries, _ := os.ReadDir(dir) // a missing folder has no files
	var parts []string
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.HasSuffix(path, ".sample") {
			data, _ := os.ReadFile(path)
			parts = append(parts, e.Name(), info.Mode().String(), string(data))
		}
	}
	return fingerprint{ID: files.Key(parts...)}
}

func settingsPrint(path string) fingerprint {
	if filepath.Ext(path) != ".json" { // a plugin, all of which matters
		return textPrint(path)
	}
	var settings struct {
		// Decoded in full, because a harness that saves the file may reorder its keys.
		Hooks    map[string]any
		Disabled bool `json:"disableAllHooks"`
	}
	if data, err := os.ReadFile(path); err == nil && jsonx.Skim(data, &settings) != nil {
		return fingerprint{ID: "broken"}
	}
	return fingerprint{ID: files.Key(string(jsonx.EncodeLine(settings)))}
}
