package guard

import (
	"ratchet/contract"
	"ratchet/guard/shell"
)

// irreversible names the first command in the call that the config stops as irreversible, in at
// most 80 bytes, or returns "".
func (p *Policy) irreversible(r *shell.Reading) string {
	if p.Config.Irreversible == "" || p.Config.Irreversible == contract.Allow ||
		len(r.Irreversible) == 0 {
		return ""
	}
	return short(r.Irreversible[0].Command)
}
