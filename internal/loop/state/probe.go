package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
)

// This file is the probe. An installed hook proves nothing; only a denial does.
// So a hooked run begins with a throwaway builder that tries what builders may not.

// A Trial is what came of the probe's tries.
type Trial struct {
	Denied []string `json:"denied"`
	Faults []string `json:"faults,omitempty"` // what was not as it must be
}

// FixHook is what an agent is told when the hook is not at work in a hooked run.
const FixHook = "Tell the user, and stop. They must run `ratchet doctor`, fix what it finds, " +
	"and resume in a new session"

// Proven reports whether the hook denied all that a probe tried.
func (s *State) Proven() bool {
	return slices.ContainsFunc(s.Probes, func(t *Ticket) bool {
		r := t.Record(PartProbe)
		return r != nil && len(r.Probe.Faults) == 0
	})
}

// probe is [State.Next] until that is so. Resuming the run tries afresh.
func (s *State) probe(now time.Time) Answer {
	refuse := func(cause string) Answer {
		return Answer{Status: Unguarded, Steps: []Step{NewStep(DoResume, "the run cannot start: "+cause+". "+FixHook)}}
	}
	var notBefore time.Time
	if tried := s.Probes[s.probed:]; len(tried) > 0 {
		notBefore = s.Rules().Retry.notBefore(tried[len(tried)-1])
		switch last := tried[len(tried)-1]; {
		case last.Fate == Live:
			return Answer{Status: Running, Steps: []Step{waitStep(last, now)}}
		case last.Fate == Finished:
			return refuse("the probe was not denied (" + strings.Join(last.Record(PartProbe).Probe.Faults, "; ") + ")")
		case s.Rules().Retry.spent(tried):
			return refuse("the probe and its respawn died (" + last.Cause + ")")
		}
	}
	id := fmt.Sprintf("%s-%.12s", RoleBuilder, files.Hash(fmt.Appendf(nil, "%s %s %d", s.Seed, Probe, len(s.Probes))))
	step := spawnStep(Launch{ID: id, Slot: Slot{Job: Probe}, Model: s.Builder}, notBefore)
	step.Why += ", to probe the hook"
	return Answer{Status: Running, Steps: []Step{step}}
}
