package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// This file tells which rounds were lost to the agents, and not on the merits of the work.

// LostToDeaths reports whether a round came to nothing because its agents died.
func LostToDeaths(r *state.Round) bool {
	futile := []state.Verdict{
		state.NoBuild, state.NoDuel, state.Abandoned, state.Unseated, state.Ungraded,
	}
	mattered := func(t *state.Ticket) bool { // a critic has no part in a panel
		return isDead(t) && (t.Job != state.Criticise || r.Closing.Verdict != state.Unseated)
	}
	return r.Closing != nil && slices.Contains(futile, r.Closing.Verdict) &&
		slices.ContainsFunc(r.Tickets, mattered)
}

func isDead(t *state.Ticket) bool { return t.Fate == state.Dead }

// agentsFailed reports whether a run has ended with no attempt ever judged, since its agents died.
func agentsFailed(r Run) bool {
	judged := func(round *state.Round) bool {
		attempt := round.Purpose != state.Begin && round.Purpose != state.Gather
		return attempt && !LostToDeaths(round)
	}
	// Round 0 keeps its verdict whatever follows, and is then repeated.
	died := slices.ContainsFunc(r.Rounds, LostToDeaths) ||
		len(r.Rounds) > 1 && slices.ContainsFunc(r.Rounds[len(r.Rounds)-1].Tickets, isDead)
	return r.Answer.Status == state.Capped && died && !slices.ContainsFunc(r.Rounds, judged)
}

// lastDeath says how the last agent to die did so, in its own words if it gave any.
func lastDeath(s *state.State) string {
	for _, t := range slices.Backward(s.Launched()) {
		if isDead(t) {
			return fmt.Sprintf("The last was a %s on the model %s: %s. Its output is in %s",
				t.Job.Role(), t.Model, strings.TrimSuffix(cmp.Or(t.Error, t.Cause), "."),
				layout.InRound(t.Round, "logs"))
		}
	}
	return ""
}

// lostToCalibration reports whether a round's duel did not count, though no judge died.
func lostToCalibration(r *state.Round) bool {
	return r.Closing != nil && r.Closing.Verdict == state.Unseated && !LostToDeaths(r)
}

// panelsFailed reports whether a run has ended with duels lost to calibration, and none decided.
func panelsFailed(r Run) bool {
	decided := func(round *state.Round) bool {
		return round.Final() != nil && round.Closing != nil && round.Closing.Verdict != state.Unseated
	}
	return r.Answer.Status == state.Capped && slices.ContainsFunc(r.Rounds, lostToCalibration) &&
		!slices.ContainsFunc(r.Rounds, decided)
}

// lostItsCritic reports whether a closed round had critics, and all of them died.
func lostItsCritic(r *state.Round) bool {
	isDeadCritic := func(t *state.Ticket) bool { return t.Job == state.Criticise && isDead(t) }
	return r.Closing != nil && r.Critic() == nil && slices.ContainsFunc(r.Tickets, isDeadCritic)
}
