// Package state is a run of the loop, computed from its ledger alone.
//
// [Fold] turns lines into a [State], and [State.Next] says what is to be done
// in it. The rules of a round are the stages in stages.go, duel.go and bench.go,
// which each tier lists in tiers.go. Nothing here touches the disk, git or the clock:
// a command asks the state what is due, does it, and appends an [Event].
package state

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/integrity"
	"ratchet/internal/loop/ledger"
)

// A State is all that is known of a run.
type State struct {
	Plan
	Began       time.Time
	Rounds      []*Round
	Champions   []Champion // oldest first
	Gaps        []*Gap
	Regressions []Regression
	Coverage    Coverage
	Rubrics     []*Record // every version
	Packs       *Record   // the latest pack and its alternate
	Notes       []Note
	Orphans     []string
	Probes      []*Ticket // of a hooked run, before round 0
	Sessions    []Session // those that have driven the run, oldest first
	Stalls      []Stall
	Troubles    []*Trouble // all that there have been, oldest first
	Work        int        // how many lines are of work done
	Progress    int        // the number of the last line that advanced the run
	Paused      bool
	Assembling  bool         // a person has asked for the last round
	extendedAt  int          // how many rounds there were when the cap was last raised
	Decisions   int          // how often people paused, resumed, raised the cap or asked to assemble
	Withheld    *Withholding // the last champion that was found unfit to land
	Landed      string       // the commit that was last put in the work tree

	open     []*Round
	closing  []*Sample           // the champion's closing measurement, so far
	troubles map[string]*Trouble // those that are not over, by their What
	doubts   map[string]int      // by commit, the outages that it may have caused
	// pricedFrom is the first round that counts towards a pause for unknown costs.
	pricedFrom int
	probed     int // how many probes there were when the run was last resumed
	lastSeam   map[Name]urgentGap
	regressed  map[Name][]urgentGap
	improved   int // how many rounds have been for a piece
	tickets    map[string]*Ticket
	gaps       map[gapKey]*Gap
	packs      map[string]Pack
	meters     []*meter
	packsOf    int // the version of the rubric that Packs was made for
	// unreadFrom has, for each driver, the first round that its next reading can cover.
	unreadFrom map[string]int
}

// A Round is one attempt on one gap.
type Round struct {
	Opening
	Opened    time.Time
	Gap       *Gap // nil in round 0
	Tickets   []*Ticket
	Checks    []Checked
	Slate     *Slate
	Verdicts  []Judged
	Selection *Selected
	Joins     []Joined
	Samples   []*Sample
	Closing   *Closing

	idle     time.Duration // lost to outages and sleep
	share    float64       // its part of what orchestrators' sessions have spent
	rotation int           // its place among the rounds for pieces, from 1
	board    []Standing    // the board at the start of a merge round
}

