package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/harness"
)

// This file stands in for a harness's shell. It fences the agent's commands, and runs as they are
// the hooks, MCP servers and start-up scripts that the same setting wraps.

// wrap takes the harness, the shell or wrapper that this one replaces or "", the path of the script
// that `ratchet install --fence` wrote, and then the harness's own arguments.
func wrap(args []string) int {
	if len(args) < 3 {
		say("a harness starts this as its shell; `ratchet install --fence` sets that up")
		return exitRefused
	}
	h, theirs, script, args := harness.Get(args[0]), strings.TrimSpace(args[1]), args[2], args[3:]
	if rest, ok := strings.CutPrefix(theirs, "~/"); ok {
		theirs = filepath.Join(os.Getenv("HOME"), rest)
	}
	line, isTool := agentsLine(&h.Wrapper, args)
	c := NewCommand(append(realShell(h, filepath.Base(script), theirs, args, isTool), args...))
	if code := c.passOver(filepath.Dir(script), isTool); code != 0 {
		return code
	}
	if !isTool {
		return c.Unfenced()
	}
	c.Line, c.Wrapped = line, true
	c.Home, _, _ = strings.Cut(script, "/.git/")
	if c.Home == script { // it is the user's, for every project
		c.Home = ""
	}
	return c.Run()
}

// passOver finds the real shell if the wrapper's folder is on PATH. That stays there unless this is
// a tool call, since a harness's own launcher may be a bash script.
func (c *Command) passOver(dir string, isTool bool) (code int) {
	whole := os.Getenv("PATH")
	dirs := filepath.SplitList(whole)
	if !slices.Contains(dirs, dir) {
		return 0
	}
	dirs = slices.DeleteFunc(dirs, func(other string) bool { return other == dir })
	_ = os.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator))) // it is valid
	if c.Argv[0], code = c.find(); !isTool {
		_ = os.Setenv("PATH", whole)
	}
	return code
}

// agentsLine returns the part of a shell's arguments that has the agent's command, if they are for
// a tool call.
func agentsLine(w *harness.Wrapper, args []string) (line string, isTool bool) {
	i := slices.Index(args, "-c")
	switch {
	case w.Prefix && len(args) == 1:
		line = args[0]
	case i < 0 || i+1 == len(args) || w.MarkVar != "" && os.Getenv(w.MarkVar) == "":
		return "", false
	case len(args) > i+3 && args[i+2] == "--": // the script runs its argument
		line = args[len(args)-1]
	default:
		line = args[i+1]
	}
	if !strings.Contains(line, w.Mark) {
		return "", false
	}
	if before, _, ok := strings.Cut(line, w.From); ok && w.From != "" {
		line = "true " + line[len(before):]
	}
	return line, true
}

// realShell returns the words that go before the harness's arguments.
func realShell(h *harness.Facts, name, theirs string, args []string, isTool bool) []string {
	switch {
	case h.Wrapper.Prefix && theirs != "":
		program, flags, _ := strings.Cut(strings.Replace(theirs, " -", "\x00-", 1), "\x00")
		return append([]string{program}, strings.Fields(flags)...)
	case !h.Wrapper.Prefix:
		return []string{cmp.Or(theirs, name)}
	case !isTool:
		return []string{"/bin/sh", "-c"}
	}
	// The script first reads a snapshot of the user's shell, whose name says which that is.
	name = "bash"
	preamble, _, _ := strings.Cut(args[0], h.Wrapper.From)
	if strings.Contains(preamble, "snapshot-zsh-") {
		name = "zsh"
	}
	if chosen := os.Getenv("SHELL"); filepath.Base(chosen) == name {
		name = chosen
	}
	return []string{name, "-c"}
}
