package state

import (
	"errors"
	"slices"

	"ratchet/internal/loop/ledger"
)

// This file is what orchestrators' sessions have cost, their subagents included.

// A Reading is what a harness says that a session has cost.
type Reading struct {
	Session string `json:"session"`
	// Prompt, if set, is the one prompt that Dollars is for, and such readings add up. Without it,
	// Dollars is the session's total, and the highest reading counts.
	Prompt  string   `json:"prompt,omitempty"`
	Dollars *float64 `json:"dollars"` // null if the harness does not know
}

// Check returns an error for a reading that no harness would give.
func (e *Reading) Check() error {
	const longest, most = 200, 1e9
	switch {
	case e.Session == "" || len(e.Session) > longest || len(e.Prompt) > longest:
		return errors.New("its session id is missing or too long")
	case e.Dollars != nil && (*e.Dollars < 0 || *e.Dollars > most):
		return errors.New("its cost is negative or implausibly high")
	}
	return nil
}

// An Account is what one session has cost.
type Account struct {
	Session    string   `json:"session"`
	Harness    Name     `json:"harness,omitempty"` // if the hook saw it drive
	Dollars    *float64 `json:"dollars"`           // null if none of it is known
	Incomplete bool     `json:"incomplete"`        // all or part of it is unknown
}

// A meter is one session's readings so far.
type meter struct {
	session string
	dollars *float64
	prompts map[string]bool
	partial bool // a prompt's cost is unknown
}

// metered says which readings of a ticket's session there have been.
type metered struct {
	read    bool   // one came after its launch
	covered bool   // and that one had a cost
	settled bool   // one came after its end, so later ones include none of its cost
	own     string // the session of a child that spawn ran
}

// Covered reports whether the ticket is a subagent's, whose cost is part of a
// reading of its session.
func (t *Ticket) Covered() bool { return t.metered.covered }

func (s *State) meter(session string) *meter {
	return find(s.meters, func(m *meter) bool { return m.session == session })
}

// Drove returns a session that drives the run or once did.
func (s *State) Drove(id string) (Session, bool) {
	for _, e := range s.Sessions {
		if e.ID == id && id != "" {
			return e, true
		}
	}
	return Session{}, false
}

// Accounts returns the sessions that have driven the run, and then any others that have been read.
func (s *State) Accounts() []Account {
	all, seen := []Account{}, map[string]bool{"": true}
	add := func(id string, harness Name) {
		if seen[id] {
			return
		}
		a := Account{Session: id, Harness: harness, Incomplete: true}
		if m := s.meter(id); m != nil {
			a.Dollars, a.Incomplete = m.dollars, m.partial || m.dollars == nil
		}
		all, seen[id] = append(all, a), true
	}
	for _, e := range s.Sessions {
		add(e.ID, e.Harness)
	}
	for _, m := range s.meters {
		add(m.session, "")
	}
	return all
}

// NeedsLogging reports whether a reading needs a ledger line: a session's first, a prompt
// that is not yet counted, or a total that has risen by a cent. The session of a
// child that spawn ran is never news, since its ticket has its cost.
func (s *State) NeedsLogging(e Reading) bool {
	const cent = 0.01 - 1e-9
	switch m := s.meter(e.Session); {
	case m == nil:
		isOwn := func(t *Ticket) bool { return t.metered.own == e.Session }
		return !slices.ContainsFunc(s.Launched(), isOwn)
	case e.Prompt != "":
		return !m.prompts[e.Prompt]
	default:
		return e.Dollars != nil && (m.dollars == nil || *e.Dollars-*m.dollars >= cent)
	}
}

// Owes reports whether a session has launched a ticket since it was last read.
func (s *State) Owes(session string) bool {
	return slices.ContainsFunc(s.pending(session), func(t *Ticket) bool { return !t.metered.read })
}

// pending returns a driver's tickets that have been open at any time since its last reading.
func (s *State) pending(driver string) []*Ticket {
	return filter(s.ticketsIn(s.Rounds[s.unreadFrom[driver]:]), func(t *Ticket) bool {
		return t.Session == driver && !t.metered.settled
	})
}

func (*Reading) bookkeeping() {}

func (e *Reading) apply(s *State, _ ledger.Line) error {
	if err := e.Check(); err != nil {
		return err
	}
	m := s.meter(e.Session)
	if m == nil {
		m = &meter{session: e.Session, prompts: map[string]bool{}}
		s.meters = append(s.meters, m)
	}
	if m.prompts[e.Prompt] || e.Prompt == "" && e.Dollars == nil {
		return nil
	}
	// A session that the hook never saw is charged with the tickets that had no driver.
	driver, _ := s.Drove(e.Session)
	first, tickets := m.dollars == nil, s.pending(driver.ID)
	rise := m.take(e)
	// With no tickets, the rise goes to the open rounds. But a first reading is then what the
	// session spent before it took the run, and a former driver's was spent on something else.
	s.share(rise, tickets, !first && driver.ID == s.Driver().ID)
	s.settle(driver.ID, tickets, e.Dollars != nil)
	return nil
}

// take counts a reading, and returns by how much the session's cost has risen.
func (m *meter) take(e *Reading) (rise float64) {
	if e.Prompt != "" {
		m.prompts[e.Prompt] = true
	}
	if e.Dollars == nil {
		m.partial = true
		return 0
	}
	var before float64
	if m.dollars != nil {
		before = *m.dollars
	}
	if m.dollars = new(max(before, *e.Dollars)); e.Prompt != "" {
		m.dollars = new(before + *e.Dollars)
	}
	return *m.dollars - before
}

// share spreads dollars over rounds, an equal part for each ticket, so that a
// late reading makes no single round look expensive. A probe's part goes to no round.
func (s *State) share(dollars float64, tickets []*Ticket, elseOpenRounds bool) {
	for _, t := range tickets {
		if t.Job != Probe {
			s.Rounds[t.Round].share += dollars / float64(len(tickets))
		}
	}
	if len(tickets) == 0 && elseOpenRounds {
		for _, r := range s.open {
			r.share += dollars / float64(len(s.open))
		}
	}
}

// settle notes that a driver's tickets have been read.
func (s *State) settle(driver string, tickets []*Ticket, priced bool) {
	for _, t := range tickets {
		if !t.metered.read {
			t.metered.covered = priced && t.Session != "" && t.Attest == ""
		}
		t.metered.read, t.metered.settled = true, t.Fate != Live
	}
	s.unreadFrom[driver] = len(s.Rounds)
	if len(s.open) > 0 {
		s.unreadFrom[driver] = s.open[0].Number
	}
}
