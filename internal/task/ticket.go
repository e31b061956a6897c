package task

import (
	"path/filepath"
	"slices"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
)

// RunPolicy returns what the guard holds a caller to who takes part in the run in
// tree. Own is its folder, if it has one. No mode or scratch folder lifts any of it.
func (p *Project) RunPolicy(c *contract.Contract, tree, own string) *guard.Policy {
	site := p.siteOf([]string{tree})
	site.Own = own
	site.Protected = slices.DeleteFunc(site.Protected, func(path string) bool { return files.Within(own, path) })
	if tree != p.Root {
		site.Protected = append(site.Protected, filepath.Join(tree, "gauntlet"), p.path())
	}
	return &guard.Policy{Site: site, Host: shell.Local(), Config: &contract.Config{Mode: contract.Enforce}, Contract: c}
}
