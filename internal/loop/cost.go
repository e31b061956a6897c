package loop

import (
	"bytes"
	"encoding/json"

	"ratchet/internal/files"
	"ratchet/internal/state"
)

// cost reads what `claude -p` and `grok -p` print with --output-format json: the
// last JSON value that begins a line and has a total_cost_usd.
func cost(output []byte) (dollars float64, known bool) {
	type result struct {
		Dollars *float64 `json:"total_cost_usd"`
	}
	for rest := output; len(rest) > 0; {
		var one result
		var many []result
		var raw json.RawMessage
		dec := json.NewDecoder(bytes.NewReader(rest))
		if (rest[0] == '{' || rest[0] == '[') && dec.Decode(&raw) == nil {
			_, _ = json.Unmarshal(raw, &one), json.Unmarshal(raw, &many) // it is one or the other
		}
		for _, r := range append(many, one) {
			if r.Dollars != nil && *r.Dollars >= 0 {
				dollars, known = *r.Dollars, true
			}
		}
		_, rest, _ = bytes.Cut(rest[max(dec.InputOffset(), 0):], []byte("\n"))
	}
	return dollars, known
}

func (r *Run) writeCost() error {
	cost := struct {
		Version files.V1 `json:"version"`
		state.Spend
		Sessions map[string]*float64 `json:"sessions"` // null where it is unknown
	}{Spend: r.Spend(), Sessions: map[string]*float64{}}
	for _, round := range r.Rounds {
		for _, t := range round.Tickets {
			cost.Sessions[t.ID] = t.Dollars
		}
	}
	return files.Save(r.path("cost.json"), cost)
}
