package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// Setup returns the harness of that name, in any letter case.
func Setup(name string) (adapters.Setup, error) {
	var known []string
	for _, s := range Targets() {
		if strings.EqualFold(strings.TrimSpace(name), string(s.Harness)) {
			return s, nil
		}
		known = append(known, string(s.Harness))
	}
	return adapters.Setup{}, fmt.Errorf("there is no installer for %q; use one of %s", plain.Clip(name, 40), strings.Join(known, ", "))
}

// Detect returns the harnesses that are on PATH or have a folder in the user's home.
func Detect() (found []adapters.Setup) {
	for _, s := range adapters.Setups() {
		if _, err := exec.LookPath(string(s.Harness)); err == nil || used(s) {
			found = append(found, s)
		}
	}
	return found
}

// used reports whether a harness has a folder, other than one that we made to hold another's rules.
func used(s adapters.Setup) bool {
	home := s.Home(os.Getenv)
	content, _ := os.ReadDir(home) // a missing folder has none
	var m manifest
	if place, err := ForUser(); err == nil && len(content) == 1 && jsonx.Load(place.manifest, &m) == nil && slices.Contains(m.Folders, home) {
		return slices.ContainsFunc(m.Entries, func(e entry) bool { return e.Harness == s.Harness })
	}
	return files.Exists(home)
}

const getHook = "run `CGO_ENABLED=0 go install ./cmd/...` in ratchet's source"

// HookPath returns the absolute path of ratchet-hook: the one beside this
// program, by its name on PATH if it has one, since that outlasts an upgrade.
func HookPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := filepath.Join(filepath.Dir(self), adapters.HookProgram+filepath.Ext(self))
	ours, besideErr := os.Stat(beside)
	onPath, err := exec.LookPath(adapters.HookProgram)
	if theirs, statErr := os.Stat(onPath); err == nil && statErr == nil && (besideErr != nil || os.SameFile(ours, theirs)) {
		return filepath.Abs(onPath)
	}
	if besideErr != nil {
		return "", errors.New("ratchet-hook is neither beside ratchet nor on PATH; " + getHook)
	}
	return beside, nil
}
