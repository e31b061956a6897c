package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/layout"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
)

// cited is how many of the latest rounds keep their citations, which are most of a long run's text.
const cited = 60

type round struct {
	Number                   int
	Piece, Aim, Reason, When string
	Verdict                  badge
	Mark                     string // a symbol for the tone, for those who cannot see colour
	Score, Cost              string
	Candidates               []candidate
	Panels                   []panel
	Remarks                  []string
}

type candidate struct {
	Commit, Direction, Fate string
	Checks                  []check
}

type check struct {
	Name, Line string
	Binding    bool
	Outcome    badge
}

type panel struct {
	Title, Reason string
	Votes         []vote
}

type vote struct {
	Model, Margin string
	Prefers       badge
	Label         adjudicate.Label // the challenger's, as the citations use it
	Rulings       []ruling
}

type ruling struct {
	Criterion, Citation string
	Prefers             badge
}

var (
	verdicts = map[state.Verdict]badge{
		state.Promoted: {"promoted", good}, state.FirstChampion: {"first champion", good},
		state.OutputWins: {"beat the bar", good}, state.ReferenceWins: {"the bar wins", neutral},
		state.Parity: {"parity", good}, state.Merged: {"merged", good},
		state.Discarded: {"discarded", neutral}, state.Tied: {"tied", neutral},
		state.SetUp: {"set up", neutral}, state.NoOp: {"no change", neutral},
		state.NoDuel: {"no duel", wary}, state.FailedChecks: {"failed checks", bad},
		state.NoBuild: {"no build", bad}, state.Abandoned: {"abandoned", bad},
		state.Untested: {"not tested", neutral},
	}
	marks = map[tone]string{good: "▲", bad: "✕", wary: "!", busy: "…", neutral: "–"}
	sides = map[adjudicate.Side]tone{
		adjudicate.Challenger: good, adjudicate.Champion: wary, adjudicate.Neither: neutral,
	}
	preferences = map[adjudicate.Side]string{
		adjudicate.Challenger: "the work to the bar", adjudicate.Champion: "the bar to the work",
		adjudicate.Neither: "neither the work nor the bar",
	}
	outcomes = map[state.Outcome]tone{state.Pass: good, state.Fail: bad}
	purposes = map[state.Purpose]string{
		state.Begin: "Build a first version", state.Improve: "Improve the piece",
		state.Assemble: "Assemble the pieces", state.Gather: "Merge the pieces",
		state.Attempt: "Build the piece", state.Optimize: "Improve the metric",
	}
)

func verdict(v state.Verdict) badge { return cmp.Or(verdicts[v], badge{string(v), wary}) }

func side(s adjudicate.Side) badge { return badge{string(s), sides[s]} }

func newRound(run report.Run, r *state.Round) round {
	row := round{Number: r.Number, Aim: purposes[r.Purpose], Verdict: badge{"under way", busy}}
	row.When, row.Cost = "Opened at "+clock(run, r.Opened), cost(r.Spend())
	if len(run.Pieces) > 1 || run.Rules().Pieces {
		row.Piece = string(r.Piece)
	}
	if r.Aim != nil {
		row.Aim = r.Aim.Text
	}
	for _, t := range r.Tickets {
		if t.Candidate() != nil {
			row.Candidates = append(row.Candidates, newCandidate(r, t))
		}
	}
	if run.Metric != nil {
		row.addReadings(run, r)
	}
	for i, judged := range r.Verdicts {
		// While a second panel is at work, the first one's citations would reveal the sides.
		cite := !r.Final().Escalate && r.Number >= len(run.Rounds)-cited
		row.Panels = append(row.Panels, newPanel(r, i, cite))
		row.Score = score(judged.Result)
	}
	if r.Final() != nil && r.Number < len(run.Rounds)-cited {
		row.Remarks = append(row.Remarks, "The judges' citations are in "+layout.Ledger+".")
	}
	if s := r.Selection; s != nil && s.ByDefault {
		row.Remarks = append(row.Remarks, "The run-off went by default.")
	} else if s != nil {
		won := fmt.Sprintf("The run-off's winner took %d of its judges' picks.", s.Won[s.Winner])
		row.Remarks = append(row.Remarks, won)
	}
	if c := r.Closing; c != nil {
		row.Verdict, row.Remarks = verdict(c.Verdict), append(row.Remarks, remarks(r)...)
		if report.LostToDeaths(r) {
			row.Verdict.Tone = bad
		}
		row.When += ", took " + span(c.Time.Sub(r.Opened))
		if final := r.Final(); final == nil || final.Reason != c.Reason {
			row.Reason = sentence(c.Reason)
		}
	}
	row.Mark = marks[row.Verdict.Tone]
	return row
}

