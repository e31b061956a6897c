package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/testing/fixture"
)

// offers has, for each shell, a line that prints what Tab offers after $LINE.
// zsh completes only at a terminal, so its line types at one.
var offers = map[string]string{
	"bash": `source ./script; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); $(complete -p ratchet | grep -o '_ratchet'); echo "${COMPREPLY[@]}"`,
	"fish": `source ./script; complete -C "$LINE"`,
	"zsh": `cp script _ratchet; zmodload zsh/zpty; zpty z zsh -fi
		zpty -w z 'fpath=($PWD $fpath); autoload compinit; compinit -uD; ratchet() { : }; compadd() { local -a got; builtin compadd -O got "$@"; echo $got >> offered; (($#got)) }'
		zpty -w z "$LINE"$'\t\nexit'; while zpty -r z >/dev/null; do :; done; cat offered; rm offered`,
}

func TestCompletion(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	for shell, ask := range offers {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			s := sandbox{t, t.TempDir()}
			if err := os.Mkdir(s.path(""), 0o700); err != nil {
				t.Fatal(err)
			}
			s.must("ratchet completion " + shell + " > script")
			for line, want := range map[string]string{
				"ratchet ta":                         "task",
				"ratchet --v":                        "--version",
				"ratchet task ":                      "abandon amend diff list show start",
				"ratchet demo ":                      "loop",
				"ratchet task start --goal log --ma": "--max-files --max-writes",
			} {
				cmd := s.command(shell, "-c", ask)
				cmd.Env = append(cmd.Env, "LINE="+line)
				out, err := cmd.Output()
				if got := slices.Compact(slices.Sorted(strings.FieldsSeq(string(out)))); err != nil || strings.Join(got, " ") != want {
					t.Errorf("%q offers %q (%v), want %s", line, got, err, want)
				}
			}
			if out, code := s.bash("ratchet completion tcsh"); code != exitRefused ||
				!strings.Contains(out, shell) {
				t.Errorf("for an unknown shell, exit code %d: %s", code, out)
			}
		})
	}
}
