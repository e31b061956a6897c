package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// SystemRootVar names a folder that stands for the root of the disk when managed settings are
// looked up. It is for tests.
const SystemRootVar = "RATCHET_SYSTEM_ROOT"

// Managed says where an administrator keeps a harness's settings for the whole machine.
type Managed struct {
	ID                    string
	Linux, MacOS, Windows string // the folder; on Windows, below the system drive
	File, FileVar         string // the main file in it, and a variable that names another
	DropIns               string // a folder in it, whose JSON files follow the main one by name

	Off  []Setting // each of these turns off every hook
	Only []Setting // each of these turns off the hooks that are not managed
	// Overridable says that the user's own settings can turn off a managed hook.
	Overridable bool
}

var managed = []Managed{{
	ID: "claude", Linux: "/etc/claude-code", MacOS: "/Library/Application Support/ClaudeCode",
	Windows: "/Program Files/ClaudeCode",
	File:    "managed-settings.json", DropIns: "managed-settings.d",
	Off:  []Setting{{Key: "disableAllHooks", Values: []string{"true"}}},
	Only: []Setting{{Key: "allowManagedHooksOnly", Values: []string{"true"}}},
}, {
	ID: "codex", Linux: "/etc/codex", MacOS: "/etc/codex", Windows: "/ProgramData/OpenAI/Codex",
	File: "requirements.toml",
	Off:  []Setting{{Key: "features.hooks", Values: []string{"false"}}},
	Only: []Setting{{Key: "allow_managed_hooks_only", Values: []string{"true"}}},
}, {
	ID: "gemini", Linux: "/etc/gemini-cli", MacOS: "/Library/Application Support/GeminiCli",
	Windows: "/ProgramData/gemini-cli",
	File:    "settings.json", FileVar: "GEMINI_CLI_SYSTEM_SETTINGS_PATH", Overridable: true,
	Off: []Setting{
		{Key: "hooksConfig.enabled", Values: []string{"false"}},
		{Key: "hooksConfig.disabled", Values: []string{"ratchet-hook"}},
	},
}, {
	ID: "copilot", Linux: "/etc/github-copilot", MacOS: "/etc/github-copilot",
	Windows: "/ProgramData/GitHub/Copilot", DropIns: "policy.d",
}}

// Managed returns the facts of the harness's managed settings, which are empty if none are known.
func (f *Facts) Managed() Managed {
	for _, m := range managed {
		if m.ID == f.ID {
			return m
		}
	}
	return Managed{}
}

// Files returns the paths of the settings on a system, such as runtime.GOOS. Of two files that set
// one key, the later counts. The main file need not exist.
func (m Managed) Files(system string, getenv func(string) string) (paths []string) {
	dir, root := m.Linux, getenv(SystemRootVar)
	switch system {
	case "darwin":
		dir = m.MacOS
	case "windows":
		dir, root = m.Windows, cmp.Or(root, getenv("SystemDrive"), "C:")
	}
	dir = root + dir
	if m.File != "" {
		paths = append(paths, cmp.Or(getenv(m.FileVar), filepath.Join(dir, m.File)))
	}
	if m.DropIns == "" {
		return paths
	}
	entries, _ := os.ReadDir(filepath.Join(dir, m.DropIns)) // most machines have no such folder
	for _, e := range entries {
		if name := e.Name(); strings.HasSuffix(name, ".json") && name[0] != '.' && !e.IsDir() {
			paths = append(paths, filepath.Join(dir, m.DropIns, name))
		}
	}
	return paths
}
