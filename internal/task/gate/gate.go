// Package gate checks a change in git against a contract, whoever made it and whether or not a hook
// saw it. Start with [Staged] for a commit that is about to be made, or [Branch] for CI.
package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/access"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/task"
	"ratchet/internal/task/caveat"
)

// A Rule names what a change broke.
type Rule string

// The rules.
const (
	Protected Rule = "protected"
	Denied    Rule = "denied"
	Scope     Rule = "scope"
	Link      Rule = "link"
	Budget    Rule = "budget"
)

// A Violation is one thing that the contract does not allow.
type Violation struct {
	Rule   Rule   `json:"rule"`
	Path   string `json:"path,omitempty"` // none for the budget
	Reason string `json:"reason"`         // a sentence that names the path
}

// A Report is what a gate found.
type Report struct {
	Passed     bool         `json:"passed"`
	Task       string       `json:"task,omitempty"`       // that a commit was held to
	Base       string       `json:"base,omitempty"`       // the commit that holds a branch's policy
	MergeBase  string       `json:"merge_base,omitempty"` // the one that it was compared with
	Files      int          `json:"files"`
	Violations []Violation  `json:"violations"`
	Checks     []task.Check `json:"checks"`
	// Unverified is set if a branch's policy has no checks, and says how to add one.
	Unverified string `json:"unverified,omitempty"`
	// A branch's caveats do not fail it.
	caveat.Report
}

// Pass returns the report on a change that nothing applies to.
func Pass() *Report {
	return &Report{Passed: true, Violations: []Violation{}, Checks: []task.Check{}}
}

// A checker decides on changes from its fields alone.
type checker struct {
	limits  contract.Limits
	rules   *access.Rules
	links   links    // as the change leaves them
	names   []string // all that are protected
	aliases []string // where those at the root lead, if they are links
}

// newChecker returns a checker that protects more, besides the usual names.
func newChecker(limits contract.Limits, all links, more ...string) *checker {
	more = append(more, ".git")
	c := &checker{
		limits: limits, rules: access.New(access.Terms{Limits: limits, Protected: more}),
		links: all, names: slices.AppendSeq(more, access.Names),
	}
	for _, name := range append(slices.Clip(c.names), layout.Config) {
		if target, inside := all.follow(name); inside && target != name {
			c.aliases = append(c.aliases, enclose(target))
		}
	}
	return c
}

// enclose puts a path in a form for comparing: in lower case, since a checkout may ignore case.
func enclose(name string) string { return "/" + strings.ToLower(name) + "/" }

func (c *checker) check(entries []git.Entry) []Violation {
	found := []Violation{}
	for _, e := range entries {
		if rule, why := c.entry(e); rule != "" {
			found = append(found, Violation{rule, e.Path, e.Path + " (" + describe(e) + ") " + why})
		}
	}
	if most := c.limits.MaxFiles; most > 0 && len(entries) > most {
		reason := fmt.Sprintf("%d files changed, and the budget is %d", len(entries), most)
		found = append(found, Violation{Rule: Budget, Reason: reason})
	}
	return found
}

func (c *checker) entry(e git.Entry) (Rule, string) {
	special := func(mode string) bool { return mode == git.ModeLink || mode == git.ModeSubmodule }
	rule, why := c.path(e.Path, special(e.OldMode) || special(e.NewMode))
	if rule != "" || e.NewMode != git.ModeLink {
		return rule, why
	}
	target, inside := c.links.follow(e.Path)
	if !inside {
		return Link, "leads to no place in the repository: " + c.links[e.Path]
	}
	if rule, why := c.path(target, true); rule != "" {
		return Link, "leads to " + target + ", which " + why
	}
	return "", ""
}

// path returns why the path rule refuses, if it does. A link or a submodule may stand for a
// folder, and so is refused if a protected name could be below it.
func (c *checker) path(name string, folder bool) (Rule, string) {
	inAlias := func(alias string) bool { return strings.HasPrefix(enclose(name), alias) }
	switch answer := c.rules.Check(access.Commit, name); {
	case answer == access.Protected || slices.ContainsFunc(c.aliases, inAlias):
		return Protected, "is protected under any scope"
	case folder && (name == "." || c.holdsProtected(enclose(name))):
		return Protected, "stands for a folder with protected files"
	case answer == access.Denied:
		return Denied, fmt.Sprintf("is denied by %v", c.limits.Deny)
	case answer == access.Hidden:
		return Denied, fmt.Sprintf("is hidden by %v", c.limits.Hide)
	case answer.Refuses():
		return Scope, fmt.Sprintf("is outside scope %v", c.limits.Scope)
	}
	return "", ""
}

func (c *checker) holdsProtected(key string) bool {
	for _, name := range c.names {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if strings.HasSuffix(key, enclose(dir)) {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.aliases, func(a string) bool { return strings.HasPrefix(a, key) })
}

func describe(e git.Entry) string {
	switch {
	case e.NewMode == git.ModeAbsent:
		return "deleted or moved away"
	case e.NewMode == git.ModeLink:
		return "a link"
	case e.NewMode == git.ModeSubmodule:
		return "a submodule"
	case e.OldMode == git.ModeAbsent:
		return "added"
	case e.SameContent:
		return "mode changed"
	}
	return "changed"
}
