package state

import (
	"cmp"
	"time"
)

// This file decides whose failure something is. There are three answers:
//
//   - The work's. It fails a check or does not build, while a version that did before still does.
//     That is a [Checked] line; see [State.Assess].
//   - The child's. It ended or ran out of time with its ticket open. That is a [Death].
//   - Nobody's. That is an [Outage], which costs time and nothing else.

// An ErrorKind is what an agent's error says about its cause.
type ErrorKind uint8

// The kinds of error.
const (
	Unexplained ErrorKind = iota // it gave no error
	Unknown                      // it gave one that is not recognised
	Temporary                    // a provider's limit or error, or the network's
	BadAccount                   // a bad key, no login, no credit or an unknown model
	BadCommand                   // an unknown program or flag
)

// An Ending is how an agent ended, with work still to do.
type Ending struct {
	How     string // such as "it passed its deadline"
	Late    bool
	Kind    ErrorKind
	Message string    // the agent's own
	Reset   time.Time // when its provider says to come back, if it does
}

// outage returns the outage that an ending stands for, or nil if the agent is at fault. Began says
// that the agent had started on its work.
func (p *Plan) outage(e Ending, began bool) *Outage {
	o := &Outage{Cause: cmp.Or(e.Message, e.How), Reset: e.Reset}
	o.Lasting = e.Kind == BadAccount || e.Kind == BadCommand
	switch {
	case e.Kind == Temporary || e.Kind == BadAccount:
	case began || e.Late:
		return nil
	case e.Kind == Unexplained && p.Backoff == nil: // as briefs without [retry] have always had it
		return nil
	}
	return o
}

// Blame returns the line that ends the ticket of a child that did not finish.
func (s *State) Blame(t *Ticket, e Ending) Event {
	o := s.outage(e, t.Claimed)
	if o == nil {
		return &Death{Ticket: t.ID, Cause: e.How}
	}
	o.Ticket = t.ID
	return o
}

// BlameHarness returns the outage that ended an orchestrator's headless turn, or nil. Advanced says
// that the run moved on during that turn.
func (s *State) BlameHarness(e Ending, advanced bool) *Outage {
	if e.Kind == Unexplained {
		return nil
	}
	return s.outage(e, advanced)
}

// CaptureEnds begins the reason for which a capture script failed.
const CaptureEnds = "its capture ends with "

// BlameCapture returns an outage if a side's evidence shows a failure that the same side did not
// have before. No judge or critic may be shown such evidence.
func (s *State) BlameCapture(r *Round, e Evidence, why string) *Outage {
	// Pieces may have bars of their own, and in the gauntlet their own scripts.
	alike := func(earlier *Round) bool { return earlier.Piece == r.Piece || !s.Rules().Pieces }
	built, ran := s.built(e.Of), false
	for _, earlier := range filter(s.Rounds, alike) {
		if was := earlier.evidence(e.Of); was != nil {
			built = built || was.Built
			// Another script may fail for what it asks of the work, but not with this exit code.
			ran = ran || was.Ran &&
				(earlier.script() == r.script() || why == CaptureEnds+"exit code 77")
		}
	}
	if built && !e.Built || ran && !e.Ran {
		return &Outage{Step: DoSlate, Cause: s.nameOf(e.Of) + " ran before, but now " + why}
	}
	return nil
}

func (r *Round) evidence(of string) *Evidence {
	if r.Slate != nil {
		for i, e := range r.Slate.Evidence {
			if e.Of == of {
				return &r.Slate.Evidence[i]
			}
		}
	}
	return nil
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

// nameOf says which version a commit is, for a message.
func (s *State) nameOf(commit string) string {
	switch c := s.Champion(); {
	case commit == TheBar:
		return "the bar"
	case c != nil && c.Commit == commit:
		return "the champion"
	case commit == s.Start:
		return "the start commit"
	}
	return "commit " + commit[:min(len(commit), 12)]
}
