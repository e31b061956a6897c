// Command ratchet holds a coding agent to a task's contract. Run it with
// --help, or read docs/commands.md.
//
// This package has flags, printing and exit codes, a file for each group of
// commands. The work is done in the packages that it calls.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/plain"
)

// The exit codes, the same for every command.
const (
	exitFailed    = 1 // a check failed
	exitRefused   = 2 // denied, refused or bad input
	exitIntegrity = 3
)

// An exit ends a command that has already said why.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

func main() {
	debug.SetGCPercent(400) // commands are short, and keep most of what they read
	app := newApp()
	err := app.Run(flagsFirst(app.Commands, os.Args))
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
	os.Exit(exitRefused)
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "ratchet",
		Usage:   "hold a coding agent to a contract, and keep only its best work",
		Version: version,
		Commands: slices.Concat([]*cli.Command{
			initCommand(), installCommand(), uninstallCommand(), doctorCommand(), demoCommand(), completionCommand(),
			taskCommand(), routeCommand(), promptCommand(), checkCommand(), doneCommand(), statusCommand(), logCommand(),
			guardCommand(), gateCommand(), explainCommand(), auditCommand(), captureCommand(),
			loopCommand(), noteCommand(), landCommand(), reportCommand(), watchCommand(), verifyCommand(), measureCommand(), costCommand(), floorsCommand(),
		}, stepCommands(), ticketCommands()),
		Action:                    unknownCommand,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
		EnableBashCompletion:      true,
		DisableSliceFlagSeparator: true, // globs and commands have commas of their own
	}
	prepare(app.Commands)
	return app
}

// flagsFirst lets flags follow a command's argument, as in `packet T --json`,
// which the library would take for a second argument.
func flagsFirst(commands []*cli.Command, args []string) []string {
	if len(args) < 3 {
		return args
	}
	for _, cmd := range commands {
		switch rest := args[2:]; {
		case cmd.Name != args[1]:
		case len(cmd.Subcommands) > 0:
			return slices.Concat(args[:1], flagsFirst(cmd.Subcommands, args[1:]))
		case cmd.ArgsUsage != "":
			if i := slices.IndexFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, "--") }); i > 0 && !strings.HasPrefix(rest[0], "-") {
				return slices.Concat(args[:2], rest[i:], rest[:i])
			}
		}
	}
	return args
}

// prepare gives every command the same answers to bad usage.
func prepare(commands []*cli.Command) {
	for _, cmd := range commands {
		cmd.OnUsageError, cmd.HideHelpCommand = usageError, true
		action := cmd.Action
		switch {
		case action == nil:
			cmd.Action = unknownCommand
		case cmd.ArgsUsage == "":
			cmd.Action = func(c *cli.Context) error {
				if c.Args().Present() {
					return usageError(c, fmt.Errorf("%q is not expected here: each value needs its flag, and globs need quotes", plain.Clip(c.Args().First(), 60)), false)
				}
				return action(c)
			}
		}
		prepare(cmd.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	if strings.HasSuffix(err.Error(), "parse error") { // all that package flag says of a number or a time
		err = fmt.Errorf("%w: numbers are like 40, and times like 90s, 10m or 48h", err)
	}
	return fmt.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
}

func unknownCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, fmt.Errorf("there is no command %q", plain.Clip(c.Args().First(), 60)), false)
	}
	if c.Command.Name == c.App.Name {
		return cli.ShowAppHelp(c)
	}
	return cli.ShowSubcommandHelp(c)
}

// interruptible returns a context that ends when the user or a harness stops us.
func interruptible(c *cli.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
