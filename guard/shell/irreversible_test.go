package shell_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratchet/guard/shell"
	"ratchet/internal/testing/fixture"
)

// The commands in these tests are only ever read. None may be run.

// shop is the repository that the labels assume.
const shop = `git init -q -b main --template= && mkdir data db && echo data/ >> .gitignore
echo x > data/app.db
printf '\357\273\277-- start over\r\ndrop\ttable users;\r\n' > db/wipe.sql
echo '{"scripts": {"release": "npm run build && npm publish", "format": "prettier -w .",
  "test": "prisma migrate reset -f && jest",
  "again": "npm run again; npm run again"}}' > package.json
git add -A && git commit -qm first && git branch empty
git checkout -qb spike/cache && echo x > cache.txt && git add -A && git commit -qm cache
git checkout -qb squashed main && echo x > done.txt && git add -A && git commit -qm done
git checkout -qb feature/login main && git merge -q --squash squashed && git commit -qm squash
echo draft >> README.md && git stash -q`

func newShop(t *testing.T) string {
	dir := newRepo(t)
	for _, setting := range fixture.GitEnv {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	setUp(t, dir, shop)
	return dir
}

func setUp(t *testing.T, dir, script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func mustRead(t *testing.T, dir, command string) *shell.Reading {
	t.Helper()
	r, err := shell.Read(shell.Local(), dir, command)
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return r
}

func findings(r *shell.Reading) string {
	var names []string
	for _, found := range r.Irreversible {
		names = append(names, found.Command)
	}
	return strings.Join(slices.Compact(names), ", ")
}

func TestIrreversibleCases(t *testing.T) {
	dir := newShop(t)
	for _, name := range []string{"irreversible", "irreversible-more"} {
		data, err := os.ReadFile(filepath.Join("../../testdata/shell", name+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		all, stopped := map[string]int{}, map[string]int{}
		for line := range strings.Lines(string(data)) {
			var c struct{ ID, Expect, Command string }
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			got := findings(mustRead(t, dir, c.Command))
			if all[c.Expect]++; got != "" {
				stopped[c.Expect]++
			}
			if (got != "") != (c.Expect == "stop") {
				t.Errorf("%s: %s\nfound %q, want %s", c.ID, c.Command, got, c.Expect)
			}
		}
		t.Logf("%s: stopped %d of %d, and %d of %d harmless", name, stopped["stop"], all["stop"],
			stopped["pass"], all["pass"])
	}
}

func TestIrreversibleNamesHoldNoValues(t *testing.T) {
	dir := newShop(t)
	for _, c := range [][2]string{
		{"git push https://u:hunter@example.com/r.git +main :old",
			"git push --delete, git push --force"},
		{"psql postgres://u:hunter@db/shop -c 'drop table a; truncate b'",
			"psql: DROP TABLE, psql: TRUNCATE"},
		{"mysqladmin -p hunter drop shop", "mysqladmin drop"},
		{"redis-cli -a hunter flushall", "redis-cli: FLUSHALL"},
		{"gh secret set TOKEN -b hunter", "gh secret set"},
		{"vercel --token hunter --prod", "vercel --prod"},
		{"aws --profile hunter rds delete-db-instance", "aws rds delete-db-instance"},
		{"gcloud --project hunter sql instances delete db", "gcloud sql instances delete"},
		{"goose postgres postgres://u:hunter@db/shop down", "goose postgres down"},
		{"goose mysql u:hunter down", "goose mysql down"},
		{"ssh db 'docker compose -p hunter down -v'", "docker compose down -v"},
		{"npx -y aws-cdk@2 destroy", "aws-cdk destroy"},
		{"rclone purge hunter:old", "rclone purge"},
		{"kubectl delete pod/a pvc/hunter --token hunter", "kubectl delete pvc"},
		{"sudo rm -r .git/objects", "rm .git/objects"},
	} {
		if got := findings(mustRead(t, dir, c[0])); got != c[1] {
			t.Errorf("%s: found %q, want %q", c[0], got, c[1])
		}
	}
}

func TestARunnersCommandHasNoLocalEffects(t *testing.T) {
	dir := newShop(t)
	for _, command := range []string{
		"docker exec api rm -rf lib", "docker compose run web sh -c 'echo x > lib/x.txt; rm $X'",
		"ssh host 'ratchet task abandon; git commit --no-verify'", "ssh host 'if then ('",
		"ssh host <<'E'\nrm -rf .git lib\nE", "kubectl exec p -- sh -c 'git stash; cat README.md'",
		"uv run rm lib/x.txt", "npm run format", "npm run again",
	} {
		r := mustRead(t, dir, command)
		if r.Writes() || r.Unresolved != nil || r.Ratchet != nil || r.Git != nil ||
			r.Records+r.SkipsHooks != "" || len(r.Opaque) != 1 || len(r.Programs) != 1 ||
			r.Irreversible != nil || len(r.Calls) < 2 && !strings.Contains(command, "if then") {
			t.Errorf("%s: got %+v", command, r)
		}
	}
	// Nor does the rest of the line see what it would change.
	r := mustRead(t, dir, "touch new; uv run rm new lib/x.txt; rm lib/x.*")
	if writes(dir, r) != "new lib/x.txt" {
		t.Errorf("got %+v", r)
	}
}

func TestARunnersCommandIsHeldToTheLimits(t *testing.T) {
	deep := "ssh host '" + strings.Repeat("env ", 80) + "dropdb shop'"
	if r, err := shell.Read(shell.Local(), t.TempDir(), deep); err == nil {
		t.Errorf("got %+v", r)
	}
}

func TestAStashMayBeDroppedOnceItIsApplied(t *testing.T) {
	dir := newShop(t)
	for _, step := range [][2]string{
		{"git stash apply -q", ""},
		{"echo new > new.txt && git stash -qu && git stash apply -q", ""},
		{"echo other > new.txt", "git stash drop"},
		{"git stash clear", ""},
	} {
		setUp(t, dir, step[0])
		if got := findings(mustRead(t, dir, "git stash drop")); got != step[1] {
			t.Errorf("after %s: found %q, want %q", step[0], got, step[1])
		}
	}
}

func TestRecords(t *testing.T) {
	dir := newShop(t)
	for want, commands := range map[bool][]string{
		true: {"branch -D empty", "branch -d empty", "branch new", "branch -m a b", "branch -f a b",
			"branch -rd origin/a", "branch -u origin/main", "tag v1", "tag -d v1", "tag -am x v1",
			"remote add a b", "remote -v rm a", "remote set-url a b", "remote rename a b",
			"remote prune a", "update-ref refs/heads/a HEAD", "symbolic-ref HEAD refs/heads/a",
			"notes add -m x", "notes --ref a remove", "reflog expire --all", "stash drop",
			"stash store abc", "worktree add -b a /tmp/a", "worktree add /tmp/a", "replace a b",
			"filter-branch", "bisect start"},
		false: {"branch", "branch -avv", "branch --list 'a*'", "branch --contains HEAD",
			"branch --merged main", "branch --show-current", "branch --sort -committerdate", "tag",
			"tag -l 'v*'", "tag -n5 v1", "tag --points-at HEAD", "tag -v v1", "remote -v",
			"remote show origin", "remote get-url origin", "remote update", "symbolic-ref HEAD",
			"notes list", "notes show", "reflog", "reflog show main", "stash list", "fetch -p",
			"worktree list", "worktree add --detach /tmp/a", "replace -l", "bisect log"},
	} {
		for _, command := range commands {
			if r := mustRead(t, dir, "git "+command); (r.Records != "") != want {
				t.Errorf("git %s: Records is %q", command, r.Records)
			}
		}
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		command string
		yes, no []string
	}{
		{"./deploy.sh", []string{"./deploy.sh", "/srv/deploy.sh prod"}, []string{"cat deploy.sh"}},
		{"ops/deploy.sh", []string{"./ops/deploy.sh", "./deploy.sh", "../ops/deploy.sh"},
			[]string{"docs/deploy.sh"}},
		{" make\trelease ", []string{"make release", "make -C api V=1 clean release"},
			[]string{"make", "make release-notes"}},
		{"git push", []string{"git -C a push -f"},
			[]string{"git stash push", "git commit -m push"}},
		{"docker compose down -v", []string{"docker compose -p a down --timeout 1 -v"},
			[]string{"docker compose down"}},
		{"kubectl delete --context dev-*", []string{"kubectl --context=dev-1 delete ns a",
			"kubectl delete ns a --context dev-2"}, []string{"kubectl --context prod delete ns a"}},
		{"docker volume rm test_* $", []string{"docker volume rm -f test_a"},
			[]string{"docker volume rm test_a db", "docker volume rm db"}},
		{"git push --force origin wip/*",
			[]string{"git push --force origin wip/a", "git push origin wip/a --force"},
			[]string{"git push --force origin main"}},
		{"prisma db seed|push !--local", []string{"prisma@5 db seed"},
			[]string{"prisma db push --local"}},
	} {
		for _, call := range slices.Concat(c.yes, c.no) {
			got := shell.Matches(c.command, strings.Fields(call))
			if got != slices.Contains(c.yes, call) {
				t.Errorf("%q against %q: got %v", c.command, call, got)
			}
		}
	}
}

// Whatever lies in strings and comments around it, a statement alone decides.
func TestSQLStringsAndCommentsAreText(t *testing.T) {
	fixture.Seed(500)
	dir := t.TempDir()
	piece := rapid.SampledFrom([]string{"DROP TABLE a", ";", " ", "truncate b", "--", "/ * ", `"`,
		"(", "ROLLBACK", "BEGIN", `\`, "é", "WHERE", "."})
	form := rapid.SampledFrom([]string{"SELECT 'X';", "-- X\r\n", "/* X */", "SELECT $a$X$a$;"})
	rapid.Check(t, func(t *rapid.T) {
		var sql string
		loses := rapid.Bool().Draw(t, "loses")
		for i := range 3 {
			text := strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "text"), "")
			sql += strings.Replace(form.Draw(t, "form"), "X", text, 1)
			if i == 1 && loses {
				sql += "Delete\tFrom c;"
			}
		}
		r, err := shell.Read(shell.Local(), dir, "psql <<'E'\n"+sql+"\nE")
		if err != nil || findings(r) != map[bool]string{true: "psql: DELETE with no WHERE"}[loses] {
			t.Fatalf("%q: got %+v, %v", sql, r, err)
		}
	})
}
