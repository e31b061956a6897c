package main

import (
	"errors"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/adapters"
	"ratchet/guard/shell"
	"ratchet/internal/hook"
	"ratchet/internal/task"
)

const guarding = "The guard"

func guardCommand() *cli.Command {
	return &cli.Command{
		Name: "guard", Usage: "decide on one tool call, read as JSON from standard input", Category: guarding,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Usage: "answer as `HARNESS` expects: claude, grok or codex", DefaultText: "as the payload shows"},
			&cli.BoolFlag{Name: "json", Hidden: true}, // it always prints JSON
		},
		Subcommands: []*cli.Command{explainCommand()},
		Action: func(c *cli.Context) (err error) {
			var format adapters.Harness
			if c.IsSet("format") {
				if format, err = adapters.Parse(c.String("format")); err != nil {
					return err
				}
			}
			hook.Run(format)
			return nil
		},
	}
}

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "show how a shell command is read, and which rule decides; logs nothing", Category: guarding,
		ArgsUsage: "'COMMAND'", Flags: callerFlags(), Action: explain,
	}
}

func explain(c *cli.Context) error {
	if c.NArg() != 1 {
		return usageError(c, errors.New("give the command as one quoted argument"), false)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	t, cfg, err := open(c)
	if err != nil && task.Find(dir) != nil {
		return err
	}
	x, err := hook.Explain(t, cfg, dir, c.Args().First())
	if err != nil {
		return err
	}
	if err := report(c, x, func() { printExplanation(x) }); err != nil || x.Decision.Allow {
		return err
	}
	return exit(exitRefused)
}

func printExplanation(x hook.Explanation) {
	for _, e := range x.Reading.Effects {
		name, _ := x.Site.Locate(e.Path)
		extent := map[shell.Reach]string{shell.Existing: " and all in it", shell.Anything: " and anything below it"}[e.Reach]
		say("%-7s %s%s  (%s)", e.Op, name, extent, e.By)
	}
	for _, e := range x.Reading.Unresolved {
		say("%-7s %s, which cannot be worked out  (%s)", e.Op, e.Path, e.By)
	}
	if len(x.Reading.Opaque) > 0 {
		say("%-7s %s", "opaque", strings.Join(x.Reading.Opaque, ", "))
	}
	d := x.Decision
	switch {
	case !d.Allow:
		say("deny, by rule %s: %s", d.Rule, d.Reason)
	case d.Reason != "":
		say("allow with a warning, by rule %s: %s", d.Rule, d.Reason)
	case d.Sweep:
		say("allow, by rule %s, and sweep afterwards", d.Rule)
	default:
		say("allow, by rule %s", d.Rule)
	}
}
