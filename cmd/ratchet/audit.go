package main

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/internal/audit"
	"ratchet/internal/plain"
)

func auditCommand() *cli.Command {
	return &cli.Command{
		Name: "audit", Usage: "check that each rule in rules.tsv has the enforcer and the proof that it claims", Category: guarding,
		ArgsUsage: "[FILE]", Flags: []cli.Flag{jsonFlag()}, Action: runAudit,
	}
}

func runAudit(c *cli.Context) error {
	if c.NArg() > 1 {
		return usageError(c, errors.New("give one table"), false)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	tables, err := audit.Run(dir, c.Args().First(), spellings("", c.App.Commands))
	if err != nil {
		return err
	}
	ok := !slices.ContainsFunc(tables, func(t audit.Table) bool { return t.Failed > 0 })
	err = report(c, struct {
		OK     bool          `json:"ok"`
		Tables []audit.Table `json:"tables"`
	}{ok, tables}, func() {
		for _, t := range tables {
			printTable(t)
		}
	})
	if err == nil && !ok {
		return exit(exitFailed)
	}
	return err
}

// spellings lists each command by itself, and with each of its flags.
func spellings(parent string, commands []*cli.Command) (all []string) {
	for _, command := range commands {
		name := parent + command.Name
		all = append(append(all, name), spellings(name+" ", command.Subcommands)...)
		for _, flag := range command.Flags {
			all = append(all, name+" --"+flag.Names()[0])
		}
	}
	return all
}

func printTable(t audit.Table) {
	prose := 0
	for _, r := range t.Rules {
		for _, problem := range r.Problems {
			say("%s:%d: %s: %s", t.File, r.Line, plain.Clip(r.Rule, 60), problem)
		}
		if r.Layer == audit.Prose && r.Problems == nil {
			prose++
		}
	}
	say("%s has %s: %d enforced, %d only prose, and %d failing the audit.",
		t.File, plain.Count(len(t.Rules), "rule"), len(t.Rules)-prose-t.Failed, prose, t.Failed)
}
