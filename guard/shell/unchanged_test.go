package shell_test

import (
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

func TestMain(m *testing.M) {
	fixture.Seed(600)
	os.Exit(m.Run())
}

// unchanged reports whether the command writes the file, and only in ways that leave its content.
func unchanged(t rapid.TB, d shell.Dialect, path, content, command string) bool {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := d.Read(shell.Local(), filepath.Dir(path), command)
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return r.Writes() && !slices.ContainsFunc(r.Effects, func(e shell.Effect) bool {
		return e.Op != shell.Look && !e.Unchanged
	})
}

func TestUnchanged(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".worktrees")
	if err := fixture.Write(dir); err != nil {
		t.Fatal(err)
	}
	const content = "{\n  \"mode\": \"strict\",\n  \"note\": \"café\"\n}\nlast\n"
	for command, want := range map[string]bool{
		`sed -i 's/old/new/g' .f`:                     true,
		`sed -i -e s/old/new/ -e '/^#/d' .f`:          true,
		`sed -E -i 's/(old|older)+/new/; 2s/x/y/' .f`: true,
		`sed -i 's/[ \t]*$//' .f`:                     true,
		`sed -i 's/\r$//' .f`:                         true,
		`sed -i '/^old/,/mode/s/mode/x/' .f`:          true,
		`sed -i 's/\(mode\)/\1/' .f`:                  true,
		`sed -i 's|old/a|new/a|' .f`:                  true,
		`ls -A | grep ^.f | xargs sed -i s/old/x/`:    true,
		`perl -pi -e 's/old(er)?/new/g' .f`:           true,
		`sed -i s/mode/x/ .f`:                         false,
		`sed -i s/MODE/x/I .f`:                        false,
		`sed -i '/old/!d' .f`:                         false,
		`sed -i 's/^\+//' .f`:                         false,
		`sed -i 2d .f`:                                false,
		`sed -n -i s/old/new/ .f`:                     false,
		`sed -i.bak s/old/new/ .f`:                    false,
		`sed -i 's/old/new/;p' .f`:                    false,
		`sed -i "s/$UNSET/new/" .f`:                   false,
		`sed -i s/old/a/ .f; sed -i s/mode/a/ .f`:     false,
		`make; sed -i s/old/new/ .f`:                  false,
		`ln -sf README.md .f; sed -i s/old/new/ .f`:   false,
		`sed -i s/old/new/ README.md`:                 false, // it is not even read
		`perl -pi -e 's/mode/x/' .f`:                  false,
		`perl -ni -e 's/old/x/' .f`:                   false,
		`perl -pi -e 's/old/x/; $_ = ""' .f`:          false,
	} {
		if got := unchanged(t, shell.Dialect{}, dir+"/.f", content, command); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
	for command, want := range map[string]bool{
		`sed -i '' s/old/new/g .f`:   true,
		`sed -i '' 's/[ \t]*$//' .f`: false, // it may take the "t" of "last"
		`gsed -i 's/[ \t]*$//' .f`:   true,
	} {
		if got := unchanged(t, shell.Dialect{BSD: true}, dir+"/.f", content, command); got != want {
			t.Errorf("%s on macOS: got %v", command, got)
		}
	}
}

// TestUnchangedAgainstSed runs each generated script that is said to change nothing.
func TestUnchangedAgainstSed(t *testing.T) {
	fixture.Slow(t)
	path, proved := filepath.Join(t.TempDir(), ".f"), 0
	text := func(t *rapid.T, least int, pieces string) string {
		piece := rapid.SampledFrom(strings.Split(pieces, "_"))
		return strings.Join(rapid.SliceOfN(piece, least, 4).Draw(t, "text"), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		const atoms = `a_b_A_ _._*_^_$_+_\+_?_\?_|_\|_(a)_\(a\)_` +
			`\{2\}_{2}_[ \t]_[^a]_[\.]_[]a]_\._\<_\b_\s_\w_\t_\/`
		const words = "a_b_ab_ _\t_\n_\r\n_^_$_+_*_\\_._é_(a)_|_a{2}_t_/_]"
		content := text(t, 1, words) + text(t, 0, "a_\n")
		address := rapid.SampledFrom([]string{"", "", "1", "/R/", "/R/!", "/R/,$", "1,/R/"})
		command := rapid.SampledFrom(strings.Fields("d s/R// s/R/&/g s/R/a/ s/R/a/2 s/R//I"))
		script := strings.Replace(address.Draw(t, "address"), "R", text(t, 1, atoms), 1) +
			strings.Replace(command.Draw(t, "command"), "R", text(t, 1, atoms), 1)
		flags := rapid.SampledFrom([]string{"-i", "-Ei"}).Draw(t, "flags")
		if !unchanged(t, shell.Dialect{}, path, content, "sed "+flags+" '"+script+"' .f") {
			return
		}
		proved++
		_ = exec.Command("sed", flags, script, path).Run() // it may reject the script
		if after, err := os.ReadFile(path); err != nil || string(after) != content {
			t.Fatalf("sed %s '%s' made %q of %q", flags, script, after, content)
		}
	})
	if proved < 100 {
		t.Errorf("only %d scripts were said to change nothing", proved)
	}
}
