package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const pathTerms = `--scope 'src/**' --scope 'docs/*' --scope '*.md' --scope vendor ` +
	`--deny '**/migrations' --deny 'src/*.lock' --hide '**/secrets' --hide 'src/{a,b}.key'`

// pathCases says of each path whether a task with pathTerms may write it.
var pathCases = map[string]bool{
	"src/new.go": true, "src/deep/er/new.go": true, "docs/new.md": true, "NEWS.md": true,
	"vendor/x/y.go": true, "src/migrations.go": true, "src/my-migrations/1.sql": true,
	"src/sub/x.lock": true, "src/c.key": true, "src/naïve ファイル.go": true,

	"lib/new.go": false, "docs/api/new.md": false, "notes.md/x": false, "vendors/x": false,
	"src/migrations/1.sql": false, "src/db/migrations/up/2.sql": false, "src/x.lock/inner": false,
	"src/secrets/token":         false,
	"vendor/secrets/a/b":        false,
	"src/a.key":                 false,
	"src/b.key/x":               false,
	"src/.claude/settings.json": false, "vendor/.codex/hooks.json": false,
}

// TestOnePathRule requires the same answer on each path from the guard, the sweep, done and
// both gates.
func TestOnePathRule(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, `git add -A && git commit -qm mine && ratchet task start --goal g `+
		pathTerms)
	var refused []string
	script := ""
	for path, allowed := range pathCases {
		if out, code := s.hook(scriptCall("write", path)); (code == 0) != allowed {
			t.Errorf("%s: the guard says %s", path, out)
		}
		if !allowed {
			refused = append(refused, path)
		}
		script += `mkdir -p "$(dirname '` + path + `')" && echo x > '` + path + "'\n"
	}
	slices.Sort(refused)
	expect := func(who, out, list string) {
		t.Helper()
		got := strings.Fields(strings.NewReplacer(`"`, "", ",", " ").Replace(
			strings.Trim(gjson.Get(out, list+"|@ugly").Raw, "[]")))
		if slices.Sort(got); !slices.Equal(got, refused) {
			t.Errorf("%s refuses\n%v, and not\n%v:\n%s", who, got, refused, out)
		}
	}
	s.hook(scriptCall("bash", "make"))
	s.must(script)
	out, _ := s.hook(scriptCall("bash", "make", "event=after"))
	expect("the sweep", out, "paths")
	out, _ = s.bash("ratchet done --json")
	expect("done", out, "out_of_scope.#.path")
	out, _ = s.bash("git add -A && ratchet gate --staged --json")
	expect("the commit gate", out, "violations.#.path")

	profile := gjson.Get(s.must("ratchet status --json"), "task.{scope,deny,hide}").Raw
	s.write(".ratchet/config.json", []byte(`{"tool": "ratchet", "version": 1, `+
		`"roles": {"coder": {}}, "profiles": {"default": `+profile+`}}`))
	out, _ = s.bash("git commit -qm policy .ratchet/config.json && git commit -qm work && " +
		"ratchet gate --base HEAD~ --json 2> /dev/null")
	expect("the CI gate", out, "violations.#.path")
}
