package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/command"
	"ratchet/internal/fence"
	"ratchet/internal/install"
	"ratchet/internal/plain"
)

// This file builds the command line from the rows of package command.

// actions maps each command to its code. A command that only groups others has none.
func actions() map[string]cli.ActionFunc {
	return map[string]cli.ActionFunc{
		"init": initProject, "install": runInstall, "uninstall": uninstall, "doctor": doctor,
		"demo": demoTask, "demo loop": demoLoop, "demo agent": demoAgent, "demo serve": demoServe,
		"completion": completion,

		"task start": withTask(taskStart), "task amend": withTask(taskAmend),
		"task abandon": withTask(taskAbandon), "route": withTask(route), "prompt": withTask(prompt),
		"check": withTask(check), "done": withTask(done), "status": withTask(status),
		"task list": withTask(taskList), "task show": withTask(taskShow),
		"task diff": withTask(taskDiff), "undo": undo, "allow": withTask(allow),
		"log": withTask(showLog), "gate": runGate,

		"guard": runGuard, "guard explain": explain, "explain": explain, "audit": runAudit,
		"exec": runExec,

		"loop init": loopInit, "loop assemble": withRun(assemble), "loop pause": withRun(pause),
		"loop resume": restoreAndResume, "loop sole": withRun(sole), "loop repair": withRun(repair),
		"loop give-up":   withRun(giveUp),
		"loop turn-back": withRun(turnBack), "loop extend": withRun(extend), "note": withRun(note),
		"land": withRun(land), "report": withRun(showReport), "watch": withRun(watch),
		"verify": withRun(verify), "measure": measure, "cost": runCost,
		"capture": runCapture, "floors": runFloors,

		"next": withRun(next), "next-round": withRun(nextRound), "seal-run": withRun(sealRun),
		"slate": withRun(makeSlate), "merge": withRun(merge), "promote": withRun(promote),
		"adjudicate": runAdjudicate, "packet": withRun(packet), "record": withRun(record),
		"bench": withRun(bench), "spawn": withRun(spawn), "wait": withRun(wait),
	}
}

func newApp() *cli.App {
	root, code := &cli.Command{}, actions()
	for _, spec := range command.All[1:] { // the library supplies the first, which is help
		parent, name := root, spec.Name
		if group, sub, nested := strings.Cut(name, " "); nested {
			parent, name = root.Command(group), sub
		}
		cmd := &cli.Command{
			Name: name, Category: spec.Group, Usage: spec.Usage, ArgsUsage: spec.Operands,
			Description: spec.Details, Hidden: spec.Hidden, HideHelpCommand: true,
			Action: checked(spec, code[spec.Name]), OnUsageError: onUsageError,
		}
		for _, flag := range spec.Flags {
			cmd.Flags = append(cmd.Flags, newFlag(flag))
		}
		parent.Subcommands = append(parent.Subcommands, cmd)
	}
	return &cli.App{
		Name: command.Program, Version: version, Commands: root.Subcommands,
		Usage:  "hold a coding agent to a contract, and keep only its best work",
		Action: unknownCommand, OnUsageError: onUsageError,

		ExitErrHandler:            func(*cli.Context, error) {},
		EnableBashCompletion:      true,
		DisableSliceFlagSeparator: true, // globs and commands have commas of their own
	}
}

func newFlag(f command.Flag) cli.Flag {
	name, help, def, env := f.Name, f.Usage, f.Default, strings.Fields(f.Env)
	if name == "harness" && f.Kind == command.List {
		help += ": " + strings.ReplaceAll(install.Names(install.Targets()), ",", ", ")
	}
	switch f.Kind {
	case command.Text:
		return &cli.StringFlag{Name: name, Usage: help, DefaultText: def, EnvVars: env}
	case command.List:
		return &cli.StringSliceFlag{Name: name, Usage: help, DefaultText: def, KeepSpace: true}
	case command.Count:
		return &cli.IntFlag{Name: name, Usage: help, DefaultText: def}
	case command.Amount:
		return &cli.Float64Flag{Name: name, Usage: help, DefaultText: def}
	case command.Duration:
		value, _ := time.ParseDuration(def) // 0 if it is in words
		return &cli.DurationFlag{Name: name, Usage: help, DefaultText: def, Value: value}
	}
	return &cli.BoolFlag{Name: name, Usage: help, Hidden: help == "", DisableDefaultText: true}
}

// checked wraps an action in the checks that every command makes.
func checked(spec command.Spec, action cli.ActionFunc) cli.ActionFunc {
	if action == nil {
		return unknownCommand
	}
	return func(c *cli.Context) (err error) {
		if spec.Operands == "" && c.Args().Present() {
			return usage(c, "%q is not expected here: each value needs its flag, "+
				"and globs need quotes",
				plain.Clip(c.Args().First(), 60))
		}
		if spec.Operands == "TICKET" && c.NArg() != 1 && !c.Bool("retry") {
			return usage(c, "give one ticket, as `ratchet next` names it")
		}
		for _, flag := range spec.Flags {
			if flag.Kind != command.Duration || spec.Name == "wait" { // `wait` polls if given 0
				continue
			}
			if c.IsSet(flag.Name) && c.Duration(flag.Name) <= 0 {
				return usage(c, "--%s must be above zero; give a time such as 10m or 8h", flag.Name)
			}
		}
		// The hook needs no working folder, since a payload names its own.
		if here, err = os.Getwd(); err != nil && !spec.Is(command.SendsEvents) {
			return err
		}
		if refusal := fence.Admit(); refusal != "" {
			return errors.New(refusal)
		}
		return action(c)
	}
}

// flagsFirst lets flags follow a command's operand, as in `packet T --json`, which the library
// would take for a second operand.
func flagsFirst(args []string) []string {
	for start := min(len(args), 3); start > 1; start-- { // a name has one word or two
		spec, rest := command.Find(strings.Join(args[1:start], " ")), args[start:]
		i := slices.IndexFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, "--") })
		if spec != nil && spec.Operands != "" && !spec.TakesCommand() && i > 0 &&
			!strings.HasPrefix(rest[0], "-") {
			return slices.Concat(args[:start], rest[i:], rest[:i])
		}
	}
	return args
}

// usage returns an error for a wrong use of the command, which points to its help.
func usage(c *cli.Context, format string, args ...any) error {
	return fmt.Errorf(format+"; see `%s --help`", append(args, c.Command.HelpName)...)
}

func onUsageError(c *cli.Context, err error, _ bool) error {
	if strings.HasSuffix(err.Error(), "parse error") { // all that package flag says of a bad number
		return usage(c, "%v: numbers are like 40, and times like 90s, 10m or 48h", err)
	}
	return usage(c, "%v", err)
}

func unknownCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usage(c, "there is no command %q", plain.Clip(c.Args().First(), 60))
	}
	if c.Command.Name == c.App.Name {
		return cli.ShowAppHelp(c)
	}
	return cli.ShowSubcommandHelp(c)
}
