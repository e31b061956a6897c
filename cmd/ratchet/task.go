package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/schemas"
)

const tasks = "Tasks"

func callerFlags(more ...cli.Flag) []cli.Flag {
	return append(more,
		&cli.StringFlag{Name: "session", Usage: "the task that is bound to session `ID`"},
		&cli.StringFlag{Name: "agent", Usage: "the task that is bound to subagent `ID`"},
		jsonFlag())
}

// open returns the task that a command acts on: the caller's or, if there is
// none and no caller was named, the only one that is open.
func open(c *cli.Context) (*task.Task, *contract.Config, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	p, cfg, err := task.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	if c.IsSet("session") || c.IsSet("agent") {
		return p.Lookup(task.Caller{Session: c.String("session"), Agent: c.String("agent")}), cfg, nil
	}
	own := cmp.Or(os.Getenv("GROK_SESSION_ID"), os.Getenv("OPENCODE_SESSION_ID")) // there, a subagent has a session of its own
	session := cmp.Or(own, os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("CODEX_SESSION_ID"), os.Getenv("PI_SESSION_ID"))
	t := p.Lookup(task.Caller{Session: session, Agent: cmp.Or(own, os.Getenv("CODEX_THREAD_ID"))})
	if bound := p.Bound(); t.ID == "" && t.Fault == nil && len(bound) == 1 {
		t = bound[0]
	}
	return t, cfg, nil
}

func validContract(data []byte) error { return schemas.Validate("contract", data) }

