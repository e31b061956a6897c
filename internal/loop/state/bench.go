package state

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/plain"
)

// This file says which reading the metric tier takes next, and what the readings decide. It goes
// through the logged ones from the first each time, so a test that is resumed is the same test.

// How many readings, or pairs, each series has. An exact metric needs fewer.
const (
	baselineReadings, screeningReadings, guardPairs = 5, 3, 3
	ClosingPairs                                    = 12
)

// maxFailures is how many failed readings discard a candidate, though each passed on its next try.
// As the champion, each of its failures would be an outage.
const maxFailures = 3

func (m *Metric) times(noisy, exact int) int {
	if m.Exact {
		return exact
	}
	return noisy
}

// A contender is a version that is measured. Only a candidate has a ticket.
type contender struct{ commit, ticket string }

func contenderOf(t *Ticket) contender { return contender{t.Candidate().Commit, t.ID} }

// A bench goes through the readings of a round, or the closing ones, until they run out.
type bench struct {
	*Plan
	round    int
	champion string
	logged   []*Sample // those that it has not come to yet

	want    *Want       // the first reading that is not logged
	sides   []string    // the commits of that one's series
	failure string      // why the latest candidate to be discarded for its readings was
	failed  []contender // once for each first try that has failed
}

// next returns a logged reading, or nil from the first that is not.
func (b *bench) next(series Series, pair int, c contender) *Sample {
	if len(b.logged) == 0 {
		b.want = cmp.Or(b.want, &Want{b.round, series, pair, c.commit, c.ticket})
		return nil
	}
	sample := b.logged[0]
	b.logged = b.logged[1:]
	return sample
}

// read is next, with one more try for a candidate. The champion is read in between, so that trouble
// with the machine shows as an outage. It also returns nil if it gives the candidate up.
func (b *bench) read(series Series, pair int, c contender) *Sample {
	sample := b.next(series, pair, c)
	if sample == nil || sample.Failure == "" {
		return sample
	}
	b.next(Retrying, pair, contender{commit: b.champion})
	b.failed = append(b.failed, c)
	if len(filter(b.failed, func(other contender) bool { return other == c })) >= maxFailures {
		b.failure = fmt.Sprintf("its reading failed %d times: %s", maxFailures, sample.Failure)
		return nil
	}
	if sample = b.next(series, pair, c); sample != nil && sample.Failure != "" {
		b.failure, sample = "its reading failed twice: "+sample.Failure, nil
	}
	return sample
}

// pairs reads two versions in turn, until enough says so. It returns the pairs of each number, or
// nil if it did not get that far.
func (b *bench) pairs(series Series, sides [2]contender,
	enough func([]adjudicate.Pair) bool) map[Name][]adjudicate.Pair {
	all := map[Name][]adjudicate.Pair{}
	for pair := 0; !enough(all[b.Metric.Name]); pair++ {
		// The seed is secret, so this is as good as a coin, and the same after a crash.
		coin := sha256.Sum256(fmt.Append(nil, b.Seed, sides, series, pair))
		first := coin[0] % 2
		var got [2]*Sample
		for _, i := range []byte{first, 1 - first} {
			if got[i] = b.read(series, pair, sides[i]); got[i] == nil {
				b.sides = []string{sides[first].commit, sides[1-first].commit}
				return nil
			}
		}
		for _, name := range b.Metric.Names() {
			p := adjudicate.Pair{Champion: got[0].Values[name], Challenger: got[1].Values[name]}
			all[name] = append(all[name], p)
		}
	}
	return all
}

func exactly(n int) func([]adjudicate.Pair) bool {
	return func(pairs []adjudicate.Pair) bool { return len(pairs) == n }
}

// wantsReading adds the step for a reading that is due, if one is. It reports whether it has.
func (t *turn) wantsReading(why string) bool {
	return t.bench.want != nil && !t.do(DoBench, why)
}

// baseline has the start commit read, and says what to expect of the run.
func baseline(t *turn) bool {
	for i := range t.Metric.times(baselineReadings, 2) {
		t.bench.next(Baseline, i, contender{commit: t.Start})
	}
	if t.wantsReading("measure the start commit") {
		return false
	}
	t.closing.Reason = t.Forecast().String()
	return true
}

