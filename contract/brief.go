package contract

import (
	"fmt"
	"strings"
	"time"

	"ratchet/internal/plain"
)

// Brief words the contract in Markdown for the agent that will hold it. The
// same contract always gives the same bytes.
func (c *Contract) Brief() string {
	parts := []string{"# Task " + plain.Line(c.ID), "## Goal", plain.Quote(c.Goal), "## Role: " + plain.Line(c.Role)}
	if c.Instructions != "" {
		parts = append(parts, plain.Quote(c.Instructions))
	}
	if advice := SkillAdvice(c.Skills); advice != "" {
		parts = append(parts, advice)
	}
	parts = append(parts, "## Limits")
	list := func(lead string, items []string) {
		if len(items) > 0 {
			parts = append(parts, lead, bullets(items))
		}
	}
	if c.ReadOnly {
		parts = append(parts, "This role is read-only: write nothing in the project.")
	}
	list("Write only to these paths, relative to the project's root:", c.Scope)
	list("Never write to:", c.Deny)
	list("Neither read nor write:", c.Hide)
	if c.MaxFiles > 0 {
		parts = append(parts, "Change at most "+plain.Count(c.MaxFiles, "file")+".")
	}
	if c.MaxWrites > 0 {
		parts = append(parts, "Write in at most "+plain.Count(c.MaxWrites, "tool call")+".")
	}
	parts = append(parts,
		"The temp folder is free to use. A guard checks every tool call. If it denies one that the goal needs, "+
			"do not look for a way around: tell the user, who can amend the contract. "+
			"The contract expires at "+c.Expires.UTC().Format(time.RFC3339)+".",
		"## Finishing")
	list(fmt.Sprintf("Run %s. It runs these commands, and each must pass:", plain.Code(c.Command("check"))), c.Verify)
	if len(c.Verify) == 0 {
		parts = append(parts, "This task has no checks.")
	}
	parts = append(parts, fmt.Sprintf("The task is finished when %s succeeds.", plain.Code(c.Command("done"))))
	return strings.Join(parts, "\n\n") + "\n"
}

// Command spells a ratchet command, such as "check", so that it acts on this contract.
func (c *Contract) Command(name string) string {
	switch {
	case c.Agent != "":
		name += " --agent " + plain.Word(c.Agent)
	case c.Session != "":
		name += " --session " + plain.Word(c.Session)
	}
	return "ratchet " + name
}

func bullets(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + plain.Code(item)
	}
	return strings.Join(lines, "\n")
}
