package install

import (
	"slices"

	"ratchet/adapters"
	"ratchet/contract"
)

// routeSection checks the part of the config that only a prompt reads.
func (d *doctor) routeSection(cfg *contract.Config) {
	routing, err := cfg.Routing()
	if err != nil {
		d.add(Fail, "no prompt gets a task, because of "+err.Error(), "mend that section")
		return
	}
	d.routes = routing.Enabled
}

// routeHooks checks that prompts reach the hook, if routing is on.
func (d *doctor) routeHooks(setup adapters.Setup, own []source, fix string) {
	for _, when := range setup.Route {
		if d.routes && !slices.ContainsFunc(own, func(s source) bool { return s.Programs[when] != "" }) {
			d.add(Fail, "routing is on, and the "+string(when)+" hook is missing, so no prompt gets a task", fix)
		}
	}
}
