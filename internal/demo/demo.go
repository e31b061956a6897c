// Package demo shows ratchet at work in a repository of its own. The commands
// are the real ones, run as a user would; only the agent is a script. Start
// with [Task] and [Loop].
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/browser"
	"ratchet/internal/files"
	"ratchet/internal/proc"
)

// A sandbox is the demo's repository. After its first error it does nothing more.
type sandbox struct {
	ctx context.Context
	out io.Writer
	dir string
	env []string
	err error
}

// inSandbox makes a repository that holds the files, and calls play on it. The repository is made
// at dir and kept or, if dir is "", thrown away.
func inSandbox(ctx context.Context, out io.Writer, dir string, content fileSet,
	play func(*sandbox)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "ratchet-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	s := &sandbox{ctx: ctx, out: out, dir: cmp.Or(dir, filepath.Join(home, "repo"))}
	bin := filepath.Join(home, "bin")
	// Keep out the user's git settings, and any agent session that we are run from.
	s.env = append(proc.Environ("GIT_", "CLAUDE", "GROK", "RATCHET"),
		"PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		browser.Setting+"="+os.Getenv(browser.Setting))
	if dir == "" { // a run that is kept needs its anchor
		s.env = append(s.env, "XDG_STATE_HOME="+filepath.Join(home, "state"))
	}
	s.err = errors.Join(os.Mkdir(bin, 0o700), os.Symlink(self, filepath.Join(bin, "ratchet")))
	for name, text := range content {
		s.err = errors.Join(s.err, files.Write(filepath.Join(s.dir, name), []byte(text), 0o644))
	}
	s.run("git init -q -b main && git config user.name demo && "+
		"git config user.email demo@example.com && git add -A && git commit -q -m start", "", 0)
	play(s)
	return s.err
}

func (s *sandbox) print(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, format, args...)
	}
}

func (s *sandbox) exec(line, stdin string, out io.Writer) (code int) {
	if s.err == nil {
		cmd := proc.Shell(s.ctx, s.dir, line)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.env, strings.NewReader(stdin), out, out
		code, s.err = proc.Run(cmd)
	}
	return code
}

// run runs a line and returns its output. An exit code other than those wanted ends the demo.
func (s *sandbox) run(line, stdin string, want ...int) string {
	var out strings.Builder
	if code := s.exec(line, stdin, &out); s.err == nil && !slices.Contains(want, code) {
		s.err = fmt.Errorf("the demo's `%s` ended with exit code %d: %s",
			line, code, strings.TrimSpace(out.String()))
	}
	return out.String()
}

// show prints a line as if someone typed it, and then its output.
func (s *sandbox) show(who, line string, want int) {
	s.print("%s$ %s\n", who, line)
	for text := range strings.Lines(s.run(line, "", want)) {
		s.print("    %s", text)
	}
}

// stream is show for a line that takes a while: its output comes as it is made.
func (s *sandbox) stream(who, line string) {
	s.print("%s$ %s\n", who, line)
	if code := s.exec(line, "", s.out); s.err == nil && code != 0 {
		s.err = fmt.Errorf("the demo's `%s` ended with exit code %d", line, code)
	}
	s.print("\n")
}
