package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// A tone says whether something is good or bad news. It names a class in page.css.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	wary    tone = "wary"
	busy    tone = "busy"
	neutral tone = "neutral"
)

// A badge is a few words in a tone.
type badge struct {
	Text string
	Tone tone
}

// A view is all that the template may show. It has no reference to the state.
type view struct {
	report.Summary
	Live                 bool
	Run, Tier, Goal, Bar string
	Status               badge
	AsOf, Spent          string
	Stale                *oldNews // in the file of a run that goes on
	Gauntlet, Judged     bool
	Chart                *chart // in the metric tier
	Closed, Wins         int
	Cap                  state.Cap
	Workers              []worker
	Idle                 string // what to say if there are none
	Champion             *champion
	Comparisons          []comparison
	Changes              []change // newest first
	Rounds               []round  // oldest first
	Board                []standing
	Spend                spend
	Judges               []rate
	Calibration          rate
	Coverage             []rate
	Covered              rate
	Aside                []report.Aside
	Notes                []string
	Guarantees           []report.Guarantee
}

// oldNews is when a saved page should warn that its news is old, and how to go on.
type oldNews struct {
	After         int64 // in Unix milliseconds
	Command, Hint string
}

// Newest returns the rounds, newest first.
func (v *view) Newest() []round {
	rounds := slices.Clone(v.Rounds)
	slices.Reverse(rounds)
	return rounds
}

type worker struct {
	Role, Doing, Model, Since, Deadline string
	Round                               int
	Late                                bool
}

type champion struct {
	Round         int
	Commit, Proof string
	Checks        []check
}

type standing struct {
	Piece, Why, Count, Ref string
	Status                 []badge
	Rounds                 []round
}

// A rate is a count, Some, out of N.
type rate struct {
	Name    string
	Some, N int
}

func newView(run report.Run, a *album) *view {
	p := report.New(run)
	v := &view{
		Summary: p.Summary, Live: !a.embed, Run: run.ID, Tier: string(run.Tier), Goal: run.Goal,
		Bar: run.Bar.Name, Cap: run.Cap, Wins: report.Wins(run.State),
		AsOf: run.Last.Local().Format("Mon 2 Jan, 15:04 MST"), Spent: span(run.Last.Sub(run.Began)),
		Gauntlet: run.Rules().Pieces, Closed: len(run.Rounds) - len(run.Open()),
		Spend: newSpend(run.State), Aside: p.SetAside, Judged: run.Rules().Judged,
		Notes: append(state.Each(run.Notes, report.DescribeNote), p.OtherLimits()...),
		Chart: newChart(run), Guarantees: p.Guarantees,
		Comparisons: comparisons(run, a), Changes: changes(run),
	}
	for _, r := range run.Rounds {
		v.Rounds = append(v.Rounds, newRound(run, r))
	}
	v.addStatus(run)
	v.addWorkers(run)
	v.addChampion(run)
	v.addBoard(p)
	v.addCalibration(run)
	v.addCoverage(run.Coverage)
	return v
}

// clock writes a time of day, with its date unless that is today's.
func clock(run report.Run, t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != run.Now.Local().Format(time.DateOnly) {
		return t.Format("2 Jan 15:04")
	}
	return t.Format("15:04")
}

var outcomeTones = map[report.Outcome]tone{
	report.Running: busy, report.Waiting: wary, report.Improved: good, report.Unchanged: neutral,
	report.NeedsYou: bad, report.Faulted: bad,
}

func (v *view) addStatus(run report.Run) {
	next := run.Answer.Steps[0]
	v.Status, v.Idle = badge{v.Outcome.Title(), outcomeTones[v.Outcome]}, "Nobody."
	switch {
	case v.Over:
		why, _, _ := strings.Cut(next.Why, ";")
		v.Idle = "Nobody. " + sentence(why)
	case v.Outcome != report.Running:
	case run.Progress == 1:
		v.Status = badge{"Not started", neutral}
		v.Idle = "Nobody. “ratchet next” says how to begin."
	case run.Paused:
		v.Status = badge{"Pausing", wary}
	case v.Live:
		v.Idle = "No agent. The next step is “ratchet " + string(next.Do) + "”."
	default:
		v.Idle = "This file is written between rounds. “ratchet watch” shows who is working."
	}
	if !v.Live && run.Answer.Status == state.Running && run.Progress > 1 {
		goOn := report.GoOn(run.State)
		v.Stale = &oldNews{run.Expected().Add(patience(run)).UnixMilli(), goOn, report.Hint(goOn)}
	}
	for _, s := range run.Stalls {
		v.Notes = append(v.Notes, fmt.Sprintf("The run stalled in round %d.", s.Round))
	}
}