func list(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

func termFlags() []cli.Flag {
	return []cli.Flag{
		list("scope", "`GLOB` that may be written, from the project's root"),
		list("deny", "`GLOB` that may not be, though in scope"),
		list("hide", "`GLOB` that may be neither read nor written"),
		list("verify", "`COMMAND` that must pass"),
		&cli.IntFlag{Name: "max-files", Usage: "write at most `N` files", DefaultText: "no limit"},
		&cli.IntFlag{Name: "max-writes", Usage: "write in at most `N` calls", DefaultText: "no limit"},
		&cli.DurationFlag{Name: "ttl", Usage: "expire after this `TIME`", DefaultText: "8h for a new task",
			Action: func(_ *cli.Context, ttl time.Duration) error {
				if ttl <= 0 {
					return errors.New("--ttl must be above zero; give a length of time such as 8h")
				}
				return nil
			}},
	}
}

func taskCommand() *cli.Command {
	return &cli.Command{
		Name: "task", Usage: "start, amend or abandon a task", Category: tasks,
		Subcommands: []*cli.Command{{
			Name: "start", Usage: "write a contract, and hold agents to it", Action: taskStart,
			Flags: slices.Concat([]cli.Flag{
				&cli.StringFlag{Name: "goal", Usage: "what should be true at the end, as `TEXT`"},
				&cli.StringFlag{Name: "role", Usage: "a `ROLE` from the config", DefaultText: "the profile's"},
				&cli.StringFlag{Name: "profile", Usage: "start from this `PROFILE` of the config"},
			}, termFlags(), []cli.Flag{
				&cli.StringFlag{Name: "session", Usage: "serve only the session with this `ID`"},
				&cli.StringFlag{Name: "agent", Usage: "serve only the subagent with this `ID`"},
				jsonFlag(),
			}),
		}, {
			Name: "amend", Usage: "change the open task's contract (for people)", Action: taskAmend,
			Flags: callerFlags(append(termFlags(),
				list("allow", "take this `GLOB` out of deny and hide"),
				list("accept", "the change to `PATH` is yours, and does not count against the task"),
				reasonFlag())...),
		}, {
			Name: "abandon", Usage: "drop the open task, and leave the files as they are (for people)", Action: taskAbandon,
			Flags: callerFlags(reasonFlag()),
		}},
	}
}

func reasonFlag() cli.Flag {
	return &cli.StringFlag{Name: "reason", Usage: "why, as `TEXT` for the log"}
}

func taskStart(c *cli.Context) error {
	current, cfg, err := open(c)
	if err != nil {
		return err
	}
	draft, err := cfg.Draft(contract.Request{
		Goal: c.String("goal"), Role: c.String("role"), Profile: c.String("profile"),
		Session: c.String("session"), Agent: c.String("agent"), TTL: c.Duration("ttl"),
		Limits: contract.Limits{
			Scope: c.StringSlice("scope"), Deny: c.StringSlice("deny"), Hide: c.StringSlice("hide"),
			Verify: c.StringSlice("verify"), MaxFiles: c.Int("max-files"), MaxWrites: c.Int("max-writes"),
		},
	}, time.Now())
	if err != nil {
		return err
	}
	t, err := current.Start(cfg, draft, validContract)
	if err != nil {
		return err
	}
	for _, doubt := range t.Doubts() {
		complain("note: " + doubt)
	}
	return report(c, t.Contract, func() {
		say("Started task %s.", t.ID)
		printContract(t.Contract)
		if t.Contract.Parent != "" {
			say("Task %s was open. It waits, and resumes when this one ends.", t.Contract.Parent)
		}
		say("Give the agent the output of `%s`.", t.Contract.Command("prompt"))
	})
}

func printContract(k *contract.Contract) {
	globs := func(name string, g contract.Globs) {
		if len(g) > 0 {
			field(name, strings.Join(g, ", "))
		}
	}
	field("goal", plain.Clip(k.Goal, 200))
	if field("role", k.Role); k.ReadOnly {
		field("scope", "nothing: the role is read-only")
	}
	globs("skills", k.Skills)
	globs("scope", k.Scope)
	globs("deny", k.Deny)
	globs("hide", k.Hide)
	if field("checks", k.Verify...); len(k.Verify) == 0 {
		field("checks", "none, so `done` will not certify the work")
	}
	if k.MaxFiles > 0 {
		field("budget", plain.Count(k.MaxFiles, "file"))
	}
	if k.MaxWrites > 0 {
		field("budget", plain.Count(k.MaxWrites, "write"))
	}
	globs("serves", slices.DeleteFunc([]string{k.Session, k.Agent}, func(id string) bool { return id == "" }))
	field("expires", k.Expires.Local().Format("2006-01-02 15:04 MST"))
}

func taskAmend(c *cli.Context) error {
	t, cfg, err := open(c)
	if err != nil {
		return err
	}
	optional := func(name string) *int {
		if !c.IsSet(name) {
			return nil
		}
		return new(c.Int(name))
	}
	change := task.Change{Summary: given(c), Amendment: contract.Amendment{
		Scope: c.StringSlice("scope"), Deny: c.StringSlice("deny"), Hide: c.StringSlice("hide"), Allow: c.StringSlice("allow"),
		Verify: c.StringSlice("verify"), MaxFiles: optional("max-files"), MaxWrites: optional("max-writes"), TTL: c.Duration("ttl"),
	}}
	if change.Summary == "" {
		return usageError(c, errors.New("there is nothing to amend; give a flag such as --scope or --ttl"), false)
	}
	if c.IsSet("reason") {
		change.Summary += ": " + c.String("reason")
	}
	for _, path := range c.StringSlice("accept") {
		if path, err = filepath.Abs(path); err != nil {
			return err
		}
		change.Accept = append(change.Accept, filepath.Join(shell.Resolver(shell.Local())(filepath.Dir(path)), filepath.Base(path)))
	}
	if err := t.Amend(cfg, change, time.Now(), validContract); err != nil {
		return err
	}
	return report(c, t.Contract, func() {
		say("Amended task %s: %s", t.ID, change.Summary)
		printContract(t.Contract)
	})
}

// given spells out the flags that amend a contract.
func given(c *cli.Context) string {
	var words []string
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !c.IsSet(name) || slices.Contains([]string{"session", "agent", "json", "reason"}, name) {
			continue
		}
		values := c.StringSlice(name)
		if len(values) == 0 {
			values = []string{fmt.Sprint(c.Value(name))}
		}
		for _, value := range values {
			words = append(words, "--"+name, plain.Word(value))
		}
	}
	return strings.Join(words, " ")
}

func taskAbandon(c *cli.Context) error {
	t, _, err := open(c)
	if err != nil {
		return err
	}
	result, err := t.Abandon(c.String("reason"), time.Now())
	if err != nil {
		return err
	}
	return report(c, result, func() {
		say("Abandoned task %s. The files are as it left them.", t.ID)
		printResumed(result)
	})
}

func printResumed(r task.Result) {
	if r.Resumed != "" {
		say("Task %s is open again.", r.Resumed)
	}
}

func promptCommand() *cli.Command {
	return &cli.Command{
		Name: "prompt", Usage: "print the contract as a brief for the agent", Category: tasks, Flags: callerFlags(),
		Action: func(c *cli.Context) error {
			t, _, err := open(c)
			if err == nil {
				err = t.Need()
			}
			if err != nil {
				return err
			}
			brief := t.Contract.Brief()
			return report(c, map[string]string{"task": t.ID, "prompt": brief}, func() { fmt.Print(brief) })
		},
	}
}
