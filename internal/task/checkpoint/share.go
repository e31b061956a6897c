package checkpoint

import (
	"slices"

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
	// Two sweeps saw it. It goes to the one that may write there, or else to the first.
	return !o.Call.Cut && !o.Outside && (e.Outside || o.Call.Ended.Before(e.Call.last()))
}

// Share returns the parts of an entry's change that its call made. The history is that of the
// entry's place. Other calls must account for every step from one content to the next.
func Share(e Entry, history []Entry) (own []File) {
	rest := *e.File // what is not yet accounted for
	open := false   // whether the last step's result is unknown
	for _, o := range history {
		if e.Named || !o.accountsFor(e) {
			continue
		}
		// A call that was under way first may have made its change in part, or whole, by then.
		earlier := o.Call.Time.Before(e.Call.Time)
		switch follows := open || same(o.Before, rest.Before); {
		case follows:
		case !earlier && o.Before.ID == "":
			return append(own, rest)
		case !earlier:
			own = append(own, rest)
			own[len(own)-1].After = o.Before.Print
		case o.Named || o.After.ID == rest.Before.ID:
			continue
		}
		rest.Before, open = snapshot.Origin{Print: o.After}, o.After.ID == ""
		if !rest.Changed() || !o.Named && o.Call.Ended.After(e.Call.last()) {
			return own // the latter was under way to the end
		}
	}
	if !open && rest.Changed() {
		own = append(own, rest)
	}
	return own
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
