package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/harness"
)

// The variables with which a user overrides the choice.
const (
	shellSetting = "RATCHET_SHELL" // zsh or bash
	toolsSetting = "RATCHET_TOOLS" // bsd or gnu
)

// dialect returns how the harness's shell will read the call's command.
func (e *event) dialect() shell.Dialect {
	if e.Call.Action != guard.Shell {
		return shell.Dialect{}
	}
	facts := harness.Get(e.Harness)
	if e.Harness == "" || e.Harness == adapters.Script {
		facts = enclosingHarness()
	}
	return machine{runtime.GOOS, "/etc/passwd", os.Getenv}.dialect(facts)
}

// enclosingHarness returns the harness in whose shell this process runs. If there is none, the
// facts are those of one that goes by $SHELL.
func enclosingHarness() *harness.Facts {
	session, _ := harness.Caller()
	for i := range harness.All {
		if h := &harness.All[i]; session != "" && os.Getenv(h.SessionVar) == session ||
			session == "" && os.Getenv(h.InsideVar) != "" {
			return h
		}
	}
	return &harness.Facts{Shell: harness.ShellVar}
}

// A machine is what the choice of a dialect depends on, besides the harness.
type machine struct {
	system, passwd string
	getenv         func(string) string
}

func (m machine) dialect(h *harness.Facts) shell.Dialect {
	isMac := m.system == "darwin"
	name := programName(m.getenv(shellSetting))
	if name != "zsh" && name != "bash" {
		name = m.shell(h.Shell)
	}
	tools := programName(m.getenv(toolsSetting))
	// A harness that does not know the user's shell, such as fish, falls back on the system's.
	isBash := strings.HasPrefix(name, "bash") || name == "sh"
	isZsh := strings.HasPrefix(name, "zsh") || isMac && !isBash
	return shell.Dialect{
		Zsh: isZsh, Plain: isZsh && h.PlainZsh, BSD: tools == "bsd" || isMac && tools != "gnu",
	}
}

func programName(path string) string {
	return strings.ToLower(filepath.Base(strings.TrimSpace(path)))
}

func (m machine) shell(source harness.ShellSource) string {
	switch source {
	case harness.AlwaysBash:
		return "bash"
	case harness.LoginShell:
		return programName(cmp.Or(m.loginShell(), m.getenv("SHELL")))
	}
	return programName(m.getenv("SHELL"))
}

// loginShell returns the account's shell, or "" if only a directory service has it, as on macOS.
func (m machine) loginShell() string {
	if m.system == "darwin" {
		return ""
	}
	data, _ := os.ReadFile(m.passwd) // without it, $SHELL is the best guess
	uid := strconv.Itoa(os.Getuid())
	for line := range strings.Lines(string(data)) {
		if fields := strings.Split(line, ":"); len(fields) == 7 && fields[2] == uid {
			return strings.TrimSpace(fields[6])
		}
	}
	return ""
}
