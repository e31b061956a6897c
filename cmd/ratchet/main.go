// Command ratchet holds a coding agent to a task's contract. Run it with
// --help, or read docs/commands.md.
//
// This package has printing and exit codes, in a file for each group of commands. The commands
// and their flags are listed in package command, and the work is done in the packages below.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"

	"ratchet/internal/fence"
	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/loop"
	"ratchet/internal/loop/state"
)

// The exit codes, the same for every command.
const (
	exitFailed     = 1 // a check failed
	exitRefused    = 2 // denied, refused or bad input
	exitIntegrity  = 3
	exitUnrunnable = 77 // a browser check could not run; sealed checks use the same code
)

// An exit is an error that only sets the exit code: the command has already printed the cause.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// here is the working folder.
var here string

func main() {
	fence.Supervise(os.Args[1:])
	debug.SetGCPercent(400) // commands are short, and keep most of what they read
	err := newApp().Run(flagsFirst(os.Args))
	if err == nil {
		return
	}
	if code, ok := errors.AsType[exit](err); ok {
		os.Exit(int(code))
	}
	complain(files.Advise(err.Error()))
	if _, ok := errors.AsType[integrity.Fault](err); ok {
		os.Exit(exitIntegrity)
	}
	_, postponed := errors.AsType[loop.Postponed](err)
	if _, withheld := errors.AsType[*state.Withholding](err); postponed || withheld {
		os.Exit(exitFailed)
	}
	os.Exit(exitRefused)
}

// interruptible returns a context that ends when the user or a harness stops us. From then until
// the program exits, those signals no longer kill it.
func interruptible(c *cli.Context) context.Context {
	ctx, _ := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return ctx
}
