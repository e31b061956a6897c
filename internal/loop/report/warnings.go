package report

import (
	"fmt"
	"slices"
	"strings"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// warnings lists what should make a person trust a run's result less.
func warnings(r Run) []string {
	all := []string{}
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if t := r.Answer.Waiting; t != nil {
		add("the run is waiting until %s to try %s again, and loses no round by it. The cause: %s",
			t.Until.Local().Format("2 Jan 15:04"), t.What, t.Cause)
	}
	if c := holder(r.State); c != nil && len(c.Failing()) > 0 {
		add("the champion fails a binding check: %s", plain.List(c.Failing(), 4))
	}
	for _, x := range r.Regressions {
		first, _, _ := strings.Cut(x.Text, "\n")
		add("%s. No later winner has won it back", strings.TrimSuffix(first, "."))
	}
	var lost, unseated, uncriticised, records, unattested int
	holes := map[state.Name]int{}
	var unrunnable []state.Name
	for _, round := range r.Rounds {
		if LostToDeaths(round) {
			lost++
		} else if lostToCalibration(round) {
			unseated++
		}
		if lostItsCritic(round) {
			uncriticised++
		}
		for _, checked := range round.Checks {
			for _, result := range checked.Results {
				if result.Outcome != state.Unrunnable {
					continue
				} else if holes[result.Check]++; !slices.Contains(unrunnable, result.Check) {
					unrunnable = append(unrunnable, result.Check)
				}
			}
		}
		for _, t := range round.Tickets {
			for _, record := range ownRecords(t) {
				if records++; !record.Attested {
					unattested++
				}
			}
		}
	}
	if lost > 0 && !agentsFailed(r) {
		add("%s came to nothing, as agents died. %s", plain.Count(lost, "round"), lastDeath(r.State))
	}
	if unseated > 0 && !panelsFailed(r) {
		add("%s came to nothing, as too few judges passed calibration", plain.Count(unseated, "round"))
	}
	if uncriticised > 0 && !agentsFailed(r) {
		add("the critic died in %s, and so named no gap for the next", plain.Count(uncriticised, "round"))
	}
	for _, check := range unrunnable {
		add("the check %s could not run on %s, and so stopped nothing there",
			check, plain.Count(holes[check], "candidate"))
	}
	if unattested > 0 {
		add("%d of %s are not attested: nothing shows that the agent started for each was the one "+
			"that sent it", unattested, plain.Count(records, "record"))
	}
	if len(r.Checks) == 0 && len(r.Models) > 0 { // a faulted run may have no plan
		add("%s", NoChecks)
	}
	return append(all, r.Limits...)
}
