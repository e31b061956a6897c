package task

import (
	"errors"
	"os"
	"time"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// A Routed is the result of routing a prompt.
type Routed struct {
	Task    *Task // the session's routed task, or nil if it has none
	Started bool
	Held    string // what keeps the task open, if the prompt asked for another
}

// A Prompt is a session's prompt, and the route that it matched, if any.
type Prompt struct {
	Text, Session string
	Harness       adapters.Harness
	Match         *contract.Match
}

// Route gives a session the task that its prompt matched. A task that was not routed, or that a
// person has amended, is left alone. A routed one is replaced only if it has expired or a rule
// asks for another profile, and then only if it changed nothing or `done` would pass. If it stays,
// it is renewed.
func (p *Project) Route(cfg *contract.Config, prompt Prompt, now time.Time) (r Routed, err error) {
	if err := p.prepare(); err != nil {
		return r, err
	}
	// A hook that is installed twice fires twice at once.
	err = files.Locked(p.path(layout.RouteLock), func() error {
		if r, err = p.route(cfg, prompt, now); err != nil {
			return err
		}
		return p.Lookup(Caller{Session: prompt.Session}).renew(cfg, now)
	})
	return r, err
}

func (p *Project) route(cfg *contract.Config, prompt Prompt, now time.Time) (Routed, error) {
	m, old := prompt.Match, p.Lookup(Caller{Session: prompt.Session})
	if m == nil || old.Fault != nil || old.Contract != nil && !old.Contract.Routed() {
		return Routed{}, nil
	}
	if old.Contract != nil {
		same := m.Rule == 0 || m.Profile == old.Contract.Profile
		if !old.Contract.Expired(now) && same {
			return Routed{Task: old}, nil
		}
		held, err := old.tryEnd(cfg, "a later prompt took its place", now)
		if held != "" && same {
			return Routed{Task: old}, err
		} else if held != "" || err != nil {
			return Routed{Task: old, Held: held}, err
		}
	}
	k, err := cfg.DraftRouted(m.Route, prompt.Text, prompt.Session, now)
	if err != nil {
		return Routed{}, err
	}
	t, err := p.Start(cfg, k, func([]byte) error { return nil }) // every term is the config's own
	if err != nil {
		return Routed{}, err
	}
	p.dropUnused(now)
	// The event names no session, which has not worked under the task yet.
	event := Event{Time: now, Kind: KindRoute, Harness: prompt.Harness, Allow: true}
	event.Reason = m.Source() + " picked profile " + m.Profile
	err = errors.Join(files.Write(t.file(layout.Unused), nil, 0o600), t.Log(event))
	return Routed{Task: t, Started: true}, err
}

// renew gives a routed task its profile's whole time again, as the user is back, unless it has most
// of that left. A task that its agent started under it, and that expires with it, is renewed too.
func (t *Task) renew(cfg *contract.Config, now time.Time) error {
	chain := []*Task{t}
	for !t.Contract.Routed() {
		parent := t.parent()
		if parent == nil || !parent.Contract.Expires.Equal(t.Contract.Expires) {
			return nil
		}
		t, chain = parent, append(chain, parent)
	}
	ttl := cfg.TTL(t.Contract.Profile)
	if t.Contract.Expires.Sub(now) > ttl/2 {
		return nil
	}
	return t.locked(func() error {
		err := t.Log(Event{Time: now, Kind: KindRoute, Allow: true, Reason: "a prompt renewed it"})
		for _, link := range chain {
			if link = link.load(link.ID); err == nil { // a person may have amended it meanwhile
				link.Contract, err = link.Contract.Amend(contract.Amendment{TTL: ttl}, now)
			}
			if err == nil {
				err = link.saveContract()
			}
		}
		return err
	})
}

// EndSession ends a session's routed task, unless something is pending in it.
func (p *Project) EndSession(cfg *contract.Config, session string, now time.Time) error {
	t := p.follow(p.pointer(Caller{Session: session}, ""))
	if session == "" || t == nil || !t.Contract.Routed() {
		return nil
	}
	return files.Locked(p.path(layout.RouteLock), func() error {
		_, err := t.tryEnd(cfg, "its session ended", now)
		return err
	})
}

// tryEnd ends a routed task for that cause, or else returns what keeps it open.
func (t *Task) tryEnd(cfg *contract.Config, cause string, now time.Time) (held string, err error) {
	h, err := t.history(t.Contract.Session)
	if err != nil || h.amended {
		return "a person has amended it", err
	}
	r, err := t.Review(cfg, time.Time{}) // its expiry is no obstacle here
	switch {
	case err != nil:
		return "", err
	case len(r.Strays) == 0 && r.Checks != ChecksFailed &&
		(len(r.Changed)+len(r.Approved) == 0 || !h.wrote && !h.mayHaveWritten):
		_, err = t.Abandon("it changed nothing, and "+cause, now)
	case len(r.Obstacles) > 0:
		return r.Obstacles[0], nil
	default:
		_, err = t.finish(r, now)
	}
	return "", err
}

// dropUnused ends the expired routed tasks of sessions that only read. Otherwise one would stay
// open for every question ever asked.
func (p *Project) dropUnused(now time.Time) {
	for _, t := range p.Bound() {
		if !t.Contract.Routed() || !t.Contract.Expired(now) {
			continue
		}
		h, err := t.history(t.Contract.Session)
		if err == nil && !h.wrote && !h.mayHaveWritten && !h.amended {
			// on failure, retried later
			_, _ = t.Abandon("it expired, and its session only read", now)
		}
	}
}

// Use notes that a call is being made under a routed task, and reports whether it is the first.
func (t *Task) Use() bool { return t.Contract.Routed() && os.Remove(t.file(layout.Unused)) == nil }

// Queue keeps text for a session's agent, which cannot be told it yet.
func (t *Task) Queue(session, text string) error {
	return files.Write(t.untold(session), []byte(t.Dequeue(session)+text+"\n"), 0o600)
}

// Dequeue returns the text that [Task.Queue] kept, once.
func (t *Task) Dequeue(session string) string {
	text, err := files.ReadSmall(t.untold(session), 1<<20)
	if err != nil || os.Remove(t.untold(session)) != nil {
		return ""
	}
	return string(text)
}

func (t *Task) untold(session string) string {
	if t.Contract.Routed() { // it has only one
		return t.file(layout.Untold)
	}
	return t.file(layout.Untold + "-" + files.Key(session))
}
