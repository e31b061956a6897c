package loop

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/internal/fence"
	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
	"ratchet/kit"
)

// This file has the two commands of a child: packet and record.

// Packet returns a child's instructions, and sets up its folder. The first call claims the
// ticket, and starts its clock if nothing has yet.
func (r *Run) Packet(id string) (text string, err error) {
	err = r.change(func() error {
		t, err := r.Caller.ticket(r.State, id)
		if err == nil && t == nil {
			t, err = r.launch(id, "")
		}
		if err != nil {
			return err
		}
		if err = r.usable(t, r.now()); err == nil && !t.Claimed {
			err = r.append(hookLink{r}.claim(t))
		}
		if err == nil {
			text, err = r.packet(t, false)
		}
		return err
	})
	return text, err
}

// ticket returns the ticket that the caller names, or nil if that is not launched.
func (c Caller) ticket(s *state.State, id string) (*state.Ticket, error) {
	if c.Ticket != "" && c.Ticket != id {
		return nil, fmt.Errorf("you hold ticket %s, and can hold no other; "+
			"run `ratchet packet %[1]s`", c.Ticket)
	}
	return s.Ticket(id), nil
}

// launch starts the clock of a ticket that is ready. A child that spawn starts has a secret.
func (r *Run) launch(id, secret string) (*state.Ticket, error) {
	offer := r.State.Offer(id, r.now())
	if offer == nil {
		return nil, fmt.Errorf("no ticket %.40q is ready to start; "+
			"check its spelling against `ratchet next`", id)
	}
	if offer.Uptime = contract.Duration(proc.Uptime().Truncate(time.Millisecond)); secret != "" {
		offer.Attest = files.Hash([]byte(secret))
		offer.Fenced = r.State.Fence && fence.Available() == nil
	} else if err := (hookLink{r}).requireHook(); err != nil {
		return nil, err
	}
	err := r.append(offer)
	return r.State.Ticket(id), err
}

// usable refuses a ticket that can take no more records.
func (r *Run) usable(t *state.Ticket, now time.Time) error {
	why := ""
	switch {
	case t.Fate == state.Finished:
		why = "has all its records, and they cannot be changed"
	case t.Fate == state.Void:
		why = "was withdrawn"
	case t.Fate == state.Dead || r.dir.late(t, now):
		why = "is past its deadline or was logged as dead, and takes no record"
	default:
		return nil
	}
	return fmt.Errorf("ticket %s %s; end your turn", t.ID, why)
}

// packet sets up the step that is due, and returns its instructions.
func (r *Run) packet(t *state.Ticket, afterRecord bool) (string, error) {
	w, part := newWorker(r, t), t.Due()
	// The folder is filled once, so that asking for the packet again never undoes the child's work.
	if ready := ".ready-" + string(part); !files.Exists(w.folder(ready)) {
		err := r.dir.makeTicket(t.ID)
		if setUp := jobs[part].setUp; err == nil && setUp != nil {
			err = setUp(w)
		}
		if err = w.give(ready, nil, err); err == nil {
			err = writeHandover(r)
		}
		// That is no fault of the child's. One that a harness started may ask again, if that can
		// help.
		_, damaged := errors.AsType[integrity.Fault](err)
		if damaged || err != nil && t.Attest != "" {
			cause := "its folder could not be set up: " + plain.Clip(files.Advise(err.Error()), 300)
			_ = r.append(&state.Outage{Ticket: t.ID, Cause: cause, Lasting: damaged})
		}
		if err != nil {
			return "", err
		}
	}
	return w.instructions(afterRecord)
}

// instructions returns the packet that is due. One that answers a record leaves out details that
// the child has just had.
func (w *worker) instructions(afterRecord bool) (string, error) {
	t, part := w.ticket, w.ticket.Due()
	minutes := max(int(math.Ceil(t.Deadline.Sub(w.now()).Minutes())), 1)
	p := kit.Packet{Ticket: t.ID, Folder: w.folder(), Minutes: minutes, Digest: w.State.Digested()}
	p.Follows = afterRecord && p.Digest
	if err := jobs[part].packet(w, &p); err != nil {
		return "", err
	}
	return p.Render(string(part))
}

const maxRecord = 1 << 20

// A Receipt is the answer to a record.
type Receipt struct {
	Part     state.Part `json:"part"`
	Repeat   bool       `json:"repeat,omitempty"` // it had been recorded before
	Attested bool       `json:"attested"`
	Packet   string     `json:"packet,omitempty"` // for the ticket's next record, if it takes one
}

// Record checks a child's result, by schema and against the run, and logs it. A refusal names the
// field to fix, and changes nothing.
func (r *Run) Record(id string, in io.Reader) (receipt Receipt, err error) {
	data, err := files.ReadAll(in, maxRecord)
	if err != nil {
		return receipt, fmt.Errorf("the record is refused: %w; shorten it", err)
	}
	digest := files.Key(string(bytes.TrimSpace(plain.TrimBOM(data))))
	// A record that is sent in time is taken, however long it then waits for the run's lock.
	if r.State.Ticket(id) != nil {
		release, err := files.Hold(r.dir.lock(id, recording))
		defer release()
		if err != nil {
			return receipt, err
		}
	}
	sent := r.now()
	err = r.change(func() error {
		t, err := r.Caller.ticket(r.State, id)
		if err != nil {
			return err
		} else if t == nil || !t.Claimed {
			return fmt.Errorf("ticket %.40q has not been claimed; "+
				"run `ratchet packet` with it first", id)
		}
		i := slices.IndexFunc(t.Records, func(x *state.Record) bool { return x.Digest == digest })
		if receipt.Repeat = i >= 0; !receipt.Repeat {
			i = len(t.Records)
			if err := r.accept(t, data, digest, sent); err != nil {
				return err
			}
		}
		receipt.Part, receipt.Attested = t.Records[i].Part, t.Records[i].Attested
		if r.usable(t, r.now()) == nil {
			receipt.Packet, err = r.packet(t, true)
		}
		return err
	})
	return receipt, err
}

var errUnattested = errors.New("the hook could not confirm that this ticket's child sent it. " +
	"That child must run `ratchet record` itself, in the foreground and not from a script")

func (r *Run) accept(t *state.Ticket, data []byte, digest string, sent time.Time) error {
	if err := r.usable(t, sent); err != nil {
		return err
	}
	w := newWorker(r, t)
	w.data, w.record = data, state.Record{Ticket: t.ID, Part: t.Due(), Digest: digest}
	w.record.Attested = hookLink{r}.attested(t)
	// The probe's record is accepted anyway, since that is how a missing hook is detected.
	if r.State.Hooked && !w.record.Attested && t.Job != state.Probe {
		return fmt.Errorf("the record is refused: %w", errUnattested)
	}
	if err := jobs[t.Due()].record(w); err != nil {
		return fmt.Errorf("the %s record is refused: %w; fix that and send it again "+
			"(`ratchet packet %s` has an example)", t.Due(), err, t.ID)
	}
	if r.State.Digested() {
		packet, _ := w.instructions(len(t.Records) > 0) // it has been given, and is only counted
		w.record.Read = w.workload(packet)
	}
	return r.append(&w.record)
}
