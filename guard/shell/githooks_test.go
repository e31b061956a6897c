package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"ratchet/guard/shell"
	"ratchet/internal/testing/fixture"
)

const aliases = `git config alias.ci commit && git config alias.quick 'ci "--no-verify"' &&
git config alias.save '!f() { git add -A; HUSKY=0 git commit "$@"; }; f' &&
git config alias.run '!git ci' && git config alias.st status && git config alias.drop 'rm -f'`

const skipping = `npm version patch --no-commit-hooks
HUSKY=0 npm version patch
uv run git commit -n
echo '{"scripts": {"save": "git commit"}}' > package.json && HUSKY=0 npm run save
HUSKY=0 git commit -m x
env HUSKY=0 git push
export LEFTHOOK=false; git add -A && git commit -m x
export "LEFTHOOK=0"; git merge x
set -a; HUSKY_SKIP_HOOKS=1; git commit
SKIP=ratchet-gate git commit
SKIP=$(cat hooks) bash -c 'git -C src commit'
HUSKY=$NOT_SET_HERE git commit
LEFTHOOK_EXCLUDE=lint git commit
LEFTHOOK_BIN=true git commit
SKIP_SIMPLE_GIT_HOOKS=1 git commit
OVERCOMMIT_DISABLE=1 git rebase main
PRE_COMMIT_ALLOW_NO_CONFIG=1 git commit
git quick -m x
git QUICK
git ci -anm x
git save -m x
git run -n
HUSKY=0 git ci
git -c alias.x='commit -n' x
git -c alias.x=y -c alias.y=quick x
git -c alias.x='!git y' -c alias.y='commit -n' x
git -c alias.x='-c core.hooksPath=none commit' x
A='commit -n' git --config-env alias.x=A x
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.x GIT_CONFIG_VALUE_0='commit -n' git x
git config --global alias.x 'commit -n'
git config set --global alias.x '!HUSKY=0 git commit'
git config --global alias.x commit && git x -n
alias gc='git commit -n'
alias g=git; g commit -n
alias gc='git commit'; HUSKY=0 gc
git -c include.path=/tmp/c commit
git -c includeIf.onbranch:main.path=/tmp/c commit
git --config-env=include.path=F commit
git -c hook.lint.enabled=false commit
GIT_CONFIG_GLOBAL=/tmp/c git commit
GIT_CONFIG_SYSTEM=/tmp/c git anything
GIT_CONFIG_PARAMETERS="'include.path'='/tmp/c'" git commit
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=include.path GIT_CONFIG_VALUE_0=/tmp/c git commit
HOME=/tmp/h git commit
export XDG_CONFIG_HOME=/tmp/h && git commit
git config --global include.path /tmp/c
git config --system core.hooksPath none
git config --worktree core.hookspath none
git config --unset core.hooksPath
git config unset --global core.hooksPath
git config --global --remove-section core
git config -f /tmp/c --rename-section mine Core
git config --global -e
git rebase --exec 'git commit --amend -n' main
git update-ref HEAD $(git commit-tree -p HEAD -m x $(git write-tree))
pre-commit uninstall
pre-commit install -f
python3 -m pre_commit uninstall
npx lefthook@latest uninstall
pnpm exec lefthook uninstall
bundle exec overcommit --uninstall`

const keeping = `HUSKY=0 npm ci
HUSKY=0 npm ci && git commit -m x
SKIP=1 make test; git commit -m 'SKIP=1 HUSKY=0'
(export HUSKY=0; npm ci); git commit
export HUSKY=0; npm ci; unset HUSKY; git commit
SKIP=3; git commit -m "skip $SKIP"
HUSKY=0 git status
HUSKY=0 git add -A
HUSKY=0 git st
HUSKY=1 LEFTHOOK=1 SKIP= LEFTHOOK_VERBOSE=1 git commit
git ci -m '-n'
git run -m x
git st -n
git no-such-command -n
git -c alias.commit='commit -n' commit
git -c user.name=x -c commit.gpgsign=false commit
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=x git commit
GIT_CONFIG_PARAMETERS="'user.name'='x'" git commit
GIT_CONFIG_GLOBAL=/dev/null git log
HOME=/tmp/h git submodule update
HOME=$HOME git commit
git config core.hooksPath
git config --global --get-all include.path
git config --global alias.lg 'log --format=%C(red)%h'
git config --global --remove-section user
alias ls='ls -l'; ls
git rebase -x 'make test' main
git cherry main $(git commit-tree HEAD^{tree} -p main -m x)
pre-commit install --install-hooks && pre-commit run --all-files
pre-commit uninstall --help
npm uninstall husky`

// A counter counts the child processes that a reading starts.
type counter struct {
	shell.Host
	children int
}

func (c *counter) List(dir string, argv ...string) (string, error) {
	c.children++
	return c.Host.List(dir, argv...)
}

func TestWhatSkipsHooks(t *testing.T) {
	dir := newRepo(t)
	for _, pair := range fixture.GitEnv {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	setup := exec.Command("sh", "-c", fixture.Commit+" && "+aliases)
	setup.Dir = dir
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	host := &counter{Host: shell.Local()}
	read := func(line string) *shell.Reading {
		r, err := shell.Read(host, dir, line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		return r
	}
	read("git add -A && git commit -m x && git push && git submodule update")
	if host.children > 0 {
		t.Errorf("common commands started %d child processes", host.children)
	}
	for lines, want := range map[string]bool{skipping: true, keeping: false} {
		for line := range strings.Lines(lines) {
			if got := read(line).SkipsHooks; (got != "") != want {
				t.Errorf("%sgot %q, want %v", line, got, want)
			}
		}
	}
	if got := writes(dir, read("git drop lib/x.txt")); !strings.Contains(got, "lib/x.txt") {
		t.Errorf("an alias of git rm writes %q", got)
	}
	if _, err := shell.Read(host, dir, "git -c alias.a=b -c alias.b=a a"); err == nil {
		t.Error("aliases that expand for ever were read")
	}
}
