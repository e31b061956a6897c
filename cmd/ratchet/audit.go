package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/internal/audit"
	"ratchet/internal/command"
	"ratchet/internal/plain"
)

func runAudit(c *cli.Context) error {
	if c.NArg() > 1 {
		return usage(c, "give one table")
	}
	tables, err := audit.Run(here, c.Args().First(), commandsAndFlags())
	if err != nil {
		return err
	}
	ok := !slices.ContainsFunc(tables, func(t audit.Table) bool { return t.Failed > 0 })
	return showThenExit(c, struct {
		OK     bool          `json:"ok"`
		Tables []audit.Table `json:"tables"`
	}{ok, tables}, func() {
		for _, t := range tables {
			printTable(t)
		}
	}, !ok, exitFailed)
}

// commandsAndFlags lists each command by itself, and with each of its flags.
func commandsAndFlags() (all []string) {
	for _, spec := range command.All {
		all = append(all, spec.Name)
		for _, flag := range spec.Flags {
			all = append(all, spec.Name+" --"+flag.Name)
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