// Fold applies a ledger's lines in order. An error is an [integrity.Fault] that names a line, and
// comes with the state before that line.
func Fold(lines []ledger.Line) (*State, error) {
	s := &State{
		tickets: map[string]*Ticket{}, gaps: map[gapKey]*Gap{}, packs: map[string]Pack{},
		lastSeam: map[Name]urgentGap{}, regressed: map[Name][]urgentGap{},
		unreadFrom: map[string]int{},
		troubles:   map[string]*Trouble{}, doubts: map[string]int{},
		Coverage: Coverage{Axes: usualAxes, Visits: map[string]int{}},
	}
	if len(lines) == 0 {
		return s, integrity.Errorf("the ledger has no first line")
	}
	// Decoding is most of the work, and can be done in any order.
	events, errs := make([]Event, len(lines)), make([]error, len(lines))
	ledger.InParallel(len(lines), func(i int) { events[i], errs[i] = decode(lines[i]) })
	for i, line := range lines {
		if err := s.apply(line, events[i], errs[i]); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Apply folds in one more line.
func (s *State) Apply(line ledger.Line) error {
	e, err := decode(line)
	return s.apply(line, e, err)
}

func (s *State) apply(line ledger.Line, e Event, err error) error {
	if _, starts := e.(*Plan); err == nil && starts != (line.Seq == 1) {
		err = errors.New("a ledger starts once, on its first line")
	}
	if err == nil {
		err = e.apply(s, line)
	}
	if err != nil {
		return integrity.Errorf("ledger line %d (%.20s) contradicts earlier lines: %w",
			line.Seq, line.Kind, err)
	}
	s.endTroubles(e, line.Time)
	if _, idle := e.(bookkeeping); !idle {
		s.Progress = line.Seq
	}
	return nil
}

// Champion returns the champion, or nil before there is one.
func (s *State) Champion() *Champion {
	if len(s.Champions) == 0 {
		return nil
	}
	return &s.Champions[len(s.Champions)-1]
}

// Ref returns the name of one of the run's git refs.
func (p *Plan) Ref(kind, name string) string {
	return "refs/ratchet/" + p.ID + "/" + kind + "/" + name
}

// ChampionRef returns the git ref that keeps a champion.
func (p *Plan) ChampionRef(c Champion) string { return p.Ref("champions", strconv.Itoa(c.Round)) }

// Open returns the rounds that are under way. Only the gauntlet has more than one.
func (s *State) Open() []*Round { return s.open }

func (s *State) openRound(number int) (*Round, error) {
	if number < 0 || number >= len(s.Rounds) || s.Rounds[number].Closing != nil {
		return nil, fmt.Errorf("round %d is not open", number)
	}
	return s.Rounds[number], nil
}

// inRound applies change to a round, which must be open.
func (s *State) inRound(number int, change func(*Round)) error {
	r, err := s.openRound(number)
	if err == nil {
		change(r)
	}
	return err
}

// CriteriaOf returns the criteria that a piece is judged on; for "", all of them.
func (s *State) CriteriaOf(piece Name) []Criterion {
	if s.Criteria == nil {
		return nil
	}
	return filter(s.Criteria.List, func(c Criterion) bool { return piece == "" || c.covers(piece) })
}

// JudgedOn returns a piece's criteria, and those of other pieces that its duels must not harm.
func (s *State) JudgedOn(piece Name) []Criterion {
	return filter(s.CriteriaOf(""), func(c Criterion) bool {
		return piece == "" || c.covers(piece) || c.Keep && s.Rules().Judged
	})
}

// IDs returns the criteria's ids.
func IDs(criteria []Criterion) []string {
	return Each(criteria, func(c Criterion) string { return string(c.ID) })
}

// CheckKnown returns an error, with the valid ids, for a name that is not among them.
func CheckKnown(ids []string, names ...string) error {
	for _, name := range names {
		if !slices.Contains(ids, name) {
			return adjudicate.Cover(ids, []string{name})
		}
	}
	return nil
}

// Rubric returns the record of the current rubric, or nil.
func (s *State) Rubric() *Record { return last(s.Rubrics) }

// Checked returns the results of the sealed checks on a candidate, or nil.
func (r *Round) Checked(candidate *Ticket) *Checked {
	for i, c := range r.Checks {
		if c.Ticket == candidate.ID {
			return &r.Checks[i]
		}
	}
	return nil
}

// FateOf says how a candidate of a closed round ended.
func (r *Round) FateOf(candidate *Ticket) Verdict {
	switch c := r.Checked(candidate); {
	case c != nil && len(c.FailedBinding()) > 0 && (r.Purpose != Begin || c.Regressed() != ""):
		return FailedChecks
	case r.Selection != nil && r.Selection.Ticket != candidate.ID:
		return "lost the run-off"
	case len(r.Samples) > 0 && r.Unreadable(candidate) != "":
		return Discarded
	case len(r.Samples) > 0 && r.Tested() != candidate:
		return Untested
	}
	return r.Closing.Verdict
}

// Final returns the result of the round's last panel, or nil.
func (r *Round) Final() *adjudicate.Result {
	if len(r.Verdicts) == 0 {
		return nil
	}
	return &r.Verdicts[len(r.Verdicts)-1].Result
}
