package loop

import (
	"cmp"
	"context"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/loop/headless"
	"ratchet/internal/loop/state"
)

// This file waits for a child that a harness has started, or for an outage to pass.

// maxWait is the longest that one wait lasts, so that no harness times it out.
const maxWait = 10 * time.Minute

func (r *Run) longestWait(limit time.Duration) time.Duration {
	if r.State.Hooked { // a harness may end a command after ten minutes
		return min(limit, maxWait-20*time.Second)
	}
	return min(limit, maxWait)
}

// An End is what a harness has seen of a child's end.
type End struct {
	Ended bool
	Error string // that the child ended with, if any
}

// Wait waits until one child finishes or reaches its deadline, or limit has passed.
func (r *Run) Wait(ctx context.Context, id string, limit time.Duration,
	seen End) (*state.Ticket, error) {
	release := func() {}
	defer func() { release() }()
	err := r.change(func() (err error) {
		t := r.State.Ticket(id)
		if t == nil { // it has been started, but has not asked for its packet
			t, err = r.launch(id, "")
		} else if t.Fate != state.Live {
			err = ErrDone
		}
		if err == nil && t.Attest == "" {
			release, err = files.Hold(r.dir.lock(id, watching))
		}
		return err
	})
	if err != nil {
		return r.State.Ticket(id), err
	}
	began, gone, late := r.now(), r.dir.hook().Ended(id), false
	if !seen.Ended && !gone.IsSet() {
		limited, cancel := context.WithTimeout(ctx, r.longestWait(limit))
		defer cancel()
		late = watch(limited, r, r.State.Ticket(id), 0, func(t *state.Ticket) bool {
			return t.Fate != state.Live || gone.IsSet()
		})
	}
	err = r.change(func() error {
		waited := int(r.now().Sub(began).Seconds())
		if err := r.append(&state.Wait{Ticket: id, Seconds: waited}); err != nil {
			return err
		}
		t := r.State.Ticket(id)
		spawnDecides := t.Attest != "" && r.dir.held(id, watching)
		if !seen.Ended && !gone.IsSet() && (!late || spawnDecides) {
			return nil
		}
		ending := headless.Quoted(cmp.Or(seen.Error, r.dir.hook().Failure(id)), r.now())
		ending.How = "it ended before its last record"
		return r.endTicket(t, ending, t.Late(r.now()))
	})
	return r.State.Ticket(id), err
}

// WaitOut waits until there is more to do than wait for an outage, or limit has passed.
func (r *Run) WaitOut(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, r.longestWait(limit))
	defer cancel()
	idle := func() bool { next := r.Next(); return next.Waiting != nil && len(next.Steps) == 1 }
	if !idle() {
		return nil
	}
	began, seen := r.now(), ""
	// It goes by the clock, and not by a timer, which would stand still while the machine sleeps.
	for ctx.Err() == nil && idle() {
		pause(ctx, min(time.Until(r.Next().Steps[0].NotBefore)+time.Millisecond, time.Second))
		r.reload(&seen)
	}
	return r.change(func() error {
		return r.append(&state.Wait{Seconds: int(r.now().Sub(began).Seconds())})
	})
}
