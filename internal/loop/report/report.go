// Package report describes a run for people: the report, the handover, the cost and a comparison of
// runs. Each is a function of the run's state. Nothing here touches the disk. Start with [New].
package report

import (
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// A Run is a read-only view of a run at one moment. It gives no access to the keys. Its state
// does have the ballots, which must not be shown before their verdict.
type Run struct {
	*state.State
	Answer    state.Answer
	Fault     error
	Last, Now time.Time // of the ledger's last line, and of this view
	Busy      bool      // a step is building or measuring something now
	// Capture returns what a closed round captured of a commit, or nil if that is gone or altered.
	Capture func(round *state.Round, commit string) files.Tree
	Served  func(commit string) bool // reports whether a commit is a server
	// Obstacle, if set, returns what the user must do before a champion can land.
	Obstacle func(state.Champion) error
}

// A Report is what the user is told of a run. It has no key, and no ballot that is not yet part of
// a verdict.
type Report struct {
	Summary
	Run      string           `json:"run"`
	Tier     state.Name       `json:"tier"`
	Goal     string           `json:"goal"`
	Status   state.Status     `json:"status"`
	Fault    string           `json:"fault,omitempty"`
	Halted   string           `json:"halted,omitempty"`   // why the run has paused by itself
	Withheld string           `json:"withheld,omitempty"` // why the champion may not land
	Metric   *Metric          `json:"metric,omitempty"`
	Champion *Holder          `json:"champion"`
	Rounds   []Row            `json:"rounds"`
	Gaps     []GapRow         `json:"gaps"`
	Whole    *Whole           `json:"whole,omitempty"`  // if there are several pieces
	Board    []state.Standing `json:"board,omitempty"`  // in the gauntlet
	Pieces   []PieceRow       `json:"pieces,omitempty"` // on the other tiers
	Cap      state.Cap        `json:"cap"`
	Spend    state.Spend      `json:"spend"`

	Calibration struct {
		Passed int `json:"passed"`
		Taken  int `json:"taken"`
	} `json:"calibration"`
	Citations Citations  `json:"citations"`
	Reading   []RoleLoad `json:"reading"`
	Coverage  struct {
		Entered      []string `json:"entered"`
		NeverEntered []string `json:"never_entered"`
	} `json:"coverage"`
	Regressions []state.Regression `json:"regressions"`
	Floors      []Floor            `json:"floors"`
	Dead        []Loss             `json:"dead"`
	Outages     []*state.Trouble   `json:"outages"`
	Stalls      []state.Stall      `json:"stalls"`
	SetAside    []Aside            `json:"set_aside"`
	Notes       []state.Note       `json:"notes"`
	Limits      []string           `json:"limits"`
	Guarantees  []Guarantee        `json:"guarantees"`
}

// NoChecks is said of a run that has no sealed checks.
const NoChecks = "the brief has no sealed checks, so no candidate is checked"

// A Holder is the champion, with what is known of it.
type Holder struct {
	state.Champion
	DuelProven bool           `json:"duel_proven"`
	Landed     bool           `json:"landed"`
	Checks     []state.Result `json:"checks"`
}

// Failing returns the binding checks that the champion fails. Only one that had no
// duel can: round 0's, or the gauntlet's.
func (h *Holder) Failing() (checks []string) {
	for _, r := range (&state.Checked{Results: h.Checks}).FailedBinding() {
		checks = append(checks, string(r.Check))
	}
	return checks
}

// A Row is one round.
type Row struct {
	Round      int                   `json:"round"`
	Piece      state.Name            `json:"piece"`
	Purpose    state.Purpose         `json:"purpose"`
	Verdict    state.Verdict         `json:"verdict"` // "open" until it closes
	Reason     string                `json:"reason,omitempty"`
	Gap        string                `json:"gap,omitempty"`
	GapID      state.Name            `json:"gap_id,omitempty"`
	Candidates []Attempt             `json:"candidates"`
	RunOff     *adjudicate.Selection `json:"run_off,omitempty"`
	Grade      *state.Grade          `json:"grade,omitempty"`
	Duels      []adjudicate.Result   `json:"duels"`
	Pick       *state.Pick           `json:"critic,omitempty"`
	Calls      int                   `json:"agent_calls"`
	Spend      state.Spend           `json:"spend"`
}

// An Attempt is one candidate, and its check results.
type Attempt struct {
	state.Candidate
	Checks   []state.Result  `json:"checks"`
	Measured *state.Measured `json:"measured,omitempty"` // in the metric tier
}

// A GapRow is one gap, and how often it was assigned.
type GapRow struct {
	ID       state.Name `json:"id"`
	Piece    state.Name `json:"piece"`
	Text     string     `json:"text"`
	Assigned int        `json:"assigned"`
	SameAs   state.Name `json:"same_as,omitempty"`
}

// A Whole is the last version that was verified as a whole, and not piece by piece.
type Whole struct {
	state.Champion
	Assembled bool   `json:"assembled"` // it is the champion, and won a duel on all criteria
	Ref       string `json:"ref"`
	Evidence  string `json:"evidence"`
}

// A Loss is a child that died.
type Loss struct {
	Round  int        `json:"round"`
	Ticket string     `json:"ticket"`
	Role   state.Role `json:"role"`
	Cause  string     `json:"cause"`
	Error  string     `json:"error,omitempty"` // the agent's own
}

// An Aside is a gap that was set aside without being solved.
type Aside struct {
	ID   state.Name `json:"id"`
	Text string     `json:"text"`
}

func (a Aside) String() string { return string(a.ID) + ": " + gist(a.Text) }

const setAsideTitle = "Set aside, and not solved"

// SetAside returns the gaps that were set aside.
func SetAside(s *state.State) []Aside {
	all := []Aside{}
	for _, g := range s.Gaps {
		if g.Aside {
			all = append(all, Aside{g.ID, g.Text})
		}
	}
	return all
}

// New gathers a run's report.
func New(r Run) *Report {
	p := &Report{
		Summary: Summarise(r), Pieces: Pieces(r.State),
		Run: r.ID, Tier: r.Tier, Goal: r.Goal, Status: r.Answer.Status, Cap: r.Cap,
		Spend: r.Spend(), Rounds: []Row{}, Dead: []Loss{}, SetAside: SetAside(r.State),
		Board: r.Board(), Stalls: append([]state.Stall{}, r.Stalls...),
		Notes: append([]state.Note{}, r.Notes...), Limits: append([]string{}, r.Limits...),
		Halted: r.Answer.Halted, Outages: append([]*state.Trouble{}, r.Troubles...),
	}
	if r.Fault != nil {
		p.Fault = r.Fault.Error()
	}
	if p.Status == state.Unguarded {
		p.Limits = append(p.Limits, r.Answer.Steps[0].Why)
	}
	if r.Withholds() {
		p.Withheld = r.Withheld.Error()
	}
	if len(r.Checks) == 0 {
		p.Limits = append(p.Limits, NoChecks)
	}
	for _, round := range r.Rounds {
		p.Rounds = append(p.Rounds, p.row(r.State, round))
		p.Limits = append(p.Limits, unsteady(round)...)
	}
	if w := r.Whole(); w != nil && len(r.Pieces) > 1 && !r.Rules().Pieces {
		assembled := w == r.Champion() && r.Rounds[w.Round].Purpose == state.Assemble
		p.Whole = &Whole{*w, assembled, r.ChampionRef(*w), layout.Evidence(w.Round, "")}
	}
	p.Gaps = state.Each(r.Gaps, func(g *state.Gap) GapRow {
		return GapRow{g.ID, g.Piece, g.Text, len(g.Rounds), g.SameAs}
	})
	all := r.Coverage.All()
	never := max(len(all)-len(r.Coverage.Visits), 0)
	p.Coverage.NeverEntered = append([]string{}, all[:never]...)
	p.Coverage.Entered = append([]string{}, all[never:]...)
	p.Regressions = append([]state.Regression{}, r.Regressions...)
	p.Citations, p.Reading = citations(r.State), roleLoads(r.State)
	p.Champion, p.Guarantees = holder(r.State), guarantees(r.State)
	p.Floors, p.Metric = floorRows(r, p.Champion), NewMetric(r)
	return p
}

func (p *Report) row(s *state.State, round *state.Round) Row {
	row := Row{
		Round: round.Number, Piece: round.Piece, Purpose: round.Purpose, Verdict: "open",
		Grade: round.Grade(), Candidates: []Attempt{},
		Calls: len(round.Tickets), Spend: round.Spend(),
	}
	if round.Closing != nil {
		row.Verdict, row.Reason = round.Closing.Verdict, round.Closing.Reason
	}
	if round.Gap != nil {
		row.Gap, row.GapID = round.Aim.Text, round.Gap.ID
	}
	if round.Selection != nil {
		row.RunOff = &round.Selection.Selection
	}
	result := func(v state.Judged) adjudicate.Result { return v.Result }
	row.Duels = state.Each(round.Verdicts, result)
	for _, t := range round.Tickets {
		if c := t.Candidate(); c != nil {
			attempt := Attempt{Candidate: *c, Checks: []state.Result{}}
			if checked := round.Checked(t); checked != nil {
				attempt.Checks = checked.Results
			}
			if s.Metric != nil {
				attempt.Measured = s.Measured(round, t)
			}
			row.Candidates = append(row.Candidates, attempt)
		}
		if record := t.Record(state.PartPick); record != nil {
			row.Pick = record.Pick
		}
		if record := t.Record(state.PartCalibration); record != nil && record.Ticket == t.ID {
			if p.Calibration.Taken++; !t.Failed() {
				p.Calibration.Passed++
			}
		}
		if t.Fate == state.Dead {
			p.Dead = append(p.Dead, Loss{round.Number, t.ID, t.Job.Role(), t.Cause, t.Error})
		}
	}
	return row
}

func holder(r *state.State) *Holder {
	c := r.Champion()
	if c == nil {
		return nil
	}
	h := &Holder{Champion: *c, Landed: r.Landed == c.Commit}
	h.DuelProven = r.Rounds[c.Round].Closing.Verdict == state.Promoted
	for _, checked := range r.Rounds[c.Round].Checks {
		if checked.Commit == c.Commit {
			h.Checks = checked.Results
		}
	}
	return h
}
