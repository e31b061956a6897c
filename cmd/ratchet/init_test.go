package main

import (
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/testing/fixture"
)

// TestInitFindsChecksThatRun has the real tools run what init finds in subfolders.
func TestInitFindsChecksThatRun(t *testing.T) {
	fixture.Slow(t)
	needCargo(t)
	t.Parallel()
	s := sandbox{t, t.TempDir()}
	for name, text := range map[string]string{
		"web/package.json": `{"scripts": {"test": "mkdir dist && echo web | tee dist/ran"}}`,
		"libs/x/go.mod":    "module example.com/x\n",
		"libs/x/x.go":      "package x\n",
		"it's rust/Cargo.toml": "[package]\nname = 'a'\nversion = '1.0.0'\n" +
			"[lib]\ndoctest = false\n",
		"it's rust/src/lib.rs": "#[test]\nfn in_rust() {}\n",
		"-py/pyproject.toml":   "",
		"-py/test_a.py": "import unittest\nclass A(unittest.TestCase):\n" +
			"  def test_a(self): print('in python')\n",
		"$(c)/Makefile":      "test:\n\t@echo in make\n",
		"ignored/Cargo.toml": "",
		".gitignore":         "ignored/\nCargo.lock\n",
	} {
		s.check(writeWithFolders(filepath.Join(s.dir, "repo", name), []byte(text)))
	}
	s.must("mkdir ../tmp ../home && git init -q && ratchet init && git add -A && git commit -qm a" +
		" && ratchet task start --goal g --profile default --scope libs")
	// done refuses if what the checks built is not scratch.
	cmd := s.command("sh", "-c", "ratchet check && ratchet done")
	cmd.Env = append(cmd.Env, toolchainEnv(t)...)
	out, err := cmd.CombinedOutput()
	for _, want := range []string{
		"\nweb\n", "example.com/x", "in_rust", "in python", "in make", "6 of 6 checks passed",
	} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("%v, or no %q in:\n%s", err, want, out)
		}
	}
}
