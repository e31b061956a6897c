package task

import (
	"os"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// A task that an agent starts must end no later than the one that the agent has. Only the hook
// knows that an agent is asking, so it leaves a note for `ratchet task start` to find.

// noteLife is how long such a note lasts, since the user may refuse the call that it is for.
const noteLife = 15 * time.Minute

// expiryKey matches a note to a call, by the two flags that set a task's expiry.
func expiryKey(profile string, ttl time.Duration) string { return files.Key(profile, ttl.String()) }

// LimitExpiry notes that the task's agent is about to start another task, with those flags. The
// parts of call identify that start.
func (t *Task) LimitExpiry(profile string, ttl time.Duration, call ...string) error {
	note := t.path(layout.Expiries, expiryKey(profile, ttl)+"-"+files.Key(call...))
	return jsonx.Save(note, expiryNote{Expires: t.Contract.Expires})
}

type expiryNote struct {
	Version jsonx.V1  `json:"version"`
	Expires time.Time `json:"expires"`
}

// TakeExpiryLimit uses up a note for a task that is started with those flags, if there is one.
func (p *Project) TakeExpiryLimit(profile string, ttl time.Duration) (latest time.Time, ok bool) {
	dropOlder(p.path(layout.Expiries), noteLife)
	entries, _ := os.ReadDir(p.path(layout.Expiries)) // there may be none yet
	for _, e := range entries {
		var note expiryNote
		path := p.path(layout.Expiries, e.Name())
		if strings.HasPrefix(e.Name(), expiryKey(profile, ttl)) &&
			jsonx.Load(path, &note) == nil && os.Remove(path) == nil {
			return note.Expires, true
		}
	}
	return latest, false
}
