package report

import (
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
)

// A Bill is what a run has cost, as gauntlet/cost.json has it.
type Bill struct {
	Version jsonx.V1 `json:"version"`
	state.Spend
	Cap state.Cap `json:"cap"`
	// Children has each ticket's own cost: null if that is unknown, or is in Covered.
	Children      map[string]*float64 `json:"sessions"`
	Orchestrators []state.Account     `json:"orchestrators"`
	// Covered gives, for a subagent's ticket, the session whose cost includes it.
	Covered map[string]string `json:"covered"`
}

// Cost returns what the run has cost.
func Cost(r *state.State) Bill {
	b := Bill{Spend: r.Spend(), Cap: r.Cap, Orchestrators: r.Accounts()}
	b.Children, b.Covered = map[string]*float64{}, map[string]string{}
	for _, t := range r.Launched() {
		if b.Children[t.ID] = t.Dollars; t.Covered() {
			b.Covered[t.ID] = t.Session
		}
	}
	return b
}
