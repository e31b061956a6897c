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

	"ratchet/internal/proc"
)

// The earlier hook runs first, as it may stage more.
const gateTemplate = `#!/bin/sh
# Written by ratchet (version 1, folders made: %s). To remove: ratchet uninstall --harness git
ratchet=%s
%s || exit
if ! command -v "$ratchet" >/dev/null 2>&1; then
	echo "ratchet: the commit is refused, as $ratchet is missing; install ratchet and run 'ratchet install --harness git', or delete $0" >&2
	exit 1
fi
exec "$ratchet" gate --staged
`

// A gateScript is our pre-commit hook.
type gateScript struct {
	folders int    // how many were made to hold it
	program string // as a shell word
	chain   string // the line that runs the earlier hook
}

func (s gateScript) bytes() []byte {
	return fmt.Appendf(nil, gateTemplate, strconv.Itoa(s.folders), s.program, s.chain)
}

// parseGateScript reports false for a hook that is not ours, or was edited.
func parseGateScript(data []byte) (gateScript, bool) {
	pattern := fmt.Sprintf(regexp.QuoteMeta(gateTemplate),
		`(\d)`, `('(?s:.*)'|\S+)`, `(\[ ! -[xf] .*)`)
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	m := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(text)
	if m == nil {
		return gateScript{}, false
	}
	return gateScript{int(m[1][0] - '0'), m[2], m[3]}, true
}

func runsGate(data []byte) bool {
	return regexp.MustCompile(`(?m)^[^#\n]*ratchet"? gate --staged`).Match(data)
}

// chain returns the line that will run the hook at path once it is moved aside.
// A shell script that uses its own name, as those of hook managers do, is sourced with $0 set to
// the name that it had.
func (h gitHook) chain(path string, data []byte) string {
	const kept = `"$0` + keptSuffix + `"`
	const sourced = ` -c '. ` + kept + `' "$0" "$@"`
	if h.husky {
		return `[ ! -f ` + kept + ` ] || sh -e` + sourced
	}
	const shebang = `^#! *((?:/[\w/]*/env +|/[\w/]*/)(?:ba|da)?sh(?: +-[eux]+)?) *\n`
	shell := regexp.MustCompile(shebang).FindSubmatch(data)
	_, notLink := os.Readlink(path)
	if shell != nil && notLink != nil && regexp.MustCompile(`\$\{?0`).Match(data) &&
		!bytes.Contains(data, []byte("BASH_SOURCE")) {
		return `[ ! -x ` + kept + ` ] || ` + string(shell[1]) + sourced
	}
	return `[ ! -x ` + kept + ` ] || ` + kept + ` "$@"`
}

// works reports whether the script's program starts and knows the gate.
func (s gateScript) works(dir string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	code, err := proc.Run(proc.Shell(ctx, dir, s.program+" help gate"))
	return err == nil && code == 0
}
