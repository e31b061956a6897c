package state

import (
	"slices"
	"time"
)

// limit returns how long a child may take. After one in its slot ran out of time, it is twice that.
func (s *State) limit(l *Launch) time.Duration {
	limit := s.usualLimit(l.Job)
	if l.Job != Probe {
		for _, earlier := range s.Rounds[l.Round].inSlot(l.Slot) {
			if earlier.missed() || earlier.Interrupted && earlier.Ended.After(earlier.Deadline) {
				limit = max(limit, 2*earlier.took())
			}
		}
	}
	return limit
}

// usualLimit returns three times the median of the last three rounds that had the job. A child that
// ran out of time counts too, or a limit that had shrunk could never grow again.
func (s *State) usualLimit(job Job) time.Duration {
	var took []time.Duration
	rounds := 0
	for _, r := range slices.Backward(s.Rounds) {
		before := len(took)
		for _, t := range r.Tickets {
			counts := t.Fate == Finished && !t.Failed() || t.missed()
			if t.Job == job && r.Closing != nil && counts {
				took = append(took, t.took())
			}
		}
		if len(took) > before {
			rounds++
		}
		if rounds == 3 {
			slices.Sort(took)
			median := (took[(len(took)-1)/2] + took[len(took)/2]) / 2
			return min(max(3*median, time.Duration(s.Deadlines.Least)), s.longestLimit())
		}
	}
	return time.Duration(s.Deadlines.First)
}

// longestLimit stops the growth of a limit that children who hang would triple in every round.
func (s *State) longestLimit() time.Duration {
	return max(12*time.Hour, time.Duration(max(s.Deadlines.First, s.Deadlines.Least)))
}

// missed reports whether the child died by its deadline.
func (t *Ticket) missed() bool { return t.Fate == Dead && t.Ended.After(t.Deadline) }

// took returns how long a child that has ended was at work, up to its deadline.
func (t *Ticket) took() time.Duration {
	return max(min(t.Ended.Sub(t.Launched), t.Deadline.Sub(t.Launched))-t.Asleep, 0)
}
