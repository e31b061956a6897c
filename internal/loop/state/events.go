package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/ledger"
)

// An Event is the data of one ledger line.
type Event interface {
	apply(*State, ledger.Line) error
}

// bookkeeping marks the events that do not advance a run.
type bookkeeping interface{ bookkeeping() }

// kinds gives each type of event its name in the ledger.
var kinds = map[string]Event{
	"start": &Plan{}, "open": &Opening{}, "close": &Closing{}, "launch": &Launch{},
	"claim": &Claim{}, "record": &Record{}, "wait": &Wait{}, "death": &Death{}, "cost": &Cost{},
	"checks": &Checked{}, "slate": &Slate{}, "verdict": &Judged{}, "run-off": &Selected{},
	"merge": &Joined{}, "note": &Note{}, "orphan": &Orphan{}, "extend": &Extension{},
	"pause": &Pause{}, "resume": &Resume{}, "land": &Landing{}, "assemble": &Assembly{},
	"same-gap": &SameGap{}, "session": &Session{}, "stall": &Stall{}, "reading": &Reading{},
	"outage": &Outage{}, "sleep": &Sleep{}, "withhold": &Withholding{}, "sample": &Sample{},
}

// Encode returns the kind, data and body of an event's line.
func Encode(e Event) (kind string, data, body []byte) {
	for name, sample := range kinds {
		if reflect.TypeOf(sample) == reflect.TypeOf(e) {
			kind = name
		}
	}
	if r, ok := e.(*Record); ok {
		body = r.Body
	}
	return kind, jsonx.EncodeLine(e), body
}

func decode(line ledger.Line) (Event, error) {
	sample, ok := kinds[line.Kind]
	if !ok {
		return nil, errors.New("this release does not know that kind; upgrade ratchet")
	}
	e, _ := reflect.New(reflect.TypeOf(sample).Elem()).Interface().(Event)
	return e, json.Unmarshal(line.Data, e)
}

func (p *Plan) apply(s *State, line ledger.Line) error {
	if _, ok := tiers[p.Tier]; !ok || p.Kit < 1 || p.Kit > Kit {
		return fmt.Errorf("this release has no tier %q with kit version %d; upgrade ratchet",
			p.Tier, p.Kit)
	}
	if len(p.Models) == 0 || len(p.Pieces) == 0 {
		return errors.New("it has no models or no pieces")
	}
	if p.Rules().Measured != (p.Metric != nil) {
		return errors.New("it has a metric that its tier does not use, or lacks one")
	}
	s.Plan, s.Began = *p, line.Time
	if p.Axes != nil {
		s.Coverage.Axes = p.Axes
	}
	s.Coverage.add(s.CriteriaOf(""), nil)
	return nil
}

// An Opening begins a round.
type Opening struct {
	Number  int         `json:"round"`
	Purpose Purpose     `json:"purpose"`
	Piece   Name        `json:"piece,omitempty"`
	Base    string      `json:"base"` // the commit that its builders start from
	Aim     *Assignment `json:"gap,omitempty"`
}

func (o *Opening) apply(s *State, line ledger.Line) error {
	_, known := s.Rules().stages[o.Purpose]
	clashes := func(r *Round) bool { return o.Purpose != Attempt || r.Piece == o.Piece }
	if o.Number != len(s.Rounds) || slices.ContainsFunc(s.open, clashes) || !known {
		return fmt.Errorf("round %d is out of turn", o.Number)
	}
	// The stages assume that there is a gap to improve on, and something to merge.
	if o.Purpose == Improve && (o.Aim == nil || o.Piece == "") ||
		o.Purpose == Gather && (s.Opening() == nil || s.Opening().Purpose != Gather) {
		return fmt.Errorf("the lines before it do not lead to round %d", o.Number)
	}
	r := &Round{Opening: *o, Opened: line.Time}
	if o.Aim != nil && o.Piece != "" {
		r.Gap = s.gap(o.Piece, *o.Aim)
		r.Gap.Rounds = append(r.Gap.Rounds, r)
	}
	switch o.Purpose {
	case Improve:
		s.improved++
		r.rotation = s.improved
	case Gather:
		r.board = s.Board()
	}
	s.Rounds, s.open = append(s.Rounds, r), append(s.open, r)
	return nil
}

// An Outcome is how a sealed check ended.
type Outcome string

// The outcomes. Unrunnable is never a pass.
const (
	Pass       Outcome = "pass"
	Fail       Outcome = "fail"
	Unrunnable Outcome = "unrunnable"
)

// A Result is one sealed check on one candidate.
type Result struct {
	Check   Name    `json:"check"`
	Outcome Outcome `json:"result"`
	Binding bool    `json:"binding,omitempty"`
	// Regressed says that it fails here and passes on the start commit. It is set only where a
	// failure alone does not remove a candidate: in round 0, and in the gauntlet.
	Regressed bool `json:"regressed,omitempty"`
	// Line is the check's measurement, or why it could not make one. It is the only part of a
	// check's output that an agent may see.
	Line string `json:"line,omitempty"`
	Load *Load  `json:"load,omitempty"` // from the weight floor
}

