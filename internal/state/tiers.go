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
	Begin   Purpose = "begin" // round 0, and its repeats
	Improve Purpose = "improve"
)

// A tier is a way to run the loop: how many build, and what a round consists of.
type tier struct {
	builders int
	stages   map[Purpose][]stage
}

var tiers map[Name]tier

func init() { // not in the declaration, since the stages refer back to the tiers
	tiers = map[Name]tier{
		"duel": {builders: 1, stages: map[Purpose][]stage{
			Begin:   {criteria, firstBuild, check, crown, capture, slate, rubric, packs, critique},
			Improve: {build, check, eliminate, capture, slate, rubric, packs, duel, critique},
		}},
	}
}

func (s *State) tier() tier { return tiers[s.Tier] }

// Tiers returns the names of the tiers.
func Tiers() []Name { return slices.Sorted(maps.Keys(tiers)) }
