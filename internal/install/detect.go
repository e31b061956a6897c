package install

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// Detect returns the harnesses that are on PATH or have a folder in the user's home.
func Detect() []*harness.Facts {
	return harnesses(func(h *harness.Facts) bool {
		_, err := exec.LookPath(h.ID)
		return err == nil || hasHome(h)
	})
}

// hasHome reports whether a harness has a folder, other than one that we made only to hold another
// harness's permission rules.
func hasHome(h *harness.Facts) bool {
	home := h.Home(os.Getenv)
	content, _ := os.ReadDir(home) // a missing folder has none
	if m := userManifest(); len(content) == 1 && slices.Contains(m.Folders, home) {
		return slices.ContainsFunc(m.Entries, func(e entry) bool { return e.Harness == h.ID })
	}
	return files.Exists(home)
}

func userManifest() (m manifest) {
	if place, err := forUser(); err == nil {
		_ = jsonx.Load(place.manifest, &m) // a missing one lists nothing
	}
	return m
}

const buildAdvice = "run `CGO_ENABLED=0 go install ./cmd/...` in ratchet's source"

// hookPath returns the absolute path of the ratchet-hook beside this program. If that is also on
// PATH, it returns the path found there, which survives an upgrade.
func hookPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := command.Beside(self, command.HookProgram)
	ours, besideErr := os.Stat(beside)
	onPath, err := exec.LookPath(command.HookProgram)
	theirs, statErr := os.Stat(onPath)
	if err == nil && statErr == nil && (besideErr != nil || os.SameFile(ours, theirs)) {
		return filepath.Abs(onPath)
	}
	if besideErr != nil {
		return "", errors.New("ratchet-hook is neither beside ratchet nor on PATH; " + buildAdvice)
	}
	return beside, nil
}

// ratchetBeside returns the ratchet program that goes with a hook, as a shell word.
func ratchetBeside(hook string) string {
	if hook == command.HookProgram {
		return command.Program
	}
	program := command.Beside(hook, command.Program)
	if self, err := os.Executable(); err == nil && !files.Exists(program) {
		program = self
	}
	return plain.Word(filepath.ToSlash(program))
}
