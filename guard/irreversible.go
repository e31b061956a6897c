package guard

import (
	"slices"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/plain"
)

// irreversible names the first command in the call that the config stops as irreversible, in at
// most 80 bytes, or returns "".
func (p *Policy) irreversible(r *shell.Reading) string {
	if p.Config.Irreversible == "" || p.Config.Irreversible == contract.Allow {
		return ""
	}
	for _, found := range r.Irreversible {
		if !p.exempts(found) {
			return short(found.Command)
		}
	}
	for _, command := range p.Config.IrreversibleAdd {
		for _, call := range r.Calls {
			if shell.Matches(command, call) &&
				!p.exempts(shell.Irreversible{Calls: [][]string{call}}) {
				return short(plain.Squeeze(command))
			}
		}
	}
	return ""
}

// exempts reports whether the config lists the finding's name, its call or a wrapper around that.
func (p *Policy) exempts(found shell.Irreversible) bool {
	return slices.ContainsFunc(p.Config.IrreversibleExempt, func(command string) bool {
		matches := func(call []string) bool { return shell.Matches(command, call) }
		return plain.Squeeze(command) == found.Command || slices.ContainsFunc(found.Calls, matches)
	})
}
