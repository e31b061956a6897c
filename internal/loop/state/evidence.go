package state

import "slices"

// This file decides which captures are fit to show to judges.

// A Capture is one run of a capture script on one side.
type Capture struct {
	Evidence
	Failure    string // why it was not built, or why the script failed
	Unrunnable bool   // the script said that it could not run, as for want of a browser
}

// A Capturer builds a side from a clean export, and runs a round's capture script on it.
type Capturer func(of string, scriptOf *Round) Capture

// A collection is [State.Evidence] at work.
type collection struct {
	*State
	round    *Round
	capture  Capturer
	run      Runner
	captures []Capture
}

// maxDoubts is how many outages a candidate may cause, by failing to build while the champion
// works, before that failure is its evidence.
const maxDoubts = 2

// Evidence captures each of a round's sides, and then the bar. If twice is set, it also returns
// another capture of the first side. It returns an outage if the captures cannot be trusted now.
//
// A new script may fail on the champion, or show it failing, for a good reason: that is the gap. So
// whenever something fails or the champion looks new, the champion must pass what it has passed
// before, and the doubtful captures are made again.
func (s *State) Evidence(r *Round, twice bool, capture Capturer,
	run Runner) (all []Capture, again *Capture, outage *Outage) {
	c := collection{State: s, round: r, capture: capture, run: run}
	c.captures = Each(append(s.Sides(r), TheBar), func(of string) Capture { return capture(of, r) })
	first := &c.captures[0]
	same := func(_ *Round, e Evidence) bool { return e.Ran && e.Hash == first.Hash }
	novel := first.Of == r.Base && s.Champion() != nil && c.earlier(r.Base, same) == nil
	if novel || c.failed() {
		if outage = c.control(); outage != nil {
			return nil, nil, outage
		}
	}
	for i, made := range c.captures {
		if !made.Ran && (i > 0 || !novel && !twice) {
			c.captures[i] = capture(made.Of, r)
		}
	}
	changed := false
	for n := 0; n == 0 && (novel || twice) || n == 1 && changed; n++ { // until two in a row agree
		again, *first = new(*first), capture(first.Of, r)
		changed = changed || again.Hash != first.Hash
	}
	if novel && changed || c.failed() {
		outage = c.control()
	}
	for _, made := range c.captures {
		if outage == nil {
			outage = c.blame(made)
		}
	}
	if !twice {
		again = nil
	}
	return c.captures, again, outage
}

func (c *collection) failed() bool {
	return slices.ContainsFunc(c.captures, func(x Capture) bool { return !x.Ran && x.Of != TheBar })
}

// earlier returns the latest round whose evidence of a side passes a test, or nil.
func (c *collection) earlier(of string, test func(*Round, Evidence) bool) *Round {
	for _, r := range slices.Backward(c.Rounds) {
		// In the gauntlet, pieces have scripts and may have bars of their own.
		alike := r.Piece == c.round.Piece || !c.Rules().Pieces
		passes := func(e Evidence) bool { return e.Of == of && test(r, e) }
		if r.Slate != nil && alike && slices.ContainsFunc(r.Slate.Evidence, passes) {
			return r
		}
	}
	return nil
}

func ran(_ *Round, e Evidence) bool { return e.Ran }

func (c *collection) stop(of, why string) *Outage {
	return &Outage{Step: DoSlate, Cause: c.nameOf(of) + " ran before, but now " + why}
}

// control has the round's base do again what it has done before: build, pass its binding checks
// and, if a capture has failed, run the last script that worked on it.
func (c *collection) control() *Outage {
	base := c.round.Base
	if !c.built(base) || base == c.Start && !c.Defends {
		return nil
	}
	if checks := c.passedBy(base); len(checks) > 0 || c.failed() {
		x := c.run(base, checks)
		if x.Broken != "" {
			return c.stop(base, x.Broken)
		}
		for _, result := range x.Results {
			if result.Outcome != Pass {
				return c.stop(base, "it does not pass "+string(result.Check)+": "+result.Line)
			}
		}
	}
	if r := c.earlier(base, ran); r != nil && c.failed() {
		if made := c.capture(base, r); !made.Ran {
			return c.stop(base, made.Failure)
		}
	}
	return nil
}

// passedBy returns the user's binding checks that a commit has passed.
func (s *State) passedBy(commit string) []Check {
	x := Execution{Results: s.lastChecked(commit).Results}
	return filter(s.Checks, func(c Check) bool { return c.Binding && x.outcome(c.Name) == Pass })
}

// blame returns an outage if a capture shows a failure that the same side did not have before.
func (c *collection) blame(made Capture) *Outage {
	built := c.built(made.Of) ||
		c.earlier(made.Of, func(_ *Round, e Evidence) bool { return e.Built }) != nil
	ranAlike := c.earlier(made.Of, func(r *Round, e Evidence) bool {
		return e.Ran && (made.Unrunnable || r.script() == c.round.script())
	})
	if made.Ran || (made.Built || !built) && ranAlike == nil {
		return nil
	}
	outage := c.stop(made.Of, made.Failure)
	if made.Of != TheBar && made.Of != c.round.Base {
		if outage.Commit = made.Of; c.doubts[made.Of] >= maxDoubts {
			return nil
		}
	}
	return outage
}

// script returns the hash of the capture script that a preparer wrote for the round, or "".
func (r *Round) script() string {
	for _, t := range r.Tickets {
		if record := t.Record(PartCapture); record != nil {
			return record.Script
		}
	}
	return ""
}

// Sides returns the commits that a round's slate captures: the champion first, if the round is
// against one.
func (s *State) Sides(r *Round) (sides []string) {
	add := func(commit string) {
		if !slices.Contains(sides, commit) && commit != TheBar {
			sides = append(sides, commit)
		}
	}
	if s.Champion() != nil && !s.Rules().Pieces {
		add(r.Base)
	}
	for _, t := range s.Lineup(r).Candidates {
		add(t.Candidate().Commit)
	}
	if r.Purpose == Begin {
		add(s.Control(r))
	}
	return sides
}
