package harness

import (
	"path/filepath"
	"testing"
)

func TestManagedFilesOfEachSystem(t *testing.T) {
	getenv := func(name string) string { return map[string]string{SystemRootVar: "/none"}[name] }
	for system, want := range map[string]string{
		"linux":   "/none/etc/claude-code/managed-settings.json",
		"darwin":  "/none/Library/Application Support/ClaudeCode/managed-settings.json",
		"windows": "/none/Program Files/ClaudeCode/managed-settings.json",
	} {
		got := Get("claude").Managed().Files(system, getenv)
		if len(got) != 1 || filepath.ToSlash(got[0]) != want {
			t.Errorf("on %s: got %q, want %s", system, got, want)
		}
	}
}
