package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/plain"
)

// A Name identifies a criterion, piece, check, gap or state. It is read in any letter case.
type Name string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) error {
	*n = Name(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

// Strings returns names as plain strings.
func Strings(names []Name) []string { return Each(names, func(n Name) string { return string(n) }) }

// A Plan is a brief, frozen. It is the ledger's first line, and never changes.
type Plan struct {
	ID      string `json:"run"`
	Seed    string `json:"seed"` // for the tickets' ids, so that none can be guessed
	Kit     int    `json:"kit"`  // the version of the rules and packets
	Tier    Name   `json:"tier"`
	Harness Name   `json:"harness"`
	Hooked  bool   `json:"hooked,omitempty"`  // needs a probe, and attested records
	Fence   bool   `json:"fence,omitempty"`   // spawned children run under the fence
	Start   string `json:"start"`             // the commit that round 0 begins from
	Branch  string `json:"branch,omitempty"`  // the ref that it was on, or HEAD; "" in early runs
	Defends bool   `json:"defends,omitempty"` // the start commit is the first champion
	Recipe  string `json:"recipe,omitempty"`  // the run.json for a commit that has none

	Goal     string  `json:"goal"`
	Metric   *Metric `json:"metric,omitempty"`   // only in the metric tier
	Bar      Bar     `json:"bar"`                // which there may be empty
	Criteria *Frozen `json:"criteria,omitempty"` // nil if writing them is round 0's first task
	Checks   []Check `json:"checks"`             // may be empty
	Sealed   string  `json:"sealed"`             // the hash of the checks' folder
	Floors   []Floor `json:"floors,omitempty"`   // none in runs from releases without floors
	Steps    string  `json:"steps,omitempty"`    // a steps file, for another state to run them on
	Axes     []Axis  `json:"axes,omitempty"`     // of the state map; none means the usual ones
	Pieces   []Piece `json:"pieces"`
	Models   []Model `json:"models"`
	Builder  string  `json:"builder"`
	Cap      Cap     `json:"cap"`
	Smooth   bool    `json:"smooth,omitempty"` // the gauntlet ends with a smoothing pass

	Notify    string    `json:"notify,omitempty"` // a shell line, for when the run ends or needs someone
	Deadlines Deadlines `json:"deadlines"`
	Backoff   *Backoff  `json:"retry,omitempty"`  // nil if the brief has no such table
	Limits    []string  `json:"limits,omitempty"` // weaknesses of the brief's choice of models
}

// A Bar is the example that the work is compared with.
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
	Keep    bool   `json:"keep,omitempty"` // it is judged in every duel, and may not be lost
}

func (c Criterion) covers(piece Name) bool {
	return len(c.Pieces) == 0 || slices.Contains(c.Pieces, piece)
}

// A Check is one entry in the index of the sealed checks.
type Check struct {
	Name    Name              `json:"name"`
	Binding bool              `json:"binding"`
	Measure string            `json:"measure"`
	Timeout contract.Duration `json:"timeout"`
	Path    string            `json:"path"` // the user's own copy of its body
	// Pieces are, in the gauntlet, those that it runs on before the merge. None means all.
	Pieces []Name `json:"pieces,omitempty"`
}

// A Floor is the settings of one of the built-in checks for served work.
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
	name := "floor:" + f.Name
	return Check{Name: name, Binding: f.Binding, Measure: f.Measure, Timeout: f.Timeout}
}

// A Piece is a part of the work that has rounds of its own.
type Piece struct {
	Name Name   `json:"name"`
	Goal string `json:"goal,omitempty"`

	// The rest is for the gauntlet tier.
	Bar     string            `json:"bar,omitempty"` // the path of its own, if it has one
	BarHash string            `json:"bar_hash,omitempty"`
	Compare string            `json:"compare,omitempty"` // how to compare it with its bar
	Capture string            `json:"capture,omitempty"` // a shell line, for the critic's pick
	Rounds  int               `json:"rounds,omitempty"`
	Time    contract.Duration `json:"time,omitempty"`
	Unready string            `json:"unready,omitempty"` // why it cannot start
}

// Piece returns the piece of that name, or one with no name.
func (p *Plan) Piece(name Name) Piece {
	return find(p.Pieces, func(piece Piece) bool { return piece.Name == name })
}

// CheckPiece returns an error, with the valid names, for an unknown piece.
func (p *Plan) CheckPiece(name Name) error {
	names := Each(p.Pieces, func(piece Piece) Name { return piece.Name })
	if !slices.Contains(names, name) {
		return fmt.Errorf("piece %.40q is unknown; the pieces are %v", name, names)
	}
	return nil
}

// A Model is one that the brief lists.
type Model struct {
	Name    string `json:"name"`
	Vendor  Name   `json:"vendor"`
	Command string `json:"command,omitempty"` // for `ratchet spawn`
	Price   *Price `json:"price,omitempty"`
}

// A Price is in dollars for a million tokens.
type Price struct {
	Input  float64  `json:"input"`
	Cached *float64 `json:"cached,omitempty"` // of input; if it is nil, the same as Input
	Output float64  `json:"output"`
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
	return cmp.Or(find(p.Models, func(m Model) bool { return m.Name == name }), Model{Name: name})
}

// Judges returns the models that may judge, and the weaknesses of that choice. Where it can, it
// leaves out the builder's model and all others from that vendor.
func (p *Plan) Judges() (pool []Model, limits []string) {
	own := p.Model(p.Builder).Vendor
	others := filter(p.Models, func(m Model) bool { return m.Name != p.Builder })
	foreign := filter(others, func(m Model) bool { return m.Vendor != own })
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

// CheckCriteria returns the problems in a list of criteria that its schema cannot find, as pairs of
// a field and a message.
func (p *Plan) CheckCriteria(list []Criterion) (faults [][2]string) {
	fail := func(field string, i int, format string, arg any) {
		faults = append(faults, [2]string{fmt.Sprintf(field, i), fmt.Sprintf(format, arg)})
	}
	ids := IDs(list)
	for i, c := range list {
		if slices.Contains(ids[:i], ids[i]) {
			fail("criteria.%d.id", i, "%q is used twice; give each an id of its own", c.ID)
		}
		for _, name := range c.Pieces {
			if err := p.CheckPiece(name); err != nil {
				fail("criteria.%d.pieces", i, "%v", err)
			}
		}
	}
	for i, piece := range p.Pieces {
		name := piece.Name
		if !slices.ContainsFunc(list, func(c Criterion) bool { return c.covers(name) }) {
			fail("pieces.%d", i, "no criterion names the piece %q, so nothing could judge it", name)
		}
	}
	return faults
}

func (c Cap) dollarsAlone() bool { return c.Dollars > 0 && c.Rounds == 0 }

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
	for _, f := range p.Floors {
		if f.Check().Name == check {
			return f, true
		}
	}
	return Floor{}, false
}