// A Load is what a page weighs, and how long it takes to load.
type Load struct {
	Bytes  int64 `json:"bytes"`
	Millis int   `json:"millis"`
}

// Checked is the results of the sealed checks on one candidate.
type Checked struct {
	Round   int      `json:"round"`
	Ticket  string   `json:"ticket"`
	Commit  string   `json:"commit"`
	Built   bool     `json:"built,omitempty"`
	Results []Result `json:"results"`
}

func (r Result) blocks() bool { return r.Binding && r.Outcome == Fail }

// Regressed returns a check that the candidate fails and the start commit passes, or "".
func (c *Checked) Regressed() Name {
	return find(c.Results, func(r Result) bool { return r.Regressed }).Check
}

// FailedBinding returns the binding checks that failed.
func (c *Checked) FailedBinding() []Result { return filter(c.Results, Result.blocks) }

func (c *Checked) apply(s *State, _ ledger.Line) error {
	return s.inRound(c.Round, func(r *Round) { r.Checks = append(r.Checks, *c) })
}

// A Slate is the evidence that a round's judges and critic are shown.
type Slate struct {
	Round       int        `json:"round"`
	Evidence    []Evidence `json:"evidence"`
	Key         string     `json:"key"`                   // the hash of the round's key file
	Differences []string   `json:"differences,omitempty"` // in packaging, left after scrubbing
	// Again is a second capture of the first side, if that is served: the champion,
	// in a round that has one. Unsteady names the files in which the two differ.
	Again    *Evidence `json:"again,omitempty"`
	Unsteady []string  `json:"unsteady,omitempty"`
}

// Evidence is what the capture script made of one side.
type Evidence struct {
	Of    string `json:"of"` // a commit, or TheBar
	Hash  string `json:"hash"`
	Built bool   `json:"built,omitempty"` // the side was built and started
	Ran   bool   `json:"ran,omitempty"`   // and the script then succeeded
}

// TheBar is used in place of a commit, to mean the bar.
const TheBar = "bar"

func (e *Slate) apply(s *State, _ ledger.Line) error {
	return s.inRound(e.Round, func(r *Round) { r.Slate = e })
}

// Judged is the verdict of one panel. It makes the panel's key public.
type Judged struct {
	Round  int               `json:"round"`
	Orders Orders            `json:"orders"`
	Result adjudicate.Result `json:"result"`
}

// Orders gives, for each seat, the label under which it sees the challenger.
type Orders [adjudicate.Seats]adjudicate.Label

func (j *Judged) apply(s *State, _ ledger.Line) error {
	return s.inRound(j.Round, func(r *Round) { r.Verdicts = append(r.Verdicts, *j) })
}

// A Verdict is how a round ended: as its duel did, or in one of the ways below.
type Verdict string

// The verdicts of rounds.
const (
	Promoted              = Verdict(adjudicate.Promote)
	Discarded             = Verdict(adjudicate.Discard)
	Tied                  = Verdict(adjudicate.Tied)
	Unseated              = Verdict(adjudicate.Unseated)
	FirstChampion Verdict = "first-champion" // of round 0, so not duel-proven
	SetUp         Verdict = "set-up"         // round 0 was repeated for what it still lacked
	NoBuild       Verdict = "no-build"
	NoOp          Verdict = "no-op"
	FailedChecks  Verdict = "failed-checks"
	NoDuel        Verdict = "no-duel"
	Abandoned     Verdict = "abandoned"  // on a third death
	Untested      Verdict = "not tested" // of a candidate, when another measured better
)

// A Closing ends a round.
type Closing struct {
	Round    int       `json:"round"`
	Verdict  Verdict   `json:"verdict"`
	Reason   string    `json:"reason"`
	SetAside bool      `json:"set_aside,omitempty"` // its gap is set aside, unsolved
	Champion *Champion `json:"champion,omitempty"`  // the new one, if any
	Head     string    `json:"head,omitempty"`      // in the gauntlet, the piece's new build
	Time     time.Time `json:"-"`
}

// A Champion is a version that was promoted.
type Champion struct {
	Round    int    `json:"round"`
	Commit   string `json:"commit"`
	Folder   string `json:"folder"`   // in champions/
	Checksum string `json:"checksum"` // of its bundle
}

func (c *Closing) apply(s *State, line ledger.Line) error {
	r, err := s.openRound(c.Round)
	if err != nil {
		return err
	}
	// The ledger cannot name a champion that its own lines do not lead to.
	due := s.Closing(r)
	if due == nil || due.Verdict != c.Verdict || due.Head != c.Head ||
		(due.Champion == nil) != (c.Champion == nil) ||
		c.Champion != nil && c.Champion.Commit != due.Champion.Commit {
		return fmt.Errorf("the lines of round %d do not lead to this verdict and champion", c.Round)
	}
	r.Closing, c.Time = c, line.Time
	if c.Champion != nil {
		s.Champions, s.closing = append(s.Champions, *c.Champion), nil
	}
	s.open = filter(s.open, func(o *Round) bool { return o != r })
	s.noteRegressions(r)
	if r.Gap != nil && c.SetAside {
		r.Gap.Aside = true
	}
	for _, t := range r.Tickets {
		t.end(Void, line.Time)
	}
	return nil
}
