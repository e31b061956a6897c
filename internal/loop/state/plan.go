package state

import (
	"fmt"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/plain"
)

// A Name identifies a criterion, piece, check, gap or state. It is read in any
// letter case.
type Name string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) error {
	*n = Name(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

// Strings returns names as plain strings.
func Strings(names []Name) []string {
	all := make([]string, len(names))
	for i, n := range names {
		all[i] = string(n)
	}
	return all
}

// A Plan is a brief, frozen. It is the ledger's first line, and never changes.
type Plan struct {
	ID      string `json:"run"`
	Seed    string `json:"seed"` // of the tickets' ids, so that none can be guessed
	Kit     int    `json:"kit"`  // the version of the rules and packets
	Tier    Name   `json:"tier"`
	Harness Name   `json:"harness"`
	Hooked  bool   `json:"hooked,omitempty"` // it starts with a probe, and takes only attested records
	Start   string `json:"start"`            // the commit that round 0 begins from

	Goal     string  `json:"goal"`
	Bar      Bar     `json:"bar"`
	Criteria *Frozen `json:"criteria,omitempty"` // nil if writing them is round 0's first task
	Checks   []Check `json:"checks"`             // empty: the gate is empty
	Sealed   string  `json:"sealed"`             // the hash of the checks' folder
	Floors   []Floor `json:"floors,omitempty"`   // none in a run that began before there were any
	Pieces   []Piece `json:"pieces"`
	Models   []Model `json:"models"`
	Builder  string  `json:"builder"`
	Cap      Cap     `json:"cap"`
	Smooth   bool    `json:"smooth,omitempty"` // the gauntlet ends with a smoothing pass

	Deadlines Deadlines `json:"deadlines"`
	Limits    []string  `json:"limits,omitempty"` // what the models on offer do not allow
}

// A Bar is the thing that the work is laid beside.
type Bar struct {
	Name    string `json:"name"`
	Measure string `json:"measure"`
	Path    string `json:"path"` // the user's own copy
	Hash    string `json:"hash,omitempty"`
}

// Frozen is the list of criteria, with the hash of criteria.md.
type Frozen struct {
	List []Criterion `json:"list"`
	Hash string      `json:"hash"`
}

// A Criterion is one thing that judges compare.
type Criterion struct {
	ID      Name   `json:"id"`
	Text    string `json:"text"`
	Measure string `json:"measure"`
	Pieces  []Name `json:"pieces,omitempty"` // none: all of them
	States  []Name `json:"states,omitempty"`
}

// A Check is one entry in the index of the sealed checks.
type Check struct {
	Name    Name              `json:"name"`
	Binding bool              `json:"binding"`
	Measure string            `json:"measure"`
	Timeout contract.Duration `json:"timeout"`
	Path    string            `json:"path"`             // the user's own copy of its body
	Pieces  []Name            `json:"pieces,omitempty"` // in the gauntlet, those that it is run on before the merge; none: all
}

// A Floor is the criterion of one of the checks that come with every served work.
type Floor struct {
	Name          Name              `json:"name"`
	Binding       bool              `json:"binding"`
	Measure       string            `json:"measure"`
	Timeout       contract.Duration `json:"timeout,omitzero"`
	Tolerance     float64           `json:"tolerance,omitempty"`      // in percent
	NotApplicable string            `json:"not_applicable,omitempty"` // why it is not run
}

// Check returns the floor as a check, under a name that none of the user's can have.
func (f Floor) Check() Check {
	return Check{Name: "floor:" + f.Name, Binding: f.Binding, Measure: f.Measure, Timeout: f.Timeout}
}

// A Piece is a part of the work that has rounds of its own.
type Piece struct {
	Name Name   `json:"name"`
	Goal string `json:"goal,omitempty"`

	// The rest is for the gauntlet tier.
	Bar     string            `json:"bar,omitempty"` // the path of its own, if it has one
	BarHash string            `json:"bar_hash,omitempty"`
	Compare string            `json:"compare,omitempty"` // how to lay it beside its bar
	Capture string            `json:"capture,omitempty"` // a shell line that shows it, for the critic's blind pick
	Rounds  int               `json:"rounds,omitempty"`
	Time    contract.Duration `json:"time,omitempty"`
	Unready string            `json:"unready,omitempty"` // why it cannot start
}

// Piece returns the piece of that name, or one with no name.
func (p *Plan) Piece(name Name) Piece {
	if i := slices.IndexFunc(p.Pieces, func(piece Piece) bool { return piece.Name == name }); i >= 0 {
		return p.Pieces[i]
	}
	return Piece{}
}

// CheckPiece returns an error, with the valid names, for an unknown piece.
func (p *Plan) CheckPiece(name Name) error {
	var names []Name
	for _, piece := range p.Pieces {
		names = append(names, piece.Name)
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("piece %.40q is unknown; the pieces are %v", name, names)
	}
	return nil
}

// A Model is one that is on offer.
type Model struct {
	Name    string `json:"name"`
	Vendor  Name   `json:"vendor"`
	Command string `json:"command,omitempty"` // for `ratchet spawn`
}

// A Cap is where a run ends. A zero field sets no limit.
type Cap struct {
	Rounds  int     `json:"rounds,omitempty"`
	Dollars float64 `json:"dollars,omitempty"`
}

// Deadlines are the settings for how long a child may take.
type Deadlines struct {
	Least contract.Duration `json:"least"`
	First contract.Duration `json:"first"` // until there are three rounds to go by
}

// Model returns the model of that name.
func (p *Plan) Model(name string) Model {
	if i := slices.IndexFunc(p.Models, func(m Model) bool { return m.Name == name }); i >= 0 {
		return p.Models[i]
	}
	return Model{Name: name}
}

// Judges returns the models that may judge, and what is wanting in that choice.
// None is the builder's, nor of its vendor, as far as the offer allows.
func (p *Plan) Judges() (pool []Model, limits []string) {
	own := p.Model(p.Builder).Vendor
	others := slices.DeleteFunc(slices.Clone(p.Models), func(m Model) bool { return m.Name == p.Builder })
	foreign := slices.DeleteFunc(slices.Clone(others), func(m Model) bool { return m.Vendor == own })
	switch {
	case len(others) == 0:
		return p.Models, []string{"one model is on offer, so it judges its own work"}
	case len(foreign) > 1:
		return foreign, nil
	case len(others) == 1:
		limits = []string{"two models are on offer, so " + others[0].Name + " fills every seat"}
	}
	if len(foreign) < len(others) {
		limits = append(limits, "judges share the builder's vendor, "+string(own))
	}
	return others, limits
}

// CheckCriteria returns what is wrong with a list of criteria, beyond its form,
// as pairs of a field and a message.
func (p *Plan) CheckCriteria(list []Criterion) (faults [][2]string) {
	for i, c := range list {
		if slices.ContainsFunc(list[:i], func(earlier Criterion) bool { return earlier.ID == c.ID }) {
			faults = append(faults, [2]string{fmt.Sprintf("criteria.%d.id", i), fmt.Sprintf("%q is used twice; give each an id of its own", c.ID)})
		}
		for _, name := range c.Pieces {
			if err := p.CheckPiece(name); err != nil {
				faults = append(faults, [2]string{fmt.Sprintf("criteria.%d.pieces", i), err.Error()})
			}
		}
	}
	for i, piece := range p.Pieces {
		name := piece.Name
		if !slices.ContainsFunc(list, func(c Criterion) bool { return len(c.Pieces) == 0 || slices.Contains(c.Pieces, name) }) {
			faults = append(faults, [2]string{fmt.Sprintf("pieces.%d", i), fmt.Sprintf("no criterion names the piece %q, so nothing could judge it", name)})
		}
	}
	return faults
}

func (c Cap) String() string {
	switch {
	case c.Rounds > 0 && c.Dollars > 0:
		return fmt.Sprintf("the cap is %s or $%.2f", plain.Count(c.Rounds, "round"), c.Dollars)
	case c.Rounds > 0:
		return "the cap is " + plain.Count(c.Rounds, "round")
	case c.Dollars > 0:
		return fmt.Sprintf("the cap is $%.2f", c.Dollars)
	}
	return "there is no cap"
}

// Floor returns the floor that a check stands for, if it does.
func (p *Plan) Floor(check Name) (Floor, bool) {
	if i := slices.IndexFunc(p.Floors, func(f Floor) bool { return f.Check().Name == check }); i >= 0 {
		return p.Floors[i], true
	}
	return Floor{}, false
}
