// Package sim plays runs in memory, with no disk or git, so that tests can hold
// the rules in package state to thousands of rounds. Only tests import it.
// Start with [New] and [World.Do].
package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/adjudicate"
	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
)

// A World is a run, its clock, and how its children behave.
type World struct {
	*state.State
	Log   *ledger.Log
	Text  []byte // the lines added
	Clock time.Time

	// Behave, if set, may change what a child is about to do.
	Behave func(t *state.Ticket, c *Conduct)
	// Fails, if set, says whether a candidate fails the binding check.
	Fails func(candidate *state.Ticket) bool
	// Execute, if set, stands for building a commit and running the binding check, in place of
	// Fails.
	Execute func(commit string) (builds bool, gate state.Outcome)
	// Read, if set, gives a metric's reading, or why it has none. Otherwise each commit is better
	// than all that were built before it.
	Read func(state.Want) (value float64, failure string)
	// Conflicts makes every merge one.
	Conflicts bool
}

// Conduct is what a child does next. Its zero value is honest work that wins.
type Conduct struct {
	Dies, Unclaimed bool
	Error           state.Ending  // what it says as it dies
	Takes, Asleep   time.Duration // awake, and while the machine sleeps
	Dollars         float64

	NoOp             bool
	Wrong            int // calibration items
	TwinMissed       bool
	Prefers          adjudicate.Side // the challenger, if ""
	Against          state.Name      // a criterion on which it rules for the champion
	Critique         state.Critique
	Best             int // the candidate that a run-off judge prefers
	Grade            state.Grade
	Direction, Needs string
	Owner            int // the piece that is given a seam
	Entered          []string
	WordsPerCite     int
}

// Plan returns a plan with that many pieces, each with two criteria of its own.
func Plan(tier state.Name, pieces, rounds int) state.Plan {
	p := state.Plan{
		Kit: state.Kit, Tier: tier, Start: "start", Builder: "m0", Cap: state.Cap{Rounds: rounds},
		Criteria: new(state.Frozen),
		Checks:   []state.Check{{Name: "gate", Binding: true, Timeout: contract.Duration(time.Minute)}},
		Deadlines: state.Deadlines{Least: contract.Duration(10 * time.Minute),
			First: contract.Duration(90 * time.Minute)},
	}
	for i := range 3 {
		p.Models = append(p.Models,
			state.Model{Name: fmt.Sprint("m", i), Vendor: state.Name(fmt.Sprint("v", i))})
	}
	if tier == state.ByMetric {
		pieces, p.Defends = 1, true
		p.Metric = &state.Metric{Name: "ms", Builders: 1, Timeout: p.Checks[0].Timeout}
		p.Metric.Test = adjudicate.Test{Better: adjudicate.Lower, Risk: 0.01}
	}
	for i := range pieces {
		name := state.Name(fmt.Sprint("p", i))
		p.Pieces = append(p.Pieces, state.Piece{Name: name, Rounds: 5})
		for _, suffix := range []state.Name{"a", "b"} {
			p.Criteria.List = append(p.Criteria.List, state.Criterion{
				ID: name + suffix, Text: string(name + suffix), Pieces: []state.Name{name},
			})
		}
	}
	return p
}

