package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"ratchet/internal/command"
	"ratchet/seal/floors"
)

func TestPluginHasTheProgramsVersion(t *testing.T) {
	manifest, err := os.ReadFile("../../plugin/.claude-plugin/plugin.json")
	if !bytes.Contains(manifest, []byte(`"version": "`+version+`"`)) {
		t.Errorf("the program is %s, and the plugin's manifest (%v):\n%s", version, err, manifest)
	}
}

// TestEveryCommandHasARow holds the code to the table that the command line is built from.
func TestEveryCommandHasARow(t *testing.T) {
	code := actions()
	for name := range code {
		if command.Find(name) == nil {
			t.Errorf("command %q has no row", name)
		}
	}
	for _, spec := range command.All {
		if code[spec.Name] == nil && !slices.Contains([]string{"help", "task", "loop"}, spec.Name) {
			t.Errorf("command %q has no code", spec.Name)
		}
	}
	lookup := regexp.MustCompile(`(?:\bc\.[A-Z]\w+\(|Flag\(c, )"([a-z-]+)"\)`)
	sources, _ := filepath.Glob("*.go")
	for _, source := range sources {
		text, _ := os.ReadFile(source)
		for _, m := range lookup.FindAllSubmatch(text, -1) {
			has := func(s command.Spec) bool { return s.Flag(string(m[1])) != nil }
			if !slices.ContainsFunc(command.All, has) {
				t.Errorf("%s reads --%s, which no row has", source, m[1])
			}
		}
	}
	if shown := command.Find("floors").Flag("timeout").Default; shown != floors.DefaultTimeout.String() {
		t.Errorf("the floors' default timeout is %v, and its row says %s", floors.DefaultTimeout,
			shown)
	}
}