// addReadings names a round of the metric tier by what it tried, and says what was measured.
func (row *round) addReadings(run report.Run, r *state.Round) {
	if r.Purpose == state.Begin {
		row.Aim = "Measure the start commit"
	}
	for _, t := range r.Tickets {
		if t.Candidate() == nil || r.Closing == nil {
			continue
		} else if tested := r.Tested(); tested == nil || tested == t {
			row.Aim = t.Candidate().Direction
		}
		if m := run.Measured(r, t); m != nil {
			remark := fmt.Sprintf("%s measured %s.", short(t.Candidate().Commit), m)
			row.Remarks = append(row.Remarks, remark)
		}
	}
}

func newCandidate(r *state.Round, t *state.Ticket) candidate {
	c := candidate{Commit: short(t.Candidate().Commit), Direction: t.Candidate().Direction}
	if checked := r.Checked(t); checked != nil {
		c.Checks = state.Each(checked.Results, newCheck)
	}
	if t.Candidate().NoOp {
		c.Fate = verdict(state.NoOp).Text
	} else if r.Closing != nil {
		c.Fate = verdict(r.FateOf(t)).Text
	}
	return c
}

func newCheck(r state.Result) check {
	outcome := badge{string(r.Outcome), cmp.Or(outcomes[r.Outcome], wary)}
	return check{string(r.Check), r.Line, r.Binding, outcome}
}

// score counts the seated judges for the challenger and for the champion, as in "3–1".
func score(result adjudicate.Result) string {
	count := map[adjudicate.Side]int{}
	for _, v := range result.Judges {
		if v.Seated {
			count[v.Prefers]++
		}
	}
	return fmt.Sprintf("%d–%d", count[adjudicate.Challenger], count[adjudicate.Champion])
}

func newPanel(r *state.Round, number int, cite bool) panel {
	judged := r.Verdicts[number]
	p := panel{Title: "Duel", Reason: sentence(judged.Result.Reason)}
	if number > 0 {
		p.Title = "Second panel"
	}
	for _, v := range judged.Result.Judges {
		one := vote{Model: v.Judge, Prefers: side(v.Prefers)}
		one.Margin = fmt.Sprintf("won %d, lost %d, margin %+d", v.Won, v.Lost, v.Won-v.Lost)
		if !v.Seated {
			one.Prefers = badge{"not seated", bad}
		}
		i := slices.IndexFunc(r.Tickets, func(t *state.Ticket) bool {
			return t.Judge == v.Judge && t.Panel == number && t.Record(state.PartBallot) != nil
		})
		if i >= 0 {
			one.Model = r.Tickets[i].Model
		}
		if i >= 0 && cite {
			t := r.Tickets[i]
			one.Label = judged.Orders[t.Index]
			for _, found := range state.Body[state.BallotBody](t.Record(state.PartBallot)).Rulings {
				prefers := side(adjudicate.Unblind(found.Pick, one.Label))
				one.Rulings = append(one.Rulings,
					ruling{found.Criterion, found.Plain().Citation, prefers})
			}
		}
		p.Votes = append(p.Votes, one)
	}
	return p
}

// remarks lists what else happened in a closed round.
func remarks(r *state.Round) (all []string) {
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	for _, t := range r.Tickets {
		if t.Fate == state.Dead {
			cause := cmp.Or(t.Cause, "no cause is known")
			add("A %s (%s) died: %s. %s", t.Job.Role(), t.Model, strings.TrimSuffix(cause, "."), t.Error)
		}
		if t.Failed() {
			add("A judge (%s) failed calibration.", t.Model)
		}
		if record := t.Record(state.PartPick); record != nil {
			blind := map[bool]string{true: "blind", false: "not blind"}[record.Pick.Blind]
			add("The critic, %s, preferred %s.", blind, preferences[record.Pick.Prefers])
		}
		if record := t.Record(state.PartCritique); record != nil {
			add("The critic's next gap: %s", record.Critique.Gap.Text)
		}
		if record := t.Record(state.PartGrade); record != nil {
			add("The critic's gap: %s", record.Grade.Gap.Text)
			if evidence := state.Body[state.GradeBody](record).Evidence; evidence != "" {
				add("Its evidence: %s", evidence)
			}
		}
	}
	if r.Closing.SetAside {
		add("The gap was set aside, and is not solved.")
	}
	return all
}
