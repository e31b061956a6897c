package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/testing/fixture"
)

// Each manager's config runs the user's hook, which counts its runs and can refuse.
const usersHook = `cat > ../mine <<'END'
echo ran >> "$HOME/ran"
[ -z "$REFUSE" ]
END
`

// A manager is a real hook manager, and the commands that a user gives it.
type manager struct {
	program, configure, install string
	displaced                   string // what the doctor says after it is installed over the gate
}

var managers = []manager{{
	"husky", `mkdir .husky && echo 'sh "$HOME/../mine"' > .husky/pre-commit`, "husky",
	"core.hooksPath is .husky/_ in .git/config",
}, {
	"lefthook", `echo 'pre-commit: {commands: {mine: {run: sh "$HOME/../mine"}}}' > lefthook.yml`,
	"lefthook install", "lefthook has moved the gate to .git/hooks/pre-commit.old",
}, {
	"pre-commit", `echo "repos: [{repo: local, hooks: [{id: mine, name: mine, language: system,
		entry: sh $HOME/../mine, always_run: true}]}]" | tr -d '\t' > .pre-commit-config.yaml`,
	"pre-commit install", "",
}}

// A managed is a sandbox with a hook manager's config committed, and a task open.
type managed struct {
	sandbox
	path string
}

// newManaged skips the test, except in CI, unless .ci/hook-managers or the user has installed m.
func newManaged(t *testing.T, m manager) managed {
	fixture.Slow(t)
	t.Parallel()
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	program, err := exec.LookPath(filepath.Join(cache, "ratchet-ci/hook-managers/bin", m.program))
	if err != nil {
		program, err = exec.LookPath(m.program)
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(m.program + " is missing; run .ci/hook-managers")
	}
	s := newSandbox(t, usersHook+m.configure+"\ngit add -A && git commit -qm hooks && "+
		"mkdir -p .git/hooks && ratchet task start --goal g --scope src")
	return managed{s, "PATH=$PATH:" + filepath.Dir(program) + "; "}
}

func (s managed) do(line string) string { s.Helper(); return s.must(s.path + line) }

// expect requires a line's exit code, part of its output, and how often it ran the user's hook.
func (s managed) expect(line string, code int, says string, runs int) {
	s.Helper()
	out, got := s.bash(s.path + `: > "$HOME/ran"; ` + line)
	ran := strings.Count(s.must(`cat "$HOME/ran"`), "ran")
	if got != code || !strings.Contains(out, says) || ran != runs {
		s.Fatalf("%s\nwant exit code %d, %q and %d runs of the user's hook; "+
			"got %d, %d runs and\n%s", line, code, says, runs, got, ran, out)
	}
}

const (
	installGate  = "ratchet install --harness git"
	doctorGate   = "ratchet doctor --harness git"
	commitStray  = "echo x >> README.md && git add README.md && git commit -qm stray"
	commitHonest = "git checkout -q HEAD README.md && echo x >> src/a.txt && " +
		"git add src && git commit -qm honest"
	strayRefused = "README.md (changed) is outside scope"
)

// guarded requires that the gate and the user's hook both work.
func (s managed) guarded() {
	s.Helper()
	s.expect(commitStray, 1, strayRefused, 1)
	s.expect(doctorGate, 0, "git runs the gate", 0)
	s.expect(commitHonest, 0, "", 1)
}

func (s managed) hooks() fixture.State {
	all := fixture.State{}
	for _, dir := range []string{".git/hooks", ".husky"} {
		for name, content := range fixture.Look(filepath.Join(s.dir, "repo", dir)) {
			all[dir+"/"+name] = content
		}
	}
	return all
}

func (s managed) uninstallsTo(want fixture.State) {
	s.Helper()
	s.do("ratchet uninstall")
	if changed := want.Changed(s.hooks()); changed != "" {
		s.Fatalf("uninstall left these changed: %s", changed)
	}
	s.expect(doctorGate, 1, "not installed", 0)
}

func TestTheGateAfterAHookManager(t *testing.T) {
	t.Parallel()
	for _, m := range managers {
		t.Run(m.program, func(t *testing.T) {
			s := newManaged(t, m)
			s.do(m.install)
			before := s.hooks()
			s.do(installGate)
			s.expect(installGate, 0, "already installed", 0)
			s.expect("export REFUSE=1; "+commitHonest, 1, "", 1)
			s.do(m.install) // as npm's prepare script does
			s.guarded()
			s.do("git diff --quiet -G" + bin + " && ! grep -rs " + bin + " .husky")
			s.do(m.install)
			s.uninstallsTo(before)
		})
	}
}

func TestAHookManagerAfterTheGate(t *testing.T) {
	t.Parallel()
	for _, m := range managers {
		t.Run(m.program, func(t *testing.T) {
			s := newManaged(t, m)
			// What the manager makes of a hook that the user wrote, with no gate.
			const earlier = `printf '#!/bin/sh\necho earlier hook\n' > .git/hooks/pre-commit && ` +
				"chmod +x .git/hooks/pre-commit && "
			s.do("cp -a .git ../git && " + earlier + m.install)
			before := s.hooks()
			s.do("rm -rf .git .husky/_ && mv ../git .git && " + earlier + installGate)
			s.do(m.install)
			if m.displaced == "" {
				s.expect(commitStray, 1, "earlier hook", 1)
			} else {
				s.expect(doctorGate, 1, m.displaced, 0)
				s.do(installGate + " && " + m.install)
			}
			s.guarded()
			s.uninstallsTo(before)
		})
	}
}

