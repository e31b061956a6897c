package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ratchet/internal/git"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// This file has the scripts that go into a hooks folder. None may have lefthook's name in capitals,
// or lefthook takes it for its own and deletes it.

// The earlier hook runs first, as it may stage more.
const gateTemplate = `#!/bin/sh
# Written by ratchet (version 2, folders made: %s). To remove: ratchet uninstall --harness git
ratchet=%s
` + probeLines + `%s || exit
if ! command -v "$ratchet" >/dev/null 2>&1; then
	echo "ratchet: the commit is refused, as $ratchet is missing; install ratchet and run 'ratchet install --harness git', or delete $0" >&2
	exit 1
fi
` + gateLine

// People add their own steps to the end of a hook, so the script goes on after the gate.
const gateLine = `"$ratchet" gate --staged || exit` + "\n"

// The hook fails after it answers the doctor, so the variable lets no commit through.
const (
	probeVar    = "RATCHET_PROBE"
	probeAnswer = "ratchet: the gate is "
	probeLines  = `if [ -n "${` + probeVar + `-}" ]; then # set by ratchet doctor
	"$ratchet" help gate >/dev/null 2>&1 && echo "` + probeAnswer + `ready" || echo "` +
		probeAnswer + `broken"
	exit 1
fi
`
)

// restoreScript undoes what lefthook does to the gate at each install, and whenever its config
// changes. Git runs it when it writes the index, as it does on the way to a commit. Of several that
// run at once, only one gets past the first rename.
const restoreScript = `#!/bin/sh
# Written by ratchet. When lefthook renames the commit gate, this puts it back in front.
hook=${0%/*}/` + preCommit + `
[ -f "$hook.old" ] && grep -q '^# Written by ratchet (' "$hook.old" &&
	grep -qs ` + git.LefthookMark + ` "$hook" &&
	grep -qs ` + git.LefthookMark + ` "$hook` + keptSuffix + `" &&
	mv "$hook.old" "$hook.$$" 2>/dev/null &&
	mv -f "$hook" "$hook` + keptSuffix + `" && mv "$hook.$$" "$hook"
exit 0
`

// A gateScript is our pre-commit hook.
type gateScript struct {
	folders int    // how many were made to hold it
	program string // as a shell word
	chain   string // the line that runs the earlier hook
	added   string // the user's lines after it
	probed  bool   // it answers the doctor, as version 1 does not
}

func (s gateScript) bytes() []byte {
	return fmt.Appendf(nil, gateTemplate+"%s", strconv.Itoa(s.folders), s.program, s.chain, s.added)
}

// parseGateScript reports false for a hook that is not ours, or was edited other than at its end.
func parseGateScript(data []byte) (gateScript, bool) {
	version1 := strings.NewReplacer("version 2", "version 1", probeLines, "",
		gateLine, `exec "$ratchet" gate --staged`+"\n").Replace(gateTemplate)
	for _, template := range []string{gateTemplate, version1} {
		pattern := fmt.Sprintf(regexp.QuoteMeta(template),
			`(\d)`, `('(?s:.*)'|\S+)`, `(\[ ! -[xf] .*)`)
		m := regexp.MustCompile("^" + pattern + "((?s:.*))$").FindStringSubmatch(unixText(data))
		if m != nil {
			return gateScript{int(m[1][0] - '0'), m[2], m[3], m[4], template == gateTemplate}, true
		}
	}
	return gateScript{}, false
}

func unixText(data []byte) string {
	return strings.ReplaceAll(string(plain.TrimBOM(data)), "\r\n", "\n")
}

const gateCall = `(?m)^[^#\n]*ratchet"? gate --staged`

func runsGate(data []byte) bool { return regexp.MustCompile(gateCall).Match(data) }

// exitsBeforeGate reports whether a script always ends before its line with the gate.
func exitsBeforeGate(data []byte) bool {
	gate := regexp.MustCompile(gateCall).FindIndex(data)
	return gate != nil && regexp.MustCompile(`(?m)^(exit\b|exec +[^<>\d\s])`).Match(data[:gate[0]])
}

// chain returns the line that runs the earlier hook, once that is moved aside. The line also works
// after the pre-commit framework has renamed our hook. A shell script that uses its own name, as
// those of hook managers do, is sourced with $0 set to the name that it had.
func (f *hookFolder) chain() string {
	const name = `"${0%` + legacySuffix + `}`
	const kept = name + keptSuffix + `"`
	const sourced = ` -c '. "$0` + keptSuffix + `"' ` + name + `" "$@"`
	if f.stub != "" {
		return `[ ! -f ` + kept + ` ] || sh -e` + sourced
	}
	const shebang = `^#! *((?:/[\w/]*/env +|/[\w/]*/)(?:ba|da)?sh(?: +-[eux]+)?) *\n`
	earlier, run := f.now[keptHook], kept+` "$@"`
	shell := regexp.MustCompile(shebang).FindSubmatch(earlier.data)
	if shell != nil && earlier.mode&os.ModeSymlink == 0 &&
		regexp.MustCompile(`\$\{?0`).Match(earlier.data) &&
		!bytes.Contains(earlier.data, []byte("BASH_SOURCE")) {
		run = string(shell[1]) + sourced
	}
	if f.restores() { // lefthook may rename the gate during this very run
		run = `(trap '"${0%/*}/` + restoreHook + `"' EXIT; ` + run + `)`
	}
	return `[ ! -x ` + kept + ` ] || ` + run
}

// works reports whether the script's program starts and knows the gate.
func (s gateScript) works(dir string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	code, err := proc.Run(proc.Shell(ctx, dir, s.program+" help gate"))
	return err == nil && code == 0
}
