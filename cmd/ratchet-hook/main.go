// Command ratchet-hook answers one hook event of an agent harness, read from
// standard input. It is `ratchet guard` without the libraries that make the
// larger program slow to start.
//
// Usage:
//
//	ratchet-hook [auto|claude|grok|codex|script]
package main

import (
	"os"

	"ratchet/adapters"
	"ratchet/internal/hook"
)

func main() {
	var harness adapters.Harness
	if len(os.Args) > 1 && os.Args[1] != "auto" {
		var err error
		if harness, err = adapters.Parse(os.Args[1]); err != nil {
			_, _ = os.Stderr.WriteString("ratchet-hook: " + err.Error() + "; `ratchet install` sets this program up\n")
			os.Exit(2)
		}
	}
	hook.Run(harness)
}
