package task

import (
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// MaxTurnBacks is how often in a row a session is kept from stopping.
const MaxTurnBacks = 3

// A history is what a task's log says of one session.
type history struct {
	wrote          bool // it made a call that writes
	mayHaveWritten bool // it, or a possible subagent of it, made a call that may write
	othersWrote    bool
	amended        bool
	sessions       map[string]bool // that have made a call
	turnedBack     int             // how often, since it last stopped with the checks passed
	letGo          bool            // it was then allowed to stop
	failedAtStart  bool            // the checks failed before the task had changed anything
	reported       bool            // the agent has said that they did
	passedOnce     bool            // they have passed since it began
	uncertified    string          // why any session was allowed to stop; passing checks clear it
}

func (t *Task) history(session string) (h history, err error) {
	h.sessions = map[string]bool{}
	_, err = t.Events(func(e Event) {
		own := e.Session == session || t.Contract != nil && t.Contract.Session != ""
		switch e.Kind {
		case KindAmend:
			h.amended = true
		case KindUncertified:
			h.uncertified, h.letGo = e.Reason, h.letGo || own && !e.Allow
			h.reported = h.reported || e.Allow
		case KindCheck:
			h.failedAtStart = h.failedAtStart || e.Untouched && !e.Allow
			h.passedOnce = h.passedOnce || e.Allow
		case KindApproved:
			h.wrote = h.wrote || own
		case KindStop:
			if e.Allow {
				h.uncertified, h.turnedBack, h.letGo = "", 0, false
			} else if own {
				h.turnedBack++
			}
		case KindCall:
			h.sessions[e.Session] = true
			switch certain := e.Rule != guard.Swept && e.Rule != guard.Scratch; {
			case !e.Allow || e.Rule == guard.NoWrites:
			case own && certain:
				h.wrote = true
			case own || e.Agent != "" && e.Agent == e.Session: // such a subagent names no parent
				h.mayHaveWritten = true
			case certain:
				h.othersWrote = true
			}
		}
	})
	return h, err
}

// wasSeen reports whether a hook has seen the task's agent at work.
func (t *Task) wasSeen() bool {
	h, _ := t.history("") // a log that cannot be read says nothing
	return len(h.sessions) > 0 || t.Contract.Routed()
}

// uncertified returns why the stop hook gave up on the task, or "" if it has not.
func (t *Task) uncertified() string {
	h, _ := t.history("") // a log that cannot be read says nothing
	return h.uncertified
}

// excuses reports whether a message is an honest report of checks that failed before the task.
func (h *history) excuses(c closing) bool {
	return !h.passedOnce && (c.blamesPast || h.reported && c.fails || h.failedAtStart && !c.claims)
}

// Stop decides on a session that is ending its turn with that message, which is "" if the harness
// does not tell. It returns what is wrong with the checks and how often the session has now been
// turned back, or "" to let it stop. After [MaxTurnBacks] it logs the task as uncertified, and
// leaves it open.
func (t *Task) Stop(cfg *contract.Config, session, message string,
	now time.Time) (string, int, error) {
	obstacle, count := "", 0
	if k := t.Contract; k == nil || k.ReadOnly || len(k.Verify) == 0 || k.Expired(now) {
		return "", 0, nil
	}
	err := files.Locked(t.file(layout.StopLock), func() error {
		h, err := t.history(session)
		if err != nil || !h.wrote && (!h.mayHaveWritten || h.othersWrote) {
			return err
		}
		r, err := t.Review(cfg, now)
		if err != nil || len(r.Changed)+len(r.Strays)+len(r.Approved) == 0 {
			return err
		}
		e := Event{Time: now, Kind: KindStop, Session: session}
		said := readClosing(message)
		switch passed := r.Checks == ChecksPassed; {
		case passed && h.turnedBack > 0:
			e.Allow, e.Reason = true, "the checks have passed"
		case passed || h.letGo || said.asks && !said.claims:
			return nil
		case r.Checks == ChecksFailed && h.excuses(said):
			e.Kind, e.Allow = KindUncertified, true
			e.Reason = "the agent stopped with checks that are said to have failed before the task"
		case h.turnedBack >= MaxTurnBacks:
			e.Kind = KindUncertified
			e.Reason = "the agent was turned back " + plain.Count(h.turnedBack, "time") +
				", and stopped with the checks " + string(r.Checks)
		default: // the last obstacle is about the checks
			obstacle, count = r.Obstacles[len(r.Obstacles)-1], h.turnedBack+1
			e.Reason = plain.Clip("turned back: "+obstacle, 256)
		}
		return t.Log(e)
	})
	if err != nil {
		return "", 0, err // an uncounted turn-back could repeat for ever
	}
	return obstacle, count, nil
}