// patience is how long a saved page may go without being written again. That happens between
// rounds, so it is twice the longest of the last three, or an hour until one has closed.
func patience(run report.Run) time.Duration {
	var longest time.Duration
	for _, r := range run.Rounds[max(len(run.Rounds)-4, 0):] {
		if r.Closing != nil {
			longest = max(longest, r.Closing.Time.Sub(r.Opened), report.Quiet)
		}
	}
	return cmp.Or(2*longest, time.Hour)
}

func (v *view) addWorkers(run report.Run) {
	if run.Fault != nil { // no agent's record would be taken
		return
	}
	for _, t := range run.Live() {
		v.Workers = append(v.Workers, worker{
			Role: string(t.Job.Role()), Doing: t.Job.Doing(), Model: t.Model, Round: t.Round,
			Since: clock(run, t.Launched), Deadline: clock(run, t.Deadline), Late: t.Late(run.Now),
		})
	}
}

func (v *view) addChampion(run report.Run) {
	c := run.Champion()
	if c == nil {
		return
	}
	from := run.Rounds[c.Round]
	v.Champion = &champion{Round: c.Round, Commit: short(c.Commit), Proof: "not duel-proven"}
	switch won := from.Closing.Verdict == state.Promoted; {
	case run.Metric != nil && won:
		v.Champion.Proof = "won its test"
	case run.Metric != nil:
		v.Champion.Proof = "the start commit"
	case run.Rules().Pieces:
		v.Champion.Proof = "as the critics left it"
	case won:
		v.Champion.Proof = "won its duel"
	}
	if run.Landed == c.Commit {
		v.Champion.Proof += ", landed"
	}
	for _, checked := range from.Checks {
		if checked.Commit == c.Commit {
			v.Champion.Checks = state.Each(checked.Results, newCheck)
		}
	}
}

func short(commit string) string { return commit[:min(len(commit), 8)] }

func (v *view) addBoard(p *report.Report) {
	for _, b := range p.Board {
		row := standing{Piece: string(b.Piece), Why: b.Why, Status: []badge{{string(b.Stop), wary}}}
		if b.Stop != state.OutOfRounds { // the run's cap can come before the piece's
			row.Count = plain.Count(max(b.Left, 0), "round") + " left"
		}
		switch {
		case b.Stop == "":
			row.Status[0] = badge{"under way", busy}
		case b.Stop == state.Reached && (b.Shipped == b.Head || !v.Over):
			row.Status[0].Tone = good
		}
		if v.Over && b.Head != b.Shipped {
			row.Status, row.Ref = append(row.Status, badge{"not shipped", bad}), b.Ref
		} else if b.Shipped != "" && b.Shipped == b.Head {
			row.Status = append(row.Status, badge{"shipped", neutral})
		}
		v.Board = append(v.Board, row)
	}
	for _, piece := range p.Pieces {
		row := standing{Piece: string(piece.Piece), Count: piece.Score()}
		if piece.Gap != "" {
			row.Why = "Open gap: " + piece.Gap
		}
		v.Board = append(v.Board, row)
	}
	for i, row := range v.Board {
		isOthers := func(r round) bool { return r.Piece != row.Piece }
		v.Board[i].Rounds = slices.DeleteFunc(slices.Clone(v.Rounds), isOthers)
	}
}

func (v *view) addCalibration(run report.Run) {
	for _, t := range run.Launched() {
		if record := t.Record(state.PartCalibration); record != nil && record.Ticket == t.ID {
			v.Judges = tally(v.Judges, t.Model, !t.Failed())
		}
	}
	v.Calibration = total(v.Judges)
}

func (v *view) addCoverage(c state.Coverage) {
	for _, name := range c.All() {
		own, _, _ := strings.Cut(name, "/")
		v.Coverage = tally(v.Coverage, own, c.Visits[name] > 0)
	}
	v.Covered = total(v.Coverage)
}

// tally adds one to the rate of that name. It keeps the rates sorted by name.
func tally(rates []rate, name string, counts bool) []rate {
	byName := func(r rate, name string) int { return cmp.Compare(r.Name, name) }
	i, found := slices.BinarySearchFunc(rates, name, byName)
	if !found {
		rates = slices.Insert(rates, i, rate{Name: name})
	}
	if rates[i].N++; counts {
		rates[i].Some++
	}
	return rates
}

func total(rates []rate) (sum rate) {
	for _, r := range rates {
		sum.Some, sum.N = sum.Some+r.Some, sum.N+r.N
	}
	return sum
}
