package state

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file is the probe. Only a denial proves that a hook works, so a hooked run begins with a
// throwaway builder that tries what builders may not do.

// A Trial is the result of the probe's attempts.
type Trial struct {
	Denied []string `json:"denied"`
	Faults []string `json:"faults,omitempty"` // signs that the hook does not work
}

// FixHook is what an agent is told when the hook is not working in a hooked run.
const FixHook = "Tell the user, and stop. They must run `ratchet doctor`, fix what it finds, " +
	"and resume in a new session"

// Proven reports whether the hook denied all that a probe tried.
func (s *State) Proven() bool {
	return slices.ContainsFunc(s.Probes, func(t *Ticket) bool {
		r := t.Record(PartProbe)
		return r != nil && len(r.Probe.Faults) == 0
	})
}

// probe is [State.Next] until the hook is proven. Resuming the run starts a new probe.
func (s *State) probe(now time.Time) Answer {
	refuse := func(cause string) Answer {
		why := "the run cannot start: " + cause + ". " + FixHook
		return Answer{Status: Unguarded, Steps: []Step{NewStep(DoResume, why)}}
	}
	if tried := s.Probes[s.probed:]; len(tried) > 0 {
		switch last := last(tried); {
		case last.Fate == Live:
			return Answer{Status: Running, Steps: []Step{waitStep(last, now)}}
		case last.Fate == Finished:
			faults := last.Record(PartProbe).Probe.Faults
			return refuse("the probe was not denied (" + strings.Join(faults, "; ") + ")")
		case s.Rules().Retry.usedUp(tried):
			return refuse("the probe and its respawn died (" + last.Cause + ")")
		}
	}
	id := ticketID(RoleBuilder, fmt.Sprintf("%s %s %d", s.Seed, Probe, len(s.Probes)))
	step := spawnStep(Launch{ID: id, Slot: Slot{Job: Probe}, Model: s.Builder})
	step.Why += ", to probe the hook"
	return Answer{Status: Running, Steps: []Step{step}}
}
