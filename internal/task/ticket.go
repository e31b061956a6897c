package task

import (
	"path/filepath"
	"slices"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// RunPolicy returns what the guard holds a call to that is made by someone who
// takes part in the run in tree. Own is their folder, if they have one. No mode
// or scratch folder lifts any of it.
func (p *Project) RunPolicy(c *contract.Contract, tree, own string, call *shell.Reading) *guard.Policy {
	site := guard.Site{Trees: []string{tree}}
	// Most calls keep to the folder, and so need no survey of what lies outside it.
	if slices.ContainsFunc(call.Effects, func(e shell.Effect) bool { return !files.Within(own, e.Path) }) {
		site = p.siteOf(site.Trees)
		site.Protected = slices.DeleteFunc(site.Protected, func(path string) bool { return files.Within(own, path) })
		site.Protected = append(site.Protected, filepath.Join(tree, "gauntlet"), p.path(layout.State))
	}
	site.Own = own
	return &guard.Policy{Site: site, Host: shell.Local(), Config: &contract.Config{Mode: contract.Enforce}, Contract: c, Strict: true}
}
