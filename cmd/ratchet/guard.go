package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/adapters"
	"ratchet/guard/shell"
	"ratchet/internal/fence"
	"ratchet/internal/hook"
	"ratchet/internal/task"
)

func runGuard(c *cli.Context) (err error) {
	var format adapters.Harness
	if c.IsSet("format") {
		if format, err = adapters.Parse(c.String("format")); err != nil {
			return err
		}
	}
	hook.Run(format)
	return nil
}

func explain(c *cli.Context) error {
	if c.NArg() != 1 {
		return usage(c, "give the command as one quoted argument")
	}
	project := task.Find(here)
	if project != nil {
		if _, err := project.Config(); err != nil {
			complain(err.Error())
		}
	}
	who, own := callerOf(c, project), callerOf(c, nil)
	if own.Session != "" && who.Session != "" && who.Session != own.Session {
		who = own // the hook would not give it another session's task
	}
	x, err := hook.Explain(who, here, c.Args().First())
	if err != nil {
		return err
	}
	return showThenExit(c, x, func() { printExplanation(x) }, !x.Decision.Allow, exitRefused)
}

func printExplanation(x hook.Explanation) {
	extent := map[shell.Reach]string{
		shell.Existing: " and all in it", shell.Anything: " and anything below it",
	}
	for _, e := range x.Reading.Effects {
		name, _ := x.Site.Locate(e.Path)
		say("%-7s %s%s  (%s)", e.Op, name, extent[e.Reach], e.By)
	}
	for _, e := range x.Reading.Unresolved {
		say("%-7s %s, which cannot be worked out  (%s)", e.Op, e.Path, e.By)
	}
	if len(x.Reading.Opaque) > 0 {
		say("%-7s %s", "opaque", strings.Join(x.Reading.Opaque, ", "))
	}
	d := x.Decision
	switch {
	case d.Ask:
		say("ask the user or, where nobody can answer, deny, by rule %s: %s", d.Rule, d.Reason)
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

func runExec(c *cli.Context) error {
	if !c.Args().Present() {
		return usage(c, "give the command to run, as in `ratchet exec -- make test`")
	}
	p, _, err := task.Open(here)
	cmd := fence.NewCommand(c.Args().Slice())
	if p == nil && cmd.Ticket == "" {
		return err
	}
	cmd.Caller, cmd.Exact = callerOf(c, p), c.IsSet("session") || c.IsSet("agent")
	return exit(cmd.Run())
}
