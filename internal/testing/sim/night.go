package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/loop/state"
)

// A Night is a world with seeded faults at every step, and with a truth about each version that the
// run cannot see. Its judges are right about the evidence that they are shown.
type Night struct {
	*World
	// Calm ends all faults, as when a person has fixed the key.
	Calm bool
	// Crashes lets children also die and hang by their own fault, which may cost rounds.
	Crashes bool

	random *rand.Rand
	rate   float64 // of each kind of fault
	truths map[string]Truth
	down   map[string]downtime // by model
	glitch glitch
}

// A Truth is what a version is really like.
type Truth struct {
	Quality        int
	Builds, Passes bool
}

// Sound reports whether a version builds and passes the binding check.
func (t Truth) Sound() bool { return t.Builds && t.Passes }

type downtime struct {
	until time.Time
	error state.Ending
}

// A glitch is a fault of the machine's during one step. It spoils some executions in a row.
type glitch struct {
	skip, count int
	build       bool // the build fails, and not only the check
}

// NewNight starts a run, whose start commit is sound.
func NewNight(p state.Plan, random *rand.Rand) *Night {
	n := &Night{World: New(p), random: random, rate: 0.15 * random.Float64()}
	n.truths, n.down = map[string]Truth{p.Start: {50, true, true}}, map[string]downtime{}
	n.Behave, n.Execute = n.behave, n.execute
	return n
}

// Truth returns the truth about a commit.
func (n *Night) Truth(commit string) Truth {
	if _, known := n.truths[commit]; !known {
		n.truths[commit] = Truth{n.random.IntN(100), n.random.IntN(8) > 0, n.random.IntN(4) > 0}
	}
	return n.truths[commit]
}

func (n *Night) fault() bool { return !n.Calm && n.random.Float64() < n.rate }

func (n *Night) upTo(most time.Duration) time.Duration {
	return time.Duration(1+n.random.Int64N(int64(most/time.Second))) * time.Second
}

// Step takes one of the steps that are ready, unless the driver is killed and started again.
func (n *Night) Step(next state.Answer) {
	step := next.Steps[n.random.IntN(len(next.Steps))]
	if n.glitch = (glitch{}); n.fault() {
		n.glitch = glitch{count: 1, skip: n.random.IntN(3), build: n.random.IntN(2) == 0}
		// Until something has run once, a long glitch cannot be told from work that cannot run.
		if n.Champion() != nil && n.random.IntN(2) == 0 {
			n.glitch.skip, n.glitch.count = 0, 2+n.random.IntN(5)
		}
	}
	if live := n.Live(); len(live) > 0 && n.fault() && n.random.IntN(8) == 0 {
		n.Add(&state.Resume{Void: state.Each(live, func(t *state.Ticket) string { return t.ID })})
		return
	}
	n.Do(step)
}

func (n *Night) execute(commit string) (builds bool, gate state.Outcome) {
	truth := n.Truth(commit)
	if n.glitch.skip--; n.glitch.skip < 0 && n.glitch.count > 0 {
		n.glitch.count--
		return truth.Builds && !n.glitch.build, state.Unrunnable
	}
	return truth.Builds, map[bool]state.Outcome{true: state.Pass, false: state.Fail}[truth.Passes]
}

func (n *Night) behave(t *state.Ticket, c *Conduct) {
	if n.fault() && n.random.IntN(3) == 0 && !n.Clock.Before(n.down[t.Model].until) {
		n.down[t.Model] = n.newDowntime()
	}
	if c.Takes = n.upTo(time.Minute) / 4; n.fault() {
		c.Asleep = n.upTo(10 * time.Hour)
	}
	if down := n.down[t.Model]; !n.Calm && n.Clock.Before(down.until) {
		c.Dies, c.Error = true, down.error
		c.Unclaimed = !t.Claimed && n.random.IntN(2) == 0
	} else if n.Crashes && n.fault() {
		c.Dies, c.Takes = true, n.upTo(3*time.Hour)
	}
	if t.Job == state.Judge {
		r := n.Rounds[t.Round]
		challenger := n.shown(r, n.Lineup(r).Challenger.Candidate().Commit)
		if c.Prefers = adjudicate.Champion; challenger > n.shown(r, r.Base) {
			c.Prefers = adjudicate.Challenger
		}
	}
}

func (n *Night) newDowntime() downtime {
	const never = 1e5 * time.Hour
	d := downtime{n.Clock.Add(n.upTo(time.Hour)), state.Ending{Kind: state.Temporary}}
	switch n.random.IntN(20) {
	case 0:
		d.until = n.Clock.Add(never)
	case 1:
		d.until, d.error.Kind = n.Clock.Add(never), state.BadAccount
	case 2, 3, 4, 5:
		d.until = n.Clock.Add(n.upTo(5 * time.Hour))
		d.error.Reset = d.until
	}
	return d
}

// shown returns how good a side looks on the round's slate.
func (n *Night) shown(r *state.Round, commit string) int {
	good := state.Evidence{Of: commit, Hash: commit, Built: true, Ran: true}
	if slices.Contains(r.Slate.Evidence, good) {
		return n.Truth(commit).Quality
	}
	return -1
}
