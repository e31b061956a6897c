package task

import (
	"errors"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file gives a task to an agent that goes on working after `done`, before the next prompt.

// Successor drafts that task for a session that has none, or returns nil. It has the profile of the
// routed task that the session finished, and never resets a budget or drops an amendment.
func (p *Project) Successor(cfg *contract.Config, session string,
	now time.Time) *contract.Contract {
	last := p.Last(session)
	if !last.Routed() || last.Session != session || last.MaxFiles+last.MaxWrites > 0 {
		return nil
	}
	t := p.load(last.ID)
	routing, err := cfg.Routing()
	result, unreadable := t.Result()
	h, torn := t.history(session)
	if errors.Join(err, unreadable, torn) != nil || !routing.Enabled || !routing.Reopen ||
		routing.Fallback == nil || result == nil || result.Outcome != Done || h.amended {
		return nil
	}
	route := contract.Route{Profile: last.Profile, Skills: last.Skills}
	k, err := cfg.DraftRouted(route, "", session, now)
	if err != nil {
		return nil
	}
	k.PromptHash = last.PromptHash
	return k
}

// Reopen starts the task that [Project.Successor] drafted, unless another call just has.
func (p *Project) Reopen(cfg *contract.Config, k *contract.Contract) (t *Task, err error) {
	err = files.Locked(p.path(layout.RouteLock), func() error {
		if t = p.Lookup(Caller{Session: k.Session}); t.ID != "" {
			return nil
		}
		if t, err = p.Start(cfg, k, func([]byte) error { return nil }); err != nil {
			return err
		}
		e := Event{Time: k.Created, Kind: KindRoute, Allow: true,
			Reason: "the agent went on after done"}
		return errors.Join(t.Log(e), t.Queue(k.Session, "ratchet has started task "+t.ID+
			" for this further work, on the same terms. If it changes any file, finish it with "+
			plain.Code(k.Command("check"))+" and "+plain.Code(k.Command("done"))+"."))
	})
	return t, err
}
