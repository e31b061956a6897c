// Package gate holds a change in git to a contract, whoever made it and whether
// or not a hook saw it. Start with [Staged] for a commit that is about to be
// made, or [Branch] for CI.
package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/task"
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
	Base       string       `json:"base,omitempty"`       // the commit that gave a branch its policy
	MergeBase  string       `json:"merge_base,omitempty"` // the one that it was compared with
	Files      int          `json:"files"`
	Violations []Violation  `json:"violations"`
	Checks     []task.Check `json:"checks"`
}

// Pass returns the report on a change that nothing applies to.
func Pass() *Report {
	return &Report{Passed: true, Violations: []Violation{}, Checks: []task.Check{}}
}

// A judge decides on changes from its fields alone.
type judge struct {
	contract.Limits
	links     links    // as the change leaves them
	protected []string // names, each as "/name/" in lower case
	aliases   []string // where those at the root lead, in the same form
}

// newJudge ignores case in protected names, as the disk of whoever checks the
// change out may.
func newJudge(limits contract.Limits, protected []string, all links) *judge {
	j := &judge{Limits: limits, links: all, protected: []string{enclose(".git")}}
	for _, name := range protected {
		j.protected = append(j.protected, enclose(name))
	}
	for _, name := range append(slices.Clip(protected), layout.Config) {
		if target, inside := all.follow(name); inside && target != name {
			j.aliases = append(j.aliases, enclose(target))
		}
	}
	return j
}

func enclose(name string) string { return "/" + strings.ToLower(name) + "/" }

func (j *judge) judge(entries []git.Entry) []Violation {
	found := []Violation{}
	for _, e := range entries {
		if rule, why := j.entry(e); rule != "" {
			found = append(found, Violation{rule, e.Path, fmt.Sprintf("%s (%s) %s", e.Path, describe(e), why)})
		}
	}
	if j.MaxFiles > 0 && len(entries) > j.MaxFiles {
		found = append(found, Violation{Rule: Budget, Reason: fmt.Sprintf("%d files changed, and the budget is %d", len(entries), j.MaxFiles)})
	}
	return found
}

func (j *judge) entry(e git.Entry) (Rule, string) {
	special := func(mode string) bool { return mode == git.ModeLink || mode == git.ModeSubmodule }
	if rule, why := j.path(e.Path, special(e.OldMode) || special(e.NewMode)); rule != "" || e.NewMode != git.ModeLink {
		return rule, why
	}
	target, inside := j.links.follow(e.Path)
	if !inside {
		return Link, "leads to no place in the repository: " + j.links[e.Path]
	}
	if rule, why := j.path(target, true); rule != "" {
		return Link, "leads to " + target + ", which " + why
	}
	return "", ""
}

// path returns the rule that keeps a name from being changed, if any. One that
// may stand for a folder answers for the protected names below it too.
func (j *judge) path(name string, folder bool) (Rule, string) {
	key := enclose(name)
	switch {
	case slices.ContainsFunc(j.protected, func(p string) bool { return strings.Contains(key, p) }),
		slices.ContainsFunc(j.aliases, func(p string) bool { return strings.HasPrefix(key, p) }):
		return Protected, "is protected under any scope"
	case folder && (name == "." || j.holdsProtected(key)):
		return Protected, "stands for a folder with protected files"
	case j.Deny.Match(name):
		return Denied, fmt.Sprintf("is denied by %v", j.Deny)
	case j.Hide.Match(name):
		return Denied, fmt.Sprintf("is hidden by %v", j.Hide)
	case !j.Scope.Match(name):
		return Scope, fmt.Sprintf("is outside scope %v", j.Scope)
	}
	return "", ""
}

func (j *judge) holdsProtected(key string) bool {
	for _, p := range j.protected {
		for dir := path.Dir(path.Clean(p)); dir != "/"; dir = path.Dir(dir) {
			if strings.HasSuffix(key, dir+"/") {
				return true
			}
		}
	}
	return slices.ContainsFunc(j.aliases, func(p string) bool { return strings.HasPrefix(p, key) })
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