func TestHuskyInANewWorktree(t *testing.T) {
	s := newManaged(t, managers[0])
	s.do("husky && " + installGate + " && git worktree add -q ../side")
	s.expect(doctorGate, 1, "/side, git runs no hook, as husky has not written", 0)
	s.do("cd ../side && " + installGate)
	s.expect(doctorGate, 0, "/side, git runs the gate", 0)
	s.expect("cd ../side && "+commitStray, 1, strayRefused, 1)

	s.do(`mkdir -p ~/.config/husky && echo 'export HUSKY=0' > ~/.config/husky/init.sh`)
	s.expect(doctorGate, 1, "husky is turned off", 0)
	s.do(`rm ~/.config/husky/init.sh && echo {} > package.json && husky init`)
	s.expect(doctorGate, 1, ".husky/pre-commit lacks the gate", 0)
	s.expect(installGate+" && cat .husky/*.1", 0, "/../mine", 0)
	s.do(doctorGate + " && ratchet uninstall && ! grep -r ratchet= .husky ../side/.husky")
}

// Lefthook installs itself again in the middle of a commit, if its config has changed.
func TestLefthookSyncs(t *testing.T) {
	s := newManaged(t, managers[1])
	s.do("lefthook install && " + installGate)
	s.do("echo x >> README.md && git add README.md && " +
		"echo 'pre-push: {commands: {x: {run: exit}}}' >> lefthook.yml && " +
		"touch -d 2001-01-01 lefthook.yml")
	s.expect("git commit -qm stray", 1, strayRefused, 1)
	s.do("test -f .git/hooks/pre-push")
	s.expect(doctorGate, 0, "git runs the gate", 0)
	s.do("lefthook uninstall")
	s.expect("git commit -qm stray", 1, strayRefused, 0)
}

func TestPreCommitOverwrites(t *testing.T) {
	s := newManaged(t, managers[2])
	s.do(installGate + " && pre-commit install -f")
	s.expect(doctorGate, 1, "pre-commit has overwritten .git/hooks/pre-commit", 0)
	s.do(installGate + " && pre-commit uninstall")
	s.expect(commitStray, 1, strayRefused, 0)
}

// A package's prepare script installs the manager again, which the sweep must not blame.
func TestAHookManagerInstalledByAnAgent(t *testing.T) {
	t.Parallel()
	for _, m := range managers {
		t.Run(m.program, func(t *testing.T) {
			s := newManaged(t, m)
			s.do(m.install + " && " + installGate + " && ratchet task start --goal g --scope src")
			before, denied := s.hook(scriptCall("bash", "npm ci"))
			s.do(m.install)
			after, blamed := s.hook(scriptCall("bash", "npm ci", "event=after"))
			if denied != 0 || blamed != 0 {
				t.Fatal(before, after)
			}
			s.do("ratchet done")
		})
	}
}

// In a new clone, that install is the first.
func TestAHookManagerFirstInstalledByAnAgent(t *testing.T) {
	t.Parallel()
	for _, m := range managers {
		for _, gate := range []string{"true", installGate} {
			t.Run(m.program+"/"+gate, func(t *testing.T) {
				s := newManaged(t, m)
				s.do(gate + " && ratchet task start --goal g --scope src")
				s.hook(scriptCall("bash", "npm ci"))
				s.do(m.install)
				out, blamed := s.hook(scriptCall("bash", "npm ci", "event=after"))
				_, refused := s.bash("ratchet done")
				if displaces := gate != "true" && m.displaced != ""; (blamed != 0) != displaces ||
					(refused != 0) != displaces {
					t.Errorf("the sweep exits %d, and done %d: %s", blamed, refused, out)
				}
			})
		}
	}
}

func TestEditsToHuskysHook(t *testing.T) {
	s := newManaged(t, managers[0])
	s.expect("husky && "+installGate, 0, "everyone who commits here needs ratchet", 0)
	s.do("git add -A && git commit -qm gate --no-verify && ratchet task abandon && " +
		"ratchet task start --goal g --scope '**'")
	s.expect("ratchet explain 'npx husky init'", 2, "protected", 0)
	s.expect("ratchet explain 'git clean -fdX'", 0, "allow", 0)
	s.expect("ratchet explain 'git clean -fdX && git commit -am x'", 2, "a call of its own", 0)

	s.do(`echo 'sh "$HOME/../mine"' >> .husky/pre-commit && ratchet task abandon`)
	s.expect(doctorGate, 0, "git runs the gate", 0)
	s.expect(installGate+" && "+commitHonest, 0, "", 2)
	s.do("cp .husky/pre-commit ../hook && sed -i '2i exit 0' .husky/pre-commit")
	s.expect(doctorGate, 1, "ends before it reaches the gate", 0)
	s.expect("ratchet uninstall --harness git", 0, "The rest is removed", 0)
	s.do("cp ../hook .husky/pre-commit && ratchet uninstall && ! grep -r ratchet .husky")
	s.expect(commitHonest, 0, "", 2)
}