// New starts a run.
func New(p state.Plan) *World {
	w := &World{Log: new(ledger.Log), Clock: time.Unix(1e9, 0)}
	kind, data, _ := state.Encode(&p)
	w.Text = w.Log.Add(w.Clock, kind, data, nil)
	w.State = must(state.Fold(w.Log.Lines))
	return w
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Add appends an event, and panics if the state will not take it.
func (w *World) Add(e state.Event) {
	kind, data, body := state.Encode(e)
	w.Text = append(w.Text, w.Log.Add(w.Clock, kind, data, body)...)
	must(0, w.Apply(w.Log.Lines[len(w.Log.Lines)-1]))
}

// Until takes the first step of each answer until done says so, or the run is over.
func (w *World) Until(done func() bool) {
	for next := w.Next(w.Clock); !done() && next.Status == state.Running; next = w.Next(w.Clock) {
		w.Do(next.Steps[0])
	}
}

// Finish plays the run to its end.
func (w *World) Finish() *World {
	w.Until(func() bool { return false })
	return w
}

// Orders is the key of every panel.
var Orders = state.Orders{adjudicate.A, adjudicate.A, adjudicate.B, adjudicate.B}

// Do takes one step, as its command would. A wait lets the child do one thing.
func (w *World) Do(step state.Step) {
	r := w.Due(step.Do)
	switch step.Do {
	case state.DoNextRound:
		w.Add(w.Opening())
	case state.DoSpawn:
		w.Add(w.Offer(step.Ticket, w.Clock))
	case state.DoWait:
		if step.Ticket != "" {
			w.work(w.Ticket(step.Ticket))
		} else if len(w.Next(w.Clock).Steps) == 1 && step.NotBefore.After(w.Clock) {
			w.Clock = step.NotBefore
		}
	case state.DoSealRun:
		w.check(r)
	case state.DoSlate:
		w.Add(w.slate(r))
	case state.DoBench:
		w.Add(w.sample())
	case state.DoMerge:
		joined := &state.Joined{Round: r.Number, Join: *w.Lineup(r).Join}
		if !w.Conflicts {
			joined.Commit = files.Hash([]byte(joined.Onto + joined.Head))[:40]
		}
		w.Add(joined)
	case state.DoAdjudicate:
		if candidates := w.Lineup(r).Candidates; len(candidates) > 1 && r.Selection == nil {
			order := []int{0, 1, 2}[:len(candidates)]
			w.Add(&state.Selected{
				Round: r.Number, Order: order, Selection: r.Select(order),
				Ticket: candidates[r.Select(order).Winner].ID,
			})
			break
		}
		w.Add(&state.Judged{
			Round: r.Number, Orders: Orders,
			Result: adjudicate.Duel(w.Panel(r, len(r.Verdicts), Orders)),
		})
	case state.DoPromote:
		closing := w.Closing(r)
		if closing.Champion != nil {
			closing.Champion.Checksum = files.Hash(nil)
		}
		w.Add(closing)
	case state.DoResume:
		w.Add(&state.Resume{Retry: true})
	case state.DoLand:
		w.land()
	}
}

// sample takes the reading that is due. Guards have the metric's value.
func (w *World) sample() state.Event {
	want, _ := w.Wanted()
	age := slices.IndexFunc(w.Champions, func(c state.Champion) bool { return c.Commit == want.Commit })
	if age < 0 {
		age = len(w.Champions)
	}
	e := &state.Sample{Want: *want, Values: map[state.Name]float64{}}
	value := 1000 / float64(1+age)
	if w.Read != nil {
		value, e.Failure = w.Read(*want)
	}
	for _, name := range w.Metric.Names() {
		e.Values[name] = value
	}
	return w.Admit(e, "")
}

// runner runs the binding check, whose outcome is usual unless Execute is set.
func (w *World) runner(usual state.Outcome) state.Runner {
	return func(commit string, checks []state.Check) (x state.Execution) {
		builds, outcome := true, usual
		if w.Execute != nil {
			builds, outcome = w.Execute(commit)
		}
		if !builds {
			x.Broken, outcome = "its build failed", state.Unrunnable
		}
		x.Results = state.Each(checks, func(c state.Check) state.Result {
			return state.Result{Check: c.Name, Outcome: outcome, Binding: true}
		})
		return x
	}
}

// check assesses the round's candidates, as far as the first outage.
func (w *World) check(r *state.Round) {
	for _, c := range w.Lineup(r).Candidates {
		if r.Checked(c) != nil {
			continue
		}
		usual := state.Pass
		if w.Fails != nil && w.Fails(c) {
			usual = state.Fail
		}
		e := w.Assess(r, c, w.Checks, w.runner(usual))
		w.Add(e)
		if _, postponed := e.(*state.Outage); postponed {
			return
		}
	}
}

// slate returns the round's slate, or an outage. It has evidence only if Execute is set. The capture
// script never fails: if the work cannot run, the evidence shows that, and its hash is [Failure].
func (w *World) slate(r *state.Round) state.Event {
	made := &state.Slate{Round: r.Number}
	if w.Execute == nil {
		return made
	}
	captures, _, outage := w.Evidence(r, false, func(of string, _ *state.Round) (c state.Capture) {
		builds, outcome := true, state.Pass
		if of != state.TheBar {
			builds, outcome = w.Execute(of)
		}
		c.Evidence = state.Evidence{Of: of, Hash: of, Built: builds, Ran: builds}
		if !builds || outcome == state.Unrunnable && of == r.Base {
			c.Hash = Failure
		}
		return c
	}, w.runner(state.Pass))
	if outage != nil {
		return outage
	}
	made.Evidence = state.Each(captures, func(c state.Capture) state.Evidence { return c.Evidence })
	return made
}

// Failure is the hash of evidence that shows nothing but a failure.
const Failure = "failure"

func (w *World) land() {
	if w.Execute != nil && w.Unproven() {
		if withheld, ok := w.Reassess(w.Checks, w.runner(state.Pass)).(*state.Withholding); ok {
			w.Add(withheld)
			return
		}
	}
	w.Add(&state.Landing{Commit: w.Champion().Commit})
}

func (w *World) work(t *state.Ticket) {
	var c Conduct
	if w.Behave != nil {
		w.Behave(t, &c)
	}
	if !t.Claimed && !c.Unclaimed {
		w.Add(&state.Claim{Ticket: t.ID})
	}
	if w.Clock = w.Clock.Add(c.Takes + c.Asleep); c.Asleep > 0 {
		for _, t := range w.Live() {
			w.Add(&state.Sleep{Ticket: t.ID, Total: contract.Duration(t.Asleep + c.Asleep)})
		}
	}
	if c.Error.Late = t.Late(w.Clock); c.Dies || c.Unclaimed || c.Error.Late {
		w.Add(w.Blame(t, c.Error))
	} else {
		w.Add(w.record(t, c))
	}
	if t.Fate != state.Live && c.Dollars > 0 {
		w.Add(&state.Cost{Ticket: t.ID, Dollars: c.Dollars})
	}
}

func (w *World) record(t *state.Ticket, c Conduct) *state.Record {
	r := &state.Record{
		Ticket: t.ID, Part: t.Due(), Digest: files.Hash([]byte(t.ID))[:24], Entered: c.Entered,
		Needs: c.Needs,
	}
	criteria := w.JudgedOn(w.Rounds[t.Round].Piece)
	if c.Prefers == "" {
		c.Prefers = adjudicate.Challenger
	}
	switch r.Part {
	case state.PartBuild:
		r.Candidate = &state.Candidate{
			Commit: files.Hash([]byte(t.ID))[:40], Direction: cmp.Or(c.Direction, t.ID),
			NoOp: c.NoOp,
		}
	case state.PartCriteria:
		r.Criteria = Plan(w.Tier, len(w.Pieces), 0).Criteria
	case state.PartPacks:
		r.Packs = []state.Pack{{ID: t.ID + "-pack"}, {ID: t.ID + "-alternate"}}
	case state.PartCalibration:
		r.Score = &adjudicate.Score{Right: adjudicate.Counted - c.Wrong, TwinMissed: c.TwinMissed}
	case state.PartRunOff:
		n := len(w.Lineup(w.Rounds[t.Round]).Candidates)
		pick := adjudicate.Labels(n)[state.SeatOrder([]int{0, 1, 2}[:n], t.Index)[c.Best%n]]
		ruling := state.Ruling{Ruling: adjudicate.Ruling{Pick: pick}}
		r.Body = jsonx.EncodeLine(state.BallotBody{Rulings: []state.Ruling{ruling}})
	case state.PartSeam:
		r.Seam = &state.Seam{
			Piece: w.Pieces[c.Owner].Name, Assignment: state.Assignment{Text: "a seam"},
		}
	case state.PartGrade:
		r.Grade = &c.Grade
		r.Grade.Verdict, r.Grade.Gap.Text = cmp.Or(c.Grade.Verdict, state.ReferenceWins),
			cmp.Or(c.Grade.Gap.Text, t.ID)
	case state.PartPick:
		r.Pick = &state.Pick{Prefers: c.Prefers}
	case state.PartCritique:
		if r.Critique = &c.Critique; c.Critique.Gap.Text == "" {
			c.Critique.Gap = state.Assignment{
				Text:     fmt.Sprint("the gap seen in round ", t.Round),
				Criteria: []state.Name{criteria[0].ID},
			}
		}
	}
	if r.Part == state.PartBallot ||
		c.WordsPerCite > 0 && (r.Part == state.PartExpect || r.Part == state.PartCritique) {
		own := Orders[t.Index]
		pick := map[adjudicate.Side]adjudicate.Label{
			adjudicate.Challenger: own, adjudicate.Champion: own.Other(),
			adjudicate.Neither: adjudicate.Tie,
		}
		var body state.BallotBody
		for _, criterion := range criteria {
			ruling := adjudicate.Ruling{
				Criterion: string(criterion.ID), Pick: pick[c.Prefers],
				Citation: "seen" + strings.Repeat(" words", c.WordsPerCite),
			}
			if criterion.ID == c.Against {
				ruling.Pick = own.Other()
			}
			body.Rulings = append(body.Rulings, state.Ruling{Ruling: ruling})
		}
		r.Body = jsonx.EncodeLine(body)
	}
	return r
}
