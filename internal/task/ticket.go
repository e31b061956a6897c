package task

import (
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
)

// TicketPolicy returns what a child of the loop is held to, or nil if the ticket
// has no folder: it writes only there, and reads nothing of the run's.
func (p *Project) TicketPolicy(cfg *contract.Config, ticket string, now time.Time) *guard.Policy {
	if !validID(ticket) || !files.Exists(p.path("tickets", ticket)) {
		return nil
	}
	site := p.site()
	site.Trees, site.Own = []string{p.Root}, p.path("tickets", ticket)
	site.Protected = slices.DeleteFunc(site.Protected, func(path string) bool { return files.Within(site.Own, path) })
	enforced := *cfg
	enforced.Mode, enforced.Scratch = contract.Enforce, nil
	return &guard.Policy{Site: site, Host: shell.Local(), Config: &enforced, Contract: &contract.Contract{
		ID: ticket, Created: now, Expires: now,
		Limits: contract.Limits{Scope: contract.Globs{stateDir + "/tickets/" + ticket}, Hide: contract.Globs{"gauntlet"}},
	}}
}
