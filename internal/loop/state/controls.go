package state

import "ratchet/internal/loop/ledger"

// This file has the events that belong to no round.

// A Note is an opinion or an admission, kept for the report. It changes nothing.
type Note struct {
	Text      string `json:"text"`
	Criterion Name   `json:"criterion,omitempty"` // the one objected to
	Check     Name   `json:"check,omitempty"`     // the one objected to, or whose body was read
	Read      bool   `json:"read,omitempty"`
	Ticket    string `json:"ticket,omitempty"` // its author's, if a child wrote it
}

func (n *Note) apply(s *State, _ ledger.Line) error {
	s.Notes = append(s.Notes, *n)
	return nil
}

// An Orphan is a champion's folder that no ledger line names, because of a crash. It is never used.
type Orphan struct {
	Folder string `json:"folder"`
}

func (o *Orphan) apply(s *State, _ ledger.Line) error {
	s.Orphans = append(s.Orphans, o.Folder)
	return nil
}

// An Extension is a person raising the cap.
type Extension struct {
	Cap Cap `json:"cap"`
}

func (e *Extension) apply(s *State, _ ledger.Line) error {
	s.Cap, s.Assembling, s.extendedAt = e.Cap, false, len(s.Rounds)
	s.Decisions++
	return nil
}

// A Pause keeps the next round from opening.
type Pause struct{}

func (*Pause) apply(s *State, _ ledger.Line) error {
	s.Paused = true
	s.Decisions++
	return nil
}

// A Resume ends a pause, and withdraws the open tickets so that they are issued again. Their
// children do not count as dead.
type Resume struct {
	Void []string `json:"void,omitempty"`
	// Retry ends every wait, and any pause that the run made by itself.
	Retry bool `json:"retry,omitempty"`
}

func (r *Resume) apply(s *State, line ledger.Line) error {
	if s.Paused {
		s.Paused = false
		s.Decisions++
	}
	if s.probed = len(s.Probes); r.Retry {
		clear(s.troubles)
		s.pricedFrom = len(s.Rounds)
	}
	for _, id := range r.Void {
		t, err := s.openTicket(id)
		if err != nil {
			return err
		}
		t.end(Void, line.Time)
	}
	return nil
}

// A Session is an agent's session taking the run over, as the hook saw it. With
// no ID, the run is handed back to a person or a script.
type Session struct {
	ID      string `json:"session,omitempty"`
	Harness Name   `json:"harness,omitempty"`
}

func (*Session) bookkeeping() {}

func (e *Session) apply(s *State, _ ledger.Line) error {
	s.Sessions = append(s.Sessions, *e)
	return nil
}

// Driver returns the session that drives the run. Its ID is "" if none does.
func (s *State) Driver() Session { return last(s.Sessions) }

// A Stall is a session being allowed to stop, since turning it back did not advance the run,
// or drive.sh giving up.
type Stall struct {
	Session string `json:"session"` // "" for drive.sh
	Round   int    `json:"round"`
	After   int    `json:"after"` // the last line that advanced the run
	Due     string `json:"due"`   // the command that it did not run
}

func (*Stall) bookkeeping() {}

func (e *Stall) apply(s *State, _ ledger.Line) error {
	s.Stalls = append(s.Stalls, *e)
	return nil
}

// Stalled reports whether the run has not advanced since its last stall.
func (s *State) Stalled() bool { return len(s.Stalls) > 0 && last(s.Stalls).After == s.Progress }

// A Landing is the champion being put in the work tree.
type Landing struct {
	Commit string `json:"commit"`
}

func (l *Landing) apply(s *State, _ ledger.Line) error {
	s.Landed = l.Commit
	return nil
}
