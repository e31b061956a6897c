package state

import (
	"encoding/json"
	"fmt"

	"ratchet/adjudicate"
	"ratchet/internal/loop/ledger"
)

// A Part is one kind of record. Each has a packet and a schema of its name.
type Part string

// The parts.
const (
	PartProbe       Part = "probe"
	PartBuild       Part = "build"
	PartCriteria    Part = "criteria"
	PartCapture     Part = "capture"
	PartRubric      Part = "rubric"
	PartPacks       Part = "packs"
	PartCalibration Part = "calibration"
	PartExpect      Part = "expect"
	PartBallot      Part = "ballot"
	PartPick        Part = "pick"
	PartCritique    Part = "critique"
	PartRunOff      Part = "run-off"
	PartSeam        Part = "seam"
	PartGrade       Part = "grade"
)

// A Record is a child's result. Its fields are what ratchet derived from it, and
// Body is the result itself: one of the types in bodies.go.
type Record struct {
	Ticket   string `json:"ticket"`
	Part     Part   `json:"part"`
	Digest   string `json:"digest"` // of what was sent, so that sending it again changes nothing
	Attested bool   `json:"attested,omitempty"`

	Probe     *Trial            `json:"probe,omitempty"`
	Candidate *Candidate        `json:"candidate,omitempty"`
	Criteria  *Frozen           `json:"criteria,omitempty"`
	Script    string            `json:"script,omitempty"` // the capture script's hash
	Packs     []Pack            `json:"packs,omitempty"`  // the pack and its alternate
	Score     *adjudicate.Score `json:"score,omitempty"`
	Pick      *Pick             `json:"pick,omitempty"`
	Critique  *Critique         `json:"critique,omitempty"`
	Control   string            `json:"control,omitempty"` // what the first packs were made from
	Seam      *Seam             `json:"seam,omitempty"`
	Grade     *Grade            `json:"grade,omitempty"`
	Needs     string            `json:"needs,omitempty"`   // what needs the user's permission
	Added     []Name            `json:"added,omitempty"`   // to the state map
	Entered   []string          `json:"entered,omitempty"` // states of the map
	Read      Workload          `json:"read,omitzero"`

	Body []byte `json:"-"`
	seq  int
}

// A Workload is what a child was told to read for a record, its packet included.
type Workload struct {
	Bytes    int `json:"bytes"` // of all but pictures
	Pictures int `json:"pictures"`
}

// Assignments returns those that a record makes.
func (r *Record) Assignments() (all []*Assignment) {
	if c := r.Critique; c != nil {
		all = append(all, &c.Gap)
		for i := range c.Seen {
			all = append(all, &c.Seen[i])
		}
	}
	if r.Seam != nil {
		all = append(all, &r.Seam.Assignment)
	}
	if r.Grade != nil {
		all = append(all, &r.Grade.Gap)
	}
	return all
}

// Body decodes a record's body. It was checked when it was recorded.
func Body[T any](r *Record) (body T) {
	_ = json.Unmarshal(r.Body, &body)
	return body
}

// A Candidate is what a builder made.
type Candidate struct {
	Commit    string `json:"commit"`
	Direction string `json:"direction"`
	NoOp      bool   `json:"no_op,omitempty"`
}

// A Pack is a calibration pack on disk.
type Pack struct {
	ID   string `json:"id"`
	Hash string `json:"hash"`
	Key  string `json:"key"` // its key's hash
}

// Pack returns the pack with that id.
func (s *State) Pack(id string) Pack { return s.packs[id] }

// A Pick is a critic's choice between the work, as the challenger, and the bar.
type Pick struct {
	Prefers adjudicate.Side `json:"prefers"`
	// Blind says that both could be shown in the same form, and that the critic did not see through it.
	Blind     bool  `json:"blind"`
	CouldTell *bool `json:"could_tell,omitempty"` // which was the bar; nil if it did not say
}

// A Critique is what steers later rounds.
type Critique struct {
	Gap     Assignment   `json:"gap"`
	Seen    []Assignment `json:"seen,omitempty"`
	Failing []Name       `json:"failing,omitempty"` // the criteria cited against the work
}

// Candidate returns what a builder's ticket recorded, or nil.
func (t *Ticket) Candidate() *Candidate {
	if r := t.Record(PartBuild); r != nil {
		return r.Candidate
	}
	return nil
}

// Failed reports whether the ticket is that of a judge who failed calibration.
func (t *Ticket) Failed() bool {
	r := t.Record(PartCalibration)
	return r != nil && !adjudicate.Seated(r.Score.Right)
}

// complete reports whether a record has the field that its part requires.
func (r *Record) complete() bool {
	has, required := map[Part]bool{
		PartProbe: r.Probe != nil, PartBuild: r.Candidate != nil, PartCriteria: r.Criteria != nil,
		PartPacks: len(r.Packs) == 2, PartCalibration: r.Score != nil, PartPick: r.Pick != nil,
		PartCritique: r.Critique != nil, PartSeam: r.Seam != nil, PartGrade: r.Grade != nil,
	}[r.Part]
	return has || !required
}

func (r *Record) apply(s *State, line ledger.Line) error {
	t, err := s.openTicket(r.Ticket)
	if err != nil {
		return err
	}
	if r.Part != t.Due() || !r.complete() || r.Part == PartCriteria && s.Criteria != nil {
		return fmt.Errorf("ticket %s does not take this record", t.ID)
	}
	r.Body, r.seq = line.Body, line.Seq
	if t.Records = append(t.Records, r); t.Due() == "" {
		t.end(Finished, line.Time)
	}
	switch r.Part {
	case PartCriteria:
		s.Criteria = r.Criteria
		s.Coverage.add(r.Criteria.List, nil)
	case PartRubric:
		s.Rubrics = append(s.Rubrics, r)
	case PartPacks:
		s.Packs, s.packsOf = r, len(s.Rubrics)
		s.packs[r.Packs[0].ID], s.packs[r.Packs[1].ID] = r.Packs[0], r.Packs[1]
	case PartCritique:
		for _, a := range r.Assignments() {
			s.gap(s.owner(s.Rounds[t.Round], *a), *a).seen = true
		}
	case PartSeam:
		gap := s.gap(r.Seam.Piece, r.Seam.Assignment)
		s.lastSeam[r.Seam.Piece] = urgentGap{r.Seam.Assignment, len(gap.Rounds)}
	case PartGrade:
		s.gap(s.Rounds[t.Round].Piece, r.Grade.Gap)
	}
	s.Coverage.add(nil, r.Added)
	for _, name := range r.Entered {
		s.Coverage.Visits[name]++
	}
	return nil
}
