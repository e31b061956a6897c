package contract

import (
	"strings"
	"time"

	"ratchet/internal/plain"
)

// Brief returns the contract as Markdown instructions for its agent. The
// same contract always gives the same bytes.
func (c *Contract) Brief() string {
	c = orZero(c)
	parts := []string{"# Task " + plain.Line(c.ID), "## Goal", plain.Quote(c.Goal),
		"## Role: " + plain.Line(c.Role)}
	if c.Instructions != "" {
		parts = append(parts, plain.Quote(c.Instructions))
	}
	if advice := SkillAdvice(c.Skills); advice != "" {
		parts = append(parts, advice)
	}
	parts = append(parts, "## Limits")
	list := func(lead string, items []string) {
		if len(items) > 0 {
			parts = append(parts, lead, "- "+codeSpans(items, "\n- "))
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
		"The temp folder is free to use. A guard checks every tool call. If it denies one that "+
			"the goal needs, do not look for a way around: tell the user, who can amend the "+
			"contract. The contract expires at "+c.Expires.UTC().Format(time.RFC3339)+".",
		"## Finishing")
	check, done := plain.Code(c.Command("check")), plain.Code(c.Command("done"))
	list("Run "+check+". It runs these commands, and each must pass:", c.Verify)
	if len(c.Verify) == 0 {
		parts = append(parts, "This task has no checks.")
	}
	parts = append(parts, "The task is finished when "+done+" succeeds.")
	return strings.Join(parts, "\n\n") + "\n"
}

// Command returns the line that runs a ratchet command, such as "check", on this contract.
func (c *Contract) Command(name string) string {
	switch c = orZero(c); {
	case c.Agent != "":
		name += " --agent " + plain.Word(c.Agent)
	case c.Session != "":
		name += " --session " + plain.Word(c.Session)
	}
	return "ratchet " + name
}

// codeSpans joins the items as Markdown code spans.
func codeSpans(items []string, sep string) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = plain.Code(item)
	}
	return strings.Join(spans, sep)
}