// screen picks the challenger from several candidates, by the median of a few readings each.
func screen(t *turn) bool {
	if len(t.Candidates) == 1 {
		return true
	}
	m, readings, left := t.Metric, map[*Ticket][]float64{}, slices.Clone(t.Candidates)
	t.bench.sides = Each(left, func(c *Ticket) string { return c.Candidate().Commit })
	for i := range m.times(screeningReadings, 1) {
		left = filter(left, func(c *Ticket) bool {
			sample := t.bench.read(Screening, i, contenderOf(c))
			if sample != nil {
				readings[c] = append(readings[c], sample.Values[m.Name])
			}
			return sample != nil
		})
		slices.Reverse(left) // which evens out a steady drift
	}
	if t.wantsReading("measure the candidates, to pick the challenger") {
		return false
	} else if len(left) == 0 {
		return t.unmeasured()
	}
	slices.SortFunc(left, func(a, b *Ticket) int { return a.Index - b.Index })
	t.Challenger = slices.MaxFunc(left, func(a, b *Ticket) int {
		p := adjudicate.Pair{
			Champion: adjudicate.Median(readings[b]), Challenger: adjudicate.Median(readings[a]),
		}
		return cmp.Compare(m.Better.Gain(p), 0)
	})
	return true
}

func (t *turn) unmeasured() bool {
	t.closing.Verdict, t.closing.Reason = "", ""
	return t.end(Discarded, t.bench.failure)
}

// test has the challenger measured against the champion, until the pairs give a verdict.
func test(t *turn) bool {
	m := t.Metric
	decided := func(pairs []adjudicate.Pair) bool { return m.Run(pairs).Verdict != "" }
	sides := [2]contender{{commit: t.Base}, contenderOf(t.Challenger)}
	pairs := t.bench.pairs(Testing, sides, decided)[m.Name]
	if t.wantsReading("measure the challenger against the champion") {
		return false
	} else if pairs == nil {
		return t.unmeasured()
	}
	tally := m.Run(pairs)
	t.closing.Verdict = Verdict(tally.Verdict)
	t.closing.Reason = fmt.Sprintf("it won %d of %s", tally.Won, plain.Count(tally.Pairs, "pair"))
	if tally.Verdict != adjudicate.Promote && m.Least.Amount > 0 {
		t.closing.Reason += fmt.Sprintf(", where a win takes a gain of over %s", m.Least)
	}
	return tally.Verdict == adjudicate.Promote
}

// guard promotes a challenger that has won, unless it breaks a guard.
func guard(t *turn) bool {
	if len(t.Metric.Guards) > 0 {
		sides := [2]contender{{commit: t.Start}, contenderOf(t.Challenger)}
		pairs := t.bench.pairs(Guarding, sides, exactly(guardPairs))
		if t.wantsReading("measure the guards against the start commit") {
			return false
		} else if pairs == nil {
			return t.unmeasured()
		}
		for _, g := range t.Metric.Guards {
			if typical := adjudicate.Medians(pairs[g.Name]); g.Broken(pairs[g.Name]) {
				t.remark("but it breaks the guard on %s, which is %s against the start commit's "+
					"%s, and may worsen by %s", g.Name, Number(typical.Challenger),
					Number(typical.Champion), g.Worsen)
				t.closing.Verdict = Discarded
			}
		}
	}
	if t.closing.Verdict == Promoted {
		t.promote()
	}
	return true
}

// closingPairs returns the closing measurement of the champion, which is nil until it is whole,
// and the bench that has gone through it. The start commit is not measured against itself.
func (s *State) closingPairs() ([]adjudicate.Pair, *bench) {
	b := &bench{Plan: &s.Plan, round: len(s.Rounds) - 1, logged: s.closing}
	c := s.Champion()
	if s.Metric == nil || c == nil || c.Commit == s.Start {
		return nil, b
	}
	sides := [2]contender{{commit: s.Start}, {commit: c.Commit}}
	return b.pairs(Reporting, sides, exactly(s.Metric.times(ClosingPairs, 1)))[s.Metric.Name], b
}

// Wanted returns the reading that can be taken now, or nil, and the commits to build before it. The
// closing ones can be taken once the run is over, or paused.
func (s *State) Wanted() (want *Want, sides []string) {
	b := new(bench)
	if len(s.open) > 0 {
		b = s.play(s.open[0], time.Time{}).bench
	} else if s.Paused || s.Opening() == nil {
		_, b = s.closingPairs()
	}
	return b.want, b.sides
}
