package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ratchet/internal/harness"
	"ratchet/internal/plain"
)

// What --harness can name besides harnesses. T3 Code starts other harnesses, and git gets the
// commit gate.
var (
	t3      = otherTarget("t3", "T3 Code", harness.T3)
	gitGate = otherTarget("git", "git", harness.GitHook)
)

func otherTarget(id, title string, kind harness.Kind) *harness.Facts {
	return &harness.Facts{ID: id, Title: title, Install: harness.Install{Installer: kind}}
}

// inHome returns the path of a file in the harness's own folder.
func inHome(h *harness.Facts, name string) string { return filepath.Join(h.Home(os.Getenv), name) }

// An installer is how one kind of target is installed and checked.
type installer struct {
	plan func(*Plan, *harness.Facts) error
	// check adds the doctor's findings, and reports whether the target is installed at all.
	check func(*doctor, *harness.Facts) bool
}

func installerOf(h *harness.Facts) installer {
	switch h.Installer {
	case harness.GitHook:
		return installer{(*Plan).addGitHook, (*doctor).checkGitHook}
	case harness.T3:
		return installer{(*Plan).addT3, (*doctor).checkT3}
	case harness.Plugin:
		return installer{(*Plan).addPlugin, (*doctor).checkPlugin}
	}
	return installer{(*Plan).addHooks, (*doctor).checkHooks}
}

// harnesses returns those that can be installed into and pass the test.
func harnesses(test func(*harness.Facts) bool) (all []*harness.Facts) {
	for i := range harness.All {
		if h := &harness.All[i]; h.Installer != harness.None && test(h) {
			all = append(all, h)
		}
	}
	return all
}

// Targets returns all that --harness can name.
func Targets() []*harness.Facts {
	return append(harnesses(func(*harness.Facts) bool { return true }), t3, gitGate)
}

// Names returns the targets' names, separated by commas.
func Names(targets []*harness.Facts) string {
	names := make([]string, len(targets))
	for i, h := range targets {
		names[i] = h.ID
	}
	return strings.Join(names, ",")
}

// Target returns the target of that name, in any letter case.
func Target(name string) (*harness.Facts, error) {
	for _, h := range Targets() {
		if strings.EqualFold(strings.TrimSpace(name), h.ID) {
			return h, nil
		}
	}
	if h := harness.Get(strings.ToLower(name)); h.AlsoLoads != "" {
		return nil, fmt.Errorf("%s runs the hooks of %s; use --harness %s",
			h.Title, harness.Get(h.AlsoLoads).Title, h.AlsoLoads)
	}
	return nil, fmt.Errorf("there is no installer for %q; use one of %s",
		plain.Clip(name, 40), Names(Targets()))
}
