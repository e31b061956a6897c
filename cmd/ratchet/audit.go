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
	var commands []string
	for _, command := range c.App.Commands {
		commands = append(commands, command.Name)
	}
	tables, err := audit.Run(dir, c.Args().First(), commands)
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
