package state

import (
	"cmp"
	"time"
)

// This file decides whose failure something is. There are three answers:
//
//   - The work's. It fails a check or does not build, while a version that did before still does.
//     See [State.Assess] for the checks, and [State.Evidence] for captures.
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
	case began:
		return nil
	case p.Backoff == nil && (e.Late || e.Kind == Unexplained): // see the manual on [retry]
		return nil
	case e.Late: // its harness may have been retrying all that time, or spending
		o.Cause, o.Lasting = e.How+" before it asked for its packet", p.Cap.dollarsAlone()
	}
	return o
}

// Blame returns the line that ends the ticket of a child that did not finish.
func (s *State) Blame(t *Ticket, e Ending) Event {
	o := s.outage(e, t.Claimed)
	if o == nil {
		return &Death{Ticket: t.ID, Cause: e.How, Error: e.Message}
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
