package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/schemas"
)

// callerOf returns whose task a command acts on: the caller that its flags name, or else the
// harness session that it runs in. If that has no task and just one is open, it is that task's.
func callerOf(c *cli.Context, p *task.Project) (who task.Caller) {
	if c.IsSet("session") || c.IsSet("agent") {
		return task.Caller{Session: c.String("session"), Agent: c.String("agent")}
	}
	who.Session, who.Agent = harness.Caller()
	if p == nil {
		return who
	}
	if t, bound := p.Lookup(who), p.Bound(); t.ID == "" && t.Fault == nil && len(bound) == 1 {
		return task.Caller{Session: bound[0].Contract.Session, Agent: bound[0].Contract.Agent}
	}
	return who
}

func open(c *cli.Context) (*task.Task, *contract.Config, error) {
	p, cfg, err := task.Open(here)
	if p == nil {
		return nil, nil, err
	}
	t := p.Lookup(callerOf(c, p))
	if err == nil {
		return t, cfg, nil
	}
	if other, unknown := named(c, t); unknown == nil {
		t = other
	}
	if cfg, _ = t.Config(); cfg == nil {
		return t, nil, err
	}
	complain("note: task " + t.ID + " keeps the config that it began with, as " + err.Error())
	return t, cfg, nil
}

// named returns the task that --task names, or else t.
func named(c *cli.Context, t *task.Task) (*task.Task, error) {
	if !c.IsSet("task") {
		return t, nil
	}
	return t.ByID(c.String("task"))
}

func withTask(action func(*cli.Context, *task.Task, *contract.Config) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		t, cfg, err := open(c)
		if err != nil {
			return err
		}
		return action(c, t, cfg)
	}
}

// folderIn returns the working folder's path in a work tree.
func folderIn(tree string) string {
	dir, _ := files.Under(tree, shell.Resolver(shell.Local())(here))
	return cmp.Or(dir, ".")
}

func validContract(data []byte) error { return schemas.Validate("contract", data) }

func taskStart(c *cli.Context, current *task.Task, cfg *contract.Config) error {
	// This is how the guard reads it too.
	request := command.Parse(os.Args[1:]).Request().From(folderIn(current.Repo.Tree))
	draft, err := cfg.Draft(request, time.Now())
	if err != nil {
		return err
	}
	if by, err := current.LimitExpiry(draft, request); err != nil {
		return err
	} else if by != "" {
		complain("note: an agent asked for this under task " + by + ", so it expires with that " +
			"one; a person can run `ratchet task amend --ttl`")
	}
	t, err := current.Start(cfg, draft, validContract)
	if err != nil {
		return err
	}
	for _, warning := range t.ScopeWarnings() {
		complain("note: " + warning)
	}
	return show(c, t.Contract, func() {
		say("Started task %s.", t.ID)
		printContract(t.Contract)
		if t.Contract.Parent != "" {
			say("Task %s was open. It waits, and resumes when this one ends.", t.Contract.Parent)
		}
		say("Give the agent the output of `%s`.", t.Contract.Command("prompt"))
	})
}

func printContract(k *contract.Contract) {
	list := func(name string, items []string) {
		if len(items) > 0 {
			field(name, strings.Join(items, ", "))
		}
	}
	field("goal", plain.Clip(k.Goal, 200))
	field("role", k.Role)
	if k.ReadOnly {
		field("scope", "nothing: the role is read-only")
	}
	list("skills", k.Skills)
	list("scope", k.Scope)
	list("deny", k.Deny)
	list("hide", k.Hide)
	field("checks", k.Verify...)
	if len(k.Verify) == 0 {
		field("checks", "none, so `done` will not certify the work")
	}
	if k.MaxFiles > 0 {
		field("budget", plain.Count(k.MaxFiles, "file"))
	}
	if k.MaxWrites > 0 {
		field("budget", plain.Count(k.MaxWrites, "write"))
	}
	callers := []string{k.Session, k.Agent}
	list("bound to", slices.DeleteFunc(callers, func(s string) bool { return s == "" }))
	if k.Tree != "" {
		field("worktree", k.Tree)
	}
	field("expires", k.Expires.Local().Format(dateTime))
}

func taskAmend(c *cli.Context, t *task.Task, cfg *contract.Config) error {
	dir := folderIn(t.Repo.Tree)
	globs := func(name string) contract.Globs {
		return contract.Globs(c.StringSlice(name)).From(dir)
	}
	t, err := named(c, t)
	if err != nil {
		return err
	}
	optional := func(name string) *int {
		if !c.IsSet(name) {
			return nil
		}
		return new(c.Int(name))
	}
	change := task.Change{Summary: amendFlags(c), Amendment: contract.Amendment{
		Scope: globs("scope"), Deny: globs("deny"), Hide: globs("hide"), Allow: globs("allow"),
		Verify: c.StringSlice("verify"), ReplaceVerify: c.StringSlice("replace-verify"),
		MaxFiles: optional("max-files"), MaxWrites: optional("max-writes"), TTL: c.Duration("ttl"),
	}}
	if change.Summary == "" {
		return usage(c, "there is nothing to amend; give a flag such as --scope or --ttl")
	}
	if c.IsSet("reason") {
		change.Summary += ": " + c.String("reason")
	}
	change.Accept = realPaths(c.StringSlice("accept"))
	if err := t.Amend(cfg, change, time.Now(), validContract); err != nil {
		return err
	}
	return show(c, t.Contract, func() {
		say("Amended task %s: %s", t.ID, change.Summary)
		printContract(t.Contract)
	})
}

// amendFlags returns the flags that amend the contract, as a command line.
func amendFlags(c *cli.Context) string {
	var words []string
	others := []string{"task", "session", "agent", "json", "reason"}
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !c.IsSet(name) || slices.Contains(others, name) {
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

func taskAbandon(c *cli.Context, t *task.Task, _ *contract.Config) error {
	t, err := named(c, t)
	if err != nil {
		return err
	}
	result, err := t.Abandon(c.String("reason"), time.Now())
	if err != nil {
		return err
	}
	return show(c, result, func() {
		say("Abandoned task %s. The files are as it left them.", t.ID)
		printResumed(result)
	})
}

func printResumed(r task.Result) {
	if r.Resumed != "" {
		say("Task %s is open again.", r.Resumed)
	}
}

func prompt(c *cli.Context, t *task.Task, _ *contract.Config) error {
	if err := t.Need(); err != nil {
		return err
	}
	text := t.Contract.Brief()
	return show(c, map[string]string{"task": t.ID, "prompt": text}, func() { fmt.Print(text) })
}
