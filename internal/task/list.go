package task

import (
	"cmp"
	"slices"
	"time"

	"ratchet/internal/harness"
	"ratchet/internal/plain"
)

// A State is how a task stands: one of these, or its [Outcome].
type State string

// The states of an open task.
const (
	Serving State = "open"
	Waiting State = "waiting" // for a later task of the same caller to end
	Expired State = "expired"
)

// A Summary is one task in a list.
type Summary struct {
	ID    string `json:"id"`
	Open  bool   `json:"open"`
	State State  `json:"state"`
	// Title is the goal or, for a routed task, where it came from and what it has touched.
	Title   string    `json:"title"`
	Goal    string    `json:"goal"`
	Profile string    `json:"profile,omitempty"`
	Routed  bool      `json:"routed,omitempty"`
	Session string    `json:"session,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Tree    string    `json:"tree,omitempty"`
	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
}

// List summarizes every task, the latest first.
func (p *Project) List(now time.Time) []Summary {
	all := []Summary{}
	for _, t := range slices.Backward(p.All()) {
		all = append(all, t.Summary(now))
	}
	return all
}

// Summary summarizes a task that has a contract.
func (t *Task) Summary(now time.Time) Summary {
	k := t.Contract
	s := Summary{
		ID: t.ID, Open: !t.ended(), State: Serving, Title: t.title(), Goal: k.Goal,
		Profile: k.Profile, Routed: k.Routed(), Session: k.Session, Agent: k.Agent, Tree: k.Tree,
		Created: k.Created,
	}
	switch result, _ := t.Result(); {
	case result != nil:
		s.State, s.Ended = State(result.Outcome), result.Time
	case !s.Open: // its result is damaged
		s.State = State(Abandoned)
	case k.Expired(now):
		s.State = Expired
	case !slices.ContainsFunc(t.Serving(), func(o *Task) bool { return o.ID == t.ID }):
		s.State = Waiting
	}
	return s
}

// title returns words by which a person can recognise the task. The prompt of a routed one is not
// stored, so that goes by its harness, its time and its calls.
func (t *Task) title() string {
	k := t.Contract
	if !k.Routed() {
		return plain.Squeeze(k.Goal)
	}
	var from, first string
	var written []string
	_, _ = t.Events(func(e Event) { // a log that cannot be read adds nothing
		from = cmp.Or(from, harness.Get(e.Harness).Title)
		if e.Kind == KindCall && e.Allow {
			first = cmp.Or(first, plain.Squeeze(e.Tool+" "+e.Input))
			written = append(written, e.Paths...)
		}
	})
	if r, _ := t.Result(); r != nil && len(r.Changed) > 0 {
		written = r.Changed
	}
	title := cmp.Or(from, "a") + " chat of " + k.Created.Local().Format("Jan 2 15:04") +
		", profile " + k.Profile
	switch slices.Sort(written); {
	case len(written) > 0:
		return title + ": changed " + plain.List(slices.Compact(written), 3)
	case first != "":
		return title + ": began with " + plain.Clip(first, 50)
	}
	return title
}

// OrLatest returns the task if it is one. For the time between tasks, it returns the one that the
// caller's session last worked under, or else the latest, if there is any.
func (t *Task) OrLatest(who Caller) *Task {
	if t.ID != "" || t.Fault != nil {
		return t
	}
	id := ""
	if last := t.Last(who.Session); last != nil {
		id = last.ID
	} else if all := t.All(); len(all) > 0 {
		id = all[len(all)-1].ID
	}
	if latest, err := t.ByID(id); err == nil {
		return latest
	}
	return t
}
