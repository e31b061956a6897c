// Command ratchet-hook answers one hook event of an agent harness, read from
// standard input. It is `ratchet guard` without the libraries that make the
// larger program slow to start.
//
// Usage:
//
//	ratchet-hook [auto|HARNESS|script]
//
// It also runs a command under the fence, as `ratchet exec` does, or as a harness's shell:
//
//	ratchet-hook exec [--session ID] [--agent ID] -- COMMAND...
//	ratchet-hook shell HARNESS SHELL SCRIPT ARGUMENTS...
//
//go:debug updatemaxprocs=0
//go:debug containermaxprocs=0
package main

import (
	"os"

	"ratchet/adapters"
	"ratchet/internal/fence"
	"ratchet/internal/hook"
)

func main() {
	if code, ok := fence.Main(os.Args[1:]); ok {
		os.Exit(code)
	}
	reserveStack(len(os.Args))
	var harness adapters.Harness
	if len(os.Args) > 1 && os.Args[1] != "auto" {
		var err error
		if harness, err = adapters.Parse(os.Args[1]); err != nil {
			_, _ = os.Stderr.WriteString("ratchet-hook: " + err.Error() +
				"; `ratchet install` sets this program up\n")
			os.Exit(2)
		}
	}
	hook.Run(harness)
}

// reserveStack makes the stack grow once, while it is nearly empty. Left to
// itself it doubles several times deep inside the parsers, and copying it there
// takes about a twentieth of the whole run.
//
//go:noinline
func reserveStack(n int) byte {
	if n >= 0 { // always, but the compiler cannot know, and so keeps the frame
		return 0
	}
	var frame [24 << 10]byte
	frame[-n] = 1
	return frame[1]
}
