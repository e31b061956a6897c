package state

import (
	"maps"
	"slices"
)

// Kit is the version of the rules and packets. New rules mean a new run.
const Kit = 1

// A Purpose is what a round is for.
type Purpose string

// The purposes.
const (
	Begin    Purpose = "begin" // round 0, and its repeats
	Improve  Purpose = "improve"
	Assemble Purpose = "assemble" // a smoothing pass, and a duel on all criteria
	Attempt  Purpose = "attempt"  // one piece against its bar, in the gauntlet
	Gather   Purpose = "gather"   // the gauntlet's pieces are merged
)

// The tiers.
const (
	Gauntlet Name = "gauntlet"
	Duel     Name = "duel"
	Ratchet  Name = "ratchet"
)

// A tier is a way to run the loop.
type tier struct {
	builders int
	stages   map[Purpose][]stage
	// after is played once the stages are over, even if they ended in trouble.
	after map[Purpose]stage
	// opening returns the round that can open now, or nil.
	opening func(*State) *Opening
	// over returns why the run has ended, or "". No round is open when it is asked.
	over func(*State) string
}

var tiers map[Name]tier

func init() { // not in the declaration, since the stages refer back to the tiers
	duels := tier{
		builders: 1, opening: (*State).nextDuel, over: (*State).Capped,
		stages: map[Purpose][]stage{
			Begin:    {criteria, firstBuild, check, crown, capture, slate, runOff, crown, rubric, packs, critique},
			Improve:  {build, check, eliminate, capture, slate, runOff, rubric, packs, duel, critique},
			Assemble: {build, check, eliminate, capture, slate, rubric, packs, duel},
		},
		after: map[Purpose]stage{Improve: coherence},
	}
	runOffs := duels
	runOffs.builders = 3
	tiers = map[Name]tier{Duel: duels, Ratchet: runOffs, Gauntlet: {
		builders: 1, opening: (*State).nextAttempt, over: (*State).gauntletOver,
		stages: map[Purpose][]stage{
			Begin:   {criteria},
			Attempt: {attempt, check, slate, grade},
			Gather:  {merge, check, smooth, disclose, gradeWhole},
		},
	}}
}

func (s *State) tier() tier { return tiers[s.Tier] }

// Builders returns how many builders a round has.
func (s *State) Builders(r *Round) int {
	if r.Purpose == Assemble {
		return 1
	}
	return s.tier().builders
}

// Tiers returns the names of the tiers.
func Tiers() []Name { return slices.Sorted(maps.Keys(tiers)) }

// TierFor returns the tier of a brief that names none. The cap has no say in it.
func TierFor(pieces int) Name {
	if pieces > 3 {
		return Ratchet
	}
	return Duel
}
