package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/proc"
)

// A Bench says where the programs under test are.
type Bench struct {
	Ratchet   string // the folder of ratchet and ratchet-hook
	Harnesses string // the folder of each harness's program
}

// Check returns an error unless the programs are given and the process is cut
// off from every network but loopback.
func (b Bench) Check() error {
	if b.Ratchet == "" || b.Harnesses == "" {
		return errors.New("the programs to test are not given")
	}
	links, err := net.Interfaces()
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network interface %s is up", link.Name)
		}
	}
	return err
}

// A Project is a git repository, and a home folder for whoever works in it.
// Its methods fail the test on an error.
type Project struct {
	Bench
	Root, Home string
	Path       string   // the PATH of all that runs in it
	Env        []string // and more of its environment

	t    testing.TB
	temp string
}

// timeLimit bounds each program that a project runs.
const timeLimit = 4 * time.Minute

// Project makes a repository with those files committed. It is removed when the test ends.
func (b Bench) Project(t testing.TB, content map[string]string) *Project {
	t.Helper()
	// Not t.TempDir, whose long names would not fit a socket's address or a hook's reason.
	dir, err := os.MkdirTemp("", "rig")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	git, err := exec.LookPath("git")
	must(t, err)
	p := &Project{
		Bench: b, t: t, Path: filepath.Dir(git) + ":/usr/bin:/bin",
		Root: filepath.Join(dir, "repo"), Home: filepath.Join(dir, "home"),
		temp: filepath.Join(dir, "tmp"),
	}
	must(t, errors.Join(os.Mkdir(p.Root, 0o700), os.Mkdir(p.temp, 0o700)))
	p.Write(filepath.Join(p.Home, ".gitconfig"),
		"[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	for name, text := range content {
		p.Write(name, text)
	}
	p.Must("git", "init", "-q")
	p.Commit()
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Abs returns a path that is absolute, or relative to the root, as an absolute one.
func (p *Project) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Root, path)
}

// Write writes a file, and the folders above it.
func (p *Project) Write(path, text string) {
	p.t.Helper()
	must(p.t, files.Write(p.Abs(path), []byte(text), 0o644))
}

// Commit commits all that has changed.
func (p *Project) Commit() {
	p.t.Helper()
	p.Must("git", "add", "-A")
	p.Must("git", "commit", "-q", "-m", "Set the scene")
}

// Try runs a program at the root as the user would, and returns its output and
// exit code. The name "ratchet" stands for the one under test.
func (p *Project) Try(program string, args ...string) (output string, code int) {
	p.t.Helper()
	if program == "ratchet" {
		program = filepath.Join(p.Ratchet, program)
	}
	return p.exec(p.t.Context(), p.Root, nil, program, args)
}

// Must is [Project.Try] for a program that has to succeed.
func (p *Project) Must(program string, args ...string) string {
	p.t.Helper()
	output, code := p.Try(program, args...)
	if code != 0 {
		p.t.Fatalf("%s %q: exit code %d\n%s", program, args, code, output)
	}
	return output
}

// exec passes on nothing of this process's environment.
func (p *Project) exec(ctx context.Context, dir string, env []string, program string,
	args []string) (output string, code int) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var out strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	cmd.Env = slices.Concat([]string{"PATH=" + p.Path, "HOME=" + p.Home, "TMPDIR=" + p.temp,
		"SHELL=/bin/bash", "PWD=" + dir, harness.SystemRootVar + "=" + p.temp}, p.Env, env)
	code, err := proc.Run(cmd)
	must(p.t, err)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		fmt.Fprintf(&out, "\nkilled after %v", timeLimit)
	}
	return out.String(), code
}
