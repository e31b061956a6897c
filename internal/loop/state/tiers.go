package state

import (
	"maps"
	"slices"
)

// Kit is the version of the rules and packets. A run keeps the rules that it began with.
const Kit = 3

// keepsStart is the first version in which nothing ships that is worse than the start commit.
const keepsStart = 2

// Digested reports whether the run is of a version in which judges read a digest of the evidence,
// each has an order of its own for calibration, and what they rule against a winner becomes a gap.
func (p *Plan) Digested() bool { return p.Kit >= 3 }

// A Purpose is what a round is for.
type Purpose string

// The purposes.
const (
	Begin    Purpose = "begin" // round 0, and its repeats
	Improve  Purpose = "improve"
	Assemble Purpose = "assemble" // a smoothing pass, and a duel on all criteria
	Attempt  Purpose = "attempt"  // one piece against its bar, in the gauntlet
	Gather   Purpose = "gather"   // the gauntlet's pieces are merged
	Optimize Purpose = "optimize" // an attempt on the metric
)

// The tiers.
const (
	Gauntlet Name = "gauntlet"
	Duel     Name = "duel"
	Ratchet  Name = "ratchet"
	ByMetric Name = "metric"
)

// A Tier is a way to run the loop. Other code tests these fields, never a tier's name.
type Tier struct {
	// Judged says that judges decide each round, so that it needs a capture script, a rubric and
	// calibration packs.
	Judged bool
	// Pieces says that each piece has its own branch and bar, and that they are merged at the end.
	// Otherwise every round starts from the one champion.
	Pieces bool
	// Measured says that a number decides each round, so that the plan has a [Metric].
	Measured bool
	Retry    Retry

	builders int
	stages   map[Purpose][]stage
	after    map[Purpose]stage // runs after the stages, even if they ended the round early
}

// Retry says how a child that dies is replaced.
type Retry struct {
	Tries    int // how many children may be started for one slot
	PerRound int // how many deaths end a round
}

var tiers map[Name]Tier

func init() { // not in the declaration, since the stages refer back to the tiers
	retry := Retry{Tries: 2, PerRound: 3}
	duels := Tier{
		Judged: true, Retry: retry, builders: 1,
		stages: map[Purpose][]stage{
			Begin: {
				criteria, firstBuild, check, dropRegressions, crown, capture, slate, runOff, crown,
				rubric, packs, critique,
			},
			Improve: {
				build, check, eliminate, capture, slate, runOff, rubric, packs, duel, critique,
			},
			Assemble: {build, check, eliminate, capture, slate, rubric, packs, duel},
		},
		after: map[Purpose]stage{Improve: findSeam},
	}
	runOffs := duels
	runOffs.builders = 3
	tiers = map[Name]Tier{Duel: duels, Ratchet: runOffs, Gauntlet: {
		Pieces: true, Retry: retry, builders: 1,
		stages: map[Purpose][]stage{
			Begin:   {criteria},
			Attempt: {attempt, check, escalate, slate, grade},
			Gather:  {merge, check, smooth, addCaveats, gradeWhole},
		},
	}, ByMetric: {
		Measured: true, Retry: retry,
		stages: map[Purpose][]stage{
			Begin:    {firstBuild, check, dropRegressions, crown, baseline},
			Optimize: {build, check, eliminate, screen, test, guard},
		},
	}}
}

// Rules returns the plan's tier.
func (p *Plan) Rules() Tier { return tiers[p.Tier] }

// usedUp reports whether a slot with those tickets has had all its tries.
func (r Retry) usedUp(tickets []*Ticket) bool { return deaths(tickets) >= r.Tries }

// Builders returns how many builders a round has.
func (s *State) Builders(r *Round) int {
	if r.Purpose == Assemble {
		return 1
	} else if s.Metric != nil {
		return s.Metric.Builders
	}
	return s.Rules().builders
}

// Tiers returns the names of the tiers.
func Tiers() []Name { return slices.Sorted(maps.Keys(tiers)) }

// TierFor returns the tier of a brief that names none. The cap does not affect it.
func TierFor(pieces int) Name {
	if pieces > 3 {
		return Ratchet
	}
	return Duel
}
