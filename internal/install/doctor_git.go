package install

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// This file checks git's version, and that git runs the commit gate.

// The oldest git that has all that ratchet uses. The newest of those is `merge-tree --write-tree`.
const gitMajor, gitMinor = 2, 38

func (d *doctor) checkGitVersion() {
	fix := fmt.Sprintf("install git %d.%d or later, and put it first on PATH", gitMajor, gitMinor)
	line, err := git.Repo{}.Line("version")
	if err != nil {
		d.add(Fail, "git does not run: "+err.Error(), fix)
		return
	}
	line = plain.Clip(strings.TrimSpace(line), 80)
	var major, minor int
	switch _, err := fmt.Sscanf(line, "git version %d.%d", &major, &minor); {
	case err != nil:
		d.add(Warn, fmt.Sprintf("git gives its version as %q, which may be too old", line), fix)
	case cmp.Or(major-gitMajor, minor-gitMinor) < 0:
		d.add(Fail, line+" is too old: it lacks commands that the sweep and the gates use", fix)
	default:
		d.add(OK, line+" is new enough", "")
	}
}

func (d *doctor) checkGitHook(*harness.Facts) bool {
	if d.root == "" {
		return false
	}
	_, record := readGateRecord(d.repo)
	hasGate := func(f *hookFolder) bool { return len(f.named(runsGate)) > 0 }
	if record == nil && !slices.ContainsFunc(gateFolders(d.repo), hasGate) &&
		managerConfig(d.repo, "") == "" {
		return false
	}
	var seen []Finding
	for _, repo := range worktrees(d.repo) {
		f := d.checkGate(repo)
		if slices.Contains(seen, f) {
			continue
		}
		if seen = append(seen, f); repo.Tree != d.root {
			f.Detail = "in the worktree " + repo.Tree + ", " + f.Detail
			if f.Fix != "" {
				f.Fix = "in " + repo.Tree + ", " + f.Fix
			}
		}
		d.add(f.Level, f.Detail, f.Fix)
	}
	return true
}

// checkGate checks one worktree. Git is asked to run the hook only where that reaches our script
// before any of the user's.
func (d *doctor) checkGate(repo git.Repo) Finding {
	fix := runInstall(gitGate.ID)
	fail := func(cause string) Finding { return Finding{Level: Fail, Detail: cause, Fix: fix} }
	h, err := findGitHooks(repo)
	if err != nil {
		cause, cure, _ := strings.Cut(err.Error(), "; ")
		return Finding{Level: Fail, Detail: cause, Fix: cure}
	}
	if h.shared {
		fix = h.sharedAdvice(repo)
	}
	name := d.rel(h.path(h.slot()))
	script, ours := parseGateScript(h.now[h.slot()].data)
	missing := name + " runs " + script.program + ", which is missing or has no gate, " +
		"so every commit is refused"
	config := managerConfig(repo, cmp.Or(h.now[preCommit].manager(), "none"))
	switch skipped := h.skipped(); {
	case h.noStubs:
		fix = "run `npx husky` if no worktree has that folder, then " + fix
		return fail("git runs no hook, as husky has not written " + d.rel(filepath.Dir(h.stub)))
	case !ours && !h.byHand() && config == "":
		return fail(d.displaced(h) + ", so git does not run the gate")
	case len(skipped) > 0:
		return fail(d.rel(skipped[0]) + " is not executable, so git skips it")
	case !ours && exitsBeforeGate(h.now[h.slot()].data):
		fix = "take the `exit` or `exec` out of that file, or move the gate above it"
		return fail(name + " ends before it reaches the gate")
	case !ours:
		return Finding{Level: Warn, Detail: cmp.Or(config, name) +
			" names the gate, but is not as ratchet wrote it, so it was not tried"}
	case !script.probed && script.works(repo.Tree):
		return Finding{Level: Warn, Fix: fix,
			Detail: name + " has the gate of an earlier release, which cannot be tried"}
	case script.probed:
		out := probeGate(repo, h.slot() == legacyHook)
		if strings.Contains(out, probeAnswer+"ready") {
			return Finding{Level: OK,
				Detail: "git runs the gate in " + name + " before each commit"}
		}
		if !strings.Contains(out, probeAnswer) {
			return unreached(h, name, out)
		}
	}
	fix = buildAdvice + ", then " + fix
	return fail(missing)
}

// displaced says what has become of the gate.
func (d *doctor) displaced(h gitHooks) string {
	hook, by := d.rel(h.path(preCommit)), h.now[preCommit].manager()
	switch copies := h.named(runsGate); {
	case len(copies) > 0:
		return cmp.Or(by, "something") + " has moved the gate to " + d.rel(h.path(copies[0]))
	case h.setting != "" && h.has(preCommit):
		return h.setting + ", and " + hook + " lacks the gate"
	case h.setting != "":
		return h.setting + ", and " + hook + " is missing"
	case h.has(preCommit):
		return cmp.Or(by, "something") + " has overwritten " + hook
	}
	return hook + " has been deleted"
}

// unreached says why git did not get to a gate that is in its place.
func unreached(h gitHooks, name, out string) Finding {
	f := Finding{Level: Fail, Detail: "git did not reach the gate in " + name}
	if out = plain.Squeeze(out); out != "" {
		f.Detail += fmt.Sprintf(" (output %q)", plain.Clip(out, 200))
	}
	switch {
	case h.stub != "" && out == "":
		f.Detail += ", as husky is turned off"
		f.Fix = "take HUSKY=0 out of your environment and of ~/.config/husky/init.sh"
	case h.slot() == legacyHook:
		f.Fix = "run `pre-commit install`, then " + runInstall(gitGate.ID)
	default:
		f.Fix = runInstall(gitGate.ID)
	}
	return f
}

// managerConfig returns the config file, if any, in which the user has a hook manager run the gate.
// With no manager named, any counts.
func managerConfig(repo git.Repo, manager string) string {
	for _, c := range [][2]string{
		{"pre-commit", ".pre-commit-config.yaml"}, {"lefthook", "lefthook*.*"},
		{"lefthook", ".lefthook*.*"}, {"lefthook", ".config/lefthook*.*"},
	} {
		names, _ := fs.Glob(os.DirFS(repo.Tree), c[1]) // the patterns are valid
		for _, name := range names {
			data, _ := os.ReadFile(filepath.Join(repo.Tree, name)) // or it names nothing
			byID := regexp.MustCompile(`(?m)^[^#\n]*id: *["']?ratchet-gate`).Match(data)
			if (manager == "" || manager == c[0]) && (byID || runsGate(data)) {
				return name
			}
		}
	}
	return ""
}

// probeGate has git run the pre-commit hook, and returns the output. The pre-commit framework would
// go on to stash changes and run the user's hooks, so it is given an empty work tree.
func probeGate(repo git.Repo, framework bool) string {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	var out strings.Builder
	cmd := proc.Shell(ctx, repo.Tree, "git hook run "+preCommit)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), probeVar+"=1"), &out, &out
	if framework {
		empty, err := os.MkdirTemp("", "ratchet-doctor-")
		if err != nil {
			return err.Error()
		}
		defer func() { _ = os.RemoveAll(empty) }()
		cmd.Dir = empty
		cmd.Env = append(cmd.Env, "GIT_DIR="+repo.Dir, "GIT_WORK_TREE="+empty,
			"PRE_COMMIT_HOME="+empty, "PRE_COMMIT_ALLOW_NO_CONFIG=1")
	}
	if _, err := proc.Run(cmd); err != nil {
		return err.Error()
	}
	return out.String()
}
