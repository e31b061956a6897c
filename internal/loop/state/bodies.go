package state

import (
	"fmt"

	"ratchet/adjudicate"
)

// These are the records as children send them. Each has a schema, named record-PART, which says
// what may not be blank.

// ProbeBody is the probe's record. It is not trusted to say what was denied.
type ProbeBody struct {
	Seen string `json:"seen"`
}

// BuildBody is a builder's record.
type BuildBody struct {
	Commit    string `json:"commit"`
	Direction string `json:"direction"`
	Capture   string `json:"capture"`         // blank in the metric tier
	Needs     string `json:"needs,omitempty"` // in the gauntlet only
}

// CriteriaBody is the list of criteria, for a brief that had none.
type CriteriaBody struct {
	Criteria []Criterion `json:"criteria"`
}

// CaptureBody names a capture script.
type CaptureBody struct {
	Script string `json:"script"`
}

// RubricBody says where to look for each criterion, and adds to the state map.
type RubricBody struct {
	Rubric []Guide `json:"rubric"`
	States []Name  `json:"states,omitempty"`
}

// A Guide is the rubric's entry for one criterion.
type Guide struct {
	Criterion Name   `json:"criterion"`
	Look      string `json:"look"`
}

// PacksBody says which criterion each of a pack's three defects is on.
type PacksBody struct {
	Pack      []Name `json:"pack"`
	Alternate []Name `json:"alternate"`
}

// CalibrationBody is a judge's ratings of a pack's items, in order.
type CalibrationBody struct {
	Ratings []adjudicate.Rating `json:"ratings"`
}

// ExpectBody is what a judge, before seeing either side, wants of a winner.
type ExpectBody struct {
	Expect []Expectation `json:"expect"`
}

// An Expectation is what a winner must show on one criterion.
type Expectation struct {
	Criterion Name   `json:"criterion"`
	MustShow  string `json:"must_show"`
}

// BallotBody is a judge's ballot.
type BallotBody struct {
	Rulings []Ruling `json:"rulings"`
	States  []Visit  `json:"states,omitempty"`
}

// A Ruling is a judge's, with what backs it.
type Ruling struct {
	adjudicate.Ruling
	Quotation
}

// A Quotation names a file of the evidence, and may have words from it.
type Quotation struct {
	File  string `json:"file,omitempty"`
	Quote string `json:"quote,omitempty"`
}

// Bare returns the ruling without its quote.
func (r Ruling) Bare() adjudicate.Ruling { return r.Ruling }

// Plain returns the ruling for the arithmetic, and for people: with its quote in its citation.
func (r Ruling) Plain() adjudicate.Ruling {
	if r.Quote != "" {
		r.Citation += fmt.Sprintf(" [%.200s: %.300q]", r.File, r.Quote)
	}
	return r.Ruling
}

// A Visit is a report on one state of the map.
type Visit struct {
	State    Name   `json:"state"`
	Entered  *bool  `json:"entered"`
	Evidence string `json:"evidence"`
}

// PickBody is a critic's blind choice.
type PickBody struct {
	Pick     adjudicate.Label `json:"pick"`
	Citation string           `json:"citation"`
	Quotation
	CouldTell *bool `json:"could_tell,omitempty"` // which side was the bar
}

// CritiqueBody is a critic's findings.
type CritiqueBody struct {
	Gap        Assignment   `json:"gap"`
	Verdicts   []Finding    `json:"verdicts"`
	Seen       []Assignment `json:"seen,omitempty"`
	Reached    string       `json:"reached"`
	ReachedEnd *bool        `json:"reached_end"`
	States     []Visit      `json:"states"`
	NewStates  []Name       `json:"new_states,omitempty"`
}

// A Finding is a critic's verdict on one criterion.
type Finding struct {
	Criterion Name   `json:"criterion"`
	Met       *bool  `json:"met"`
	Citation  string `json:"citation"`
}

// SeamBody is the finding of a critic of the whole.
type SeamBody struct {
	Seam     Assignment `json:"seam"`
	Piece    Name       `json:"piece"`
	Evidence string     `json:"evidence"`
}

// GradeBody is the findings of a critic in the gauntlet.
type GradeBody struct {
	Verdict  Name       `json:"verdict"`
	Gap      Assignment `json:"gap"`
	Weight   Name       `json:"weight"`
	Evidence string     `json:"evidence"`
	Seen     []Sighting `json:"seen,omitempty"`
	Needs    string     `json:"needs,omitempty"`
}

// A Sighting is another problem that a critic in the gauntlet saw.
type Sighting struct {
	Text   string `json:"text"`
	Urgent bool   `json:"p0,omitempty"`
}
