package loop

import (
	"cmp"
	"context"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// This file watches a child's deadline. Time in which the machine slept does not count.

// A ticketLock shows that some command is at work on a ticket.
type ticketLock string

const (
	watching  ticketLock = "watch"  // held by spawn or wait, which will rule on the deadline
	recording ticketLock = "record" // held by a record that is on its way
)

func (d dir) lock(id string, kind ticketLock) string {
	return d.path(layout.Locks, files.Key(id)+"."+string(kind))
}

func (d dir) held(id string, kind ticketLock) bool { return files.Held(d.lock(id, kind)) }

// late reports whether a ticket was past its deadline at that time. While it is being watched, only
// its watcher can tell: that may have just woken, and be about to move the deadline.
func (d dir) late(t *state.Ticket, at time.Time) bool {
	return t.Late(at) && !d.held(t.ID, watching)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// reload reads the ledger again, if it has changed since the stamp that was seen.
func (r *Run) reload(seen *string) {
	if stamp := r.dir.stamp(); stamp != *seen && r.load() == nil {
		*seen = stamp
	}
}

// watch returns when the context ends, when done says so, or when the ticket is late, and reports
// whether it is. It looks at the ledger and asks done no more often than every.
func watch(ctx context.Context, r *Run, t *state.Ticket, every time.Duration,
	done func(*state.Ticket) bool) (late bool) {
	const tick = 50 * time.Millisecond
	sleep := proc.MeterSleep()
	defer sleep.Stop()
	var seen string
	var looked time.Time
	for before := t.Asleep; ; pause(ctx, tick) {
		now := r.now() // read first, so that any sleep before it is in the total
		if total := before + sleep.Asleep(); total > t.Asleep && t.Fate == state.Live {
			r.logSleep(t, total)
			looked = time.Time{}
		}
		sending := t.Late(now) && r.dir.held(t.ID, recording)
		if t.Late(now) || time.Since(looked) >= every {
			r.reload(&seen)
			looked, t = time.Now(), cmp.Or(r.State.Ticket(t.ID), t) // the ledger may be gone
			if done(t) {
				return false
			}
		}
		if late = t.Late(now) && !sending; late || ctx.Err() != nil {
			return late
		}
	}
}

// logSleep logs that a ticket's time asleep has reached a total.
func (r *Run) logSleep(t *state.Ticket, total time.Duration) {
	r.State.Slept(t, total)
	e := &state.Sleep{Ticket: t.ID, Total: contract.Duration(total)}
	if err := r.change(func() error { return r.append(e) }); err != nil {
		r.warn("a sleep could not be logged: %v", err)
	}
}

// machineSleeps finds the sleeps that no watcher saw, in which the clock went on and the machine's
// uptime did not. It applies them to the state, and returns their lines.
func machineSleeps(s *state.State, now time.Time, uptime time.Duration) (all []*state.Sleep) {
	const drift = 5 * time.Second
	for _, t := range s.Live() {
		awake := uptime - time.Duration(t.Uptime) // below zero after a restart
		total := now.Sub(t.Launched) - awake
		if t.Uptime > 0 && awake >= 0 && total > t.Asleep+drift {
			s.Slept(t, total)
			all = append(all, &state.Sleep{Ticket: t.ID, Total: contract.Duration(total)})
		}
	}
	return all
}

func (r *Run) logSleeps() error {
	for _, e := range r.sleeps {
		if err := r.append(e); err != nil {
			return err
		}
	}
	return nil
}
