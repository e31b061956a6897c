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
	Live                  bool
	Run, Tier, Goal, Bar  string
	Status                badge
	Headline, AsOf, Spent string
	Alerts                []badge
	Gauntlet, Judged      bool
	Chart                 *chart // in the metric tier
	Closed, Wins          int
	Cap                   state.Cap
	Workers               []worker
	Idle                  string // what to say if there are none
	Champion              *champion
	Versions              []version // newest first
	Rounds                []round   // oldest first
	Board                 []standing
	Spend                 spend
	Judges                []rate
	Calibration           rate
	Coverage              []rate
	Covered               rate
	Aside                 []report.Aside
	Notes, Limits         []string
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
	Piece, Why string
	Status     badge
	Left       int
	Rounds     []round
	Options    []string
}

// A rate is a count, Some, out of N.
type rate struct {
	Name    string
	Some, N int
}

func newView(run report.Run, a *album) *view {
	v := &view{
		Live: !a.embed, Run: run.ID, Tier: string(run.Tier), Goal: run.Goal,
		Bar: run.Bar.Name, Cap: run.Cap,
		AsOf: run.Last.Local().Format("Mon 2 Jan, 15:04 MST"), Spent: span(run.Last.Sub(run.Began)),
		Gauntlet: run.Rules().Pieces, Closed: len(run.Rounds) - len(run.Open()), Limits: run.Limits,
		Versions: versions(run, a), Spend: newSpend(run.State), Aside: report.SetAside(run.State),
		Notes: state.Each(run.Notes, report.DescribeNote), Judged: run.Rules().Judged,
		Chart: newChart(run),
	}
	for _, r := range run.Rounds {
		v.Rounds = append(v.Rounds, newRound(run, r))
		if r.Closing != nil && r.Closing.Verdict == state.Promoted {
			v.Wins++
		}
	}
	v.addStatus(run)
	v.addWorkers(run)
	v.addChampion(run)
	v.addBoard(run)
	v.addCalibration(run)
	v.addCoverage(run.Coverage)
	v.Headline = v.headline(run)
	return v
}

// clock writes a time of day, with its date unless that is today's.
func clock(run report.Run, t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != run.Now.Local().Format(time.DateOnly) {
		return t.Format("2 Jan 15:04")
	}
	return t.Format("15:04")
}

// quiet is how long a run may go with no line, and no child within its deadline,
// before it is said to have stalled.
const quiet = 15 * time.Minute

func (v *view) addStatus(run report.Run) {
	alert := func(status string, t tone, words string) {
		v.Status, v.Alerts = badge{status, t}, append(v.Alerts, badge{words, t})
	}
	next := run.Answer.Steps[0]
	v.Status, v.Idle = badge{"Running", busy}, "Nobody."
	inTime := func(t *state.Ticket) bool { return !t.Late(run.Now) }
	awaited := slices.ContainsFunc(run.Live(), inTime)
	const goOn = " To go on, run “ratchet loop resume” and drive it again."
	switch status := run.Answer.Status; {
	case status == state.Faulted:
		alert("Faulted", bad, fmt.Sprintf("Integrity fault: %v. The run has stopped; "+
			"“ratchet land” delivers the last champion that is intact.", run.Fault))
	case status == state.Unguarded:
		alert("Unguarded", bad, sentence(next.Why))
	case run.Answer.Halted != "":
		alert("Paused", bad, sentence("the run has paused for you: "+run.Answer.Halted)+goOn)
	case run.Answer.Waiting != nil:
		t := run.Answer.Waiting
		alert("Waiting", wary, sentence(fmt.Sprintf("the run is waiting until %s to try %s again, "+
			"and loses no round by it. The cause: %s",
			clock(run, t.Until), strings.ReplaceAll(t.What, "`", ""), t.Cause)))
	case status == state.Paused:
		alert("Paused", wary, "The run is paused."+goOn)
	case status == state.Capped:
		why, _, _ := strings.Cut(next.Why, ";")
		v.Status, v.Idle = badge{"Finished", good}, "Nobody. "+sentence(why)
		if next.Do == state.DoLand {
			const land = "The champion is not in your work tree yet. Run “ratchet land”."
			v.Alerts = append(v.Alerts, badge{land, busy})
		}
	case run.Progress == 1 && !run.Stalled():
		v.Status = badge{"Not started", neutral}
		v.Idle = "Nobody. “ratchet next” says how to begin."
	case run.Stalled():
		alert("Stalled", wary, "The session that drove the run stopped with work still to do."+goOn)
	case !awaited && run.Now.Sub(run.Last) > quiet:
		alert("Stalled", wary, "Nothing has happened since "+clock(run, run.Last)+
			", and no agent is within its deadline."+goOn)
	case run.Paused:
		alert("Pausing", wary, "The run pauses when the work under way is finished.")
	case v.Live:
		v.Idle = "No agent. The next step is “ratchet " + string(next.Do) + "”."
	default:
		v.Idle = "This file is written between rounds. “ratchet watch” shows who is working."
	}
	if run.Withholds() {
		alert("Withheld", bad, sentence(run.Withheld.Error()))
	}
	for _, s := range run.Stalls {
		v.Notes = append(v.Notes, fmt.Sprintf("The run stalled in round %d.", s.Round))
	}
}

func (v *view) addWorkers(run report.Run) {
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
	case won:
		v.Champion.Proof = "won its duel"
	}
	if run.Landed == c.Commit {
		v.Champion.Proof += ", landed"
	}
	for _, checked := range from.Checks {
		if checked.Commit != c.Commit {
			continue
		}
		v.Champion.Checks = state.Each(checked.Results, newCheck)
		for _, failed := range checked.FailedBinding() {
			alert := fmt.Sprintf("The champion fails the binding check %s.", failed.Check)
			v.Alerts = append(v.Alerts, badge{alert, bad})
		}
	}
}

func short(commit string) string { return commit[:min(len(commit), 8)] }

func (v *view) addBoard(run report.Run) {
	for _, b := range run.Board() {
		row := standing{Piece: string(b.Piece), Why: b.Why, Options: b.Options}
		row.Left, row.Status = max(b.Left, 0), badge{string(b.Stop), wary}
		switch b.Stop {
		case "":
			row.Status = badge{"under way", busy}
		case state.Reached:
			row.Status.Tone = good
			v.Wins++
		}
		for _, r := range v.Rounds {
			if r.Piece == row.Piece {
				row.Rounds = append(row.Rounds, r)
			}
		}
		v.Board = append(v.Board, row)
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

func (v *view) headline(run report.Run) string {
	rounds := plain.Count(v.Closed, "round")
	switch {
	case run.Fault != nil && v.Champion == nil:
		return "No champion is on record"
	case len(run.Rounds) == 0:
		return "No round has begun yet"
	case v.Gauntlet:
		pieces := plain.Count(len(v.Board), "piece")
		return fmt.Sprintf("%d of %s reached the bar in %s", v.Wins, pieces, rounds)
	case v.Champion == nil:
		return "There is no champion yet"
	case run.Metric != nil && metricHeadline(run) != "":
		return metricHeadline(run)
	case v.Wins == 0:
		return "The first champion stands after " + rounds
	}
	return fmt.Sprintf("%s in %s", plain.Count(v.Wins, "improvement"), rounds)
}
