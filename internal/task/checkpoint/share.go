package checkpoint

import (
	"slices"
	"time"

	"ratchet/internal/task/snapshot"
)

// This file decides whose change is whose. A sweep sees all that changed while its call ran, and
// some of that is the work of other calls.

// accountsFor reports whether o can explain a change that e's sweep saw.
func (o Entry) accountsFor(e Entry) bool {
	switch {
	case o.Call == e.Call || o.Call.Time.After(e.Call.last()) || !o.Changed():
		return false
	case o.Call.Ended.IsZero(): // it may never run, so it counts only during the call that saw it
		return !o.Call.Time.Before(e.Call.Time)
	case o.Call.Ended.Before(e.Call.Time):
		return false
	case o.Named:
		return !o.Call.Cut || !o.Call.Time.Before(e.Call.Time)
	}
	// Two sweeps saw it. A check is not meant to write, so it yields to any other call.
	if checks := e.Call.Kind == Check; checks != (o.Call.Kind == Check) {
		return checks && !o.Call.Cut && (!e.Outside || !o.Outside)
	}
	// Otherwise it goes to the one that may write there, or else to the first.
	return !o.Call.Cut && !o.Outside && (e.Outside || o.Call.Ended.Before(e.Call.last()))
}

// Share returns the parts of an entry's change that its call made. The history is that of the
// entry's place. Other calls must account for every step from one content to the next.
func Share(e Entry, history []Entry) (own []File) {
	var others []Entry
	for _, o := range history {
		if !e.Named && o.accountsFor(e) {
			others = append(others, o)
		}
	}
	rest, from := *e.File, e.Call.Time // what is not yet accounted for, and since when
	// claim takes a step that nothing explains, unless another call was under way at the time.
	claim := func(step File, until time.Time) {
		busy := func(o Entry) bool { return o.Call.Time.Before(until) && o.Call.Ended.After(from) }
		alone := others == nil || from.Before(until) && !slices.ContainsFunc(others, busy)
		if alone && step.Changed() {
			own = append(own, step)
		}
	}
	open := false // whether the last step's result is unknown
	for _, o := range others {
		// A call that was under way first may have made its change in part, or whole, by then.
		if !open && !same(o.Before, rest.Before) && !o.Call.Time.Before(e.Call.Time) {
			step := rest
			if o.Before.ID != "" {
				step.After = o.Before.Print
			}
			claim(step, o.Call.Time)
		}
		rest.Before, open = snapshot.Origin{Print: o.After}, o.After.ID == ""
		if from = o.Call.last(); !rest.Changed() {
			return own
		}
	}
	if !open {
		claim(rest, e.Call.last())
	}
	return own
}

// Rival returns a call of another task that may have made an entry's change, but has had no
// after-event to confirm that it ran. It returns nil if there is none.
func (j *Journal) Rival(e Entry, now time.Time) *Call {
	for _, o := range j.History(e.Place) {
		c := o.Call
		wentOn := func(later *Call) bool {
			return later.Session == c.Session && later.Agent == c.Agent && later.Time.After(c.Time)
		}
		switch {
		case c.Kind == Check:
		case e.Named || c.Task == "" || c.Task == e.Call.Task || c.Time.After(e.Call.last()):
		case c.Cut && !o.Outside && o.Changed() && c.Ended.After(e.Call.Time):
			return c
		// The after-event of a call that names its files follows its write at once.
		case c.Ended.IsZero() && now.Sub(e.Call.last()) < time.Minute &&
			same(o.Before, e.Before) && !slices.ContainsFunc(j.Calls, wentOn):
			return c
		}
	}
	return nil
}

func same(a, b snapshot.Origin) bool {
	return a.ID != "" && a.ID == b.ID || a.Commit != "" && b.Commit != ""
}

// Shares returns what the calls that match have changed at a place, oldest first.
func (j *Journal) Shares(at Place, match func(*Call) bool) (all []Entry) {
	history := j.History(at)
	for i, e := range history {
		if !match(e.Call) {
			continue
		}
		for _, own := range Share(e, history) {
			if own.After.ID == "" { // it is what the next call found, or what is there now
				later := func(o Entry) bool { return o.Call.Time.After(e.Call.Time) }
				if next := slices.IndexFunc(history[i+1:], later); next >= 0 {
					own.After = history[i+1+next].Before.Print
				} else {
					own.After = j.Now(at)
				}
			}
			if own.Changed() {
				all = append(all, Entry{e.Call, &own})
			}
		}
	}
	return all
}

// Work returns the net changes of the calls that match, at a place. It is one change, unless
// someone else's came in between. Anyone's undo of such a change counts as part of it.
func (j *Journal) Work(at Place, match func(*Call) bool) (net []Entry) {
	latest := false // whether the latest change so far is in net
	for _, e := range j.Shares(at, func(*Call) bool { return true }) {
		follows := len(net) > 0 && net[len(net)-1].After.ID == e.Before.ID
		if latest = match(e.Call) || latest && follows && e.Call.Kind == Undo; latest && follows {
			net[len(net)-1].After = e.After
		} else if latest {
			net = append(net, e)
		}
	}
	return slices.DeleteFunc(net, func(e Entry) bool { return !e.Changed() })
}

// Doubt returns why it is unsafe for an agent to put back what a call changed at a place, or "".
// The calls that match are the agent's own.
func (j *Journal) Doubt(c *Call, at Place, match func(*Call) bool) string {
	now := j.Now(at)
	all := j.Shares(at, func(*Call) bool { return true })
	first := slices.IndexFunc(all, func(e Entry) bool { return e.Call == c })
	if first < 0 {
		return ""
	}
	left := all[first].After
	for _, e := range all[first+1:] {
		if e.Call != c && (e.Before.ID != left.ID || !match(e.Call) && e.Call.Kind != Undo) {
			return ChangedSince
		}
		left = e.After
	}
	alsoSaw := func(o Entry) bool {
		return !match(o.Call) && !o.Named && !o.Outside &&
			o.Call.Time.Before(c.last()) && o.Call.Ended.After(c.Time)
	}
	switch {
	case left.ID != now.ID:
		return ChangedSince
	case !now.Exists(): // so nothing would be replaced
	case c.Interrupted || c.Ended.IsZero() && c.Harness != "script": // which need not send one
		return MayNotHaveRun
	case !all[first].Named && slices.ContainsFunc(j.History(at), alsoSaw):
		return "it may be the work of another task, which had a call running"
	}
	return ""
}

// Some reasons for leaving a file as it is.
const (
	ChangedSince  = "someone has changed it since"
	MayNotHaveRun = "the call may never have run, and then the change is someone else's"
)
